#pragma once

// The geometry of separation: the directions d with a'd >= 0 for each of many constraints a.

#include <vector>

#include "pass/block_matrix.h"

namespace linkfit {

class Cone {
 public:
  /// Each column is a constraint, and `sizes` are the true lengths that they stand for, at least.
  Cone(Matrix constraints, Vector sizes);

  /// Orthonormal columns that span the cone. Constraints that are zero all over it have gone.
  [[nodiscard]] const Matrix& span() const { return span_; }
  [[nodiscard]] bool has_constraints() const { return constraints_.cols() > 0; }
  /// A direction that makes all the remaining constraints positive, and the least of them.
  [[nodiscard]] Vector inside() const { return span_ * inside_; }
  [[nodiscard]] double least_margin() const { return least_margin_; }

  /// 0 if f'd is zero for every d in the cone, 1 or -1 if it keeps that sign, and NaN otherwise.
  [[nodiscard]] double sign_of(const Vector& f);

 private:
  struct Projection {
    Vector residual;
    std::vector<Index> support;
  };
  Projection project(const Matrix& columns, const Vector& target);
  void restrict_to_zero(const std::vector<Index>& pinned);

  Matrix span_;
  Matrix constraints_;  ///< of length 1, in the coordinates of the span
  Vector sizes_;
  Vector inside_;
  double least_margin_ = 0;
  std::vector<Vector> known_;  ///< directions found to lie in the cone
  std::vector<Index> pool_;    ///< constraints that have mattered before, and are tried first
};

}  // namespace linkfit
