// From the words of the command line to a command's options, with CLI11.

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "base/errors.h"
#include "command.h"
#include "linkfit/named.h"

namespace linkfit::cli {
namespace {

OptionGroup common_options(Common& common) {
  return {
      "General",
      {{"--format", "FORMAT",
        fmt::format("{} (default: {})", fmt::join(format_names(), ", "), common.format),
        &common.format},
       {"--level", "P", fmt::format("Confidence level of intervals (default: {})", common.level),
        &common.level},
       {"--threads", "N", "Threads to use (default: all)", &common.control.threads}}};
}

bool is_argument(const Option& option) { return !option.name.starts_with('-'); }

bool is_required(const Option& option) {
  return is_argument(option) && !std::holds_alternative<std::optional<std::string>*>(option.target);
}

/// Declares an option to CLI11, by the type of its target.
struct Declare {
  CLI::App& app;
  const Option& option;

  CLI::Option* operator()(bool* flag) const {
    return app.add_flag(option.name, *flag)->disable_flag_override();
  }
  CLI::Option* operator()(std::vector<std::string>* texts) const {
    // Bound to a vector, CLI11 would take a word in square brackets for a list.
    const auto add = [texts](const std::string& word) { texts->push_back(word); };
    if (is_argument(option))
      return app.add_option(option.name)
          ->expected(1, -1)
          ->allow_extra_args()
          ->take_all()
          ->each(add);
    return app.add_option_function<std::string>(option.name, add)->trigger_on_parse();
  }
  /// CLI11's own conversion would take an empty word for "not given".
  CLI::Option* operator()(std::optional<std::string>* text) const {
    return app.add_option_function<std::string>(option.name,
                                                [text](const std::string& word) { *text = word; });
  }
  CLI::Option* operator()(std::string* text) const { return app.add_option(option.name, *text); }
  template <class Number>
  CLI::Option* operator()(std::optional<Number>* number) const {
    return add_number<Number>([number](Number value) { *number = value; });
  }
  CLI::Option* operator()(std::vector<double>* numbers) const {
    return add_number<double>([numbers](double value) { numbers->push_back(value); })
        ->trigger_on_parse();
  }
  template <class Number>
  CLI::Option* operator()(Number* number) const {
    return add_number<Number>([number](Number value) { *number = value; });
  }

