#include "model/fitting.h"

#include <cmath>

#include "base/errors.h"
#include "base/probability.h"
#include "family/registry.h"
#include "formula/bounds.h"
#include "linkfit/spill.h"
#include "model/estimates.h"
#include "model/notes.h"
#include "model/penalised.h"
#include "model/power.h"
#include "model/random_effects.h"
#include "model/remote_pass.h"
#include "model/robust.h"
#include "model/wald.h"

namespace linkfit {
namespace {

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
  using formula::kMostCrossProducts, formula::kMostDenseColumns;
  const auto dense = static_cast<std::size_t>(std::ranges::count_if(
      shape.group_of_column, [&](int group) { return !shape.groups[group].leading; }));
  if (shape.absorbs() &&
      (dense > kMostDenseColumns || dense * (shape.size() - dense) > kMostCrossProducts)) {
    refuse(
        "The model has {} columns beside its {} absorbed levels. The limit is {}, and {} on "
        "their product. Use fewer terms or classes, or absorb the largest factor too.",
        dense, shape.size() - dense, kMostDenseColumns, kMostCrossProducts);
  }
  if (dense > kMostDenseColumns) {
    refuse(
        "The model's {} predictors have {} columns outside their largest factor, and the limit is "
        "{}. Use fewer terms, levels or classes.",
        shape.predictors.size(), dense, kMostDenseColumns);
  }
}

/// An iteration gives no determinant and no leverages.
void check_coupled(const Spec& spec, double penalty) {
  std::string_view remedy;
  if (spec.vcov == "HC2" || spec.vcov == "HC3") remedy = "Use --vcov HC1";
  if (penalty != 0) remedy = spec.firth ? "Leave out --firth" : "Add --ml, as REML needs them";
  if (remedy.empty()) return;
  refuse("With several absorbed factors of so many levels, the rows' leverages are not known. {}.",
         remedy);
}

Evaluator& evaluator_of(View& view) {
  if (view.remote) return *view.remote;
  return view.pass;
}

/// A zero-inflated likelihood can have spikes, where the zeros' formula singles out a few rows. The
/// maximum nearest the usual start is kept, unless the model without extra zeros does better.
double value_to_reach(const Spec& spec, const LearntDesign& learnt, Workers& workers) {
  if (spec.zero_inflated.empty() || static_cast<double>(learnt.rows.kept) > kManyRows)
    return kNeverEnough;
  Spec plain = spec;
  plain.zero_inflated.clear();
  const View view(plain, learnt, make_family(plain), workers, FamilyRecipe{});
  return greatest_value(view.problem, std::vector<bool>(view.shape.size(), true));
}

/// The F of a linear model's sums of squares assumes what robust errors do not.
void test_robustly(ModelState& model, Maximum& maximum) {
  const PredictorLayout& layout = model.design.layout().predictors[0];
  std::vector<bool> in_null(model.shape.size());
  std::fill_n(in_null.begin(), layout.first_term(), true);
  const auto [statistic, df, functions] = wald_test(model, maximum, in_null);
  for (auto& [key, value] : model.estimates.extras) {
    if (key == "f_statistic") value = statistic / df;
    if (key == "f_p_value") value = f_upper_tail(statistic / df, df, model.test_df());
  }
}

}  // namespace

DesignSpec design_spec(const Spec& spec) {
  check_penalty_options(spec);
  DesignSpec text{{spec.formula},
                  spec.weights,
                  spec.freq,
                  spec.offset,
                  spec.exposure,
                  spec.where,
                  (family_entry(spec).takes & FamilyEntry::kClasses) != 0};
  text.learn_before_where = spec.learn_before_where;
  text.externals = spec.externals;
  text.contrasts = spec.contrasts;
  text.wide = spec.penalty.has_value();
  if (is_robust(spec)) text.cluster = spec.cluster;
  for (const auto& [option, formula] :
       {std::pair{"--zero-inflated", spec.zero_inflated}, std::pair{"--hurdle", spec.hurdle},
        std::pair{"--dispersion", spec.dispersion}}) {
    if (formula.empty()) continue;
    if (!formula.contains('~')) {
      refuse("{} takes a formula that starts with ~. Write '~ {}'.", option, formula);
    }
    text.formulas.push_back(formula);
  }
  return text;
}

View::View(const Spec& spec, const LearntDesign& learnt, FamilyPtr own, Workers& workers,
           const std::optional<FamilyRecipe>& recipe)
    : family(std::move(own)),
      shape(learnt.design.layout(), *family),
      coding(code_response(spec, *shape.layout, *family)),
      pass(learnt.frames, shape, *family, coding.value_of_level, workers),
      remote(learnt.remote && recipe
                 ? std::make_shared<RemotePass>(*learnt.remote, spec, *recipe, workers)
                 : nullptr),
      response(evaluator_of(*this).evaluate({.ask = Ask::response}).response),
      problem{evaluator_of(*this), shape, *family, response,
              static_cast<double>(learnt.rows.kept)} {
  check_support(*shape.layout, *family, response);
}

void View::require_rows_of(const ModelState& model) const {
  if (response.fingerprint == model.fingerprint && shape.size() == model.shape.size()) return;
  refuse(
      "This is not the data that the model was fitted to, or it has been changed since. Fit the "
      "model again, or use predict.");
}

