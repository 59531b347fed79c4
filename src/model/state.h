#pragma once

#include <cstdint>
#include <string>

#include "family/family.h"
#include "formula/design.h"
#include "linkfit/model.h"
#include "pass/basis.h"
#include "pass/effects.h"
#include "solve/factor.h"

namespace linkfit {

/// All that a `Model` is. The saved model holds the same, less what follows from the rest.
struct ModelState {
  ModelState(Spec spec, Design design, FamilyPtr family)
      : spec(std::move(spec)),
        design(std::move(design)),
        family(std::move(family)),
        shape(this->design.layout(), *this->family) {}

  Spec spec;
  Design design;
  FamilyPtr family;
  Shape shape;

  BasisPtr basis;
  Vector coefficients;     ///< in solver coordinates
  Factor factor;           ///< of the information at dispersion 1
  BlockMatrix covariance;  ///< its inverse, or a sandwich over the dispersion
  /// A direction in scaled coordinates that moves no row of the data. The data say nothing of the
  /// mean of a row that it does move.
  SparseVector unestimable;

  std::shared_ptr<const Effects> effects;  ///< null without random effects
  std::vector<Matrix> doubts;              ///< see `MixedMaximum::doubts`

  double power = kUndefined;  ///< tweedie's, given or estimated
  std::string success;        ///< the level of a factor response that counts as 1
  std::uint64_t fingerprint = 0;
  Estimates estimates;

  /// The degrees of freedom of tests: infinite where the dispersion is known. In a linear mixed
  /// model they are those of a `function` of the solver's coefficients, or else the least of any
  /// coefficient, with the columns centred or not.
  [[nodiscard]] double test_df(const SparseVector& function = {}) const;
  /// Those of a Wald interval, which are finite only where the errors are normal.
  [[nodiscard]] double interval_df(const SparseVector& function = {}) const;
  [[nodiscard]] bool has_t_tests() const {
    return effects ? !doubts.empty() : family->traits().has_t_tests();
  }
  /// Gaussian with the identity link, and nothing random but the rows.
  [[nodiscard]] bool is_linear() const { return family->traits().quadratic && !effects; }
  /// It can be fitted by REML.
  [[nodiscard]] bool has_reml() const {
    return effects ? !doubts.empty() : family->traits().normal_errors;
  }
  [[nodiscard]] bool is_restricted() const { return has_reml() && !spec.ml; }
};

/// The family of a spec whose design is known. `power` stands in for one that the spec leaves open.
FamilyPtr family_for(Spec spec, const Layout& layout, double power);

/// The multiple of a standard error that gives an interval of this level.
double interval_multiple(double level, double df);

}  // namespace linkfit
