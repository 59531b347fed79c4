#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "base/errors.h"
#include "family/registry.h"
#include "model/estimates.h"
#include "model/notes.h"
#include "model/response.h"
#include "model/state.h"
#include "pass/pass.h"
#include "solve/maximise.h"

namespace linkfit {
namespace {

DesignSpec design_spec(const Spec& spec) {
  DesignSpec text{{spec.formula},
                  spec.weights,
                  spec.freq,
                  spec.offset,
                  spec.exposure,
                  spec.where,
                  (family_entry(spec).takes & FamilyEntry::kClasses) != 0};
  for (const auto& [option, formula] :
       {std::pair{"--zero-inflated", spec.zero_inflated}, std::pair{"--hurdle", spec.hurdle},
        std::pair{"--dispersion", spec.dispersion}}) {
    if (formula.empty()) continue;
    if (formula.find('~') == std::string::npos) {
      refuse("{} takes a formula that starts with ~. Write '~ {}'.", option, formula);
    }
    text.formulas.push_back(formula);
  }
  return text;
}

/// The share of log|X'WX| that the spec adds to the likelihood.
double penalty_of(const Spec& spec, const Family& family) {
  const Family::Traits& traits = family.traits();
  const bool has_penalty = !std::isnan(family.information_slope(0, 0));
  if (spec.firth) {
    if (has_penalty && traits.has_likelihood && !traits.normal_errors) return 0.5;
    refuse(
        "--firth is for binomial with the logit link and poisson with the log link. Leave it out, "
        "or use one of those.");
  }
  if (!traits.normal_errors || spec.ml) return 0;
  if (!has_penalty) refuse("REML needs the identity link. Add --ml.");
  return -0.5;
}

/// Each predictor's columns are limited by the design; this limits them all together.
void check_size(const Shape& shape) {
  constexpr std::size_t kMostDense = 10'000;
  const auto in_block = std::ranges::count(shape.group_of_column, shape.diagonal_group);
  const auto dense = static_cast<std::size_t>(shape.size() - in_block);
  if (dense > kMostDense) {
    refuse(
        "The model's {} predictors have {} columns outside their largest factor, and the limit is "
        "{}. Use fewer terms, levels or classes.",
        shape.predictors.size(), dense, kMostDense);
  }
}

/// The rows, as one family sees them.
struct View {
  View(const Spec& spec, const LearntDesign& learnt, const Shape& shape, const Family& family,
       Workers& workers)
      : coding(code_response(spec, *shape.layout, family)),
        pass(learnt.frames, shape, family, coding.value_of_level, workers),
        response(pass.evaluate({.ask = Ask::response}).response),
        problem{pass, shape, family, response, static_cast<double>(learnt.rows.kept)} {
    check_support(*shape.layout, family, response);
  }

  ResponseCoding coding;
  Pass pass;
  ResponseSummary response;
  Problem problem;
};

/// The power enters no predictor's score simply, so its likelihood is profiled.
double best_power(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  constexpr int kBits = 22;
  constexpr double kNoFit = 1e100;  // finite, since Brent's method fits parabolas
  constexpr double kNear = 0.01;
  std::vector<double> failed;
  const auto loss = [&](double power) {
    const FamilyPtr family = family_for(spec, learnt.design.layout(), power);
    const Shape shape(learnt.design.layout(), *family);
    const View view(spec, learnt, shape, *family, workers);
    const double value = greatest_value(view.problem, std::vector<bool>(shape.size(), true));
    const double log_lik = std::isnan(value) ? value : log_likelihood(view.problem, value);
    if (std::isfinite(log_lik)) return -log_lik;
    failed.push_back(power);
    return kNoFit;
  };
  const double best =
      boost::math::tools::brent_find_minima(loss, kLeastPower, kMostPower, kBits).first;
  // A power without a fit does no harm unless the search ended against it.
  if (std::ranges::any_of(failed, [&](double power) { return std::abs(power - best) < kNear; })) {
    throw FitError("The power cannot be estimated from these data. Give it with --power.");
  }
  return best;
}

/// A zero-inflated likelihood can have spikes, where the zeros' formula singles out a few rows. The
/// maximum nearest the usual start is kept, unless the model without extra zeros does better.
double value_to_reach(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  if (spec.zero_inflated.empty() || static_cast<double>(learnt.rows.kept) > kManyRows)
    return kNeverEnough;
  Spec plain = spec;
  plain.zero_inflated.clear();
  const FamilyPtr family = make_family(plain);
  const Shape shape(learnt.design.layout(), *family);
  const View view(spec, learnt, shape, *family, workers);
  return greatest_value(view.problem, std::vector<bool>(shape.size(), true));
}

Model fit_design(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  const Layout& layout = learnt.design.layout();
  const bool profiled = (family_entry(spec).takes & FamilyEntry::kPower) != 0 && !spec.power;
  const double power =
      profiled ? best_power(spec, learnt, workers) : spec.power.value_or(kUndefined);
  auto state = std::make_shared<ModelState>(spec, learnt.design, family_for(spec, layout, power));
  const Family& family = *state->family;
  check_size(state->shape);
  View view(spec, learnt, state->shape, family, workers);
  view.problem.penalty = penalty_of(spec, family);
  Maximum maximum = maximise(view.problem, value_to_reach(spec, learnt, workers));

  const auto deviances_as = [&](const Family& other) {
    const Shape shape(layout, other);
    const View own(spec, learnt, shape, other, workers);
    return deviances_at(own.problem, maximum.point);
  };
  state->estimates = estimates_of(view.problem, maximum, {power, profiled, std::ref(deviances_as)});
  state->estimates.notes = notes_on(spec, view.problem, maximum, learnt.rows, state->estimates);
  state->basis = std::move(maximum.point.basis);
  state->coefficients = std::move(maximum.point.coefficients);
  state->factor = std::move(maximum.factor);
  state->covariance = std::move(maximum.covariance);
  state->unestimable = generic_sum(maximum.aliases);
  state->power = power;
  state->success = view.coding.success;
  state->fingerprint = view.response.fingerprint;
  return Model(std::move(state));
}

}  // namespace

Model fit(const Spec& spec, const Source& data, const Control& control) {
  const DesignSpec text = design_spec(spec);
  Workers workers(control.threads);
  {
    const LearntDesign learnt = Design::learn(text, data, Design::Check::on_trust, workers);
    try {
      return fit_design(spec, learnt, workers);
    } catch (const Error&) {
      // The cause may be a missing value that was not looked for.
      if (!learnt.rows.unchecked) throw;
    }
  }
  return fit_design(spec, Design::learn(text, data, Design::Check::always, workers), workers);
}

std::vector<std::string> columns_used(const Spec& spec, const std::vector<std::string>& available) {
  return columns_used(design_spec(spec), available);
}

}  // namespace linkfit
