#pragma once

#include <functional>

#include "pass/block_matrix.h"

namespace linkfit {

/// The eigenvalues of a symmetric matrix in rising order, with their vectors as columns.
struct Spectrum {
  /// Reads the lower triangle.
  explicit Spectrum(const Matrix& matrix);

  /// The matrix with the same vectors, and this function of the values.
  [[nodiscard]] Matrix mapped(const std::function<double(double)>& function) const;

  Vector values;
  Matrix vectors;
};

/// Gauss's rule for a mean over a standard normal variable.
struct NormalRule {
  explicit NormalRule(int count);

  Vector nodes;
  Vector weights;
};

}  // namespace linkfit
