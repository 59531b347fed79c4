#pragma once

// What the text of one cell means.

#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace linkfit::cli {

inline constexpr std::size_t kNowhere = std::string_view::npos;

constexpr bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

/// The cell without the spaces round it.
std::string_view trim(std::string_view cell);

/// With ASCII letters in lower case.
std::string lower(std::string_view text);

/// In Unicode's composed form, so that an accent is the same however it was typed.
std::string composed(std::string_view text);

/// In quotes, on one line and cut short, for a message.
std::string shown(std::string_view text);

/// Parses the whole cell as a number with a decimal point. Signs come at random, so they are
/// handled without a branch.
inline bool parse_number(std::string_view cell, double& value) {
  if (cell.empty()) return false;
  const int minus = static_cast<int>(cell[0] == '-');
  const char* first = cell.data() + (minus | static_cast<int>(cell[0] == '+'));
  const char* last = cell.data() + cell.size();
  if (first == last || *first == '-') return false;
  const auto [end, error] = std::from_chars(first, last, value);
  value *= 1 - (2 * minus);
  return end == last && error == std::errc{};
}

bool is_number(std::string_view cell, char decimal);

/// Whether the cell starts as 007 does: one comparison, as a branch on the first digit is a guess.
inline bool has_leading_zero(std::string_view cell) {
  const auto pair = [](unsigned char first, unsigned char second) {
    return (first * 256U) + second;
  };
  return cell.size() > 1 && pair(cell[0], cell[1]) - pair('0', '0') < 10;
}

/// The decimal mark and the cells that mean "missing".
class CellRules {
 public:
  CellRules(char decimal, const std::vector<std::string>& missing);

  /// Gives the cell's number, or NaN if it is missing. False if it is text.
  bool read_number(std::string_view cell, double& value) const {
    return (plain_ && !has_leading_zero(cell) && parse_number(cell, value)) ||
           read_with_care(cell, value);
  }
  [[nodiscard]] bool is_missing(std::string_view trimmed) const;

 private:
  bool read_with_care(std::string_view cell, double& value) const;

  char decimal_;
  std::vector<std::string> missing_;
  std::vector<double> missing_numbers_;  ///< so that -99 also covers -99.0
  bool plain_;                           ///< whatever `parse_number` accepts stands
};

/// The mark that `--decimal` names, or a point if it is empty.
char decimal_mark(const std::string& option);

}  // namespace linkfit::cli
