#pragma once

// A plain linear program, as a judge that shares nothing with the solver.

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace linkfit::testing {

using Numbers = std::vector<long double>;

/// The greatest c'd over the directions with |d_j| <= 1 and a'd >= 0 for each constraint a. This is
/// the simplex method with Bland's rule, on d = u - v with u and v between 0 and 1.
inline long double greatest_over_cone(const Numbers& c, const std::vector<Numbers>& constraints) {
  constexpr long double kTiny = 1e-11;
  const std::size_t size = 2 * c.size();
  const auto both_signs = [&](const Numbers& values) {
    Numbers row(size + 1);
    for (std::size_t j = 0; j < c.size(); ++j) {
      row[j] = -values[j];
      row[c.size() + j] = values[j];
    }
    return row;
  };
  std::vector<Numbers> table;  // each row: basic = last - the sum of entry * nonbasic
  table.reserve(constraints.size() + size + 1);
  for (const Numbers& constraint : constraints) table.push_back(both_signs(constraint));
  for (std::size_t j = 0; j < size; ++j) {
    Numbers& bound = table.emplace_back(size + 1);
    bound[j] = bound[size] = 1;
  }
  const std::size_t rows = table.size();
  table.push_back(both_signs(c));
  std::vector<std::size_t> label(size + rows);  // of the nonbasic variables, then the basic ones
  for (std::size_t i = 0; i < label.size(); ++i) label[i] = i;

  for (;;) {
    std::size_t column = size;
    for (std::size_t j = 0; j < size; ++j) {
      if (table[rows][j] < -kTiny && (column == size || label[j] < label[column])) column = j;
    }
    if (column == size) return table[rows][size];
    std::size_t row = rows;
    for (std::size_t i = 0; i < rows; ++i) {
      if (table[i][column] <= kTiny) continue;
      const long double gap = row == rows ? -1
                                          : (table[i][size] / table[i][column]) -
                                                (table[row][size] / table[row][column]);
      if (gap < -1e-15 || (gap < 1e-15 && label[size + i] < label[size + row])) row = i;
    }
    const long double pivot = std::exchange(table[row][column], 1);
    for (long double& entry : table[row]) entry /= pivot;
    for (std::size_t i = 0; i <= rows; ++i) {
      if (i == row) continue;
      const long double share = std::exchange(table[i][column], 0);
      for (std::size_t j = 0; j <= size; ++j) table[i][j] -= share * table[row][j];
    }
    std::swap(label[column], label[size + row]);
  }
}

}  // namespace linkfit::testing
