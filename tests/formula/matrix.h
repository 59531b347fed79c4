#pragma once

// The model matrix that a layout and its frames stand for, built the slow way.

#include <cstdint>
#include <string>
#include <vector>

#include "formula/design.h"
#include "table/read.h"

namespace linkfit::testing {

using Values = std::vector<double>;

/// Everything is for the kept rows alone.
struct Matrix {
  std::vector<std::string> names;
  std::vector<Values> columns;
  Values offset;
  Values first;  ///< the response: its numbers, or its levels from 0
  Values second;
  std::vector<std::size_t> rows;  ///< their places in the source, from 0

  bool operator==(const Matrix&) const = default;
};

inline double number_at(const Frame& frame, int slot, std::size_t row) {
  double room = 0;
  return *read_numbers(frame.numbers.at(slot), {row, 1}, &room);
}

inline int level_at(const Frame& frame, int slot, std::size_t row) {
  std::int32_t code = 0;
  read_codes(frame.factors.at(slot).codes, {row, 1}, &code);
  const auto& levels = frame.factors[slot].level_of_code;
  return levels.empty() ? code : levels.at(code);
}

inline void add_row(Matrix& matrix, const Layout& layout, const PredictorLayout& predictor,
                    const Frame& frame, std::size_t row) {
  matrix.rows.push_back(frame.first_row + row);
  for (Values& column : matrix.columns) column.push_back(0);
  for (const ColumnGroup& group : predictor.groups) {
    double value = 1;
    for (const int slot : group.numbers) value *= number_at(frame, slot, row);
    std::size_t cell = 0;
    std::size_t stride = 1;
    for (const int slot : group.factors) {
      cell += stride * level_at(frame, slot, row);
      stride *= layout.levels[slot].size();
    }
    const int column = group.column_of_cell.at(cell);
    if (column >= 0) matrix.columns.at(column).back() += value;
  }
  matrix.offset.push_back(0);
  for (const int slot : predictor.offsets) matrix.offset.back() += number_at(frame, slot, row);
}

inline Matrix matrix_of(const Design& design, const Frames& frames, bool with_response,
                        std::size_t formula = 0) {
  const Layout& layout = design.layout();
  const ResponseLayout& response = layout.response;
  Matrix matrix;
  matrix.names = layout.predictors.at(formula).column_names;
  matrix.columns.resize(matrix.names.size());
  frames.scan([&](std::span<const Frame> some) {
    for (const Frame& frame : some) {
      for (std::size_t row = 0; row < frame.rows; ++row) {
        if (!frame.keep.empty() && frame.keep[row] == 0) continue;
        add_row(matrix, layout, layout.predictors[formula], frame, row);
        if (!with_response) continue;
        matrix.first.push_back(response.form == ResponseLayout::Form::factor
                                   ? level_at(frame, response.first, row)
                                   : number_at(frame, response.first, row));
        if (response.second >= 0) matrix.second.push_back(number_at(frame, response.second, row));
      }
    }
  });
  return matrix;
}

}  // namespace linkfit::testing
