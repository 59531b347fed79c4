#pragma once

#include "sample/density.h"
#include "sample/state.h"

namespace linkfit {

/// Fills in the state's run. Chains that diverge take shorter steps, and those that have not mixed
/// run longer. Throws `FitError` if that is no help.
void run_chains(const Landscape& landscape, PosteriorState& state, Workers& workers);

}  // namespace linkfit
