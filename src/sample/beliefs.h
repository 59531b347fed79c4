#pragma once

// The priors of a model: those that were given, and defaults that are scaled to the data.

#include "pass/pass.h"
#include "sample/prior.h"
#include "sample/unknowns.h"

namespace linkfit {

struct Belief {
  /// Unlike a reported unknown, it may be a parameter's log, or an intercept at the columns' means.
  /// A correlation stands for its term's whole matrix.
  Unknown about;
  Prior prior;
  bool given = false;
};

struct Beliefs {
  /// `pass` has no random effects. Refuses a prior that does not suit its term.
  Beliefs(const ModelState& model, Pass& pass, const ResponseSummary& response,
          std::span<const TermPrior> given);

  /// The log of the prior density of a draw's fixed part. Adds its derivatives to `slopes`.
  double at(const Vector& point, Vector& slopes) const;
  /// Roughly minus the second derivative of that.
  [[nodiscard]] Matrix curvature(Index size) const;
  [[nodiscard]] ResultTable table() const;

  std::vector<Belief> fixed;
  std::vector<Belief> spreads;
  std::vector<double> units;  ///< a large change in each predictor
  /// The terms of the given priors that the model doesn't have, each with advice.
  std::vector<std::pair<std::string, std::string>> unknown_terms;
};

}  // namespace linkfit
