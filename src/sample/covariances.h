#pragma once

// The covariances of random effects, from numbers without bounds. In a root, a row's length is the
// exp of one number, and its direction comes from partial correlations, which are the tanh of the
// others.

#include "mixed/grouped.h"
#include "sample/beliefs.h"

namespace linkfit {

class Covariances {
 public:
  Covariances(const mixed::GroupedRows& rows, const Beliefs& beliefs);

  [[nodiscard]] Index size() const { return start_.size(); }
  /// Uncorrelated effects of half a unit.
  [[nodiscard]] const Vector& start() const { return start_; }
  /// Sets the roots, and returns the log of the numbers' prior density.
  double at(const Vector& numbers, mixed::Roots& roots) const;
  /// The derivative of that plus a function whose derivatives in the roots are `slopes`.
  [[nodiscard]] Vector slopes(Vector numbers, const mixed::Roots& slopes) const;

 private:
  struct Term {
    mixed::Triangle triangle;
    Index first;  ///< among the numbers
    Matrix coding;
    std::vector<Prior> deviations{};
    double eta = 1;  ///< of the LKJ prior

    double at(const Vector& numbers, Matrix& root) const;
  };
  std::vector<Term> terms_;
  mixed::Roots zeros_;
  Vector start_;
};

}  // namespace linkfit
