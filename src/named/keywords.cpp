// The core's messages spell options as the command line does. The packages spell them as keywords.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "linkfit/named.h"

namespace linkfit {
namespace {

/// The name that starts at `first`, such as `zero-inflated` or `negbin1`.
std::string word_at(const std::string& text, std::size_t first) {
  if (first >= text.size()) return "";
  return text.substr(first, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz1-", first) - first);
}

std::string keyword_of(std::string option) {
  // A repeated option is one keyword that takes a list.
  static constexpr std::array kRepeated{"quantile", "term", "prior", "bound", "penalty_factor"};
  std::ranges::replace(option, '-', '_');
  return std::ranges::contains(kRepeated, option) ? option + "s" : option;
}

bool is_value_of(const std::string& option, const std::string& word) {
  if (option != "family" && option != "link") return false;
  return std::ranges::contains(option == "link" ? link_names() : family_names(), word);
}

}  // namespace

std::string with_keywords(std::string message) {
  for (std::size_t at = 0; (at = message.find("--", at)) != std::string::npos; at += 2) {
    const std::string option = word_at(message, at + 2);
    if (option.empty() || (at > 0 && message[at - 1] != ' ')) continue;
    const std::size_t length = option.size() + 2;
    if (const std::string next = word_at(message, at + length + 1); is_value_of(option, next)) {
      message.replace(at, length + 1 + next.size(), fmt::format("`{}=\"{}\"`", option, next));
    } else {
      message.replace(at, length, fmt::format("`{}`", keyword_of(option)));
    }
  }
  return message;
}

Result with_keywords(Result result) {
  for (Note& note : result.notes) note.message = with_keywords(std::move(note.message));
  return result;
}

}  // namespace linkfit
