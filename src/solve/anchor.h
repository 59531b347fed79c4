#pragma once

#include <vector>

#include "solve/problem.h"

namespace linkfit {

/// One more observation: that a linear function c of the model's coefficients is `at`. It takes
/// strength (c - at)^2 / 2 from the likelihood.
///
/// Whatever the strength, the maximum then is also the greatest likelihood among the coefficients
/// with its own value of c. So it lies exactly on the profile of c, whose slope there is
/// strength (c - at). Unlike a constraint, that needs no change of coordinates or of the solver.
struct Anchor {
  SparseVector model;  ///< with at most one column of the diagonal block
  double at = 0;
  double strength = 0;
};

class Anchored final : public Evaluator {
 public:
  /// The anchors must outlive this.
  Anchored(const Problem& problem, const std::vector<Anchor>& anchors)
      : data_(problem.data), shape_(problem.shape), rows_(problem.rows), anchors_(anchors) {}

  Sums evaluate(const Request& request) override;

 private:
  Evaluator& data_;
  const Shape& shape_;
  double rows_;
  const std::vector<Anchor>& anchors_;
};

}  // namespace linkfit
