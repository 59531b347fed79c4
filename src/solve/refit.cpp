#include "solve/refit.h"

#include <algorithm>
#include <cmath>

#include "linkfit/error.h"
#include "solve/conditioning.h"
#include "solve/penalty.h"
#include "solve/search.h"
#include "solve/start.h"

namespace linkfit {
namespace {

/// The last step's predicted gain is off by about the rows times the cube of its reach, and the
/// estimates by the square.
Newton::Goal goal_of(const Problem& problem) {
  const double reach = problem.penalty != 0 ? 1e-8 : std::min(3e-3 / std::sqrt(problem.rows), 3e-4);
  return {.reach = reach, .to_report = false};
}

std::optional<Maximum> climb_warm(const Problem& problem, const Refit& plan) {
  if (!plan.start.basis || !plan.start.basis->limit.empty()) return std::nullopt;
  const Newton::Goal goal = goal_of(problem);
  try {
    Newton newton(problem.shape, Probe(plan.start, plan.in_use));
    if (!newton.begin(problem, goal)) return std::nullopt;
    Search search(problem, goal, std::move(newton));
    search.run();
    return search.summit();
  } catch (const FitError&) {
    return std::nullopt;
  }
}

Maximum climb(const Problem& problem, const Refit& plan) {
  if (!std::ranges::contains(plan.in_use, true)) {
    const Probe probe{first_point(problem, {}, plan.in_use)};
    Sums sums = probe.evaluate(problem, {.ask = Ask::value});
    return {probe.point, plan.in_use, {}, std::move(sums), {}};
  }
  std::optional<Maximum> warm = climb_warm(problem, plan);
  if (warm && (!plan.thorough || problem.rows > kManyRows)) return std::move(*warm);
  Start start = problem.family.start(problem.response);
  if (warm && start.alternatives.empty()) return std::move(*warm);
  // With several predictors a further maximum is mostly a spike, which a fit doesn't seek either.
  const double enough = warm && problem.family.size() > 1 ? warm->sums.value : kNeverEnough;
  try {
    Maximum cold =
        best_search(problem, goal_of(problem), std::move(start), plan.in_use, enough)->summit();
    if (!warm || cold.sums.value > warm->sums.value) return cold;
  } catch (const FitError&) {
    if (!warm) throw;
  }
  return std::move(*warm);
}

}  // namespace

Maximum refit(const Problem& problem, const Refit& plan) {
  if (problem.mixed != nullptr) return (*problem.mixed)(plan);
  Penalised penalised(problem, problem.penalty);
  const Problem whole = problem.through(problem.penalty == 0 ? problem.data : penalised);
  Anchored anchored(whole, plan.anchors);
  return climb(whole.through(plan.anchors.empty() ? whole.data : anchored), plan);
}

Point widened(const Shape& shape, const Point& point, const std::vector<bool>& in_use) {
  auto basis = std::make_shared<Basis>(*point.basis);
  basis->use(shape, in_use);
  Vector coefficients =
      basis->solver_from_scaled(point.basis->scaled_from_solver(point.coefficients));
  return {std::move(basis), std::move(coefficients)};
}

Maximum inner_start(const Problem& problem, const Refit& plan, bool with_limit) {
  const Start usual = problem.family.start(problem.response);
  Maximum start{{}, plan.in_use, {}, {}, {}};
  try {
    start = refit(problem, {.in_use = plan.in_use, .anchors = plan.anchors});
  } catch (const FitError&) {
    if (!std::isfinite(Probe{first_point(problem, usual, plan.in_use)}
                           .evaluate(problem, {.ask = Ask::value})
                           .value))
      throw;
  }
  if (!start.point.basis || start.edge != Edge::none || (start.separation && !with_limit)) {
    start.point = first_point(problem, usual, start.identified);
    start.separation.reset();
    start.edge = Edge::none;
  }
  return start;
}

BasisPtr without_diagonal(Basis basis) {
  basis.diagonal = 0;
  return std::make_shared<Basis>(std::move(basis));
}

Point without_limit(Point point) {
  auto basis = std::make_shared<Basis>(*point.basis);
  basis->limit.clear();
  return {std::move(basis), std::move(point.coefficients)};
}

Probe probe_among(const Problem& problem, const Point& point, const std::vector<bool>& in_use) {
  Probe probe(widened(problem.shape, point, in_use), in_use);
  if (const Basis& basis = *probe.point.basis; !basis.limit.empty()) {
    // A direction that moves only separated rows is rounding in the others, and a blend would make
    // a regressor of that.
    Vector scaled = basis.scaled_from_solver(probe.point.coefficients);
    const auto drift = std::make_shared<Drift>(Drift{to_sparse(scaled), basis.limit, basis.tie});
    probe.point =
        without(problem.shape, null_space(problem, basis, drift), basis, std::move(scaled));
  }
  Request request{.curvature = Curvature::reported};
  probe.sums = probe.evaluate(problem, request);
  probe.refactor(problem, request);
  return probe;
}

}  // namespace linkfit
