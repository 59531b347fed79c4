#include "arguments.h"
#include "new_rows.h"

namespace linkfit::cli {
namespace {

class Predict final : public Command {
 public:
  Usage usage() override {
    return {"predict",
            "Predict from a saved model, with standard errors and intervals",
            rows_.groups(predict_options(options_)),
            {"linkfit predict fish.json --at Time=6",
             "linkfit predict fish.json --at Time=2,6,10 --type link",
             "linkfit predict rates.json --at age=30,60 --at region=north,years=1",
             "linkfit predict rates.json claims.csv --keep region --format csv"}};
  }

  Result run(const Common& common) override {
    return rows_.predict(rows_.model(), options_, common);
  }

 private:
  NewRows rows_;
  PredictOptions options_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace linkfit::cli
