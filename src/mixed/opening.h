#pragma once

#include "mixed/laplace.h"
#include "solve/ascent.h"

namespace linkfit::mixed {

/// Goes from `start` to near the maximum in a few cheap steps that hold from anywhere, and gives
/// the curvature there. Without roots, it chooses some. Throws `FitError`.
AscentPlan open(Laplace& laplace, const Shape& shape, const Basis& basis, double nobs,
                Parameters start);

}  // namespace linkfit::mixed
