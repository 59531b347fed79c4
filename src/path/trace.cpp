#include "path/trace.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "path/columns.h"
#include "path/start.h"
#include "solve/maximise.h"

namespace linkfit::net {
namespace {

bool has_intercept(const Data& data) { return data.shape.predictors[0].layout->intercept; }

/// Whether to hold the columns rather than form X'WX.
bool is_wide(const Data& data) {
  constexpr int kMostTall = 2500;
  constexpr int kLeastWide = 50;
  constexpr double kLeastRowsPerColumn = 10;
  constexpr double kMostDensity = 0.15;
  const int size = data.shape.size();
  if (size > kMostTall && !data.frames.is_resident()) {
    refuse(
        "A penalised model of over {} columns needs its rows in memory, and this one has {}. Allow "
        "more --memory, or use fewer rows or terms.",
        kMostTall, size);
  }
  if (size < kLeastWide || !data.frames.is_resident()) return false;
  if (size > kMostTall || data.rows < kLeastRowsPerColumn * size) return true;
  double cells = 0;
  double entries = 0;
  data.frames.scan([&](std::span<const Frame> frames) {
    for (const Frame& frame : frames) {
      for (const Shape::Group& group : data.shape.groups) {
        const Column* plain = plain_column(*group.columns, frame);
        const bool sparse = plain != nullptr && plain->entry_rows != nullptr;
        cells += static_cast<double>(frame.rows);
        entries += static_cast<double>(sparse ? plain->entries : frame.rows);
      }
    }
  });
  return entries < kMostDensity * cells;
}

/// The solvers' coordinates, and the penalty in them.
struct Coordinates {
  Coordinates(const Data& data, const Rule& rule, const Moments& moments,
              const std::vector<int>& aliased, double ridge_scale)
      : intercept(has_intercept(data)) {
    const int size = data.shape.size();
    scaling.centre = intercept ? moments.mean : Vector::Zero(size);
    Vector spread(size);
    Vector penalised(size);  // the penalty is on this times the model's coefficient
    for (int j = 0; j < size; ++j) {
      spread[j] = std::hypot(moments.deviation[j], moments.mean[j] - scaling.centre[j]);
      const double usual = moments.deviation[j] > 0 ? moments.deviation[j] : spread[j];
      penalised[j] = rule.standardize ? usual : 1;
    }
    for (const int j : aliased) spread[j] = 0;
    if (intercept) {
      scaling.centre[0] = 0;
      spread[0] = penalised[0] = 1;
    }
    scaling.scale.setZero(size);
    for (int first = 0; first < size; first += rule.run[first]) {
      // A run's columns are scaled alike against the penalty, so that it stays a plain length.
      const int end = first + rule.run[first];
      double ratio = kInfinity;
      double live = 0;
      for (int j = first; j < end; ++j) {
        if (spread[j] == 0) continue;
        ratio = std::min(ratio, penalised[j] / spread[j]);
        ++live;
      }
      if (live == 0) continue;
      for (int j = first; j < end; ++j) scaling.scale[j] = spread[j] > 0 ? ratio / penalised[j] : 0;
      const double l1 = rule.factor[first] * ratio * std::sqrt(live);
      Unit& unit = units.emplace_back(
          Unit{first, end - first, l1 * rule.l1_ratio,
               rule.factor[first] * ratio * ratio * (1 - rule.l1_ratio) / ridge_scale});
      if (unit.size == 1) {
        unit.low = rule.low[first] / scaling.scale[first];
        unit.high = rule.high[first] / scaling.scale[first];
      }
      as_lasso.emplace_back(unit).l1 = l1;
    }
  }

  [[nodiscard]] Vector from_model(const Vector& model) const {
    Vector b = (scaling.scale.array() > 0).select(model.cwiseQuotient(scaling.scale), 0);
    if (intercept) b[0] += scaling.centre.dot(model);
    return b;
  }

  [[nodiscard]] SparseVector to_model(const Vector& b, const Rule& rule) const {
    Vector model = b.cwiseProduct(scaling.scale).cwiseMax(rule.low).cwiseMin(rule.high);
    for (const Unit& unit : units) {  // a bound is met exactly
      if (b[unit.first] == unit.low) model[unit.first] = rule.low[unit.first];
      if (b[unit.first] == unit.high) model[unit.first] = rule.high[unit.first];
    }
    if (intercept) model[0] -= scaling.centre.dot(model);
    return to_sparse(model);
  }

