#include "read/layout.h"

#include <arrow/csv/parser.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/errors.h"
#include "read/cells.h"

namespace linkfit::cli {
namespace {

constexpr std::size_t kSampleRecords = 100;

bool is_filled(const std::string& cell) { return !cell.empty(); }

std::size_t count_filled(const Record& record) {
  return std::ranges::count_if(record.cells, is_filled);
}

std::size_t count_numbers(const Record& record) {
  return std::ranges::count_if(record.cells, [](const std::string& cell) {
    return is_number(cell, '.') || is_number(cell, ',');
  });
}

/// The commonest number of cells above one, and how many records have it.
struct Width {
  std::size_t cells = 1;
  std::size_t records = 0;
};

Width usual_width(std::span<const Record> records) {
  Width usual;
  std::map<std::size_t, std::size_t> records_with;
  for (const Record& record : records) {
    const std::size_t cells = record.cells.size();
    if (cells > 1 && ++records_with[cells] > usual.records) usual = {cells, records_with[cells]};
  }
  return usual;
}

char named_delimiter(const std::string& option) {
  if (option == "tab" || option == "\\t") return '\t';
  if (option == "space") return ' ';
  if (option.size() != 1 || option.find_first_of("\"\r\n") == 0 ||
      static_cast<unsigned char>(option[0]) >= 0x80) {
    refuse("{} cannot be a delimiter. Give --delimiter one character, such as ';', or 'tab'.",
           shown(option));
  }
  return option[0];
}

/// Spaces are common in text, so they delimit only rows that are full and hold numbers.
bool is_space_delimited(std::string_view text) {
  const std::vector<Record> records = parse_records(text, ' ', kSampleRecords);
  if (records.size() < 2 || records[0].cells.size() < 2) return false;
  const std::span rows = std::span(records).subspan(1);
  const std::size_t width = usual_width(rows).cells;
  return width - records[0].cells.size() <= 1 && count_numbers(rows.back()) > 0 &&
         std::ranges::all_of(rows, [&](const Record& row) { return count_filled(row) == width; });
}

/// The one that gives the most records the same width. Commas come last, since they also stand in
/// numbers and names.
char find_delimiter(std::string_view text) {
  char best = ',';
  std::size_t most = 0;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (!text.contains(delimiter)) continue;
    const std::size_t agreeing =
        usual_width(parse_records(text, delimiter, kSampleRecords)).records;
    if (agreeing > most) {
      most = agreeing;
      best = delimiter;
    }
  }
  return most == 0 && is_space_delimited(text) ? ' ' : best;
}

/// The first record that names every column in regular use. Titles leave some of them empty.
std::size_t find_header(std::span<const Record> records) {
  const Width width = usual_width(records);
  if (width.cells == 1) return 0;
  std::vector<std::size_t> uses(width.cells);
  for (const Record& record : records) {
    if (record.cells.size() != width.cells) continue;
    for (std::size_t j = 0; j < width.cells; ++j) uses[j] += is_filled(record.cells[j]) ? 1 : 0;
  }
  // The first column in use may hold row names, and needs no name itself.
  const std::size_t first = std::ranges::find_if(uses, std::identity{}) - uses.begin();
  const auto names_all = [&](const Record& record) {
    if (record.cells.size() != width.cells) return false;
    for (std::size_t j = first + 1; j < width.cells; ++j) {
      if (2 * uses[j] > width.records && !is_filled(record.cells[j])) return false;
    }
    return true;
  };
  const std::size_t full = std::ranges::find_if(records, names_all) - records.begin();
  if (full == 0 || full == records.size()) return 0;
  // That record is data if it holds numbers and the one above is a row of names with gaps, or if
  // both start with quotes and the one above lacks only a name for the row names.
  const Record& above = records[full - 1];
  const bool names_above = count_numbers(above) == 0 &&
                           2 * count_filled(above) >= count_filled(records[full]) &&
                           (count_filled(above) > 1 || count_numbers(records[full]) == width.cells);
  const bool row_names = above.starts_quoted && records[full].starts_quoted &&
                         count_filled(above) > 1 && above.cells.size() + 1 == width.cells;
  return (names_above && count_numbers(records[full]) > 0) || row_names ? full - 1 : full;
}

/// Gives the names the width of the rows, where the difference has only one reading.
void fit_names(Layout& layout, const Record& header) {
  const std::vector<Record>& rows = layout.sample;
  std::vector<std::string>& names = layout.names;
  if (rows.empty()) return;
  const std::size_t width = rows[0].cells.size();
  while (names.size() > width && names.back().empty()) names.pop_back();
  if (names.size() + 1 != width) return;
  const bool row_names = header.starts_quoted && std::ranges::all_of(rows, &Record::starts_quoted);
  if (std::ranges::all_of(rows, [](const Record& row) { return row.cells.back().empty(); })) {
    names.emplace_back();  // a delimiter ends each row
  } else if (row_names) {
    names.emplace(names.begin());  // as R's write.table leaves them
  }
}

std::size_t after_lines(std::string_view text, std::size_t offset, int lines) {
  for (; lines > 0; --lines) {
    offset = text.find_first_of("\r\n", offset);
    if (offset == std::string_view::npos) return text.size();
    offset += text.substr(offset).starts_with("\r\n") ? 2 : 1;
  }
  return offset;
}

}  // namespace

