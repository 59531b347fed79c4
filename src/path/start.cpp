#include "path/start.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "solve/refit.h"

namespace linkfit::net {
namespace {

/// Without an offset, a constant's estimate is the link of the mean. NaN where that doesn't hold.
double plain_intercept(const Problem& problem, const std::vector<bool>& free) {
  const PredictorLayout& layout = *problem.shape.predictors[0].layout;
  const Start start = problem.family.start(problem.response);
  const bool plain = layout.intercept && layout.offsets.empty() &&
                     std::ranges::count(free, true) == 1 && start.mean == problem.response.mean;
  return plain ? start.predictors[0] : std::nan("");
}

void check_free_count(const Shape& shape, const std::vector<bool>& free) {
  constexpr int kMostFree = 5000;
  int count = 0;
  for (int j = 0; j < shape.size(); ++j)
    count += free[j] && shape.group_of_column[j] != shape.diagonal_group ? 1 : 0;
  if (count <= kMostFree) return;
  refuse(
      "{} columns have no penalty, and the limit is {}. Penalise more terms, with a --lambda above "
      "0.",
      count, kMostFree);
}

}  // namespace

FreeFit fit_free_columns(const Problem& problem, const Rule& rule, std::vector<bool> free) {
  const Shape& shape = problem.shape;
  const Vector nearest_zero = rule.low.cwiseMax(rule.high.cwiseMin(0));
  FreeFit fit{nearest_zero, {}};
  if (const double intercept = plain_intercept(problem, free); std::isfinite(intercept)) {
    fit.coefficients[0] = intercept;
    return fit;
  }
  check_free_count(shape, free);
  while (std::ranges::contains(free, true)) {
    Maximum maximum = refit(problem, {.in_use = free});
    const Readout readout(shape, *maximum.point.basis);
    fit = {nearest_zero, {}};
    std::vector<std::string> running;
    bool inside = true;
    for (int j = 0; j < shape.size(); ++j) {
      if (!free[j]) continue;
      const double estimate = maximum.estimate(readout, {{j, 1}});
      if (!maximum.identified[j]) {
        // With a bound on any of them, dependent columns can do more than fewer could.
        if (rule.low.maxCoeff() == -kInfinity && rule.high.minCoeff() == kInfinity)
          fit.aliased.push_back(j);
      } else if (estimate < rule.low[j] || estimate > rule.high[j]) {
        free[j] = inside = false;
      } else if (std::isfinite(estimate)) {
        fit.coefficients[j] = estimate;
      } else {
        running.push_back(shape.name_of(j));
      }
    }
    if (!inside) continue;
    if (running.empty()) return fit;
    throw FitError(fmt::format(
        "Some rows are predicted perfectly without any penalty, so no finite estimate exists for "
        "{}. Penalise or bound the terms concerned, and check that the response varies.",
        list_of(running)));
  }
  return {nearest_zero, {}};
}

}  // namespace linkfit::net
