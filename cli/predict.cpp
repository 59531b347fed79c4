#include "arguments.h"
#include "new_rows.h"

namespace linkfit::cli {
namespace {

class Predict final : public Command {
 public:
  Usage usage() override {
    return {"predict",
            "Predict from a saved model, with standard errors and intervals",
            rows_.groups(
                {{"--type", "TYPE",
                  "response (the mean; default), link, or a part that the model has: count, "
                  "zero, extra-zero, probability or quantile",
                  &options_.type},
                 {"--quantile", "P", "Which quantile (default: 0.5); may be repeated",
                  &options_.quantiles},
                 {"--interval", "KIND",
                  "confidence (for the mean; default), prediction (for a new observation) or none",
                  &options_.interval},
                 {"--groups", "WHICH",
                  "With random effects: each row's own groups (default), new ones, or none (the "
                  "population)",
                  &options_.groups}}),
            {"linkfit predict fish.json --at Time=6",
             "linkfit predict fish.json --at Time=2,6,10 --type link",
             "linkfit predict rates.json --at age=30,60 --at region=north,years=1",
             "linkfit predict rates.json claims.csv --keep region --format csv"}};
  }

  Result run(const Common& common) override {
    const Model model = rows_.model();
    const auto inputs = [&](const std::string& groups) {
      return options_.interval == "prediction" ? model.simulation_inputs(groups)
                                               : model.inputs(groups);
    };
    const Data data = rows_.read(inputs(options_.groups), inputs("none"), common.control);
    options_.level = common.level;
    options_.keep = rows_.shown();
    return with_notes(model.predict(data.table, options_, common.control), data.notes);
  }

 private:
  NewRows rows_;
  PredictOptions options_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace linkfit::cli
