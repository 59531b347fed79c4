#pragma once

// Fitted random effects, and their part in the predictors of a block of rows.

#include <cstdint>
#include <span>
#include <vector>

#include "formula/design.h"
#include "pass/block_matrix.h"
#include "pass/shape.h"

namespace linkfit {

class Block;

/// The effects of one grouping. Variances are at dispersion 1.
struct GroupEffects {
  struct Column {
    int term;    ///< index into `Layout::random`
    int column;  ///< among the term's
    int predictor;
  };
  GroupEffects(const Shape& shape, int grouping);

  [[nodiscard]] Index width() const { return std::ssize(columns); }
  /// -1 for a new group.
  [[nodiscard]] int level_of(std::int64_t key) const;

  int grouping;
  /// Each term's columns, for each predictor that has its formula.
  std::vector<Column> columns;
  /// Of a grouping by several factors, the key of each level, rising.
  std::vector<std::int64_t> keys;
  /// All that follows is about the columns times this triangle, which makes a term's orthonormal.
  Matrix coding;
  Matrix root;   ///< a group's effects have the covariance root * root'
  Matrix modes;  ///< a row for each level
  /// Given the data and the coefficients, a row for each level: the covariance of its effects with
  /// themselves, and on average with those of each later grouping's levels in its rows.
  Matrix covariances;
  /// A column for each entry of `modes`: its derivative in the solver's coefficients.
  Matrix slopes;
};

/// The grouping with the most effects comes first.
using Effects = std::vector<GroupEffects>;

/// One grouping in a block's rows.
struct RowEffects {
  const GroupEffects* effects;
  Matrix columns;
  std::vector<std::int64_t> keys;
  std::vector<int> levels;
};

/// Each row's combination of the grouping's factors. That of a new level is negative.
std::vector<std::int64_t> read_keys(Block& block, int grouping);
/// The columns as the formula makes them, before the coding.
Matrix read_columns(Block& block, const GroupEffects& effects);

/// Fills `Block::groups`, and adds the modes of known groups to the predictors.
void add_effects(const Effects& effects, Groups groups, Block& block);

/// Adds a draw of the effects of row i's new groups to its predictors. The rows of one group get
/// the same from the same seed.
void add_new_effects(const Block& block, std::size_t i, std::uint64_t seed, double dispersion,
                     std::span<double> eta);

/// The same for one grouping, with another root, column by column.
void add_new_effects(const RowEffects& rows, std::size_t i, std::uint64_t seed, const double* root,
                     double dispersion, std::span<double> eta);

}  // namespace linkfit
