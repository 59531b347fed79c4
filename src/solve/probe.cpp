#include "solve/probe.h"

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
  constexpr double kWeakRoughPivot = 1e-4;
  if (!rank_known && rescale_columns(problem.shape, sums.extent, point))
    sums = evaluate(problem, request);
  for (int round = 0;; ++round) {
    refactor_plainly();
    const bool indefinite = factor.indefinite();
    const bool rough = request.ask == Ask::rough_information;
    // Only the observed information of a likelihood can truly be indefinite, and reflecting its
    // pivots would hide an aliased column.
    const bool concave = request.terms != Terms::likelihood || problem.family.traits().quadratic;
    const bool weak = (indefinite && (concave || !rank_known)) ||
                      factor.least_ratio() < (rough ? kWeakRoughPivot : kWeakPivot);
    if (!weak || round == kMostRounds) return;

    const bool rank_due = !rank_known;
    if (rank_due) {
      aliases = null_space(problem, *point.basis);
      rank_known = true;
    }
    if (rank_due && !aliases.empty()) {
      point = without(problem.shape, aliases, *point.basis,
                      point.basis->scaled_from_solver(point.coefficients));
      identified = point.basis->in_use();
    } else if (rank_due && indefinite && !concave) {
      return;
    } else if (rough) {
      rough_serves = false;
      request.ask = Ask::information;
    } else if ((indefinite && !concave) || !blend_weak_columns(problem.shape, information, point)) {
      return;
    }
    sums = evaluate(problem, request);
  }
}

}  // namespace linkfit
