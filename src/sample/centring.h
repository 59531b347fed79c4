#pragma once

// Random effects from variables z that are close to independent standard normals, whatever the
// other parameters are.
//
// Let the rows add about (r b - h b^2 / 2) / dispersion to the log-density of an effect b, and let
// its prior, given the level's earlier effects, be b = a + l u. Then u is about normal, with the
// precision D = 1 + h l^2 / dispersion and the mean l (r - h a) / (D dispersion), and z is u
// standardised by those. So an effect that the rows say little about is non-centred, and one that
// they fix is centred. Any r and h give the exact posterior; good ones make it easy.

#include "mixed/modes.h"

namespace linkfit {

/// Each effect's r and h, from the expansion at the modes. Those of the largest grouping are given
/// the other groupings' effects, and the others' are with it integrated out.
struct Centring {
  Centring(const mixed::Structure& structure, const mixed::Conditional& conditional,
           mixed::Modes& modes, const mixed::Roots& roots);

  Vector information;  ///< h
  Vector pull;         ///< r, where the coefficients and the other groupings' effects are 0
  Matrix slopes;       ///< of r, with a row for each coefficient
  Vector gram;
};

/// The map for one thread, with its derivative.
class Transport {
 public:
  /// The arguments must outlive it.
  Transport(const mixed::Structure& structure, const Centring& centring)
      : structure_(structure), centring_(centring) {}

  /// Sets `effects`, and returns the log of the prior density of z.
  double forward(const Vector& coefficients, double dispersion, const mixed::Roots& roots,
                 const Vector& z);

  struct Slopes {
    Vector coefficients;
    double log_dispersion;
    mixed::Roots roots;
    Vector z;
  };
  /// The derivatives of that plus a function whose derivatives in the effects are `slopes`.
  [[nodiscard]] Slopes backward(double dispersion, const mixed::Roots& roots, const Vector& z,
                                Vector slopes) const;

  Vector effects;

 private:
  const mixed::Structure& structure_;
  const Centring& centring_;
  Vector u_;
  Vector excess_;  ///< (r - h a) / dispersion
  Vector shrink_;  ///< 1 / sqrt(D)
};

}  // namespace linkfit
