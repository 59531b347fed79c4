#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command.h"
#include "read/read.h"

namespace linkfit::cli {

/// MODEL and the rows to apply it to: DATA or `--at`, with `--keep` and the data options.
class NewRows {
 public:
  /// The groups of a command whose own options are `own`.
  std::vector<OptionGroup> groups(const std::vector<Option>& own);

  [[nodiscard]] Model model() const;
  /// Reads the columns that the model can use, and those to show. It does without inputs that are
  /// not `required`.
  Data read(const std::vector<Field>& inputs, const std::vector<Field>& required,
            const Control& control);
  /// The columns to show, once the rows are read.
  [[nodiscard]] const std::vector<std::string>& shown() const { return shown_; }

 private:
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
  ReadOptions reading_;
};

}  // namespace linkfit::cli
