#pragma once

// Coefficients have three sets of coordinates:
//
//   model   one for each model column x, as the user reads them;
//   scaled  one for each column z = (x - centre) * scale;
//   solver  one for each *position* of a basis. A position is a scaled column, or a blend of
//           several that stands in for a nearly collinear one. Aliased columns have no position.
//
// The pass forms each position's column before any product, so cross-products lose no digits to a
// large mean or to collinearity.

#include <memory>
#include <vector>

#include "pass/block_matrix.h"
#include "pass/shape.h"

namespace linkfit {

struct Basis {
  struct Blend {
    int position;
    SparseVector scaled;  ///< columns of one predictor
  };

  Vector centre;
  Vector scale;  ///< the same for all the columns of a group
  /// The model column at each position: those of the diagonal block, then the others in order.
  std::vector<int> columns{};
  int diagonal = 0;
  std::vector<Blend> blends{};  ///< in order of position
  /// Under separation, the direction in scaled coordinates along which the likelihood rises for
  /// ever. Rows that it moves by more than `tie` are evaluated at their limit.
  SparseVector limit{};
  double tie = 0;

  [[nodiscard]] int size() const { return static_cast<int>(columns.size()); }

  /// Gives a position to each column for which `in_use` is set, and forgets the blends.
  void use(const Shape& shape, const std::vector<bool>& in_use);
  [[nodiscard]] std::vector<bool> in_use() const;

  [[nodiscard]] Vector scaled_from_solver(const Vector& solver) const;
  /// For a basis without blends, and a vector that is zero at the columns not in use.
  [[nodiscard]] Vector solver_from_scaled(const Vector& scaled) const { return scaled(columns); }
  [[nodiscard]] Vector model_from_scaled(const Shape& shape, const Vector& scaled) const;
  /// The same for a direction, where what centring leaves of a constant may be rounding.
  [[nodiscard]] SparseVector model_direction(const Shape& shape, const SparseVector& scaled) const;
};

using BasisPtr = std::shared_ptr<const Basis>;

/// Coefficients in solver coordinates, with the basis that gives them meaning.
struct Point {
  BasisPtr basis;
  Vector coefficients;
};

/// Model coefficients as linear functions of the solver's.
class Readout {
 public:
  Readout(const Shape& shape, const Basis& basis);
  /// The weights that give the sum of `value` times the coefficient of model column `index`.
  [[nodiscard]] SparseVector of(const SparseVector& model) const {
    return of_scaled(scaled(model));
  }
  /// The two halves of that: to weights of the scaled coefficients, and from those.
  [[nodiscard]] SparseVector scaled(const SparseVector& model) const;
  [[nodiscard]] SparseVector of_scaled(const SparseVector& scaled) const;

 private:
  const Shape& shape_;
  const Basis& basis_;
  std::vector<int> plain_position_;  ///< of each column; -1 if it is unused or blended
};

Vector to_dense(const SparseVector& sparse, Index size);
SparseVector to_sparse(const Vector& dense);
double dot(const SparseVector& sparse, const Vector& dense);
/// A sum of the directions with weights that are in no special ratio: what it doesn't move, none of
/// them moves.
SparseVector generic_sum(const std::vector<SparseVector>& directions);
/// Sorts the entries, and adds up those of one index.
void consolidate(SparseVector& entries);

}  // namespace linkfit
