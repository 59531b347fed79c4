#pragma once

// The row-by-row side of the search for separation (see solve/separation.h).

#include <map>
#include <vector>

#include "pass/block.h"
#include "pass/evaluator.h"

namespace linkfit {

/// Sorts each row's margins into those that may be running off and those that are pinned.
class MarginSorter {
 public:
  using Found = std::map<SparseVector, double>;

  /// The plan lists its silent columns.
  MarginSorter(const Plan& plan, const Family& family, const Drift& drift);

  /// Writes `Terms::pinned` for a block whose columns and response are loaded.
  void write_pinned_terms(Block& block) const;
  /// Adds the block's part of `Sums::margins`.
  void collect_open(Block& block, Found& found) const;
  static void add(Found& found, const SparseVector& moves, double size);

 private:
  template <class Wanted, class Use>
  void each_margin(Block& block, Wanted wanted, Use use) const;

  const Family& family_;
  const Drift& drift_;
  std::vector<Combination> point_;
  std::vector<Combination> step_;
  std::vector<Combination> probe_;  ///< a generic sum of the directions
  std::vector<SparseVector> directions_of_column_;
};

}  // namespace linkfit
