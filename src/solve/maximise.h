#pragma once

#include <optional>
#include <vector>

#include "solve/factor.h"
#include "solve/problem.h"
#include "solve/separation.h"

namespace linkfit {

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
  bool on_boundary = false;  ///< some row's mean is at the edge of what the family allows

  /// Multiplies the covariance by this, and keeps the factor in step.
  void inflate(double ratio);
};

/// Throws `FitError` if no maximum that can be trusted is reached.
Maximum maximise(const Problem& problem);

/// The greatest value with only the columns `in_use`; NaN if no coefficients are valid.
double greatest_value(const Problem& problem, const std::vector<bool>& in_use);

/// The sum of the family's constants and of `value` over the dispersion, at the best dispersion.
double log_likelihood(const Problem& problem, double value);

}  // namespace linkfit
