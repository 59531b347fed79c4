#pragma once

#include <vector>

#include "path/quadratic.h"

namespace linkfit::net {

/// The Cholesky factor of a frozen H plus a diagonal, on a set of columns that changes a little at
/// a time. A column costs the square of their number to add or remove, where a new factor would
/// cost the cube.
class FaceFactor {
 public:
  explicit FaceFactor(Index columns) : listed_(columns) {}

  [[nodiscard]] bool empty() const { return columns_.empty(); }
  void clear() { columns_.clear(); }
  /// Adds and removes columns until it has these. No pivot is less than its entry of `diagonal`.
  void follow(Set columns, const Vector& diagonal, Quadratic& model);
  void solve(const Vector& right, Vector& out);

 private:
  [[nodiscard]] Triangle triangle() { return {values_.data(), stride_, columns_.size()}; }
  void reserve(std::size_t size);
  void remove_unlisted();
  void append(Set added, const Vector& diagonal, Quadratic& model);

  std::vector<int> columns_;
  std::vector<bool> listed_;  ///< all false between calls
  std::size_t stride_ = 0;
  std::vector<double> values_;
  std::vector<double> scratch_;  ///< `kAbreast` vectors
};

}  // namespace linkfit::net
