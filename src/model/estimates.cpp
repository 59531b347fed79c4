#include "model/estimates.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/probability.h"
#include "model/parameters.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;

double deviance_of(double value) { return value > 0 ? 0 : (-2 * value) + 0.0; }

/// Rows at their limit are evaluated at a large finite predictor, which leaves a trace such as
/// 1e-42 where the sum is 0.
double without_trace(double sum, const Maximum& maximum) {
  constexpr double kTrace = 1e-25;
  return maximum.separation && std::abs(sum) < kTrace ? 0 : sum;
}

/// The null model keeps the offset, and the intercepts if there are any.
std::vector<bool> null_columns(const Shape& shape) {
  std::vector<bool> in_null(shape.size());
  for (const Shape::Part& part : shape.predictors) {
    if (part.layout->intercept) in_null[part.first] = true;
  }
  return in_null;
}

/// The sum of squares that the terms explain beyond the absorbed factors, and their number. They
/// are the last positions, so that is the end of the triangular factor.
std::pair<double, double> explained_within(const Shape& shape, const Maximum& maximum) {
  const auto count = std::ranges::count_if(maximum.point.basis->columns,
                                           [&](int column) { return !shape.is_hidden(column); });
  const Matrix lower = maximum.factor.parts().dense.bottomRightCorner(count, count);
  return {(lower.transpose() * maximum.point.coefficients.tail(count)).squaredNorm(), count};
}

void add_linear_model(const Shape& shape, const Maximum& maximum, Estimates& estimates) {
  const double explained = std::max(estimates.null_deviance - estimates.deviance, 0.0);
  const auto [tested, df] = shape.absorbs()
                                ? explained_within(shape, maximum)
                                : std::pair(explained, estimates.df_null - estimates.df_residual);
  const double f = df > 0 ? tested / df / estimates.dispersion : kUndefined;
  estimates.extras = {
      {"sigma", std::sqrt(estimates.dispersion)},
      {"r_squared", explained / estimates.null_deviance},
      {"adj_r_squared", 1 - (estimates.dispersion * estimates.df_null / estimates.null_deviance)},
      {"f_statistic", f},
      {"f_p_value", f_upper_tail(f, df, estimates.df_residual)}};
  if (shape.absorbs())
    estimates.extras.push_back({"within_r_squared", tested / (tested + estimates.deviance)});
}

std::vector<Coefficient>& table_of(Role role, Estimates& estimates) {
  if (role == Role::main) return estimates.coefficients;
  if (role == Role::zero) return estimates.zero_coefficients;
  return role == Role::dispersion ? estimates.dispersion_coefficients : estimates.thresholds;
}

}  // namespace

FamilyPtr family_given_parameters(const Problem& problem, const Maximum& maximum) {
  const Family& family = problem.family;
  if (family.size() == 1) return nullptr;
  const Basis& basis = *maximum.point.basis;
  const Vector scaled = basis.scaled_from_solver(maximum.point.coefficients);
  const Vector drift = to_dense(basis.limit, scaled.size());
  std::vector<double> constants;
  for (std::size_t k = 1; k < family.size(); ++k) {
    if (family.traits().predictors[k].role != Role::constant) return nullptr;
    const int column = problem.shape.predictors[k].first;
    constants.push_back(std::abs(drift[column]) > basis.tie ? drift[column] * kInfinity
                                                            : scaled[column]);
  }
  return family.given(constants);
}

Deviances deviances_at(const Problem& problem, const Point& point) {
  const int size = problem.shape.size();
  const Basis& whole = *point.basis;
  auto basis = std::make_shared<Basis>(Basis{whole.centre.head(size), whole.scale.head(size)});
  basis->use(problem.shape, std::vector<bool>(size, true));
  basis->limit = whole.limit;
  std::erase_if(basis->limit, [&](const Entry& entry) { return entry.index >= size; });
  basis->tie = whole.tie;
  const Vector solver = basis->solver_from_scaled(whole.scaled_from_solver(point.coefficients));
  return {
      deviance_of(
          problem.data.evaluate({.ask = Ask::value, .basis = basis, .coefficients = solver}).value),
      deviance_of(greatest_value(problem, null_columns(problem.shape)))};
}

