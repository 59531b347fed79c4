#include "base/errors.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace linkfit {
namespace {

/// Insertions, deletions, changes and swaps of neighbours that turn a into b, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) ==
           std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, previous[j + 1] + 1, previous[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string list_of(std::span<const std::string> items, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i == most) return fmt::format("{} and {} more", text, items.size() - most);
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  return text;
}

std::string suggest(std::string_view typed, std::span<const std::string> choices) {
  constexpr std::size_t kCompared = 64;  // bytes of a name; the distance costs their square
  const std::string* nearest = nullptr;
  std::size_t least = (std::min(typed.size(), kCompared) / 3) + 2;
  for (const std::string& choice : choices) {
    const std::size_t distance =
        edit_distance(typed.substr(0, kCompared), std::string_view(choice).substr(0, kCompared));
    if (distance < least && distance < std::max(typed.size(), choice.size())) {
      least = distance;
      nearest = &choice;
    }
  }
  if (nearest != nullptr) return fmt::format("Did you mean '{}'?", *nearest);
  if (choices.empty()) return "There are none to choose from.";
  return fmt::format("The choices are {}.", list_of(choices, 20));
}

std::string choice_of(std::string_view option, std::string typed,
                      const std::vector<std::string>& choices) {
  if (typed.empty() || std::ranges::contains(choices, typed)) return typed;
  refuse("There is no {} '{}'. {}", option, typed, suggest(typed, choices));
}

}  // namespace linkfit
