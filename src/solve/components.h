#pragma once

#include <numeric>
#include <vector>

#include "pass/coupling.h"

namespace linkfit {

/// Disjoint sets of indices, each known by its last.
class Components {
 public:
  explicit Components(int size) : parent_(size) { std::ranges::iota(parent_, 0); }

  int root(int index) {
    while (parent_[index] != index) index = parent_[index] = parent_[parent_[index]];
    return index;
  }
  void join(int a, int b) {
    const auto [earlier, later] = std::minmax({root(a), root(b)});
    parent_[earlier] = later;
  }

 private:
  std::vector<int> parent_;
};

/// Rows may fall into sets that share no level of two of the factors. Raising one factor's levels
/// in such a set and lowering the other's then changes no row. These are those directions, by
/// position, among the positions that are `usable`. Each ends at a position that no later one has.
std::vector<SparseVector> disconnected_directions(const Coupling& coupling,
                                                  const Eigen::ArrayX<bool>& usable);

}  // namespace linkfit
