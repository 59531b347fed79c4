#pragma once

// The tall solver's own passes over the rows.

#include <span>
#include <vector>

#include "pass/block.h"
#include "pass/evaluator.h"
#include "path/solver.h"

namespace linkfit::net {

Moments moments_of_rows(const Data& data);

/// Writes the row terms of a block whose response is loaded, with `steering_weight`s.
void write_steering_terms(const Family& family, Block& block);

/// The value and weight at each of up to `kAbreast` points, and the score if that is the `ask`,
/// for one reading of the columns.
std::vector<Sums> evaluate_abreast(const Data& data, const Plan& plan,
                                   std::span<const Vector> points, Ask ask);

}  // namespace linkfit::net
