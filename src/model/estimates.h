#pragma once

#include <functional>

#include "linkfit/model.h"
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
  double power;  ///< tweedie's, or `kUndefined`
  bool power_estimated;
  /// `deviances_at` the maximum, for the same rows under another family.
  std::function<Deviances(const Family&)> deviances_as;
};

/// The coefficients with their tests, and the measures of fit. It has no notes yet.
Estimates estimates_of(const Problem& problem, Maximum& maximum, const FitContext& context);

/// The name of a model column for people, with its part of the model where there are several.
std::string column_title(const Shape& shape, const Family& family, int column);

}  // namespace linkfit
