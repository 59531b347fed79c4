#pragma once

#include "mixed/laplace.h"
#include "solve/ascent.h"

namespace linkfit::mixed {

/// Where the variances start. A likelihood with several maxima gets more than one.
enum class Opening : std::uint8_t {
  usual,
  wide,    ///< large enough for uncorrelated effects of nearly collinear columns to cancel
  narrow,  ///< near zero, and left there
};

/// The factor by which `Opening::wide` stretches each of a grouping's columns.
Vector stretches_of(const GroupedRows& rows, std::size_t grouping);

/// Goes from `start` to near the maximum in a few cheap steps that hold from anywhere, and gives
/// the curvature there. Without roots, it chooses some. Throws `FitError`.
AscentPlan open(Laplace& laplace, const Shape& shape, const Basis& basis, double nobs,
                Parameters start, Opening opening);

}  // namespace linkfit::mixed
