#pragma once

// The covariances of random effects, from numbers without bounds: the logs of the deviations, and
// the atanh of the partial correlations. Those are of the user's own columns, as the priors are. In
// the orthonormal columns of the roots, a prior that is level in a deviation would have a pole.

#include "mixed/grouped.h"
#include "sample/beliefs.h"

namespace linkfit {

class Covariances {
 public:
  Covariances(const mixed::GroupedRows& rows, const Beliefs& beliefs);

  [[nodiscard]] Index size() const { return start_.size(); }
  /// Effects of half a unit, which are uncorrelated in the orthonormal columns.
  [[nodiscard]] const Vector& start() const { return start_; }
  /// Sets the roots, and returns the log of the numbers' prior density.
  double at(const Vector& numbers, mixed::Roots& roots) const;
  /// The derivative of that plus a function whose derivatives in the roots are `slopes`.
  [[nodiscard]] Vector slopes(const Vector& numbers, const mixed::Roots& slopes) const;
  /// About what the data would tell of the numbers if they showed each level's effects.
  [[nodiscard]] Matrix curvature(const Vector& numbers) const;

 private:
  struct Term {
    mixed::Triangle triangle;
    double levels;
    Index first;      ///< among the numbers
    Matrix decoding;  ///< from the user's effects to those of the orthonormal columns
    double step;      ///< of a difference
    std::vector<Prior> deviations{};
    double eta = 1;  ///< of the LKJ prior

    [[nodiscard]] Index count() const { return triangle.size * (triangle.size + 1) / 2; }
    double at(const Vector& numbers, Matrix& root) const;
    /// The derivatives of both in number j.
    double slope(Vector numbers, Index j, Matrix& root) const;
  };
  std::vector<Term> terms_;
  mixed::Roots zeros_;
  Vector start_;
};

}  // namespace linkfit
