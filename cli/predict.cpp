#include <algorithm>

#include "arguments.h"
#include "at.h"
#include "base/errors.h"
#include "model_file.h"

namespace linkfit::cli {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void add_new(Names& names, const Names& more) {
  for (const std::string& name : more) {
    if (!has(names, name)) names.push_back(name);
  }
}

class Predict final : public Command {
 public:
  Usage usage() override {
    return {"predict",
            "Predict from a saved model, with standard errors and intervals",
            {{"Options",
              {{"MODEL", "", "A file made by 'linkfit fit --save'", &model_path_},
               {"DATA", "", kDataHelp, &data_path_},
               {"--at", "COL=VALUE",
                "Predict at these values, in place of DATA. Commas separate values and columns. "
                "Repeating a column adds rows, and different columns are crossed",
                &at_, true},
               {"--type", "TYPE", "response (the mean; default) or link", &options_.type},
               {"--keep", "COL", "Show a column of the data too; may be repeated", &keep_}}},
             data_options(reading_)},
            {"linkfit predict fish.json --at Time=6",
             "linkfit predict fish.json --at Time=2,6,10 --type link",
             "linkfit predict rates.json --at age=30,60 --at region=north,years=1",
             "linkfit predict rates.json claims.csv --keep region --format csv"}};
  }

  Result run(const Common& common) override {
    if (data_path_.has_value() == !at_.empty()) {
      refuse("Predictions need either DATA or --at, as in --at 'Time=6'. Give exactly one.");
    }
    const Model model = load_model(model_path_);
    options_.level = common.level;
    reading_.threads = common.control.threads;
    choose_columns(model.inputs());
    const Data data = data_path_ ? read_file() : read_at();
    add_new(options_.keep, keep_);
    return with_notes(model.predict(data.table, options_, common.control), data.notes);
  }

 private:
  /// A column that is only shown is read as text, so that it appears as it was typed.
  void choose_columns(const std::vector<Field>& inputs) {
    for (const Field& input : inputs) {
      wanted_.push_back(input.name);
      if (input.kind == Kind::text) reading_.as_text.push_back(input.name);
    }
    for (const std::string& name : keep_) {
      if (has(wanted_, name)) continue;
      wanted_.push_back(name);
      reading_.as_text.push_back(name);
    }
  }

  [[nodiscard]] Data read_file() const {
    const auto pick = [&](const Names& available) {
      for (const std::string& name : wanted_) {
        if (has(available, name)) continue;
        refuse("The data has no column '{}', which {} needs. {}", name,
               has(keep_, name) ? "--keep" : "the model", suggest(name, available));
      }
      // A model with no inputs still needs a column, to count the rows by.
      return wanted_.empty() && !available.empty() ? Names{available.front()} : wanted_;
    };
    return read_data(*data_path_, pick, reading_);
  }

  Data read_at() {
    const Points points = points_at(at_);
    for (const std::string& name : points.names) {
      if (has(wanted_, name) || wanted_.empty()) continue;
      refuse("--at names '{}', which the model does not use. {}", name, suggest(name, wanted_));
    }
    Names missing = wanted_;
    std::erase_if(missing, [&](const std::string& name) { return has(points.names, name); });
    if (!missing.empty()) {
      refuse("--at gives no value for {}. Add one, as in --at '{}=VALUE'.", list_of(missing),
             missing.front());
    }
    options_.keep = points.names;
    return {table_of_cells(points.names, points.rows, reading_), {}};
  }

  std::string model_path_;
  std::optional<std::string> data_path_;
  Names at_;
  Names keep_;
  Names wanted_;  ///< the model's inputs, then the other columns to show
  PredictOptions options_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<Predict>(); }

}  // namespace linkfit::cli
