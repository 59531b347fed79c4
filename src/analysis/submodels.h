#pragma once

// Models with only some of a study's terms.

#include <string>
#include <vector>

#include "analysis/study.h"

namespace linkfit {

/// Puts a term of a formula in or out of use, in every predictor that has that formula.
void set_term(const Shape& shape, std::size_t formula, const Outline::Term& term, bool used,
              std::vector<bool>& in_use);

/// The test of one term: the columns in use without it, against those with it.
struct Hypothesis {
  Predictor::Role role;  ///< of the term's formula
  std::string term;
  std::vector<bool> without;
  std::vector<bool> with;
};

/// One for each term of each formula, by the `type` of `AnovaOptions`. The other formulas stay
/// whole. Refuses a model without terms.
std::vector<Hypothesis> hypotheses_of(const Study& study, int type);

/// Says why the terms, if there are any, have no degrees of freedom to test.
void note_idle_terms(const std::vector<std::string>& terms, Result& result);

/// Fits submodels, each from where the whole model's information says that its maximum is. For a
/// linear model that is the answer, and no row is read.
class Submodels {
 public:
  explicit Submodels(const Study& study);

  /// `problem` is the study's, through any pass. Throws `FitError`.
  [[nodiscard]] Maximum fit(const Problem& problem, const std::vector<bool>& in_use) const;

 private:
  const Study& study_;
  Point whole_;  ///< the maximum, with a plain position for every column
  BlockMatrix information_;
  bool exact_ = false;
};

/// The log-likelihood of any value of a study's problem, with as few passes as can be.
class LogLikelihood {
 public:
  explicit LogLikelihood(const Study& study);
  [[nodiscard]] double of(const Problem& problem, double value) const;

 private:
  double greatest_value_;
  double greatest_;
  double dispersion_;
};

}  // namespace linkfit
