#pragma once

#include "pass/block_matrix.h"

namespace linkfit {

/// A smooth function to climb, or the log of a density to draw from.
class Objective {
 public:
  virtual ~Objective() = default;
  /// Sets the gradient too. The value is not finite where the function is not defined.
  virtual double evaluate(const Vector& point, Vector& gradient) = 0;
};

}  // namespace linkfit
