#pragma once

#include "solve/problem.h"

namespace linkfit {

/// A likelihood plus `share` times log|X'WX| of the first predictor. A half is Firth's penalty, and
/// minus a half gives the restricted likelihood (REML). The information stays the likelihood's own.
class Penalised final : public Evaluator {
 public:
  Penalised(const Problem& problem, double share)
      : data_(problem.data), shape_(problem.shape), share_(share) {}

  /// Two passes: one for the information, and one for the leverages that it gives.
  Sums evaluate(const Request& request) override;

 private:
  Evaluator& data_;
  const Shape& shape_;
  double share_;
};

}  // namespace linkfit
