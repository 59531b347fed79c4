#include "advice/call.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/errors.h"
#include "linkfit/advice.h"
#include "model/spec_members.h"

namespace linkfit {
namespace {

struct Option {
  std::string name;
  std::string value;  ///< empty for a flag
  bool text = true;
};

std::vector<Option> options_of(const Spec& spec) {
  std::vector<Option> options;
  for (const auto& [name, member] : kSpecTexts) {
    if (member != &Spec::formula && !(spec.*member).empty())
      options.push_back({name, spec.*member});
  }
  if (spec.power) options.push_back({"power", fmt::to_string(*spec.power), false});
  if (spec.ml) options.push_back({"ml", "", false});
  if (spec.firth) options.push_back({"firth", "", false});
  return options;
}

std::string in_python(const std::string& command, const Spec& spec, const std::string& data) {
  std::string call = fmt::format("linkfit.{}({:?}, {}", command == "suggest" ? command : "fit",
                                 spec.formula, data);
  for (const auto& [name, value, text] : options_of(spec))
    call += text ? fmt::format(", {}={:?}", name, value)
                 : fmt::format(", {}={}", name, value.empty() ? "True" : value);
  return call + (command == "fit" || command == "suggest" ? ")" : ")." + command + "()");
}

std::string in_r(const std::string& command, const Spec& spec, const std::string& data) {
  static const std::map<std::string, std::string> kNames{{"check", "check_fit"},
                                                         {"select", "select_terms"},
                                                         {"residuals", "cooks.distance"},
                                                         {"report", "write_report"}};
  std::string call = fmt::format("{}({}, {}", command == "suggest" ? "suggest_family" : "linkfit",
                                 spec.formula, data);
  for (const auto& [name, value, text] : options_of(spec)) {
    if (name == "where") {
      call += ", subset = " + value;
    } else {
      call += text && !value.starts_with('~')
                  ? fmt::format(", {} = {:?}", name, value)
                  : fmt::format(", {} = {}", name, value.empty() ? "TRUE" : value);
    }
  }
  if (command == "fit" || command == "suggest") return call + ")";
  return fmt::format("{}({}))", kNames.contains(command) ? kNames.at(command) : command, call);
}

}  // namespace

std::string for_shell(const std::string& word) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./,").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::vector<std::string> words_of(const Spec& spec) {
  std::vector<std::string> words;
  for (Option& option : options_of(spec)) {
    std::ranges::replace(option.name, '_', '-');
    words.push_back("--" + option.name);
    if (!option.value.empty()) words.push_back(option.value);
  }
  return words;
}

std::string call_of(const std::string& command, const Spec& spec, const Voice& voice) {
  const std::string language = choice_of("language", voice.language, {"shell", "python", "r"});
  if (language == "python") return in_python(command, spec, voice.data);
  if (language == "r") return in_r(command, spec, voice.data);
  std::string call =
      fmt::format("linkfit {} {} {}", command, for_shell(spec.formula), for_shell(voice.data));
  for (const std::string& word : words_of(spec)) call += ' ' + for_shell(word);
  return call;
}

}  // namespace linkfit
