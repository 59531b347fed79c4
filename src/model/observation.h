#pragma once

// Intervals for a new observation.

#include <span>
#include <utility>

#include "model/state.h"

namespace linkfit {

/// Quantiles of the response's distribution, averaged over the uncertainty of its first predictor.
/// Where the spread is estimated too, the tails are those that Student's t asks for, which makes a
/// linear model's interval exact.
class ObservationInterval {
 public:
  /// Refuses a model without a distribution for one number.
  ObservationInterval(const ModelState& model, double level);

  /// `error` is the standard error of the first predictor; `weight` is, for a proportion, the
  /// trials.
  [[nodiscard]] std::pair<double, double> of(std::span<double> eta, double error,
                                             double weight) const;

 private:
  const ModelState& model_;
  double multiple_;
};

}  // namespace linkfit
