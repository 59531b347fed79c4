#include "model/power.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/roots.h"
#include "family/registry.h"
#include "model/estimates.h"
#include "model/fitting.h"
#include "model/notes.h"
#include "model/random_effects.h"

namespace linkfit {
namespace {

/// NaN if there is no fit.
double greatest_log_lik(const Spec& spec, const LearntDesign& learnt, View& view,
                        Workers& workers) {
  if (view.shape.layout->random.empty()) {
    const double value = greatest_value(view.problem, std::vector<bool>(view.shape.size(), true));
    return std::isnan(value) ? value : log_likelihood(view.problem, value);
  }
  try {
    return mixed::MixedProblem(view.problem, view.pass, learnt.frames.kept(),
                               method_for(spec, view.shape, *view.family))
        .maximise(workers, false)
        .log_lik;
  } catch (const FitError&) {
    return kUndefined;
  }
}

/// The power enters no predictor's score simply, so its likelihood is profiled.
double best_power(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  constexpr int kBits = 22;
  constexpr double kNoFit = 1e100;  // finite, since Brent's method fits parabolas
  constexpr double kNear = 0.01;
  std::vector<double> failed;
  const auto loss = [&](double power) {
    View view(spec, learnt, family_for(spec, learnt.design.layout(), power), workers,
              FamilyRecipe{power});
    const double log_lik = greatest_log_lik(spec, learnt, view, workers);
    if (std::isfinite(log_lik)) return -log_lik;
    failed.push_back(power);
    return kNoFit;
  };
  const double best = least_between(loss, kLeastPower, kMostPower, kBits);
  // A power without a fit does no harm unless the search ended against it.
  if (std::ranges::any_of(failed, [&](double power) { return std::abs(power - best) < kNear; })) {
    throw FitError("The power cannot be estimated from these data. Give it with --power.");
  }
  return best;
}

}  // namespace

bool estimates_power(const Spec& spec) {
  return (family_entry(spec).takes & FamilyEntry::kPower) != 0 && !spec.power;
}

double power_of(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  return estimates_power(spec) ? best_power(spec, learnt, workers)
                               : spec.power.value_or(kUndefined);
}

}  // namespace linkfit