std::vector<Record> parse_records(std::string_view text, char delimiter, std::size_t most) {
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  std::vector<Record> records;
  std::size_t offset = 0;
  while (records.size() < most) {
    offset = text.find_first_not_of("\r\n", offset);
    if (offset == std::string_view::npos) break;
    // A parser for each row, since one parser wants all its rows equally wide.
    arrow::csv::BlockParser parser(options, -1, -1, 1);
    std::uint32_t size = 0;
    if (!parser.Parse(text.substr(offset), &size).ok() || parser.num_rows() == 0) break;
    offset += size;
    Record record{{}, false, offset};
    std::ignore =
        parser.VisitLastRow([&](const std::uint8_t* data, std::uint32_t length, bool quoted) {
          if (record.cells.empty()) record.starts_quoted = quoted;
          record.cells.emplace_back(trim({reinterpret_cast<const char*>(data), length}));
          return arrow::Status::OK();
        });
    if (count_filled(record) > 0) records.push_back(std::move(record));
  }
  return records;
}

Layout find_layout(std::string_view start, const ReadOptions& options) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  const std::size_t skipped = after_lines(
      start, start.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, options.skip);
  const std::string_view text = start.substr(skipped);

  Layout layout;
  layout.delimiter =
      options.delimiter.empty() ? find_delimiter(text) : named_delimiter(options.delimiter);
  const std::vector<Record> records = parse_records(text, layout.delimiter, kSampleRecords);
  if (records.empty()) return layout;

  const auto header =
      records.begin() + static_cast<std::ptrdiff_t>(options.skip >= 0 ? 0 : find_header(records));
  layout.body = skipped + header->end;
  layout.titles.assign(records.begin(), header);
  layout.sample.assign(header + 1, records.end());
  for (const std::string& name : header->cells) layout.names.push_back(composed(name));
  fit_names(layout, *header);
  const bool words_below = layout.sample.size() > 1 && count_numbers(layout.sample.front()) == 0 &&
                           count_numbers(layout.sample.back()) > 0;
  layout.doubtful_header = count_numbers(*header) > 0 || words_below;
  return layout;
}

void DecimalVotes::count(std::string_view cell) {
  cell = trim(cell);
  const std::size_t at = cell.find_last_of(".,");
  if (at == std::string_view::npos || !is_number(cell, cell[at])) return;
  const bool point = cell[at] == '.';
  const std::string_view before =
      cell.substr(0, at).substr(cell[0] == '-' || cell[0] == '+' ? 1 : 0);
  const std::string_view after = cell.substr(at + 1);
  const bool like_thousands = !before.empty() && before.size() <= 3 && before[0] != '0' &&
                              after.size() == 3 && std::ranges::all_of(after, is_digit);
  if (like_thousands) {
    std::string& unsure = point ? unsure_point : unsure_comma;
    if (unsure.empty()) unsure = cell;
  } else if (!after.empty()) {  // "1." is an ordinal in much of Europe
    ++(point ? points : commas);
  }
}

}  // namespace linkfit::cli
