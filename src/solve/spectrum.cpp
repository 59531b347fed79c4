#include "solve/spectrum.h"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <utility>

namespace linkfit {

Spectrum::Spectrum(const Matrix& matrix) {
  if (matrix.size() == 0) return;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors();
}

Matrix Spectrum::mapped(const std::function<double(double)>& function) const {
  return vectors * values.unaryExpr(function).asDiagonal() * vectors.transpose();
}

/// The nodes are the eigenvalues of the recurrence of Hermite's polynomials (Golub and Welsch). A
/// weight is 1 over the sum of their squares, which keeps the digits of a tiny one.
NormalRule::NormalRule(int count) {
  Matrix recurrence = Matrix::Zero(count, count);
  for (int j = 1; j < count; ++j) recurrence(j, j - 1) = std::sqrt(j);
  nodes = Spectrum(recurrence).values;
  weights = nodes.unaryExpr([count](double z) {
    double previous = 0;
    double current = 1;
    double squares = 0;
    for (int j = 0; j < count; ++j) {
      squares += current * current;
      previous =
          std::exchange(current, ((z * current) - (std::sqrt(j) * previous)) / std::sqrt(j + 1));
    }
    return 1 / squares;
  });
}

}  // namespace linkfit
