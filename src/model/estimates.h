#pragma once

#include <functional>

#include "linkfit/model.h"
#include "model/state.h"
#include "solve/maximise.h"

namespace linkfit {

/// Where an estimated Tweedie power is looked for. Nearer 1, the likelihood has spikes at data that
/// happen to be multiples of one amount.
inline constexpr double kLeastPower = 1.01;
inline constexpr double kMostPower = 1.99;

struct Deviances {
  double fitted;
  double null;
};

/// The deviances of a problem with one predictor, at the first predictor of another's maximum.
Deviances deviances_at(const Problem& problem, const Point& point);

/// What the estimates need besides the maximum.
struct FitContext {
  bool power_estimated;
  /// `deviances_at` the maximum, for the same rows under another family.
  std::function<Deviances(FamilyPtr)> deviances_as;
};

/// The family that gives a deviance once the plain parameters are at their estimates, or null.
FamilyPtr family_given_parameters(const Problem& problem, const Maximum& maximum);

/// The measures of fit, without coefficients or notes.
Estimates measures_of(const Problem& problem, const Maximum& maximum, const FitContext& context);

/// The degrees of freedom on which the errors rest: one less than the clusters, or the residual
/// ones.
double df_of_errors(const Estimates& estimates);

/// Adds the coefficients and plain parameters to the model's estimates, with Wald tests from its
/// covariance.
void add_coefficients(Maximum& maximum, ModelState& model);

}  // namespace linkfit
