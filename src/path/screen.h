#pragma once

#include <vector>

#include "path/columns.h"

namespace linkfit::net {

/// Checks the conditions for a minimum on the units that a solver has left at zero, without reading
/// most of their columns. If a column's slope is known for the residuals s, then for any c
///
///     |z'r| <= |c| |z's| + |z| |r - c s|,
///
/// and along a path r stays nearly a multiple of s. Only a column that this doesn't clear is read.
class Screen {
 public:
  /// `lengths` has each column's weighted root mean square. The columns must outlive the screen.
  Screen(const Columns& columns, Vector lengths);

  /// Sets the slope of each unit that is not `working`: exactly, unless it is proved to be within
  /// the unit's kink, and otherwise to an estimate that is too. The others' are exact already.
  void complete(Units units, const std::vector<bool>& working, double lambda,
                const Vector& residuals, Vector& slope);

 private:
  const Columns& columns_;
  Vector lengths_;
  Vector inverse_roots_;           ///< of the rows' shares of the weight
  std::vector<Vector> residuals_;  ///< the latest few, times those
  int calls_ = 0;
  std::vector<int> known_at_;  ///< for each column, the call that last had its exact slope
  Vector known_;
};

}  // namespace linkfit::net
