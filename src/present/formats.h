#pragma once

// One writer for each format. They may assume that a table's columns are equally long.

#include <cstddef>
#include <variant>

#include "linkfit/result.h"
#include "present/cells.h"
#include "present/output.h"

namespace linkfit::present {

void write_text(Output& out, const Result& result);
void write_json(Output& out, const Result& result);
void write_csv(Output& out, const Result& result);
void write_markdown(Output& out, const Result& result);
void write_latex(Output& out, const Result& result);
void write_html(Output& out, const Result& result);

inline std::size_t row_count(const ResultColumn& column) {
  return std::visit([](const auto& cells) { return cells.size(); }, column.cells);
}

inline std::size_t row_count(const ResultTable& table) {
  return table.columns.empty() ? 0 : row_count(table.columns.front());
}

/// The order of the forms for people, up to the notes.
template <class PutLines, class PutTable>
void put_body(Output& out, const Result& result, PutLines put_lines, PutTable put_table) {
  put_lines(out, result.heading);
  for (const ResultTable& table : result.tables) {
    const auto is_empty = [](const auto& cells) { return cells.empty(); };
    if (table.columns.empty() || table.bulk || std::visit(is_empty, table.columns[0].cells))
      continue;
    std::vector<Line> prose = prose_of(table);
    if (prose.empty() || cells_of(table).size() > 1) {
      put_table(out, table);
    } else if (!table.title.empty()) {
      prose.insert(prose.begin(), {"", table.title + ':'});
    }
    put_lines(out, prose);
  }
  put_lines(out, result.footing);
}

/// The text with the characters that HTML would read as markup spelt out.
std::string html_escaped(std::string_view text);

}  // namespace linkfit::present
