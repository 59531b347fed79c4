#pragma once

// Newton's step for a rare level of a log-linear model is (Y - M) / M, with Y its observed total
// and M its fitted one, where log(Y / M) would be exact. So it overshoots from below and creeps
// from above, and the worst of hundreds of levels sets the number of passes. Bending each level's
// step by that logarithm leaves small steps as they are.

#include "solve/probe.h"

namespace linkfit {

/// Whether the first predictor has a factor whose steps can be bent.
bool can_bend(const Shape& shape, const Basis& basis);

/// How fast the log of the information grows with the first predictor, which takes a pass; or 0 if
/// bending would not help.
double steepness_of(const Problem& problem, const Probe& probe);

/// The step, bent for an information that grows as exp(steepness * eta).
Vector bent_step(const Shape& shape, const Probe& probe, double steepness, Vector step);

}  // namespace linkfit
