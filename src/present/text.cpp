#include <algorithm>
#include <utility>

#include "present/cells.h"
#include "present/formats.h"

namespace linkfit::present {
namespace {

constexpr std::size_t kPageWidth = 80;
constexpr std::size_t kGap = 2;
constexpr std::size_t kWidestLabel = 34;  // beyond it, texts start on the next line

/// Writes `lead`, then the text from column `indent`, broken at spaces to fit the page.
void put_wrapped(Output& out, std::string_view lead, std::size_t indent, std::string_view text) {
  out << lead;
  std::size_t column = display_width(lead);
  std::size_t spaces = indent - column;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    const std::size_t width = display_width(word);
    if (column > indent && column + spaces + width > kPageWidth) {
      out << '\n';
      column = 0;
      spaces = indent;
    }
    out.repeat(' ', spaces);
    out << word;
    column += spaces + width;
    spaces = 1;
  }
  out << '\n';
}

void put_text_lines(Output& out, const std::vector<Line>& lines) {
  if (lines.empty()) return;
  out.paragraph();
  std::size_t widest = 0;
  for (const Line& line : lines) widest = std::max(widest, display_width(printable(line.label)));
  for (const Line& line : lines) {
    if (line.verbatim) {
      out << "    " << printable(line.text) << '\n';
    } else if (widest > kWidestLabel && !line.label.empty()) {
      out << printable(line.label) << ":\n";
      put_wrapped(out, "", 4, printable(line.text));
    } else if (line.label.empty()) {
      put_wrapped(out, "", 0, printable(line.text));
    } else {
      put_wrapped(out, printable(line.label) + ':', widest + 2, printable(line.text));
    }
  }
}

/// A cell's width on each side of the place where its column lines up: the start of text, or a
/// number's decimal point.
struct Extent {
  std::size_t before = 0;
  std::size_t after = 0;
};

Extent extent_of(std::string_view cell, bool numeric) {
  if (!numeric) return {0, display_width(cell)};
  const auto point = std::ranges::find_if(cell, [](char c) { return c == '.' || c == 'e'; });
  const auto before = static_cast<std::size_t>(point - cell.begin());
  return {before, cell.size() - before};
}

/// `NA` and `Inf` have no point, and stand at the right.
bool is_word(std::string_view number) { return number.back() > '9'; }

Extent measure(const Cells& cells, std::size_t rows) {
  Extent column;
  std::size_t width = display_width(cells.label());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string cell = cells[row];
    if (cells.numeric() && is_word(cell)) {
      width = std::max(width, cell.size());
      continue;
    }
    const Extent extent = extent_of(cell, cells.numeric());
    column = {std::max(column.before, extent.before), std::max(column.after, extent.after)};
  }
  width = std::max(width, column.before + column.after);
  return cells.numeric() ? Extent{width - column.after, column.after} : Extent{0, width};
}

void put_text_table(Output& out, const ResultTable& table) {
  const std::size_t rows = row_count(table);
  const std::vector<Cells> columns = cells_of(table);
  std::vector<Extent> extents;
  extents.reserve(columns.size());
  for (const Cells& cells : columns) extents.push_back(measure(cells, rows));

  std::size_t owed = 0;  // spaces wait for the next cell, so that no line ends in them
  const auto put_cell = [&](std::size_t j, std::string_view cell, bool flush_right) {
    const std::size_t width = extents[j].before + extents[j].after;
    const Extent extent = extent_of(cell, columns[j].numeric() && !flush_right);
    const std::size_t filled = extent.before + extent.after;
    const std::size_t left = flush_right ? width - filled : extents[j].before - extent.before;
    owed += left;
    if (!cell.empty()) out.repeat(' ', std::exchange(owed, 0));
    out << cell;
    owed += width - left - filled + kGap;
    if (j + 1 == columns.size()) {
      out << '\n';
      owed = 0;
    }
  };

  out.paragraph();
  if (!table.title.empty()) out << printable(table.title) << '\n';
  for (std::size_t j = 0; j < columns.size(); ++j) {
    put_cell(j, columns[j].label(), columns[j].numeric());
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::string cell = columns[j][row];
      put_cell(j, cell, columns[j].numeric() && is_word(cell));
    }
  }
}

}  // namespace

void write_text(Output& out, const Result& result) {
  put_body(out, result, put_text_lines, put_text_table);
  for (const Note& note : result.notes) put_text_lines(out, {{"Note", note.message}});
}

}  // namespace linkfit::present
