#pragma once

// The residuals that take more than a mean and a variance.

#include "model/state.h"
#include "pass/block.h"

namespace linkfit {

/// For each row of a block that has its scores: the root of twice the log-likelihood that it would
/// gain with the best predictors for it alone, the spread staying as it is. It is positive where
/// the response is above the fit.
Vector deviance_residuals(const Family& family, const Block& block);

/// The normal quantile of the response's place in its fitted distribution. A count, an exact zero
/// or a censored time has a range of places, and `share` of the way up that is taken. Under a true
/// model these are standard normal in every family. NaN if the distribution has no such response.
double quantile_residual(const Family& family, const Row& row, double y, bool censored,
                         double share);

}  // namespace linkfit
