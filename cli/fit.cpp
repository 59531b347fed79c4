#include "arguments.h"
#include "base/errors.h"
#include "linkfit/many.h"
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
                {"--group-effects", "", "Add the random or absorbed effect of each group",
                 &group_effects_},
                {"--save", "MODEL", "Write the model to a file, for predict", &save_},
                {"--by", "COL", "Fit one model for each level of a column", &by_},
                {"--responses", "COL",
                 "Fit a formula such as '~ dose' to each of these columns; * stands for any text; "
                 "may be repeated",
                 &many_.responses},
            }),
            {"linkfit fit 'Alive ~ Time' cold_fish.csv --family binomial --save fish.json",
             std::string("linkfit fit 'claims ~ age + region' claims.csv --family poisson") +
                 " --exposure years --save rates.json",
             "linkfit fit 'cost ~ age' claims.csv --family gamma --link log --where 'cost > 0'",
             "linkfit fit 'claims ~ age' claims.csv --family poisson --exposure years --by region",
             "linkfit fit fish.json cold_fish.csv --link probit --format json"}};
  }

  Result run(const Common& common) override {
    const Spec spec = arguments_.spec();
    many_.by = by_.value_or("");
    if (by_ || !many_.responses.empty()) return run_many(spec, common);
    arguments_.allow_spill();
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
  [[nodiscard]] Result run_many(const Spec& spec, const Common& common) const {
    if (save_ || group_effects_)
      refuse(
          "--save and --group-effects are for one model. Choose its rows with --where, or leave "
          "them out.");
    const Data data = arguments_.read(
        [&](const std::vector<std::string>& available) {
          return columns_used(spec, many_, available);
        },
        common.control);
    const Models models = fit_many(spec, data.table, many_, common.control);
    return with_notes(
        models.summary({.exponentiate = exponentiate_, .level = common.level}, common.control),
        data.notes);
  }

  ManyOptions many_;
  std::optional<std::string> by_;
  ModelArguments arguments_;
  bool exponentiate_ = false;
  bool group_effects_ = false;
  std::optional<std::string> save_;
};

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<Fit>(); }

}  // namespace linkfit::cli
