#pragma once

#include <vector>

#include "analysis/study.h"
#include "linkfit/analysis.h"
#include "model/parameters.h"

namespace linkfit {

/// Of one parameter, before its transform.
struct Interval {
  double estimate = kUndefined;
  double lower = kUndefined;
  double upper = kUndefined;
};

/// Fills in the limits of each parameter's interval, and says in the result how they were found.
void bootstrap(const Study& study, const std::vector<Parameter>& parameters,
               const ConfintOptions& options, std::vector<Interval>& intervals, Result& result);

}  // namespace linkfit
