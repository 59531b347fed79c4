#include "analysis.h"
#include "linkfit/analysis.h"

namespace linkfit::cli {
namespace {

struct Validate final : Analysis<ValidateOptions> {
  Validate() : Analysis(validate) {}
  Usage usage() override {
    return {
        "validate",
        "Measure how well a model predicts rows that it was not fitted to",
        arguments.groups(
            {{"--folds", "K", "How many parts to hold out in turn (default: 10)", &options.folds},
             {"--group", "COL",
              "Keep the rows of each of its values in one fold (default: --cluster)",
              &options.group},
             {"--unseen", "POLICY",
              "For a level that only the held-out fold has: pooled (default), reference, missing "
              "or error, as in predict",
              &options.unseen},
             {"--predictions", "",
              "Add each row's fold and held-out prediction to JSON, or give them alone as CSV",
              &options.predictions},
             seed_option(options.seed)}),
        {"linkfit validate 'Alive ~ Time' cold_fish.csv --family binomial",
         "linkfit validate 'claims ~ age + vehicle' claims.csv --family poisson --exposure years "
         "--group region"}};
  }
};

}  // namespace

std::unique_ptr<Command> validate_command() { return std::make_unique<Validate>(); }

}  // namespace linkfit::cli
