#pragma once

// One writer for each format. They may assume that a table's columns are equally long.

#include <cstddef>
#include <variant>

#include "linkfit/result.h"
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

}  // namespace linkfit::present
