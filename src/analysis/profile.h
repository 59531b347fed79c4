#pragma once

// The profile likelihood: the greatest that is left when some coefficients are held.

#include "analysis/study.h"

namespace linkfit {

/// The greatest value with the model columns of `held` at their values; NaN if there is no valid
/// model there. `start` is a point to climb from, or none, and becomes the point that was reached.
double profile_value(const Study& study, const Problem& problem, const SparseVector& held,
                     Point& start);

/// Where, on one `side` (1 or -1) of its estimate, the profile of a linear function of the model's
/// coefficients has lost `multiple`^2 in scaled deviance. It is infinite if the profile levels off
/// first, and NaN if it can't be followed.
double profile_limit(const Study& study, const Problem& problem, const SparseVector& function,
                     double estimate, double side, double multiple);

struct ProfilePlace {
  double distance;  ///< `side` times the function
  double root;      ///< of the scaled deviance lost
  double rate;      ///< its derivative
};

/// The same for any function. `visit` gives the place on the profile to which an anchor at a
/// distance leads, and `unit` is about a standard error.
double follow_profile(const std::function<std::optional<ProfilePlace>(double)>& visit, double unit,
                      double estimate, double side, double multiple);

}  // namespace linkfit
