#include "solve/probe.h"

#include <cmath>
#include <utility>

#include "linkfit/error.h"
#include "solve/conditioning.h"

namespace linkfit {

Sums Probe::evaluate(const Problem& problem, Request request) const {
  request.basis = point.basis;
  request.coefficients = point.coefficients;
  Sums found = problem.data.evaluate(request);
  if (!found.finite_predictors) {
    throw FitError("A linear predictor overflows. Rescale the largest predictors or the offset.");
  }
  return found;
}

void Probe::refactor_plainly() {
  information = std::move(sums.information);
  extent = std::move(sums.extent);
  factor = Factor(information, {.reflect = true});
}

void Probe::refactor(const Problem& problem, Request& request) {
  constexpr int kMostRounds = 10;
  // Single precision, and a penalty's determinant and leverages, have fewer digits to lose.
  constexpr double kDelicatePivot = 1e-4;
  const double least_pivot = problem.penalty != 0 ? kDelicatePivot : kWeakPivot;
  if (!rank_known && rescale_columns(problem.shape, sums.extent, point)) {
    sums = evaluate(problem, request);
  }
  for (int round = 0;; ++round) {
    refactor_plainly();
    const bool rough = request.ask == Ask::rough_information;
    // Only the observed information of a likelihood can truly be indefinite, and reflecting its
    // pivots would hide an aliased column.
    const bool reflected = factor.indefinite() && request.terms == Terms::likelihood &&
                           !problem.family.traits().quadratic;
    // An iteration shows no pivots, and so not every dependence among three factors.
    const bool unseen =
        !rank_known && problem.shape.coupled && problem.shape.layout->absorbed.size() > 2;
    const bool weak = (factor.indefinite() && !(reflected && rank_known)) ||
                      factor.least_ratio() < (rough ? kDelicatePivot : least_pivot);
    if (!(weak || unseen) || round == kMostRounds) return;

    const Point before = point;
    if (!std::exchange(rank_known, true) && drop_aliased(problem)) {
      sums = evaluate(problem, request);
      continue;
    }
    if (!weak) return;
    if (rough && (!reflected || factor.least_ratio() < kDelicatePivot)) {
      rough_serves = false;
      request.ask = Ask::information;
    } else if (reflected || !blend_weak_columns(problem.shape, information, point, least_pivot)) {
      return;
    }
    Sums again = evaluate(problem, request);
    if (!std::isfinite(again.value)) {  // a blend's rounding has pushed a row over its bound
      point = before;
      return;
    }
    sums = std::move(again);
  }
}

double Probe::score_statistic() const {
  return factor.indefinite() ? std::nan("") : sums.score.dot(factor.solve(sums.score));
}

bool Probe::drop_aliased(const Problem& problem) {
  aliases = null_space(problem, *point.basis);
  if (aliases.empty()) return false;
  point = without(problem.shape, aliases, *point.basis,
                  point.basis->scaled_from_solver(point.coefficients));
  identified = point.basis->in_use();
  return true;
}

}  // namespace linkfit
