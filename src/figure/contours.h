#pragma once

#include <Eigen/Core>

#include "figure/layers.h"

namespace linkfit::figure {

/// Heights over an even grid: `heights(i, j)` is at `x[i]` and `y[j]`. A NaN is a hole.
struct Terrain {
  Eigen::ArrayXd x;
  Eigen::ArrayXd y;
  Eigen::ArrayXXd heights;

  /// Halves the steps by cubic interpolation, until each axis that varies has so many points.
  void refine(Eigen::Index points);

  /// Adds the ground above a level to `areas`, and its border to `lines` (marching squares).
  void cut(double level, Layer& areas, Layer& lines) const;
};

}  // namespace linkfit::figure
