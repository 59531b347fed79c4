#pragma once

// Two ways to the same minimum, by proximal Newton steps. The tall solver forms X'WX and leaves the
// rows behind the pass. The wide one holds the columns, and works on those that matter.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/workers.h"
#include "formula/design.h"
#include "pass/basis.h"
#include "path/units.h"

namespace linkfit::net {

/// The rows, as a family of one predictor sees them. All of it must outlive a solver.
struct Data {
  const Frames& frames;
  const Shape& shape;
  const Family& family;
  std::span<const double> value_of_level;
  Workers& workers;
  double rows;    ///< that are kept
  double weight;  ///< W, the sum of their weights
};

/// Weighted, with the divisor W. The deviation of a constant column is exactly 0.
struct Moments {
  Vector mean;
  Vector deviation;
};

/// The solvers' columns are (x - centre) * scale. One with a scale of 0 is not in use. Only a model
/// with an intercept has centres, and the intercept's own column stays as it is.
struct Scaling {
  Vector centre;
  Vector scale;
};

class Solver {
 public:
  virtual ~Solver() = default;

  virtual Moments moments() = 0;
  /// Comes before all that follows.
  virtual void use(const Scaling& scaling) = 0;
  virtual std::vector<double> losses(std::span<const SparseVector> points) = 0;

  /// Moves to b, and gives every column's slope there.
  virtual const Iterate& begin(Vector b) = 0;
  /// Gets each minimum with the steps that it took, and says whether to go on.
  using Take = std::function<bool(const Iterate&, int steps)>;
  /// Goes from where it stands to the minimum for each of the falling lambdas in turn. Coefficients
  /// outside the units stay. False if it comes to one that it cannot reach.
  virtual bool trace(Units units, std::span<const double> lambdas, const Judge& judge,
                     const Take& take) = 0;
};

std::unique_ptr<Solver> tall_solver(const Data& data);
/// The frames must be resident.
std::unique_ptr<Solver> wide_solver(const Data& data);

inline constexpr int kMostNewtonSteps = 200;
inline constexpr int kMostHalvings = 60;

/// The curvature that a step takes for a row. Some links make the true one negative.
inline double steering_weight(double information) {
  constexpr double kReflected = -0.05;
  return std::max(information, kReflected * information);
}

/// The deviation of a column that is mostly zeros, from the means of x and of its square.
inline double deviation_from_powers(double mean, double square) {
  constexpr double kRoundingOfSums = 1e-12;
  const double variance = square - (mean * mean);
  return variance < kRoundingOfSums * square ? 0 : std::sqrt(variance);
}

}  // namespace linkfit::net
