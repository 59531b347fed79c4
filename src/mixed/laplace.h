#pragma once

// The likelihood with the random effects integrated out, by Laplace's approximation:
//
//     (value - |u|^2 / 2) / dispersion + constant(dispersion) - log|Q| / 2     at the modes u
//
// That is exact for a linear model, whose main coefficients are found along with the modes. REML
// integrates those out too. The parameters are the log of the dispersion if there is one, the
// entries of the roots, and the other coefficients. A root's entries have no bounds: only their
// products matter, so a variance of zero is an ordinary maximum.

#include <optional>

#include "mixed/modes.h"
#include "solve/objective.h"
#include "solve/spectrum.h"

namespace linkfit::mixed {

struct Method {
  bool linear = false;  ///< normal errors, the identity link, and random effects in the mean alone
  bool restricted = false;
  int nodes = 1;
};

struct Parameters {
  double dispersion = 1;
  Roots roots{};
  Vector coefficients{};
};

class Laplace final : public Objective {
 public:
  /// The arguments must outlive it.
  Laplace(const GroupedRows& rows, const Vector& y, const Pass& pass, const Shape& shape,
          const Family& family, const BasisPtr& basis, Method method, Workers& workers);

  double evaluate(const Vector& point, Vector& gradient) override;

  [[nodiscard]] Vector pack(const Parameters& parameters) const;
  [[nodiscard]] Parameters unpack(const Vector& point) const;
  /// Where the entries of the roots are among the parameters.
  [[nodiscard]] Index first_entry() const { return has_dispersion_ ? 1 : 0; }

  const GroupedRows& rows;
  Conditional conditional;
  Modes modes;
  Eigen::ArrayXi main;   ///< the positions of the main formula's coefficients
  Eigen::ArrayXi inner;  ///< of those that are found with the modes
  Eigen::ArrayXi outer;  ///< and of the others

 private:
  double integrate(const Parameters& at, Vector inverse, Parameters& slopes);
  double restrict(const Parameters& at, Parameters& slopes, Vector& variances);

  Method method_;
  bool quadratic_;
  bool has_dispersion_;
  std::optional<NormalRule> rule_;
  double log_scale_ = 0;  ///< from the main columns to the solver's
  /// The best point so far, where each search for the modes starts.
  struct {
    double value = -std::numeric_limits<double>::infinity();
    Vector coefficients;
    Vector u;
  } best_;
};

/// Calls `use(grouping, row, column)` for each free entry of the roots.
template <class Use>
void each_entry(std::span<const Triangle> triangles, Use use) {
  for (const auto [grouping, first, size] : triangles) {
    for (Index column = first; column < first + size; ++column) {
      for (Index row = column; row < first + size; ++row) use(grouping, row, column);
    }
  }
}

}  // namespace linkfit::mixed
