#pragma once

#include "solve/objective.h"

namespace linkfit {

/// The scatter of a window of draws, and of the gradients at them.
class DrawWindow {
 public:
  explicit DrawWindow(Index dimension);
  void add(const Vector& position, const Vector& gradient);

  /// Few enough dimensions to estimate their correlations.
  [[nodiscard]] bool is_dense() const { return position_.squares.cols() > 1; }
  /// The covariance C under which the draws' scatter X and the gradients' G agree: C G C = X. For a
  /// normal target that is exact with any draws that span it. It is
  /// shrunk towards the identity, and is one column if it is diagonal.
  [[nodiscard]] Matrix covariance() const;
  /// The least correlation of a coordinate with minus its gradient: 1 for independent normals.
  [[nodiscard]] double linearity() const;

 private:
  struct Scatter {
    Vector mean;
    Matrix squares;  ///< about the mean; the diagonal alone unless the window is dense
    Vector deviation;

    void add(const Vector& value, double count);
    [[nodiscard]] Vector diagonal() const;
  };

  Scatter position_;
  Scatter gradient_;
  Vector cross_;
  double count_ = 0;
};

/// Whether all eigenvalues of a window's covariance are between 1 / factor and factor.
bool is_near_identity(const Matrix& covariance, double factor);

/// An objective of x, seen in coordinates y with x = Ly. Hamiltonian dynamics with unit masses in y
/// are those in x with the inverse metric LL'.
class Rescaled {
 public:
  explicit Rescaled(Objective& objective) : objective_(&objective) {}

  double evaluate(const Vector& y, Vector& gradient);
  void to_original(const Vector& y, Vector& x) const;
  /// Moves to coordinates in which a window's covariance is the identity, and takes `y` along.
  void whiten(const Matrix& covariance, Vector& y);

 private:
  Objective* objective_;
  Matrix factor_;  ///< L: empty for the identity, and one column if it is diagonal
  Vector x_;
  Vector x_gradient_;
};

}  // namespace linkfit
