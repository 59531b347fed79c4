#pragma once

#include <optional>
#include <vector>

#include "formula/design.h"
#include "linkfit/spec.h"
#include "pass/block_matrix.h"

namespace linkfit::net {

/// A penalty column by column, with its names looked up.
struct Rule {
  /// Refuses a wrong number or text, and unless `lenient`, a name that the design doesn't have.
  Rule(const ElasticNet& penalty, const Design& design, bool lenient);

  double l1_ratio;
  bool standardize;
  std::optional<double> tolerance;
  Vector factor;  ///< 0 for the intercept
  Vector low;
  Vector high;
  /// For the first column of a term that is penalised as a group, its columns; otherwise 1.
  std::vector<int> run;
};

/// Refuses a lambda that is negative or not finite.
void check_lambda(double lambda);

}  // namespace linkfit::net
