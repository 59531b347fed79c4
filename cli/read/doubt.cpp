#include "read/doubt.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/errors.h"
#include "table/dates.h"
#include "table/read.h"

namespace linkfit::cli {
namespace {

using namespace std::string_view_literals;

/// What a label looks like.
enum Look : std::uint8_t {
  whole,       // 12
  fraction,    // 1.5
  code,        // 007
  other_mark,  // 1,5 where the decimal mark is a point
  dressed,     // $1,200 or 15%
  moment,      // 2024-03-05 or 9:30
  fault,       // #DIV/0!
  gap,         // n/a
  word,
  kLooks
};

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool is_month(std::string_view letters) {
  constexpr std::array kMonths{"january"sv,   "february"sv, "march"sv,    "april"sv,
                               "may"sv,       "june"sv,     "july"sv,     "august"sv,
                               "september"sv, "october"sv,  "november"sv, "december"sv};
  return letters.size() >= 3 &&
         std::ranges::any_of(kMonths, [&](auto month) { return month.starts_with(letters); });
}

/// Lower-case text with d for one or two digits, Y for four, M for a month's name and ? for any
/// other run of digits or letters: "5 mar 2024" is "d M Y".
std::string shape_of(std::string_view text) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  std::string shape;
  while (!text.empty()) {
    std::size_t run = 1;
    if (is_digit(text[0])) {
      run = std::ranges::find_if_not(text, is_digit) - text.begin();
      shape += run <= 2 ? 'd' : run == 4 ? 'Y' : '?';
    } else if (is_letter(text[0])) {
      run = std::ranges::find_if_not(text, is_letter) - text.begin();
      shape += is_month(text.substr(0, run)) ? 'M' : '?';
    } else {
      shape += text[0];
    }
    text.remove_prefix(run);
  }
  return shape;
}

bool is_moment(std::string_view text) {
  const std::string shape = shape_of(text);
  // A month, unlike the second year of a season such as 2019-20, is at most 12.
  if (shape == "Y-d") return text.size() == 7 && text.substr(5) <= "12";
  // Minutes have two digits, unlike the ratio 1:2.
  if (shape == "d:d") return text[text.size() - 3] == ':';
  constexpr std::array kStarts{"Y-d-d"sv, "Y/d/d"sv, "Y.d.d"sv,  "d/d/Y"sv, "d.d.Y"sv,  "d-d-Y"sv,
                               "d/d/d"sv, "d:d:d"sv, "d:d ?"sv,  "d:d?"sv,  "d M Y"sv,  "d-M-Y"sv,
                               "d-M-d"sv, "dMY"sv,   "M d, Y"sv, "M d Y"sv, "d. M Y"sv, "d/M/Y"sv};
  return std::ranges::any_of(kStarts, [&](auto start) { return shape.starts_with(start); }) ||
         is_one_of(shape, {"M Y", "M-Y", "M-d", "d-M", "d/Y"}) ||
         (is_one_of(shape, {"d.d.d", "d-d-d"}) && text.size() == 8);
}

/// A number but for thousands separators, a percent or currency sign, or a typeset minus.
bool is_dressed(std::string text) {
  if (text.starts_with('(') && text.ends_with(')') && text.contains('.')) {
    text = text.substr(1, text.size() - 2);  // an accountant's minus
  }
  for (const std::string_view sign : {"%"sv, "$"sv, "€"sv, "£"sv, "¥"sv, "₹"sv, "−"sv, ","sv, "."sv,
                                      "'"sv, "’"sv, " "sv, "\u00a0"sv, "\u202f"sv}) {
    for (std::size_t at = 0; (at = text.find(sign, at)) != std::string::npos;) {
      text.erase(at, sign.size());
    }
  }
  return is_number(text, '.');
}

Look look_of(std::string_view label, char decimal) {
  constexpr std::size_t kLongestValue = 64;
  if (label.size() > kLongestValue) return word;
  if (is_number(label, decimal)) {
    if (has_leading_zero(label)) return code;
    return !label.contains(decimal) ? whole : fraction;
  }
  const std::string text = lower(label);
  if (is_one_of(text, {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
                       "#spill!", "#calc!", "#uncalculated!"})) {
    return fault;
  }
  if (is_one_of(text, {"n/a", "na", "n.a.", "null", ".", "..", "-", "--", "?", "\\n"})) return gap;
  if (std::ranges::none_of(text, is_digit)) return word;
  if (is_number(text, decimal == '.' ? ',' : '.')) return other_mark;
  if (is_moment(text)) return moment;
  return !text.contains("..") && is_dressed(text) ? dressed : word;
}

/// The cells of one look, and the first of them.
struct Tally {
  std::size_t cells = 0;
  std::string_view label;
  std::string example;  ///< "'12..5' in row 31"
  char decimal = '.';
  std::unordered_set<std::string_view> distinct;  ///< up to `kManyLabels`
};
constexpr std::size_t kManyLabels = 10;
using Tallies = std::array<Tally, kLooks>;

Tallies tally_looks(const std::vector<Part>& parts, std::size_t index) {
  Tallies tallies;
  std::vector<std::int32_t> codes;
  std::vector<Look> looks;  // of each label; `kLooks` until a row has it
  for (const Part& part : parts) {
    std::size_t row = 0;
    const Labels* labels = nullptr;
    for (const Batch& batch : part.batches) {
      const Column& column = batch.columns[index];
      if (labels != column.labels.get()) looks.assign(column.labels->size(), kLooks);
      labels = column.labels.get();
      codes.resize(batch.rows);
      read_codes(column, {0, batch.rows}, codes.data());
      if (batch.release) batch.release();
      for (const std::int32_t cell : codes) {
        ++row;
        if (cell < 0) continue;
        const std::string& label = (*labels)[cell];
        const bool fresh = looks[cell] == kLooks;
        if (fresh) looks[cell] = look_of(label, part.decimal);
        Tally& tally = tallies[looks[cell]];
        if (fresh && tally.distinct.size() < kManyLabels) tally.distinct.insert(label);
        if (tally.cells++ > 0) continue;
        tally.label = label;
        tally.decimal = part.decimal;
        tally.example = fmt::format("{} in row {}{}{}", shown(label), row,
                                    part.source.empty() ? "" : " of ", part.source);
      }
    }
  }
  return tallies;
}

constexpr std::array kNumberLooks{whole, fraction, other_mark, dressed};

std::size_t count_numbers(const Tallies& tallies) {
  std::size_t cells = 0;
  for (const Look look : kNumberLooks) cells += tallies[look].cells;
  return cells;
}

bool mostly_moments(const Tallies& tallies) {
  return tallies[moment].cells > count_numbers(tallies) + tallies[word].cells;
}

/// By cells, or else by distinct values, as when most measurements say "below the limit".
bool mostly_numbers(const Tallies& tallies) {
  std::size_t distinct = 0;
  for (const Look look : kNumberLooks) distinct += tallies[look].distinct.size();
  return count_numbers(tallies) > tallies[word].cells ||
         (distinct >= kManyLabels && tallies[word].distinct.size() <= 3);
}

std::string stray_doubt(const std::string& name, const Tally& stray) {
  return fmt::format(
      "Column '{}' holds numbers, but {} is not one. Correct it, give --na {} if it means "
      "\"missing\", or write {} to use the column as categories.",
      name, stray.example, shown(stray.label), factor_call(name));
}

/// For a column that is mostly numbers: what keeps it from being read as such.
std::string number_doubt(const std::string& name, const Tallies& tallies) {
  if (tallies[dressed].cells > 0) {
    return fmt::format(
        "Column '{}' holds numbers with thousands separators or other signs, such as {}. Save them "
        "as plain numbers, or write {} to use the column as categories.",
        name, tallies[dressed].example, factor_call(name));
  }
  if (const Tally& other = tallies[other_mark]; other.cells > 0) {
    return fmt::format(
        "Column '{0}' holds {1}, which is not a number where the decimal mark is '{2}'. Give "
        "--decimal '{3}' if that is the mark throughout, remove it if it is a thousands separator, "
        "or write {4} to use the column as categories.",
        name, other.example, other.decimal, other.decimal == '.' ? ',' : '.', factor_call(name));
  }
  for (const Look look : {word, moment, gap}) {
    if (tallies[look].cells > 0) return stray_doubt(name, tallies[look]);
  }
  if (tallies[code].cells > 0 && tallies[fraction].cells > 0) {
    return fmt::format(
        "Column '{}' holds fractions, but {} has a leading zero, as a label would. Remove the "
        "zero, or write {} to use the column as categories.",
        name, tallies[code].example, factor_call(name));
  }
  return {};
}

}  // namespace

