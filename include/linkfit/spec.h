#pragma once

// What a model is made of.
//
// A model says that the response has a distribution from a *family*, whose mean mu is tied to a
// linear predictor by a *link* g:
//
//     g(mu) = eta = offset + x'beta
//
// The formula makes x from the data, and `fit` finds the beta of greatest likelihood.
//
// A random term such as (1 + x | g) adds z'b to eta, where each group of g draws its b from a
// normal distribution. The likelihood is then averaged over those draws.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "linkfit/coding.h"

namespace linkfit {

/// A continuous distribution on the whole line, to serve as a link: mu = F(eta). The logistic
/// distribution gives the logit link, and the normal the probit. The functions are called from
/// several threads at once.
struct Distribution {
  std::string name;
  std::function<double(double)> cdf;      ///< F
  std::function<double(double)> density;  ///< F'
  /// 1 - F. Optional: it keeps the digits that subtraction loses in the upper tail.
  std::function<double(double)> survival{};
};

/// A penalty on the coefficients. With W the sum of the weights, a fit then minimises
///
///     deviance / (2 W) + lambda * sum_j f_j (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2)
///
/// over the coefficients b of the standardised columns. The intercept is not penalised. Terms go by
/// name. Except in `grouped` so may single coefficients, and `.` is all of them.
struct ElasticNet {
  std::optional<double> lambda{};  ///< `fit` needs it, and `path` tries many
  double l1_ratio = 1;             ///< 1 is the lasso and 0 is ridge
  /// As in glmnet: columns are divided by their deviation, and a linear model's ridge penalty by
  /// that of the response. Without it, the objective is scikit-learn's.
  bool standardize = true;
  std::vector<std::string> unpenalized{};      ///< their f is 0
  std::vector<std::string> penalty_factors{};  ///< `TERM=F`; the others' f is 1
  /// Terms whose k coefficients are zero together: sqrt(k) times their length stands for sum |b_j|.
  std::vector<std::string> grouped{};
  std::vector<std::string> bounds{};  ///< `TERM=LOW:HIGH`, as printed; either may be left out
  /// How closely the conditions for a minimum must hold, for columns and residuals of unit spread.
  /// The default is 1e-7, and 1e-11 for small data.
  std::optional<double> tolerance{};
};

/// What to fit. Columns are given by name, and an empty string is "none" or "the default".
struct Spec {
  std::string formula{};
  std::string family{};  ///< default gaussian
  std::string link{};
  /// A link of the caller's own, in place of `link`. Such a model cannot be saved.
  std::optional<Distribution> link_distribution{};
  /// Prior weights: a row's variance is divided by its weight. For a proportion, the trials.
  std::string weights{};
  /// Each row stands for this many identical rows.
  std::string freq{};
  std::string offset{};    ///< added to the linear predictor
  std::string exposure{};  ///< its log is added to the linear predictor
  std::string success{};   ///< which of a text response's two levels is "yes"; default the second
  std::string where{};     ///< an expression: only rows where it holds are fitted
  /// A one-sided formula (`~ z`) for the log-odds that a row is an extra zero.
  std::string zero_inflated{};
  /// The same for the log-odds that a row is above zero; the family then describes only those rows.
  std::string hurdle{};
  /// The same for the log of the family's dispersion parameter, or of the gaussian's deviation.
  std::string dispersion{};
  std::optional<double> power{};  ///< of tweedie's variance; estimated if it is not given
  bool ml =
      false;  ///< maximum likelihood, not REML, for a gaussian with random effects or `dispersion`
  /// Points of adaptive Gauss-Hermite quadrature over one random effect. The default, 1, is
  /// Laplace's approximation.
  std::optional<int> quadrature{};
  /// Firth's penalty, half the log-determinant of the information. It takes out most of the bias of
  /// a logistic or Poisson fit, and gives finite estimates under separation.
  bool firth = false;
  /// Where standard errors come from: `model` (the default), or a sandwich estimate that holds when
  /// the family's variance is wrong, `HC0` to `HC3`.
  std::string vcov{};
  /// Rows with the same value here may depend on each other, and the errors allow for that.
  std::string cluster{};
  /// Knots and centres are found before `where` picks the rows, as under R's `subset`.
  bool learn_before_where = false;
  std::vector<External> externals{};
  std::vector<Contrast> contrasts{};
  /// A penalised fit has estimates and predictions, but no standard errors or tests.
  std::optional<ElasticNet> penalty{};
};

std::vector<std::string> family_names();
std::vector<std::string> link_names();

}  // namespace linkfit
