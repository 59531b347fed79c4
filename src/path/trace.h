#pragma once

// The minima of a penalised objective, from the largest lambda down.

#include <optional>
#include <vector>

#include "path/rule.h"
#include "path/solver.h"
#include "solve/problem.h"

namespace linkfit::net {

struct Schedule {
  /// Falling. If there are none, `steps` of them go evenly in their logs from the first that lets a
  /// coefficient in down to `min_ratio` of it, or until the fit stops gaining.
  std::vector<double> lambdas{};
  int steps = 0;
  std::optional<double> min_ratio{};
  bool counts_steps = false;  ///< as the workers' progress
};

struct Minimum {
  double lambda;
  double deviance;
  double objective;
  int iterations;
  SparseVector coefficients;  ///< of the model's columns
};

struct Trace {
  std::vector<Minimum> minima{};
  /// The lambda after those, if it has no minimum that could be reached.
  std::optional<double> failed{};
  double null_deviance = 0;
  Vector deviations{};  ///< of the columns
  std::vector<int> aliased{};
  bool wide = false;  ///< which solver it took
};

/// `problem` has the same rows as `data`.
Trace trace(const Data& data, const Problem& problem, const Rule& rule, const Schedule& schedule);

/// The deviance of other rows at each minimum.
std::vector<double> deviances_on(const Data& data, const Trace& trace);

}  // namespace linkfit::net
