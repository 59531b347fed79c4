#pragma once

#include <vector>

#include "solve/factor.h"
#include "solve/problem.h"

namespace linkfit {

/// A point with the sums found there and the latest factor of the information. It hides from its
/// users all that an ill-conditioned information calls for: dropping aliased columns, leaving
/// single precision, and blending. Any of these changes the point's basis, never its predictors.
struct Probe {
  explicit Probe(Point at, std::vector<bool> in_use = {})
      : point(std::move(at)), identified(std::move(in_use)) {}

  Point point;
  Sums sums{};
  Factor factor{};
  BlockMatrix information{};  ///< with `extent`, from the pass that gave the factor
  Vector extent{};
  bool rank_known = false;
  bool rough_serves = true;
  /// Which columns are not aliased. Separation later takes more of them out of the basis.
  std::vector<bool> identified{};
  std::vector<SparseVector> aliases{};  ///< directions that change no row, in scaled coordinates

  /// Sends the request with the point's basis and coefficients. Throws `FitError` if a predictor
  /// is not finite, which may mean a missing value that nobody has looked for.
  Sums evaluate(const Problem& problem, Request request) const;
  /// Factors the information in `sums`, which answered `request`. The request may be sharpened.
  void refactor(const Problem& problem, Request& request);
  /// Factors it as it is.
  void refactor_plainly();
  /// score' information^-1 score; NaN if the information is indefinite.
  [[nodiscard]] double score_statistic() const;

 private:
  bool drop_aliased(const Problem& problem);
};

}  // namespace linkfit