Estimates measures_of(const Problem& problem, const Maximum& maximum, const FitContext& context) {
  const Shape& shape = problem.shape;
  const Family::Traits& traits = problem.family.traits();
  const bool scaled = traits.dispersion == Family::Dispersion::pearson;
  const auto rank_of = [&](int columns) {
    return static_cast<double>(
        std::count(maximum.identified.begin(), maximum.identified.begin() + columns, true));
  };
  const double rank = rank_of(shape.size());
  const double mean_rank = rank_of(shape.predictors[0].size());
  const FamilyPtr given = family_given_parameters(problem, maximum);

  Estimates estimates;
  estimates.nobs = problem.response.count;
  estimates.iterations = maximum.iterations;
  estimates.df_residual = estimates.nobs - (given || traits.normal_errors ? mean_rank : rank);

  // Firth's penalty only finds the estimates. The restricted likelihood is reported as such.
  double value = maximum.sums.value;
  if (problem.penalty > 0)
    value = Probe{maximum.point}.evaluate(problem, {.ask = Ask::value}).value;
  if (problem.penalty < 0) value += mean_rank * std::log(2 * std::numbers::pi) / 2;

  if (traits.has_deviance) {
    const std::vector<bool> in_null = null_columns(shape);
    const bool is_null = in_null == maximum.identified && problem.penalty == 0;
    const Problem plain{problem.data, shape, problem.family, problem.response, problem.rows};
    estimates.deviance = without_trace(deviance_of(value), maximum);
    estimates.null_deviance =
        is_null ? estimates.deviance : deviance_of(greatest_value(plain, in_null));
    estimates.df_null = estimates.nobs - static_cast<double>(std::ranges::count(in_null, true));
    value = -estimates.deviance / 2;
  } else if (given) {
    const Deviances deviances = context.deviances_as(given);
    estimates.deviance = without_trace(deviances.fitted, maximum);
    estimates.null_deviance = deviances.null;
    estimates.df_null = estimates.nobs - (shape.predictors[0].layout->intercept ? 1 : 0);
  }

  estimates.dispersion = 1;
  if (scaled) {
    const double pearson = traits.quadratic ? estimates.deviance : maximum.sums.pearson;
    estimates.dispersion = estimates.df_residual > 0 ? pearson / estimates.df_residual : kUndefined;
  }
  if (traits.has_likelihood) {
    const double parameters = rank + (scaled ? 1 : 0) + (context.power_estimated ? 1 : 0);
    estimates.parameters = parameters;
    estimates.log_lik = without_trace(log_likelihood(problem, value), maximum);
    estimates.aic = (2 * parameters) - (2 * estimates.log_lik);
    estimates.bic = (std::log(estimates.nobs) * parameters) - (2 * estimates.log_lik);
  }
  if (traits.quadratic) add_linear_model(shape, maximum, estimates);

  return estimates;
}

double df_of_errors(const Estimates& estimates) {
  const auto clusters = std::ranges::find(estimates.extras, "clusters", &NamedValue::key);
  return clusters == estimates.extras.end()
             ? estimates.df_residual
             : std::min(std::get<double>(clusters->value) - 1, estimates.df_residual);
}

void add_coefficients(Maximum& maximum, ModelState& model) {
  const Readout readout(model.shape, *model.basis);
  Estimates& estimates = model.estimates;
  estimates.coefficients.reserve(model.shape.predictors[0].size() -
                                 model.shape.predictors[0].layout->hidden);
  for (Parameter& parameter : parameters_of(model.shape, *model.family)) {
    Coefficient own{.term = std::move(parameter.term),
                    .estimate = maximum.estimate(readout, parameter.model),
                    .level = std::move(parameter.level)};
    if (std::isfinite(own.estimate)) {
      const SparseVector function = readout.of(parameter.model);
      const double variance = model.covariance.quadratic_form(function);
      const double df = model.test_df(function);
      if (!model.doubts.empty()) own.df = df;
      own.std_error = std::sqrt(estimates.dispersion * std::max(variance, 0.0));
      own.statistic = own.estimate / own.std_error;
      own.p_value = two_sided_p(own.statistic, df);
    }
    if (parameter.role != Role::constant) {
      table_of(parameter.role, estimates).push_back(std::move(own));
      continue;
    }
    const bool logged = parameter.transform != Predictor::Transform::none;
    estimates.extras.push_back({own.term, parameter.reported(own.estimate)});
    estimates.extras.push_back(
        {own.term + "_std_error", own.std_error * (logged ? std::exp(own.estimate) : 1)});
  }
}

}  // namespace linkfit
