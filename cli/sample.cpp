#include "analysis.h"
#include "new_rows.h"
#include "output_file.h"
#include "sampling.h"
#include "table_file.h"

namespace linkfit::cli {
namespace {

class Sample final : public Command {
 public:
  Usage usage() override {
    std::vector<Option> own = sampling_.after({});
    own.insert(
        own.end(),
        {seed_option(seed_),
         {"--group-effects", "", "Add each group's random effects", &group_effects_},
         {"--save-draws", "FILE", "Write the draws to a .csv or .parquet file", &draws_path_}});
    std::vector<OptionGroup> groups = arguments_.groups(std::move(own));
    groups.push_back({"Predictions, in place of the summary",
                      rows_.beside_formula(predict_options(predicting_))});
    return {"sample",
            "Draw from a model's Bayesian posterior",
            std::move(groups),
            {"linkfit sample 'Alive ~ Time' cold_fish.csv --family binomial --prior "
             "'Time=normal(0,0.5)' --save-draws draws.csv",
             "linkfit sample 'Alive ~ Time' cold_fish.csv --family binomial --at Time=2,6,10"}};
  }

  Result run(const Common& common) override {
    const Spec spec = arguments_.spec();
    const bool predicts = rows_.given();
    std::optional<std::pair<OutputFile, TableFormat>> file;
    if (draws_path_) {
      file.emplace(OutputFile(*draws_path_, arguments_.data_path()), table_format(*draws_path_));
      if (!rows_.path().empty()) const OutputFile beside_new_rows(*draws_path_, rows_.path());
    }
    const Data data = arguments_.read({spec}, common.control);
    const Posterior posterior = sample(spec, data.table, sampling_.options(seed_), common.control);
    if (file) file->first.write(table_file(posterior.draws(), file->second));
    Result result = posterior.summary({common.level});
    if (predicts) {
      rows_.read_as(arguments_.reading());
      result = with_notes(rows_.predict(posterior, predicting_, common), result.notes);
    }
    if (group_effects_)
      result.tables.push_back(
          std::move(posterior.group_effects({common.level}, common.control).tables[0]));
    return with_notes(std::move(result), data.notes);
  }

 private:
  ModelArguments arguments_;
  Sampling sampling_;
  std::uint64_t seed_ = 1;
  bool group_effects_ = false;
  std::optional<std::string> draws_path_;
  NewRows rows_;
  PredictOptions predicting_;
};

}  // namespace

std::unique_ptr<Command> sample_command() { return std::make_unique<Sample>(); }

}  // namespace linkfit::cli
