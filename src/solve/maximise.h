#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "solve/factor.h"
#include "solve/problem.h"
#include "solve/separation.h"

namespace linkfit {

/// How a maximum stands to the bounds that a link puts on the means.
enum class Edge : std::uint8_t {
  none,
  touched,  ///< some row's mean is at its bound
  level,    ///< the likelihood is level from one bound to another, and the point lies between
};

/// The maximum of a likelihood, or its limit where there is none.
struct Maximum {
  Point point;
  std::vector<bool> identified;       ///< the columns that are not aliased
  std::vector<SparseVector> aliases;  ///< directions that change no row, in scaled coordinates
  /// The totals at the maximum, and the factor and inverse of the information to report.
  Sums sums;
  Factor factor;
  BlockMatrix covariance{};
  int iterations = 0;
  std::optional<Separation> separation{};
  Edge edge = Edge::none;

  [[nodiscard]] double rank() const {
    return static_cast<double>(std::ranges::count(identified, true));
  }
  /// The sum of each `value` times the coefficient of model column `index`. It is infinite if
  /// separation takes it there, and NaN if the data leave it open or a column is aliased.
  [[nodiscard]] double estimate(const Readout& readout, const SparseVector& model);

  /// Multiplies the covariance by this, and keeps the factor in step.
  void inflate(double ratio);
};

/// Up to this many rows, a search can afford further starts and digits.
inline constexpr double kManyRows = 20'000;
inline constexpr double kNeverEnough = std::numeric_limits<double>::infinity();

/// Throws `FitError` if no maximum that can be trusted is reached. A maximum whose value is
/// `enough` ends the search for others.
Maximum maximise(const Problem& problem, double enough = kNeverEnough);

/// The greatest value with only the columns `in_use`; NaN if no coefficients are valid.
double greatest_value(const Problem& problem, const std::vector<bool>& in_use);

/// The sum of the family's constants and of `value` over the dispersion, at the best dispersion.
double log_likelihood(const Problem& problem, double value);

}  // namespace linkfit
