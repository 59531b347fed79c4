#pragma once

#include <memory>
#include <vector>

#include "solve/newton.h"

namespace linkfit {

/// A basis of the columns `in_use`, centred and scaled by a glance at the data, with the
/// coefficients of the family's start.
Point first_point(const Problem& problem, const Start& start, const std::vector<bool>& in_use);

/// A Newton's method that has begun at a valid point: on large data, the maximum for a sample.
Newton begin_newton(const Problem& problem, const Newton::Goal& goal,
                    const std::shared_ptr<const Start>& start, const std::vector<bool>& in_use);

}  // namespace linkfit
