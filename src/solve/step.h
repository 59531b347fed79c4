#pragma once

#include "solve/probe.h"

namespace linkfit {

/// A move from a probe's point, with its measures.
///
/// Its *reach* is about the most that it moves any row's predictor. A predictor that has a unit is
/// measured against a row's noise.
struct Step {
  Step() = default;
  Step(const Problem& problem, const Probe& probe, Vector direction);

  Vector move;
  double decrement = 0;  ///< score'move: twice the gain, if the move is Newton's
  double reach = 0;
  double free_reach = 0;    ///< the part in predictors without a unit
  double sparse_reach = 0;  ///< the part in sparse groups
};

/// Within this reach a likelihood is as good as quadratic.
inline constexpr double kShortReach = 1e-3;

/// The decrement that rounding of the predictors alone can give.
double rounding_decrement(const Problem& problem, const Probe& probe);

}  // namespace linkfit
