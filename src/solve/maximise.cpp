#include "solve/maximise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "solve/penalty.h"
#include "solve/search.h"
#include "solve/start.h"

namespace linkfit {
namespace {

/// The last step is taken, which leaves the estimates an error of about the square of its reach,
/// except under a penalty. What it doesn't mend is the standard errors. Under a log or logit they
/// are off by at most half its reach; elsewhere it can be a few times the reach. Small data can
/// afford to go further.
double final_reach(const Problem& problem) {
  if (problem.penalty != 0) return 1e-9;
  const bool simple = problem.family.size() == 1 && problem.family.link().traits().unit_free;
  return (problem.rows > kManyRows ? 1e-6 : 1e-7) / (simple ? 1 : 10);
}

/// Rows of zeros and ones with one predictor between them are two weighted rows.
double yes_no_value(const Problem& problem, double eta) {
  using Values = std::array<double, kRowMultiple>;
  const Values y{0, 1};
  const Values weights{problem.response.zero_weight,
                       problem.response.weight - problem.response.zero_weight};
  Values etas;
  etas.fill(eta);
  Values value;
  Values score;
  Values information;
  problem.family.terms({kRowMultiple, y.data(), nullptr, weights.data()}, {etas.data()},
                       Curvature::observed, {value.data(), score.data(), information.data()});
  return value[0] + value[1];
}

}  // namespace

double Maximum::estimate(const Readout& readout, const SparseVector& model) {
  const auto aliased = [&](const Entry& entry) { return !identified[entry.index]; };
  if (std::ranges::any_of(model, aliased)) return std::numeric_limits<double>::quiet_NaN();
  const double fate = separation ? separation->fate_of(model) : 0;
  return fate != 0 ? fate : dot(readout.of(model), point.coefficients);
}

void Maximum::inflate(double ratio) {
  BlockMatrix parts = factor.parts();
  parts.diagonal /= ratio;
  parts.dense /= std::sqrt(ratio);
  factor = Factor(std::move(parts));
  covariance = factor.inverse();
}

Maximum maximise(const Problem& problem, double enough) {
  Penalised penalised(problem, problem.penalty);
  const Problem whole = problem.through(problem.penalty == 0 ? problem.data : penalised);
  return best_search(whole, {.reach = final_reach(problem)}, problem.family.start(problem.response),
                     std::vector<bool>(problem.shape.size(), true), enough)
      ->result();
}

double greatest_value(const Problem& problem, const std::vector<bool>& in_use) {
  // With nothing but constants, the family's start is the maximum.
  const Shape& shape = problem.shape;
  const auto used = static_cast<std::size_t>(std::ranges::count(in_use, true));
  const Start start = problem.family.start(problem.response);
  const bool constants =
      used == shape.predictors.size() && problem.family.traits().has_deviance &&
      start.mean == problem.response.mean &&
      std::ranges::all_of(shape.predictors, [&](const Shape::Part& part) {
        return part.layout->intercept && in_use[part.first] && part.layout->offsets.empty();
      });
  if (constants && used == 1 && problem.response.is_yes_no())
    return yes_no_value(problem, start.predictors[0]);
  if (constants || used == 0) {
    const Probe probe{first_point(problem, start, in_use)};
    return probe.evaluate(problem, {.ask = Ask::value}).value;
  }
  try {
    // The last step's predicted gain makes the value good to the cube of the reach.
    return best_search(problem, {.reach = 1e-3, .to_report = false}, start, in_use, kNeverEnough)
        ->value();
  } catch (const FitError&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

double log_likelihood(const Problem& problem, double value) {
  constexpr int kMostSteps = 100;
  const auto constant = [&](double log_dispersion) {
    return problem.data.evaluate({.ask = Ask::constant, .log_dispersion = log_dispersion}).constant;
  };
  if (problem.family.traits().dispersion == Family::Dispersion::fixed)
    return value + constant(0).value;
  if (value >= 0) return std::numeric_limits<double>::infinity();
  // Newton's method in the log of the dispersion, from the mean deviance, which is exact for the
  // gaussian and the inverse gaussian.
  double at = std::log(-2 * value / problem.response.count);
  for (int turn = 0; turn < kMostSteps; ++turn) {
    const Taylor own = constant(at);
    const double fit = value * std::exp(-at);
    const double slope = own.slope - fit;
    const double step = std::clamp(slope / std::abs(own.bend + fit), -2.0, 2.0);
    if (!(std::abs(step) > 1e-4)) return own.value + fit + (slope * step / 2);
    at += step;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace linkfit
