#pragma once

#include <vector>

#include "path/rule.h"
#include "solve/problem.h"

namespace linkfit::net {

/// A maximum of the likelihood on the columns that nothing holds back.
struct FreeFit {
  Vector coefficients;       ///< of the model's columns, all within their bounds
  std::vector<int> aliased;  ///< free columns that depend on others
};

/// Those of the `free` columns that would pass a bound are left out. Throws `FitError` if the
/// others separate the rows, for then the objective has no minimum.
FreeFit fit_free_columns(const Problem& problem, const Rule& rule, std::vector<bool> free);

}  // namespace linkfit::net
