#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.h"
#include "read/read.h"

namespace linkfit::cli {

std::vector<Option> predict_options(PredictOptions& options);

/// MODEL and the rows to apply it to: DATA or `--at`, with `--keep` and the data options.
class NewRows {
 public:
  /// The groups of a command whose own options are `own`.
  std::vector<OptionGroup> groups(const std::vector<Option>& own);

  /// For a command that has a FORMULA and DATA: `--predict` and `--at`, then `own`.
  std::vector<Option> beside_formula(const std::vector<Option>& own);
  [[nodiscard]] bool given() const;
  [[nodiscard]] std::string path() const { return data_path_.value_or(""); }
  void read_as(const ReadOptions& options) { reading_ = options; }

  [[nodiscard]] Model model() const;
  /// Reads the columns that the model can use, and those to show. It does without inputs that are
  /// not `required`.
  Data read(const std::vector<Field>& inputs, const std::vector<Field>& required,
            const Control& control);
  /// The columns to show, once the rows are read.
  [[nodiscard]] const std::vector<std::string>& shown() const { return shown_; }

  /// Reads the rows, and predicts them from a `Model` or a `Posterior`.
  template <class Fitted>
  Result predict(const Fitted& fitted, PredictOptions options, const Common& common) {
    const auto inputs = [&](const std::string& groups) {
      return options.interval == "prediction" ? fitted.simulation_inputs(groups)
                                              : fitted.inputs(groups);
    };
    reading_.needs_memory = common.format == "csv" ? "" : "any --format but csv";
    const Data data = read(inputs("own"), inputs("none"), common.control);
    options.level = common.level;
    options.keep = shown_;
    const auto of = [&](const Table& rows) {
      return fitted.predict(rows, options, common.control);
    };
    return with_notes(data.table.is_spilled() ? print_by_batch(data.table, of) : of(data.table),
                      data.notes);
  }

 private:
  /// Prints each batch's result as CSV, and returns the first note of each kind.
  static Result print_by_batch(const Table& table,
                               const std::function<Result(const Table&)>& answer);
  std::vector<Option> options(std::vector<Option> first, const std::vector<Option>& last);
  void choose_columns(const std::vector<Field>& inputs);
  [[nodiscard]] Data read_file() const;
  Data read_at();

  std::string model_path_;
  std::optional<std::string> data_path_;
  std::vector<std::string> at_;
  std::vector<std::string> keep_;
  std::vector<std::string> wanted_;  ///< the model's inputs, then the other columns to show
  std::vector<std::string> required_;
  std::vector<std::string> shown_;
  ReadOptions reading_{.needs_memory = "this command"};
};

}  // namespace linkfit::cli