std::unique_ptr<Fitting> Fitting::of(const Spec& spec, const DesignSpec& design, const Source& data,
                                     Workers& workers) {
  const auto* cluster = dynamic_cast<const Cluster*>(&data);
  LearntDesign trusting = cluster != nullptr
                              ? Remote::learn(design, *cluster, workers)
                              : Design::learn(design, data, Design::Check::on_trust, workers);
  const bool unchecked = trusting.rows.unchecked;
  if (!trusting.design.layout().random.empty())
    require_in_memory(data, "a model with random effects");
  if (is_coupled(trusting.design.layout()))
    require_in_memory(data, "absorbing several factors of so many levels");
  if (cluster != nullptr && is_robust(spec) && !trusting.design.layout().absorbed.empty())
    require_in_memory(data, "robust errors beside absorbed factors");
  try {
    return std::make_unique<Fitting>(spec, std::move(trusting), workers);
  } catch (const Error&) {
    // The cause may be a missing value that was not looked for.
    if (!unchecked) throw;
  }
  return std::make_unique<Fitting>(
      spec, Design::learn(design, data, Design::Check::always, workers), workers);
}

Fitting::Fitting(Spec own_spec, LearntDesign own_design, Workers& workers)
    : spec(std::move(own_spec)),
      learnt(std::move(own_design)),
      workers(workers),
      power(power_of(spec, learnt, workers)),
      view(spec, learnt, family_for(spec, learnt.design.layout(), power), workers,
           FamilyRecipe{power}) {
  if (spec.penalty) {
    penalise(spec.penalty->lambda);
    return;
  }
  check_size(view.shape);
  if (!view.shape.layout->random.empty()) {
    integrate();
    return;
  }
  if (spec.quadrature.value_or(1) != 1)
    refuse("--quadrature is for a random effect. Add one, as in + (1 | group), or leave it out.");
  view.problem.penalty = penalty_of(spec, *view.family);
  if (view.shape.coupled) check_coupled(spec, view.problem.penalty);
  maximum = maximise(view.problem, value_to_reach(spec, learnt, workers));
}

void Fitting::penalise(std::optional<double> lambda) {
  if (!lambda)
    refuse("The penalty has no strength. Give one with --lambda, or let path choose it.");
  net::check_lambda(*lambda);
  const net::Trace trace = trace_of(spec, learnt, view, workers, {.schedule = {{*lambda}}});
  penalised_ = penalised_model(penalised_blank(spec, learnt, view, trace), trace, trace.minima[0]);
  maximum.point = {penalised_->basis, penalised_->coefficients};
}

void Fitting::integrate() {
  workers.begin("Fitting");
  mixed = std::make_unique<mixed::MixedProblem>(view.problem, view.pass, learnt.frames.kept(),
                                                method_for(spec, view.shape, *view.family));
  integrated = mixed->maximise(workers);
  maximum = integrated.fixed;
  maximum.sums = view.pass.given(integrated.effects)
                     .evaluate({.ask = Ask::value,
                                .curvature = Curvature::reported,
                                .basis = maximum.point.basis,
                                .coefficients = maximum.point.coefficients});
  maximum.sums.value = integrated.fixed.sums.value;
  refitter_ = refitter(workers);
  view.problem.mixed = &refitter_;
}

std::function<Maximum(const Refit&)> Fitting::refitter(Workers& own) const {
  return [this, &own](const Refit& plan) { return mixed->refit(integrated, {plan}, own).fixed; };
}

Fitting::Fitting(const Fitting& other, FamilyPtr family)
    : spec(other.spec),
      learnt(other.learnt),
      workers(other.workers),
      power(other.power),
      view(spec, learnt, std::move(family), workers, FamilyRecipe{power, other.maximum.point}),
      maximum(maximise(view.problem)) {}

void Fitting::in_order(const Point& point, const std::function<void(Block&)>& use) const {
  Workers alone = workers.alone();
  Pass(learnt.frames, view.shape, *view.family, view.coding.value_of_level, alone)
      .each_block(point, use);
}

std::shared_ptr<ModelState> Fitting::model(Maximum own) {
  if (penalised_) return penalised_;
  auto state = std::make_shared<ModelState>(spec, learnt.design, view.family);
  const auto deviances_as = [&](FamilyPtr other) {
    const View held(spec, learnt, std::move(other), workers, FamilyRecipe{power, own.point});
    return deviances_at(held.problem, own.point);
  };
  Estimates& estimates = state->estimates;
  estimates = mixed
                  ? mixed_measures(*mixed, integrated, estimates_power(spec))
                  : measures_of(view.problem, own, {estimates_power(spec), std::ref(deviances_as)});
  if (!std::isnan(power)) estimates.extras.push_back({"power", power});
  estimates.notes = notes_on(spec, view.problem, own, learnt, estimates);
  estimates.notes.append_range(notes_on_levels(learnt));

  const bool robust = is_robust(spec);
  if (robust) {
    Sandwich sandwich = sandwich_of(*this, own, estimates);
    own.covariance = std::move(sandwich.covariance);
    if (!spec.cluster.empty()) estimates.extras.push_back({"clusters", sandwich.clusters});
    estimates.notes.append_range(sandwich.notes);
  } else if (view.family->traits().normal_errors && view.problem.penalty == 0 && !mixed) {
    // Maximum likelihood makes normal variances too small by the share of rows that the mean uses
    // up.
    own.inflate(estimates.nobs / estimates.df_residual);
  }
  state->basis = own.point.basis;
  state->coefficients = own.point.coefficients;
  // A coupled factor holds the rows, and a model must not.
  state->factor = view.shape.coupled ? Factor(own.factor.parts()) : std::move(own.factor);
  state->covariance = std::move(own.covariance);
  state->unestimable = generic_sum(own.aliases);
  state->power = power;
  state->success = view.coding.success;
  state->fingerprint = view.response.fingerprint;
  state->effects = integrated.effects;
  state->doubts = integrated.doubts;
  add_coefficients(own, *state);
  if (mixed) {
    add_spreads(*state);
    estimates.notes.append_range(mixed_notes(*state, integrated));
  }
  if (robust && state->is_linear()) test_robustly(*state, own);
  return state;
}

}  // namespace linkfit
