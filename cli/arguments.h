#pragma once

// The arguments and options that commands share.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "command.h"
#include "linkfit/named.h"
#include "read/read.h"

namespace linkfit::cli {

/// How to read a data file.
OptionGroup data_options(ReadOptions& options);

/// The help for the argument DATA.
inline constexpr const char* kDataHelp = "A data file, a glob in quotes, or - for standard input";

/// Puts the reader's notes before the result's own.
Result with_notes(Result result, const std::vector<Note>& notes);

/// FORMULA DATA, with the model and data options.
class ModelArguments {
 public:
  /// The groups of a command whose own options are `own`.
  std::vector<OptionGroup> groups(std::vector<Option> own);

  /// The same without FORMULA and DATA, for a command that finds them among its own arguments.
  std::vector<OptionGroup> groups_with(std::vector<Option> own);

  /// The formula or the saved model's spec, with the options given put over it.
  [[nodiscard]] Spec spec() const { return spec(formula_, family()); }
  [[nodiscard]] Spec spec(const std::string& formula,
                          const std::optional<std::string>& family) const;
  [[nodiscard]] const std::optional<std::string>& family() const { return given_.at("--family"); }
  [[nodiscard]] bool has_model_options() const;

  /// Reads the columns that the specs use, and those to be `shown`.
  [[nodiscard]] Data read(const std::vector<Spec>& specs, const Control& control,
                          const std::vector<std::string>& shown = {}) const;
  [[nodiscard]] Data read(const PickColumns& pick, const Control& control) const;
  [[nodiscard]] const std::string& data_path() const { return data_path_; }
  [[nodiscard]] const ReadOptions& reading() const { return reading_; }
  /// Lets the data be larger than memory.
  void allow_spill() { reading_.needs_memory.clear(); }
  /// For a command that takes any number of them. The spec then has none of its own.
  std::vector<double> take_lambdas() { return std::exchange(lambdas_, {}); }
  void set_data_path(std::string path) { data_path_ = std::move(path); }

 private:
  OptionGroup penalty_options();
  [[nodiscard]] Arguments penalty_arguments() const;

  std::string formula_;
  std::string data_path_;
  std::map<std::string, std::optional<std::string>> given_;  ///< model options, by name
  std::optional<double> power_;
  std::optional<int> quadrature_;
  bool ml_ = false;
  bool firth_ = false;
  std::vector<double> lambdas_;
  std::optional<double> l1_ratio_;
  std::optional<double> tolerance_;
  bool unstandardized_ = false;
  std::map<std::string, std::vector<std::string>> penalty_lists_;  ///< by the member's name
  ReadOptions reading_{.needs_memory = "this command"};
};

}  // namespace linkfit::cli
