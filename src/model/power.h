#pragma once

// The power of tweedie's variance.

#include "formula/design.h"
#include "linkfit/spec.h"

namespace linkfit {

/// The family has a power, and the spec leaves it open.
bool estimates_power(const Spec& spec);

/// The given or the estimated power; NaN for a family without one.
double power_of(const Spec& spec, const LearntDesign& learnt, Workers& workers);

}  // namespace linkfit
