#pragma once

// What a command is. To add one, write a file like fit.cpp or a class in analyses.cpp, and name it
// at the end of this header and in `main`. Commands describe their options as data, so that CLI11
// is compiled only once.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "linkfit/model.h"

namespace linkfit::cli {

struct Option {
  /// `--level`; or `DATA` for an argument, which is required unless its target is optional.
  std::string name;
  std::string placeholder;  ///< stands for the value in the help
  std::string help;
  /// Where the value goes. A `bool` is a flag, and a vector may be given many times.
  std::variant<bool*, int*, double*, std::string*, std::optional<std::string>*,
               std::optional<double>*, std::optional<int>*, std::uint64_t*,
               std::vector<std::string>*, std::vector<double>*>
      target;
  bool several_words = false;  ///< `--at a=1 a=2` is `--at a=1 --at a=2`
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

struct Usage {
  std::string name;
  std::string summary;
  std::vector<OptionGroup> groups;
  std::vector<std::string> examples;
};

/// What every command is given, besides its own options.
struct Common {
  std::string format = "text";
  double level = SummaryOptions{}.level;
  Control control;
  std::string call;  ///< the command line, as a shell takes it
};

class Command {
 public:
  virtual ~Command() = default;
  /// The options point into this command, and are filled in before `run`.
  virtual Usage usage() = 0;
  virtual Result run(const Common& common) = 0;
};

/// Fills in the options of the command that the words name, and returns it. Returns null after
/// printing help or the version. Throws `InputError` if the words are wrong.
Command* parse(int argc, const char* const* argv,
               std::span<const std::unique_ptr<Command>> commands, Common& common);

std::unique_ptr<Command> fit_command();
std::unique_ptr<Command> path_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> simulate_command();
std::unique_ptr<Command> anova_command();
std::unique_ptr<Command> drop1_command();
std::unique_ptr<Command> confint_command();
std::unique_ptr<Command> residuals_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> select_command();
std::unique_ptr<Command> validate_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> surface_command();
std::unique_ptr<Command> effects_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> suggest_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> plot_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> boxcox_command();
std::unique_ptr<Command> permute_command();
std::unique_ptr<Command> sample_command();

}  // namespace linkfit::cli
