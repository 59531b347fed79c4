#include "model/estimates.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/probability.h"

namespace linkfit {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Wald estimates and tests for linear functions of the model's coefficients.
class Wald {
 public:
  Wald(const Shape& shape, Maximum& maximum, double dispersion, double df)
      : maximum_(maximum),
        readout_(shape, *maximum.point.basis),
        dispersion_(dispersion),
        df_(df) {}

  Coefficient of(std::string term, const SparseVector& model) {
    Coefficient result{std::move(term)};
    const auto aliased = [&](const Entry& entry) { return !maximum_.identified[entry.index]; };
    if (std::ranges::any_of(model, aliased)) return result;
    result.estimate = maximum_.separation ? maximum_.separation->fate_of(model) : 0;
    if (result.estimate != 0) return result;
    const SparseVector weights = readout_.of(model);
    for (const auto [position, weight] : weights) {
      result.estimate += weight * maximum_.point.coefficients[position];
    }
    result.std_error =
        std::sqrt(dispersion_ * std::max(maximum_.covariance.quadratic_form(weights), 0.0));
    result.statistic = result.estimate / result.std_error;
    result.p_value = two_sided_p(result.statistic, df_);
    return result;
  }

 private:
  Maximum& maximum_;
  Readout readout_;
  double dispersion_;
  double df_;
};

double deviance_of(double value) { return value > 0 ? 0 : (-2 * value) + 0.0; }

/// The null model keeps the offset, and the intercept if there is one.
void add_deviances(const Problem& problem, const Maximum& maximum, Estimates& estimates) {
  const bool intercept = problem.shape.predictors[0].layout->intercept;
  std::vector<bool> in_null(problem.shape.size());
  if (intercept) in_null[0] = true;
  estimates.deviance = deviance_of(maximum.sums.value);
  estimates.null_deviance = in_null == maximum.identified
                                ? estimates.deviance
                                : deviance_of(greatest_value(problem, in_null));
  estimates.df_null = estimates.nobs - (intercept ? 1 : 0);
}

void add_linear_model(Estimates& estimates) {
  const double df_model = estimates.df_null - estimates.df_residual;
  const double explained = std::max(estimates.null_deviance - estimates.deviance, 0.0);
  const double f = df_model > 0 ? explained / df_model / estimates.dispersion : kUndefined;
  estimates.extras = {
      {"sigma", std::sqrt(estimates.dispersion)},
      {"r_squared", explained / estimates.null_deviance},
      {"adj_r_squared", 1 - (estimates.dispersion * estimates.df_null / estimates.null_deviance)},
      {"f_statistic", f},
      {"f_p_value", f_upper_tail(f, df_model, estimates.df_residual)}};
}

}  // namespace

Estimates estimates_of(const Problem& problem, Maximum& maximum) {
  const Shape& shape = problem.shape;
  const Family::Traits& traits = problem.family.traits();
  const bool scaled = traits.dispersion == Family::Dispersion::pearson;
  const auto rank = static_cast<double>(std::ranges::count(maximum.identified, true));

  Estimates estimates;
  estimates.nobs = problem.response.count;
  estimates.iterations = maximum.iterations;
  estimates.df_residual = estimates.nobs - rank;
  add_deviances(problem, maximum, estimates);
  estimates.dispersion = 1;
  if (scaled) {
    const double pearson = traits.quadratic ? estimates.deviance : maximum.sums.pearson;
    estimates.dispersion = estimates.df_residual > 0 ? pearson / estimates.df_residual : kUndefined;
  }
  if (traits.has_likelihood) {
    const double parameters = rank + (scaled ? 1 : 0);
    estimates.log_lik = log_likelihood(problem, -estimates.deviance / 2);
    estimates.aic = (2 * parameters) - (2 * estimates.log_lik);
    estimates.bic = (std::log(estimates.nobs) * parameters) - (2 * estimates.log_lik);
  }
  if (traits.quadratic) add_linear_model(estimates);

  Wald wald(shape, maximum, estimates.dispersion, scaled ? estimates.df_residual : kInfinity);
  estimates.coefficients.reserve(shape.size());
  for (int column = 0; column < shape.size(); ++column) {
    estimates.coefficients.push_back(wald.of(shape.name_of(column), {{column, 1}}));
  }
  return estimates;
}

}  // namespace linkfit
