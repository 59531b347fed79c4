#pragma once

// The maximum of a function that has a gradient but no Hessian.
//
// BFGS climbs in coordinates that a rough curvature has whitened, so a unit is about a standard
// error whatever the size of the data or the scale of a parameter. The verdict rests on a Hessian
// from differences of the gradient: it curves down, and Newton's step on it gains next to nothing.

#include <functional>

#include "solve/objective.h"

namespace linkfit {

struct AscentPlan {
  Vector start;
  Matrix curvature;  ///< roughly minus the Hessian there
  Vector limits;     ///< of one step, in each parameter
  /// Whether a point where the gradient has vanished needs the Hessian. Without this, all do.
  std::function<bool(const Vector&)> doubts{};
  /// Called after each evaluation for a Hessian, with its column, or with -1 at the point itself.
  std::function<void(Index)> probed{};
};

struct Summit {
  static constexpr double kProbe = 1e-4;  ///< the step of the differences

  Vector point;  ///< where the function was last evaluated
  double value = 0;
  int iterations = 0;
  /// The parameters are this upper triangle times the whitened coordinates.
  Matrix axes{};
  Matrix information{};  ///< minus the Hessian in those coordinates, if it was needed
};

/// An eigenvalue of `Summit::information` below this is lost in the error of the differences.
inline constexpr double kFlat = 1e-6;

/// Moves the start at random, by about a standard error in each direction.
void jolt(AscentPlan& plan, int seed);

/// Throws `FitError` if no maximum is reached.
Summit ascend(Objective& objective, const AscentPlan& plan);

}  // namespace linkfit
