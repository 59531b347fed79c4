#include "arguments.h"
#include "new_rows.h"

namespace linkfit::cli {
namespace {

class Simulate final : public Command {
 public:
  Usage usage() override {
    return {"simulate",
            "Draw new responses from a saved model",
            rows_.groups(
                {{"--draws", "N", "Responses for each row (default: 1)", &options_.draws},
                 {"--seed", "S", "The same seed gives the same draws (default: 1)", &options_.seed},
                 {"--groups", "WHICH",
                  "With random effects: draw new ones (default), keep the groups' own, or use none",
                  &options_.groups}}),
            {"linkfit simulate fish.json --at Time=6 --draws 10",
             "linkfit simulate rates.json claims.csv --seed 7 --keep region --format csv"}};
  }

  Result run(const Common& common) override {
    const Model model = rows_.model();
    const Data data =
        rows_.read(model.simulation_inputs("own"), model.simulation_inputs("none"), common.control);
    options_.keep = rows_.shown();
    return with_notes(model.simulate(data.table, options_, common.control), data.notes);
  }

 private:
  NewRows rows_;
  SimulateOptions options_;
};

}  // namespace

std::unique_ptr<Command> simulate_command() { return std::make_unique<Simulate>(); }

}  // namespace linkfit::cli
