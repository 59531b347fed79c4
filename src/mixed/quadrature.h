#pragma once

#include "mixed/modes.h"
#include "solve/spectrum.h"

namespace linkfit::mixed {

/// Adaptive Gauss-Hermite quadrature over one effect for each level. With h a level's log-density
/// in u, the nodes are u = mode + z sqrt(dispersion / Q), and the integral is the rule's mean of
/// exp(h + z^2 / 2) over sqrt(Q). One node gives Laplace's approximation.
struct Quadrature {
  Quadrature(const NormalRule& rule, const Conditional& conditional, const Vector& modes,
             const Vector& inverse, double root, double dispersion);

  /// Adds the scores at the nodes to the residual.
  void add_scores(Conditional& conditional) const;

  double value = 0;  ///< without log|Q| / 2
  // Derivatives with the modes and Q held,
  double root_slope = 0;
  double dispersion_slope = 0;
  Vector mode_slopes;  ///< in the modes,
  Vector stretches;    ///< and in -log(Q) / 2, which is 1 under Laplace.

 private:
  Matrix effects_;  ///< a column for each node
  Matrix shares_;   ///< of the integral, over the dispersion
};

}  // namespace linkfit::mixed
