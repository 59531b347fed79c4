#pragma once

// Absorbed factors are ordinary columns that a model doesn't report. This is what it says of them.

#include <string>

#include "linkfit/result.h"
#include "model/state.h"

namespace linkfit {

/// The factors with their numbers of levels, or nothing.
std::string absorbed_text(const Layout& layout);

/// Each level's effect. The first factor's hold the intercept, and the others' are differences from
/// their first level.
ResultTable absorbed_table(const ModelState& model);

/// False where the model's covariance has gaps at the absorbed effects.
bool has_errors_of_effects(const ModelState& model);
/// Refuses such a model. `what` is that which needs them.
void require_errors_of_effects(const ModelState& model, std::string_view what);

/// Refuses a model with absorbed factors. `what` is that which cannot take them.
void require_unabsorbed(const Layout& layout, std::string_view what);

}  // namespace linkfit
