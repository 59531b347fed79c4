#pragma once

// Robust errors beside absorbed factors. A sandwich of all the columns would be a square of the
// levels, so the bread is applied to each row's score first, for the reported coefficients alone.

#include "model/fitting.h"

namespace linkfit {

struct Influences {
  Matrix squares;  ///< the sandwich, among the positions that are not hidden
  double clusters = 0;
  /// The columns of factors whose levels each lie in one cluster. Their scores add up to zero in
  /// every cluster, so they cost its errors no degrees of freedom.
  double nested = 0;
};

/// By the spec's clusters, or else by rows with each square over (1 - leverage)^`power`.
Influences influences_of(const Fitting& fitting, const Maximum& maximum, int power);

/// A covariance with these entries among the positions that are not hidden, and NaN elsewhere.
BlockMatrix among_reported(const Shape& shape, const Basis& basis, const Matrix& entries);

}  // namespace linkfit