  bool intercept;
  Scaling scaling;
  std::vector<Unit> units;
  std::vector<Unit> as_lasso;
};

void check_moments(const Data& data, const Moments& moments) {
  constexpr double kLeastSize = 1e-140;  // a square must not underflow
  for (int j = 0; j < data.shape.size(); ++j) {
    const double size = std::abs(moments.mean[j]) + moments.deviation[j];
    if (size == 0 || (size > kLeastSize && std::isfinite(size))) continue;
    refuse("The values of {} are too large or too small to compute with. Rescale them.",
           data.shape.name_of(j));
  }
}

std::vector<double> default_lambdas(const Data& data, const Rule& rule, const Schedule& schedule,
                                    double entry) {
  constexpr double kLeastL1Ratio = 1e-3;  // no lambda takes a ridge's coefficients to 0
  const double top = entry / std::max(rule.l1_ratio, kLeastL1Ratio);
  const int columns = data.shape.size() - (has_intercept(data) ? 1 : 0);
  const double ratio = schedule.min_ratio.value_or(data.rows < columns ? 1e-2 : 1e-4);
  std::vector<double> lambdas{top};
  for (int step = 1; step < schedule.steps; ++step)
    lambdas.push_back(top * std::pow(ratio, step / (schedule.steps - 1.0)));
  return lambdas;
}

/// The fit is all but perfect, or the last step has added next to nothing to what the path gained.
bool has_levelled_off(const Trace& trace) {
  constexpr std::size_t kLeastSteps = 5;
  constexpr double kLeastLeft = 1e-3;
  constexpr double kLeastGain = 1e-5;
  const std::vector<Minimum>& minima = trace.minima;
  // Under a loose tolerance, a lambda may need no step at all.
  if (minima.size() < kLeastSteps || minima.back().iterations == 0) return false;
  const double now = minima.back().deviance;
  return now < kLeastLeft * minima[0].deviance ||
         minima[minima.size() - 2].deviance - now < kLeastGain * (minima[0].deviance - now);
}

double null_deviance_of(const Data& data, const Problem& problem) {
  std::vector<bool> in_null(data.shape.size());
  if (has_intercept(data)) in_null[0] = true;
  return std::max(-2 * greatest_value(problem, in_null), 0.0) + 0.0;
}

/// Takes the solver to the minimum where every penalised coefficient is as near 0 as it may be.
Iterate settle(Solver& solver, const Coordinates& coordinates, Iterate start, const Judge& judge) {
  std::vector<Unit> free;
  std::ranges::copy_if(coordinates.units, std::back_inserter(free), &Unit::is_free);
  if (violation_of(free, 0, start.b, start.slope) <= judge.tolerance(start)) return start;
  const auto take = [&](const Iterate& point, int /*steps*/) {
    start.b = point.b;
    return true;
  };
  if (solver.trace(free, std::vector{0.0}, judge, take)) return solver.begin(start.b);
  throw FitError(
      "The terms without a penalty have no best fit inside the range of means that the link "
      "allows. Penalise them, or use the family's usual link.");
}

}  // namespace

Trace trace(const Data& data, const Problem& problem, const Rule& rule, const Schedule& schedule) {
  constexpr double kSmallData = 1e5;  // values
  Trace result{.wide = is_wide(data)};
  const std::unique_ptr<Solver> solver = result.wide ? wide_solver(data) : tall_solver(data);
  const Moments moments = solver->moments();
  check_moments(data, moments);
  result.deviations = moments.deviation;

  std::vector<bool> free(data.shape.size());
  for (int j = 0; j < data.shape.size(); ++j) free[j] = rule.factor[j] == 0;
  const FreeFit first = fit_free_columns(problem, rule, free);
  result.aliased = first.aliased;
  if (!schedule.lambdas.empty() && schedule.lambdas.back() == 0)  // only to refuse separation
    fit_free_columns(problem, rule, std::vector<bool>(free.size(), true));

  // glmnet fits a linear model to the response over its deviation, which bears on the ridge alone.
  const bool scales_ridge = rule.standardize && data.family.traits().quadratic && rule.l1_ratio < 1;
  const bool starts_at_null = first.coefficients.tail(data.shape.size() - 1).isZero(0) &&
                              has_intercept(data) && !scales_ridge;
  if (!starts_at_null) result.null_deviance = null_deviance_of(data, problem);
  const double spread = scales_ridge ? std::sqrt(result.null_deviance / data.weight) : 0;
  const Coordinates coordinates(data, rule, moments, first.aliased, spread > 0 ? spread : 1);

  solver->use(coordinates.scaling);
  Iterate start = solver->begin(coordinates.from_model(first.coefficients));
  if (!std::isfinite(start.loss + start.weight)) {
    throw FitError(
        "With the penalised coefficients as near 0 as they may be, some row has no valid mean, so "
        "the path has no start. Keep the intercept, and use the family's usual link.");
  }
  if (starts_at_null) result.null_deviance = std::max(0.0, 2 * data.weight * start.loss);
  const Judge judge(
      start, rule.tolerance.value_or(data.rows * data.shape.size() <= kSmallData ? 1e-11 : 1e-7));
  start = settle(*solver, coordinates, std::move(start), judge);

  std::vector<double> lambdas = schedule.lambdas;
  if (lambdas.empty()) {
    if (violation_of(coordinates.units, 0, start.b, start.slope) <= judge.tolerance(start)) {
      refuse(
          "No penalised term would leave 0 at any lambda, so there is no path. Add terms that "
          "vary, or loosen their bounds.");
    }
    lambdas = default_lambdas(data, rule, schedule,
                              entry_lambda(coordinates.as_lasso, start.b, start.slope));
  }
  const auto take = [&](const Iterate& point, int steps) {
    const double lambda = lambdas[result.minima.size()];
    const double loss = std::max(0.0, point.loss);
    result.minima.push_back({lambda, 2 * data.weight * loss,
                             loss + (lambda * penalty_of(coordinates.units, point.b)), steps,
                             coordinates.to_model(point.b, rule)});
    if (schedule.counts_steps) data.workers.advance();
    return !schedule.lambdas.empty() || !has_levelled_off(result);
  };
  if (!solver->trace(coordinates.units, lambdas, judge, take))
    result.failed = lambdas[result.minima.size()];
  return result;
}

std::vector<double> deviances_on(const Data& data, const Trace& trace) {
  Scaling plain{Vector::Zero(data.shape.size()), Vector::Zero(data.shape.size())};
  plain.scale[0] = 1;
  std::vector<SparseVector> points;
  for (const Minimum& minimum : trace.minima) {
    for (const Entry& entry : points.emplace_back(minimum.coefficients))
      plain.scale[entry.index] = 1;
  }
  const std::unique_ptr<Solver> solver = trace.wide ? wide_solver(data) : tall_solver(data);
  solver->use(plain);
  std::vector<double> deviances = solver->losses(points);
  for (double& own : deviances) own = std::isnan(own) ? kInfinity : 2 * data.weight * own;
  return deviances;
}

}  // namespace linkfit::net
