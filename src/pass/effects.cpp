#include "pass/effects.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/probability.h"
#include "base/random.h"
#include "pass/block.h"

namespace linkfit {

GroupEffects::GroupEffects(const Shape& shape, int grouping) : grouping(grouping) {
  const Layout& layout = *shape.layout;
  for (int term = 0; term < std::ssize(layout.random); ++term) {
    const RandomTerm& own = layout.random[term];
    for (int k = 0; k < std::ssize(shape.predictors); ++k) {
      if (own.grouping != grouping || shape.predictors[k].layout != &layout.predictors[own.formula])
        continue;
      for (int column = 0; column < std::ssize(own.columns.column_names); ++column)
        columns.push_back({term, column, k});
    }
  }
}

int GroupEffects::level_of(std::int64_t key) const {
  if (keys.empty()) return key < 0 ? -1 : static_cast<int>(key);
  const auto found = std::ranges::lower_bound(keys, key);
  return found != keys.end() && *found == key ? static_cast<int>(found - keys.begin()) : -1;
}

std::vector<std::int64_t> read_keys(Block& block, int grouping) {
  const Layout& layout = *block.plan().shape.layout;
  std::vector<std::int64_t> keys(block.padded());
  std::array<std::int32_t, kBlockRows> levels;
  for (const int factor : layout.groupings[grouping].factors) {
    block.read_cells({factor}, levels.data());
    const std::int64_t count = std::ssize(layout.levels[factor]);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      keys[i] = keys[i] >= 0 && levels[i] >= 0
                    ? (keys[i] * count) + levels[i]
                    : -1 - static_cast<std::int64_t>(scramble(scramble(keys[i]) + levels[i]) >> 1);
    }
  }
  return keys;
}

Matrix read_columns(Block& block, const GroupEffects& effects) {
  const auto rows = static_cast<Index>(block.padded());
  Matrix columns = Matrix::Zero(rows, effects.width());
  std::array<std::int32_t, kBlockRows> cells;
  std::array<double, kBlockRows> buffer;
  for (Index first = 0; first < effects.width(); ++first) {
    if (effects.columns[first].column > 0) continue;
    for (const ColumnGroup& group :
         block.plan().shape.layout->random[effects.columns[first].term].columns.groups) {
      const double* values = block.product(group.numbers, buffer.data());
      if (group.factors.empty()) {
        columns.col(first + group.column_of_cell[0]) = Vector::Map(values, rows);
        continue;
      }
      block.read_cells(group.factors, cells.data());
      for (Index i = 0; i < rows; ++i) {
        if (const int column = group.column_of_cell[cells[i]]; column >= 0)
          columns(i, first + column) = values[i];
      }
    }
  }
  return columns;
}

void add_effects(const Effects& effects, Groups groups, Block& block) {
  block.groups.clear();
  for (const GroupEffects& own : effects) {
    RowEffects rows{&own, read_columns(block, own).lazyProduct(own.coding),
                    groups <= Groups::redrawn ? read_keys(block, own.grouping)
                                              : std::vector<std::int64_t>(block.padded(), -1),
                    std::vector<int>(block.padded())};
    for (Index i = 0; i < rows.columns.rows(); ++i) {
      const int level = rows.levels[i] = groups == Groups::own ? own.level_of(rows.keys[i]) : -1;
      for (Index c = 0; level >= 0 && c < own.width(); ++c)
        block.eta()[own.columns[c].predictor][i] += rows.columns(i, c) * own.modes(level, c);
    }
    block.groups.push_back(std::move(rows));
  }
}

void add_new_effects(const RowEffects& rows, std::size_t i, std::uint64_t seed, const double* root,
                     double dispersion, std::span<double> eta) {
  if (rows.levels[i] >= 0) return;
  const GroupEffects& own = *rows.effects;
  Random random = random_stream(scramble(seed) + own.grouping, scramble(rows.keys[i]));
  for (Index d = 0; d < own.width(); ++d) {
    const double u = std::sqrt(dispersion) * normal_quantile(uniform(random));
    for (Index c = d; c < own.width(); ++c)
      eta[own.columns[c].predictor] +=
          rows.columns(static_cast<Index>(i), c) * root[c + (d * own.width())] * u;
  }
}

void add_new_effects(const Block& block, std::size_t i, std::uint64_t seed, double dispersion,
                     std::span<double> eta) {
  for (const RowEffects& rows : block.groups)
    add_new_effects(rows, i, seed, rows.effects->root.data(), dispersion, eta);
}

}  // namespace linkfit