std::string find_doubt(const std::string& name, const std::vector<Part>& parts,
                       std::size_t column) {
  const Tallies tallies = tally_looks(parts, column);
  if (const Tally& errors = tallies[fault]; errors.cells > 0) {
    return fmt::format(
        "Column '{}' holds the spreadsheet error {}. Recalculate or correct the cell, or give --na "
        "{} if it means \"missing\".",
        name, errors.example, shown(errors.label));
  }
  if (mostly_moments(tallies)) return date_doubt(name, tallies[moment].example);
  return mostly_numbers(tallies) ? number_doubt(name, tallies) : std::string();
}

std::string find_stored_doubt(const std::string& name, const std::vector<Part>& parts,
                              std::size_t column) {
  const Tallies tallies = tally_looks(parts, column);
  if (mostly_moments(tallies)) return date_doubt(name, tallies[moment].example);
  if (!mostly_numbers(tallies)) return {};
  // Whole numbers alone, stored as text, are labels.
  for (const Look look : {word, gap, fault, dressed, other_mark, fraction}) {
    if (tallies[look].cells == 0) continue;
    return fmt::format(
        "Column '{}' looks like numbers but is stored as text, such as {}. Save it as numbers, or "
        "write {} to use the column as categories.",
        name, tallies[look].example, factor_call(name));
  }
  return {};
}

}  // namespace linkfit::cli
