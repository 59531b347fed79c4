#pragma once

#include <vector>

#include "model/state.h"
#include "solve/maximise.h"

namespace linkfit {

/// The covariance of linear functions of the solver's coefficients, with the dispersion in it.
Matrix covariance_of(const ModelState& model, const std::vector<SparseVector>& functions);

struct WaldTest {
  double statistic;  ///< chi-square; NaN if a coefficient is infinite or the covariance singular
  double df;
  std::vector<SparseVector> functions{};  ///< that are tested, of the solver's coefficients
};

/// Tests that the coefficients of the columns not `in_use` are zero, as far as the data can tell.
/// Of the maximum, only the aliases and the separation are read.
WaldTest wald_test(const ModelState& model, Maximum& maximum, const std::vector<bool>& in_use);

/// The denominator's degrees of freedom, in an F test of what `both` has beyond `rest`.
double denominator_df(const ModelState& model, const WaldTest& both, const WaldTest& rest);

}  // namespace linkfit
