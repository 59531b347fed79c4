#include "advice/call.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/errors.h"
#include "model/spec_members.h"

namespace linkfit {
namespace {

std::vector<CallOption> options_of(const Spec& spec) {
  std::vector<CallOption> options;
  for (const auto& [name, member] : kSpecTexts) {
    if (member != &Spec::formula && !(spec.*member).empty())
      options.push_back({name, spec.*member});
  }
  if (spec.power) options.push_back({"power", fmt::to_string(*spec.power), false});
  if (spec.quadrature) options.push_back({"quadrature", fmt::to_string(*spec.quadrature), false});
  if (spec.ml) options.push_back({"ml", "", false});
  if (spec.firth) options.push_back({"firth", "", false});
  return options;
}

/// Each starts with a comma.
std::string in_python(const std::vector<CallOption>& options) {
  std::string all;
  for (const auto& [name, value, text] : options)
    all += text ? fmt::format(", {}={:?}", name, value)
                : fmt::format(", {}={}", name, value.empty() ? "True" : value);
  return all;
}

std::string in_r(const std::vector<CallOption>& options) {
  std::string all;
  for (const auto& [name, value, text] : options) {
    if (name == "where") {
      all += ", subset = " + value;
    } else {
      all += text && !value.starts_with('~')
                 ? fmt::format(", {} = {:?}", name, value)
                 : fmt::format(", {} = {}", name, value.empty() ? "TRUE" : value);
    }
  }
  return all;
}

std::vector<std::string> in_words(std::vector<CallOption> options) {
  std::vector<std::string> words;
  for (CallOption& option : options) {
    std::ranges::replace(option.name, '_', '-');
    words.push_back("--" + option.name);
    if (!option.value.empty()) words.push_back(option.value);
  }
  return words;
}

}  // namespace

std::string for_shell(const std::string& word) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./,").contains(static_cast<char>(letter));
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::vector<std::string> words_of(const Spec& spec) { return in_words(options_of(spec)); }

std::string call_of(const std::string& command, const Spec& spec, const Voice& voice,
                    const std::vector<CallOption>& own) {
  static const std::map<std::string, std::string> kInR{{"select", "select_terms"},
                                                       {"permute", "permute_terms"},
                                                       {"residuals", "cooks.distance"},
                                                       {"report", "write_report"}};
  const std::string language = choice_of("language", voice.language, {"shell", "python", "r"});
  const bool on_a_fit = command != "fit" && command != "suggest";
  std::vector<CallOption> options = options_of(spec);
  if (language == "python") {
    const std::string call = fmt::format("linkfit.{}({:?}, {}{})", on_a_fit ? "fit" : command,
                                         spec.formula, voice.data, in_python(options));
    return on_a_fit ? fmt::format("{}.{}({})", call, command, in_python(own).erase(0, 2)) : call;
  }
  if (language == "r") {
    const std::string call =
        fmt::format("{}({}, {}{})", command == "suggest" ? "suggest_family" : "linkfit",
                    spec.formula, voice.data, in_r(options));
    return on_a_fit ? fmt::format("{}({}{})", kInR.contains(command) ? kInR.at(command) : command,
                                  call, in_r(own))
                    : call;
  }
  options.append_range(own);
  std::string call =
      fmt::format("linkfit {} {} {}", command, for_shell(spec.formula), for_shell(voice.data));
  for (const std::string& word : in_words(options)) call += ' ' + for_shell(word);
  return call;
}

}  // namespace linkfit
