#pragma once

// The penalty as the solvers see it. They minimise
//
//     loss(b) + lambda * sum over units (l1 |b| + l2 |b|^2 / 2),   loss = deviance / (2 W),
//
// over the coefficients b of columns of about unit spread. A *slope* is minus the loss's
// derivative.

#include <cmath>
#include <span>
#include <vector>

#include "base/probability.h"
#include "pass/block_matrix.h"

namespace linkfit::net {

/// One coefficient, or a run of them that are zero together. A run has no bounds.
struct Unit {
  int first;
  int size;
  double l1;
  double l2;
  double low = -kInfinity;
  double high = kInfinity;

  [[nodiscard]] int end() const { return first + size; }
  [[nodiscard]] bool is_free() const { return l1 == 0 && l2 == 0; }
  [[nodiscard]] double length(const Vector& v) const {
    return size == 1 ? std::abs(v[first]) : v.segment(first, size).norm();
  }
  [[nodiscard]] double penalty(const Vector& b) const {
    const double own = length(b);
    return own * (l1 + (l2 * own / 2));
  }
  /// How far the slope is from any that would make this a minimum; the root mean square in a run.
  [[nodiscard]] double violation(double lambda, const Vector& b, const Vector& slope) const;
};
using Units = std::span<const Unit>;

std::vector<int> columns_of(Units units);
double penalty_of(Units units, const Vector& b);
/// The greatest of the units'. It is 0 at the minimum.
double violation_of(Units units, double lambda, const Vector& b, const Vector& slope);
/// The least lambda at which the l1 part alone keeps each unit that has one from growing.
double entry_lambda(Units units, const Vector& b, const Vector& slope);

/// Coefficients, with what the rows say there.
struct Iterate {
  Vector b;
  double loss = 0;    ///< not finite if some row has no valid mean
  double weight = 0;  ///< the loss's second derivative along a constant
  Vector slope{};
};

/// Says when a step is good and when the minimum is reached.
class Judge {
 public:
  /// `tolerance` is a share of the spread of the rows' scores at `start`.
  Judge(const Iterate& start, double tolerance);

  /// The violation that counts as none. It is never less than rounding may leave.
  [[nodiscard]] double tolerance(const Iterate& point) const;
  /// The objective falls by a share of what the slope promised, give or take rounding.
  [[nodiscard]] bool accepts(Units units, double lambda, const Iterate& from,
                             const Iterate& to) const;

 private:
  double first_loss_;
  double spread_;
  double tolerance_;
};

}  // namespace linkfit::net
