#pragma once

// Symmetric matrices with few entries, such as the information of the levels of several factors.
// Columns are eliminated one by one while they are sparse. Those that are left once crossed factors
// have filled in are the *tail*, a dense matrix.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "solve/factor.h"

namespace linkfit {

/// Where a matrix has entries, and so where its factor has.
class SparsePattern {
 public:
  struct Place {
    int row;
    int column;
  };
  /// The places hold the whole diagonal, and may hold both triangles. The first `leading` indices
  /// are those of the largest factor. Refuses a pattern whose factor would be too large.
  SparsePattern(int size, int leading, std::span<const Place> places);

 private:
  friend class SparseFactor;
  void find_fill(std::span<const Place> places);
  [[nodiscard]] int sparse() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Index tail() const { return position_.size() - sparse(); }

  Eigen::ArrayXi position_;  ///< of each index, in the order of elimination
  /// The rows of each sparse column, from its diagonal down.
  std::vector<std::size_t> starts_{0};
  std::vector<int> rows_;
  /// Where each place is kept: among `rows_`, or after those in the tail's lower triangle.
  std::vector<std::size_t> slots_;
};

/// LDL' of the identity plus a matrix, which is given by its value at each of the pattern's places.
class SparseFactor {
 public:
  /// Both must outlive it.
  SparseFactor(const SparsePattern& pattern, Workers& workers)
      : pattern_(pattern), workers_(workers) {}

  /// False if the sum is not positive definite.
  bool factor(const Vector& values);
  [[nodiscard]] double log_determinant() const;
  [[nodiscard]] Vector solve(const Vector& right) const;
  /// Solves for each row.
  [[nodiscard]] Matrix solve_rows(const Matrix& right);
  /// Turns independent standard normals into a draw whose covariance is the inverse.
  [[nodiscard]] Vector colour(Vector noise) const;
  /// The inverse at the pattern's places, by Takahashi's recurrence.
  const Vector& inverse();

 private:
  template <class Use>
  void with_column(std::size_t entry, Vector& sparse, Matrix& tail, Use use) const;
  template <class At>
  void forward(At at) const;
  template <class At>
  void backward(At at) const;
  Matrix& tail_inverse();

  const SparsePattern& pattern_;
  Workers& workers_;
  Vector sparse_;  ///< D on the diagonal, and L below it
  Factor tail_;
  std::optional<Matrix> tail_inverse_;
  std::optional<Vector> inverse_;
};

}  // namespace linkfit
