#include "arguments.h"
#include "output_file.h"

namespace linkfit::cli {
namespace {

class Fit final : public Command {
 public:
  Usage usage() override {
    return {"fit",
            "Fit a model and print its summary",
            arguments_.groups({
                {"--exponentiate", "", "Add odds ratios or rate ratios, with intervals",
                 &exponentiate_},
                {"--group-effects", "", "Add each group's random effects, with standard errors",
                 &group_effects_},
                {"--save", "MODEL", "Write the model to a file, for predict", &save_},
            }),
            {"linkfit fit 'Alive ~ Time' cold_fish.csv --family binomial --save fish.json",
             "linkfit fit 'claims ~ age + region' claims.csv --family poisson --exposure years "
             "--save rates.json",
             "linkfit fit 'cost ~ age' claims.csv --family gamma --link log --where 'cost > 0'",
             "linkfit fit fish.json cold_fish.csv --link probit --format json"}};
  }

  Result run(const Common& common) override {
    const Spec spec = arguments_.spec();
    std::optional<OutputFile> file;
    if (save_) file.emplace(*save_, arguments_.data_path());
    const Data data = arguments_.read({spec}, common.control);
    const Model model = fit(spec, data.table, common.control);
    Result result = model.summary({.exponentiate = exponentiate_, .level = common.level});
    if (group_effects_) result.tables.push_back(std::move(model.group_effects().tables[0]));
    if (file) file->write(model.save());
    return with_notes(std::move(result), data.notes);
  }

 private:
  ModelArguments arguments_;
  bool exponentiate_ = false;
  bool group_effects_ = false;
  std::optional<std::string> save_;
};

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<Fit>(); }

}  // namespace linkfit::cli
