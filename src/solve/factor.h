#pragma once

#include <vector>

#include <memory>
#include "base/workers.h"
#include "pass/block_matrix.h"

namespace linkfit {

class CoupledSolver;

/// The Cholesky factor of a block matrix, with the diagonal block eliminated first. Columns are
/// taken in order, and one whose pivot is too small is skipped, as if it weren't there.
///
/// A coupled leading block is solved by iteration. Its own inverse is then out of reach, and all
/// that needs it is NaN: that part of `inverse`, the determinant, and solves from `parts()`.
class Factor {
 public:
  struct Options {
    /// A pivot is too small below this share of its column's diagonal, or below its `floor`.
    double least_ratio = 1e-14;
    Vector floor{};
    Vector ridge{};  ///< is added to the diagonal
    /// A negative pivot is replaced by its size. Where a likelihood curves upwards, Newton's step
    /// then goes away from the minimum, and as far as it would have gone towards it.
    bool reflect = false;
    bool thorough = false;       ///< see `CoupledSolver`
    Workers* workers = nullptr;  ///< to share a large matrix among
  };

  Factor() = default;
  Factor(BlockMatrix matrix, const Options& options);
  /// From an earlier factor's `parts()`.
  explicit Factor(BlockMatrix parts);

  /// With M = [D B'; B A]: D, then B / D, then L with LL' = A - B B' / D. A skipped column has a
  /// zero on the diagonal.
  [[nodiscard]] BlockMatrix parts() const;

  /// The columns outside the diagonal block.
  [[nodiscard]] Index rest() const { return parts_.dense.rows(); }
  [[nodiscard]] const std::vector<int>& skipped() const { return skipped_; }
  /// Some pivot was negative by more than rounding explains.
  [[nodiscard]] bool indefinite() const { return indefinite_; }
  /// The least share of its diagonal that a pivot kept: 1 - R^2 of a column on the earlier ones.
  [[nodiscard]] double least_ratio() const { return least_ratio_; }
  [[nodiscard]] double pivot(Index position) const { return pivots_[position]; }
  [[nodiscard]] double log_determinant() const;

  /// Zero at the skipped positions.
  [[nodiscard]] Vector solve(Vector right) const;
  /// Turns independent standard normals into a draw whose covariance is the inverse.
  [[nodiscard]] Vector colour(Vector noise) const;
  /// The combination that is the column at `position` less its regression on the earlier ones.
  [[nodiscard]] Vector residual_of(Index position) const;
  /// For each skipped position of the leading block, the combination that ends there and has no
  /// information.
  [[nodiscard]] std::vector<SparseVector> leading_dependences() const;
  /// The inverse of L, with zero rows where a column was skipped.
  [[nodiscard]] Matrix inverse_triangle(Workers* workers = nullptr) const;
  /// The inverse, less what joins two positions of the diagonal block.
  [[nodiscard]] BlockMatrix inverse(Workers* workers = nullptr) const;
  [[nodiscard]] Matrix whole_inverse() const;

 private:
  bool accept(Index position, double& pivot, double diagonal, const Options& options);
  /// The leading block's diagonal with the ridge, and with zeros at the positions that it skips.
  Vector accept_leading(Vector diagonal, const Options& options);
  void eliminate_coupled(const Matrix& plain, const Options& options);
  void eliminate(Index first, Index end, const Vector& diagonal, const Options& options);

  BlockMatrix parts_;  ///< with 1 on the diagonal of a skipped column, and zeros below it
  Vector pivots_;
  std::shared_ptr<const CoupledSolver> coupled_;
  std::vector<int> skipped_;
  bool indefinite_ = false;
  double least_ratio_ = 1;
};

}  // namespace linkfit