  template <class Number, class Take>
  [[nodiscard]] CLI::Option* add_number(Take take) const {
    const auto convert = [take, name = option.name](const std::string& word) {
      const char* end = word.data() + word.size();
      Number number{};
      const auto [stop, error] = std::from_chars(word.data(), end, number);
      if (error != std::errc{} || stop != end || !(static_cast<double>(number) >= 0)) {
        refuse("{} cannot be '{}'. Give a {}number that is not negative.", name, word,
               std::is_integral_v<Number> ? "whole " : "");
      }
      take(number);
    };
    return app.add_option_function<std::string>(option.name, convert);
  }
};

std::string examples_text(const std::vector<std::string>& examples) {
  return fmt::format("Examples:\n  {}", fmt::join(examples, "\n  "));
}

/// "linkfit predict MODEL [DATA] [OPTIONS]"
std::string synopsis(const Usage& usage) {
  std::string text = "linkfit " + usage.name;
  for (const OptionGroup& group : usage.groups) {
    for (const Option& option : group.options) {
      if (is_argument(option))
        text += is_required(option) ? ' ' + option.name : " [" + option.name + ']';
    }
  }
  return text + " [OPTIONS]";
}

/// Declaring options takes longer than a small fit, so only those of a command that is `named` are.
void declare(CLI::App& app, const Usage& usage, bool named) {
  CLI::App* command = app.add_subcommand(usage.name, usage.summary)->group("Commands");
  if (!named) return;
  command->usage("Usage: " + synopsis(usage))->footer(examples_text(usage.examples));
  command->get_help_ptr()->group("General");
  for (const OptionGroup& group : usage.groups) {
    for (const Option& option : group.options) {
      std::visit(Declare{*command, option}, option.target)
          ->description(option.help)
          ->required(is_required(option))
          ->option_text(option.placeholder.empty() ? " " : option.placeholder)
          ->group(group.title);
    }
  }
}

/// The words, with an option of several words repeated before each of them. Those are the words
/// with an equals sign, so that `--at a=1 a=2 MODEL` leaves MODEL alone.
std::vector<std::string> spell_out(std::span<const char* const> typed,
                                   const std::vector<Usage>& usages) {
  std::vector<std::string> flags;
  for (const Usage& usage : usages) {
    for (const OptionGroup& group : usage.groups) {
      for (const Option& option : group.options) {
        if (option.several_words) flags.push_back(option.name);
      }
    }
  }
  std::vector<std::string> words;
  std::string open;  // the option that a further word would belong to
  for (const std::string word : typed) {
    if (word.starts_with('-') || !word.contains('=')) {
      const std::string flag = word.substr(0, word.find('='));
      open = std::ranges::contains(flags, flag) ? flag : "";
    } else if (!open.empty() && words.back() != open) {
      words.push_back(open);
    }
    words.push_back(word);
  }
  return words;
}

/// Refuses words that nothing took, and arguments that no word filled.
void check_words(const CLI::App& command, const Usage& usage) {
  std::vector<std::string> flags;
  std::vector<std::string> missing;
  for (const OptionGroup& group : usage.groups) {
    for (const Option& option : group.options) {
      if (!is_argument(option)) flags.push_back(option.name);
      if (is_required(option) && command.count(option.name) == 0) missing.push_back(option.name);
    }
  }
  std::vector<std::string> extra = command.remaining();
  std::erase(extra, "--");
  for (const std::string& word : extra) {
    if (word.size() < 2 || word[0] != '-') continue;
    const std::string flag = word.substr(0, word.find('='));
    refuse("'linkfit {}' has no option {}. {}", usage.name, flag, suggest(flag, flags));
  }
  if (!extra.empty()) {
    refuse(
        "'{}' is a word too many for '{}'. Put quotes round a formula, a glob or a name with "
        "spaces.",
        extra.front(), synopsis(usage));
  }
  if (!missing.empty()) {
    refuse("The command lacks {}. Call it as '{}'.", list_of(missing), synopsis(usage));
  }
}

}  // namespace

Command* parse(int argc, const char* const* argv,
               std::span<const std::unique_ptr<Command>> commands, Common& common) {
  CLI::App app("Fits generalized linear models.", "linkfit");
  app.allow_extras()->require_subcommand(0, 1)->usage("Usage: linkfit COMMAND ARGUMENTS [OPTIONS]");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", fmt::format("linkfit {}", version()), "Print the version");
  app.get_formatter()->column_width(27);
  app.get_formatter()->right_column_width(53);
  app.get_formatter()->enable_footer_formatting(false);

  std::vector<Usage> usages;
  std::vector<std::string> names;
  std::vector<std::string> examples;
  for (const auto& command : commands) {
    Usage& usage = usages.emplace_back(command->usage());
    usage.groups.push_back(common_options(common));
    declare(app, usage, std::find(argv, argv + argc, usage.name) != argv + argc);
    names.push_back(usage.name);
    examples.push_back(usage.examples.front());
  }
  examples.emplace_back("linkfit fit --help");
  app.footer(examples_text(examples));

  try {
    std::vector<std::string> words = spell_out({argv + 1, argv + argc}, usages);
    std::ranges::reverse(words);  // as CLI11 takes them
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::RequiredError&) {  // NOLINT(bugprone-empty-catch): check_words says more
  } catch (const CLI::ParseError& error) {
    refuse("{}. Add --help to see the options.", error.what());
  }
  if (const std::vector<std::string> extra = app.remaining(); !extra.empty()) {
    if (extra[0].starts_with('-')) {
      refuse("{} stands where a command should. Start with one: {}.", extra[0],
             fmt::join(names, ", "));
    }
    refuse("There is no command '{}'. {}", extra[0], suggest(extra[0], names));
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (!app.got_subcommand(names[i])) continue;
    check_words(*app.get_subcommand(names[i]), usages[i]);
    return commands[i].get();
  }
  refuse("No command was given. The commands are {}; 'linkfit --help' has examples.",
         list_of(names, names.size()));
}

}  // namespace linkfit::cli
