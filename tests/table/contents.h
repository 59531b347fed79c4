#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

#include "table/read.h"

namespace linkfit::testing {

/// A column's cells: numbers in their shortest form, text in quotes, T, F, and NA where missing.
inline std::vector<std::string> cells_of(const Table& table, std::size_t index) {
  const Kind kind = table.fields().at(index).kind;
  std::vector<std::string> cells;
  table.scan([&](const Batch& batch) {
    const Column& column = batch.columns[index];
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (kind == Kind::number) {
        double buffer = 0;
        const double value = *read_numbers(column, {row, 1}, &buffer);
        cells.push_back(std::isnan(value) ? "NA" : fmt::format("{}", value));
        continue;
      }
      std::int32_t code = 0;
      read_codes(column, {row, 1}, &code);
      if (code < 0) {
        cells.emplace_back("NA");
      } else if (kind == Kind::logical) {
        cells.emplace_back(code == 1 ? "T" : "F");
      } else {
        cells.push_back("'" + column.labels->at(code) + "'");
      }
    }
  });
  return cells;
}

/// A whole table on one line: "x: 1 NA; g: 'a' 'b'".
inline std::string contents(const Table& table) {
  std::string text;
  for (std::size_t j = 0; j < table.fields().size(); ++j) {
    text += (j > 0 ? "; " : "") + table.fields()[j].name + ":";
    for (const std::string& cell : cells_of(table, j)) text += " " + cell;
  }
  return text;
}

}  // namespace linkfit::testing
