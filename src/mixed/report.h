#pragma once

// The errors of a mixed model's estimates.

#include "mixed/mixed.h"
#include "solve/ascent.h"

namespace linkfit::mixed {

/// A linear model's covariance at each of the points that the Hessian is taken from.
class Doubts {
 public:
  explicit Doubts(const Laplace& laplace) : laplace_(laplace) {}

  /// For `AscentPlan::probed`.
  void note(Index column);
  /// See `MixedMaximum::doubts`.
  [[nodiscard]] std::vector<Matrix> of(const Summit& summit) const;

 private:
  const Laplace& laplace_;
  std::vector<Matrix> covariances_;
};

/// Gives `found` its covariance and its effects. `laplace` was last evaluated there. Throws
/// `FitError` if the coefficients are not determined.
void report(Laplace& laplace, const Summit& summit, const Doubts& doubts, MixedMaximum& found);

}  // namespace linkfit::mixed
