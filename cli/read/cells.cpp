#include "read/cells.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/errors.h"

namespace linkfit::cli {
namespace {

std::string_view without_spaces(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!cell.empty() && (is_space(cell.front()) || cell.starts_with(kNoBreakSpace))) {
    cell.remove_prefix(is_space(cell.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!cell.empty() && (is_space(cell.back()) || cell.ends_with(kNoBreakSpace))) {
    cell.remove_suffix(is_space(cell.back()) ? 1 : kNoBreakSpace.size());
  }
  return cell;
}

bool parse_with_mark(std::string_view cell, char decimal, double& value) {
  if (decimal == '.') return parse_number(cell, value);
  std::array<char, 128> swapped;  // NOLINT(*-member-init): filled as far as it is read
  if (cell.size() > swapped.size()) return false;
  std::ranges::transform(cell, swapped.begin(),
                         [](char c) { return c == ',' || c == '.' ? c ^ (',' ^ '.') : c; });
  return parse_number({swapped.data(), cell.size()}, value);
}

}  // namespace

std::string_view trim(std::string_view cell) {
  const std::string_view inner = without_spaces(cell);
  // The parser leaves the quotes on a cell that has a space before them.
  if (cell.starts_with(' ') && inner.size() >= 2 && inner.front() == '"' && inner.back() == '"') {
    return without_spaces(inner.substr(1, inner.size() - 2));
  }
  return inner;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string composed(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(status)) {
    form->normalizeUTF8(0, text, sink, nullptr, status);
  }
  if (U_FAILURE(status)) throw Error(fmt::format("ICU failed with {}.", u_errorName(status)));
  return result;
}

std::string shown(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  const auto continues_character = [](unsigned char c) { return (c & 0xC0) == 0x80; };
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::string start(text.substr(0, size));
  std::ranges::replace_if(start, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", start, size < text.size() ? "..." : "");
}

bool is_number(std::string_view cell, char decimal) {
  double value = 0;
  return parse_with_mark(cell, decimal, value);
}

CellRules::CellRules(char decimal, const std::vector<std::string>& missing) : decimal_(decimal) {
  for (const std::string& cell : missing) {
    missing_.emplace_back(trim(cell));
    double value = 0;
    if (parse_with_mark(missing_.back(), decimal, value)) missing_numbers_.push_back(value);
  }
  plain_ = decimal == '.' && missing_numbers_.empty();
}

bool CellRules::is_missing(std::string_view trimmed) const {
  return trimmed.empty() || trimmed == "NA" || trimmed == "NaN" ||
         std::ranges::find(missing_, trimmed) != missing_.end();
}

bool CellRules::read_with_care(std::string_view cell, double& value) const {
  cell = trim(cell);
  if (!is_missing(cell)) {
    if (has_leading_zero(cell) || !parse_with_mark(cell, decimal_, value)) return false;
    if (std::ranges::find(missing_numbers_, value) == missing_numbers_.end()) return true;
  }
  value = std::numeric_limits<double>::quiet_NaN();
  return true;
}

char decimal_mark(const std::string& option) {
  if (option.empty() || option == ".") return '.';
  if (option == ",") return ',';
  refuse("{} is not a decimal mark. Give --decimal '.' or --decimal ','.", shown(option));
}

}  // namespace linkfit::cli
