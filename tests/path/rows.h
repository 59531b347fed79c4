#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/random.h"
#include "linkfit/linkfit.h"
#include "table/read.h"

namespace linkfit::test {

using Numbers = std::vector<double>;

struct Recipe {
  int rows;
  int columns;
  int seed;
  double correlation;  ///< of neighbouring columns
  double density;      ///< below 1, the columns are sparse
};

/// The predictors x0, x1... and g; the responses real, yes, count and amount; w, shift and part.
inline Table made_rows(const Recipe& recipe) {
  Random random = random_stream(recipe.seed, 0);
  const auto noise = [&] { return 2 * (uniform(random) + uniform(random) + uniform(random)) - 3; };
  const auto rows = static_cast<std::size_t>(recipe.rows);
  Table table;
  Numbers eta(rows);
  Numbers chain(rows);
  std::ranges::generate(chain, noise);
  for (int j = 0; j < recipe.columns; ++j) {
    auto entries = std::make_shared<std::pair<std::vector<std::int32_t>, Numbers>>();
    for (std::size_t i = 0; i < rows; ++i) {
      chain[i] = (recipe.correlation * chain[i]) +
                 (std::sqrt(1 - (recipe.correlation * recipe.correlation)) * noise());
      // The first column is dense, so that it doesn't separate the rows when it is free.
      if (j > 0 && uniform(random) > recipe.density) continue;
      eta[i] += j < 4 ? (j % 2 == 0 ? 0.4 : -0.3) * chain[i] : 0;
      entries->first.push_back(static_cast<std::int32_t>(i));
      entries->second.push_back((chain[i] + (j % 3)) * (j % 4 == 3 ? 20 : 1));
    }
    const std::string name = fmt::format("x{}", j);
    recipe.density < 1 ? table.add_sparse(name, rows, entries->first, entries->second, entries)
                       : table.add(name, entries->second);
  }
  std::map<std::string, Numbers> others;
  std::vector<std::optional<std::string>> levels;
  for (std::size_t i = 0; i < rows; ++i) {
    levels.emplace_back(std::string(1, "abcdeaab"[i % 8]));
    const double own = eta[i] + (i % 8 == 2 ? 0.5 : 0);
    others["real"].push_back(5 + own + noise());
    others["yes"].push_back(own + (1.7 * noise()) > 0 ? 1 : 0);
    others["count"].push_back(poisson_draw(std::exp(own), random));
    others["amount"].push_back(std::exp(own / 2) * gamma_draw(4, random));
    others["w"].push_back(static_cast<double>(1 + (i % 3)));
    others["shift"].push_back(0.3 * noise());
    others["part"].push_back(static_cast<double>(i % 3));
  }
  for (const auto& [name, values] : others) table.add(name, values);
  return table.add_text("g", levels);
}

inline std::string sum_of_columns(int count) {
  std::string text;
  for (int j = 0; j < count; ++j) text += fmt::format(" + x{}", j);
  return text;
}

inline Numbers numbers_of(const Table& table, const std::string& name) {
  const auto j = std::ranges::find(table.fields(), name, &Field::name) - table.fields().begin();
  Numbers buffer(table.rows());
  const double* values =
      read_numbers(table.batches()[0].columns[j], {0, table.rows()}, buffer.data());
  return {values, values + table.rows()};
}

}  // namespace linkfit::test
