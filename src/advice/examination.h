#pragma once

// What the checks of one model share.

#include <string>
#include <vector>

#include "advice/call.h"
#include "analysis/study.h"
#include "linkfit/advice.h"
#include "pass/row_terms.h"

namespace linkfit {

struct Finding {
  std::string name;
  double statistic = kUndefined;
  double p_value = kUndefined;  ///< of a test, before Holm's adjustment
  double ok = kUndefined;       ///< 1 or 0, of a threshold
  /// What is said if it passes, or if it doesn't apply; and if it fails, with the call to run
  /// instead.
  std::string comfort{};
  std::string complaint{};
  std::string remedy{};

  static Finding idle(std::string name, std::string why) {
    return {.name = std::move(name), .comfort = std::move(why)};
  }
};

struct Examination {
  Examination(const Spec& spec, const Source& data, const CheckOptions& options,
              const Control& control);
  /// `fitted` is `by_likelihood` of the spec, without Firth's penalty and with any group as its
  /// cluster.
  Examination(const Spec& spec, Study fitted, const CheckOptions& options);

  /// The call of a command on the user's spec, after `change` has altered it.
  template <class Change>
  [[nodiscard]] std::string call(const std::string& command, Change change) const {
    Spec changed = spec;
    change(changed);
    return call_of(command, changed, options.voice);
  }
  [[nodiscard]] std::string call(const std::string& command) const {
    return call_of(command, spec, options.voice);
  }

  /// The call that fits the model with `terms` on the right, in place of `old` where that is the
  /// whole right side, and else after adding `change`.
  [[nodiscard]] std::string refit(const std::string& old, const std::string& terms,
                                  const std::string& change) const;

  /// The log-likelihood of the spec on the same rows; NaN if it has no fit.
  [[nodiscard]] double log_lik_of(const Spec& other) const;
  /// The response has one trial in each row, or is a class, so that its mean is all its
  /// distribution.
  [[nodiscard]] bool has_only_a_mean() const;
  /// The response is continuous, and its spread is among the likelihood's parameters. That estimate
  /// is too small by the share of the rows that the coefficients use up.
  [[nodiscard]] bool fits_its_scale() const;
  /// The positions in `plain` of a term of the main formula.
  [[nodiscard]] Eigen::ArrayXi positions_of(const Outline::Term& term) const;

  const Spec& spec;
  const CheckOptions& options;
  Study joint;
  Study study;  ///< with negbin's theta held
  Outline outline;
  /// The main formula's columns that are not aliased, with their X'X as its information and their
  /// sums as its score.
  Request plain;
  Sums design;
  /// The likelihood's estimate, as Pearson's is a poor guide to the shape of a skewed family.
  double dispersion;
  bool chosen = false;  ///< by `suggest`, so that no other family is left to advise
};

/// A pass at the maximum, over what `write` makes of each block's scores and informations.
template <class Write>
Sums add_up(const Study& study, Ask ask, Write write) {
  const Point& point = study.maximum().point;
  return study.fitting().view.pass.add_up(
      {.ask = ask, .basis = point.basis, .coefficients = point.coefficients}, [&](Block& block) {
        write_scores(study.family(), block);
        write(block);
      });
}

/// What `check` gives.
Result check_all(const Examination& exam);

/// Leaves the formula, the rows and their weights and offsets.
void forget_family(Spec& spec);

/// The formula with a random intercept for the groups of a column.
std::string with_intercepts(const std::string& formula, const std::string& group);

/// The least of several p-values, as if they were independent (Sidak).
double least_of(double p_value, double tests);
/// P(Z > z) for a statistic of mean 0 and variance 1 whose right tail is long, by a gamma
/// distribution.
double skewed_upper_tail(double z, double skewness);

// moments.cpp: whether the model's variance and zeros are the data's.
Finding check_dispersion(const Examination& exam);
Finding check_zeros(const Examination& exam);

// linearity.cpp
Finding check_linearity(const Examination& exam);

// patterns.cpp: variance, distribution, independence and the shape of random effects, from one
// draw.
std::vector<Finding> check_patterns(const Examination& exam);

// influence.cpp
Finding check_influence(const Examination& exam);

// thresholds.cpp
Finding check_collinearity(const Examination& exam);
Finding check_sample_size(const Examination& exam);

}  // namespace linkfit
