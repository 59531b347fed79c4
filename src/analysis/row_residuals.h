#pragma once

// The residuals that take more than a mean and a variance.

#include "analysis/study.h"
#include "linkfit/analysis.h"
#include "pass/block.h"

namespace linkfit {

/// For each row of a block that has its scores: the root of twice the log-likelihood that it would
/// gain with the best predictors for it alone, the spread staying as it is. It is positive where
/// the response is above the fit.
Vector deviance_residuals(const Family& family, const Block& block);

/// What `residuals` gives.
Result residuals_of(const Study& study, const ResidualsOptions& options);

/// Where a response lies in its fitted distribution, from 0 to 1. A count, an exact zero or a
/// censored time has a range of places. Both ends are NaN if the distribution has no such response.
struct Place {
  double low = kUndefined;
  double high = kUndefined;

  /// The normal quantile at `share` of the way up. With a uniform share, under a true model, these
  /// are standard normal in every family.
  [[nodiscard]] double residual(double share) const;
};

/// Of row `i` of a block that has its response, whose predictors are `eta`.
Place place_of(const Family& family, const Block& block, std::size_t i, std::span<const double> eta,
               double dispersion);

}  // namespace linkfit
