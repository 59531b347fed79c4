#pragma once

// Fitting again, with other columns, rows or constraints, from a point that is known to be near.

#include <vector>

#include "solve/anchor.h"
#include "solve/maximise.h"
#include "solve/probe.h"

namespace linkfit {

struct Refit {
  std::vector<bool> in_use;
  /// A point with those columns. Without one, or if it leads nowhere, the start is the usual one.
  Point start{};
  std::vector<Anchor> anchors{};
  /// Where the likelihood may have several maxima, the usual starts are tried as well.
  bool thorough = false;
};

/// The maximum without its covariance. Its value has the penalty and the anchors in it. Throws
/// `FitError` as `maximise` does.
Maximum refit(const Problem& problem, const Refit& plan);

/// A basis and a valid point for a search with more to it than this likelihood: the maximum, unless
/// it has none or lies on a bound. Separated rows stay at their limits only `with_limit`.
Maximum inner_start(const Problem& problem, const Refit& plan, bool with_limit);

/// For an information that is dense throughout.
BasisPtr without_diagonal(Basis basis);

/// The same predictors in a basis of more columns, without blends.
Point widened(const Shape& shape, const Point& point, const std::vector<bool>& in_use);

/// The finite part of a point that has rows at their limits.
Point without_limit(Point point);

/// The score and the factor of the information to report among the columns `in_use`, at a point
/// that has some of them. Its basis is without those that are aliased.
Probe probe_among(const Problem& problem, const Point& point, const std::vector<bool>& in_use);

}  // namespace linkfit
