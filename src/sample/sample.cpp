// From a spec to its posterior.

#include <cmath>

#include "analysis/study.h"
#include "base/errors.h"
#include "linkfit/spill.h"
#include "model/absorbed.h"
#include "model/notes.h"
#include "model/power.h"
#include "model/robust.h"
#include "model/summary.h"
#include "sample/run.h"

namespace linkfit {
namespace {

void check_options(const Spec& spec, const SampleOptions& options) {
  constexpr int kMostChains = 256;
  constexpr int kLeastDraws = 100;
  if (options.chains < 1 || options.chains > kMostChains)
    refuse("--chains cannot be {}. Give 1 to {}.", options.chains, kMostChains);
  check_draws(options.draws, kLeastDraws);
  seed_value(options.seed);
  if (spec.penalty)
    refuse("A posterior shrinks by its priors, not by a penalty. Leave that out, and use --prior.");
  if (spec.firth || is_robust(spec)) {
    refuse(
        "A posterior comes from the likelihood and the priors alone, so sample has no use for "
        "--firth, --vcov or --cluster. Leave them out. For clusters, add + (1 | group) to the "
        "formula.");
  }
}

void check_size(const ModelState& model, const SampleOptions& options) {
  constexpr double kMostValues = 5e8;
  const Index size = DrawLayout(model).size;
  if (static_cast<double>(size) * options.draws * options.chains > kMostValues) {
    refuse(
        "{} chains of {} draws of {} parameters are more than the limit of {:g} values. Ask for "
        "fewer --draws.",
        options.chains, options.draws, size, kMostValues);
  }
}

/// A draw's fixed part where the likelihood is high.
Vector start_of(const ModelState& model, View& view, const Vector& coefficients) {
  if (!DrawLayout(model).has_dispersion) return coefficients;
  const double value =
      view.pass.evaluate({.ask = Ask::value, .basis = model.basis, .coefficients = coefficients})
          .value;
  if (-value <= 1e-24 * view.response.sum_of_squares * (model.family->traits().quadratic ? 1 : 0) &&
      model.estimates.nobs > static_cast<double>(coefficients.size()))
    throw FitError(
        "The terms fit every row exactly, so the posterior of the spread is improper. Check "
        "whether the response is among the predictors.");
  Vector start(coefficients.size() + 1);
  start << coefficients, model.estimates.nobs > static_cast<double>(coefficients.size())
                             ? std::log(-2 * value / model.estimates.nobs)
                             : 0;
  return start;
}

std::shared_ptr<const Effects> without_values(const mixed::GroupedRows& rows) {
  auto effects = std::make_shared<Effects>(rows.effects);
  for (std::size_t g = 0; g < effects->size(); ++g) {
    const auto [levels, width, start] = rows.structure.groupings[g];
    (*effects)[g].root.setZero(width, width);
    (*effects)[g].modes.setZero(levels, width);
  }
  return effects;
}

}  // namespace

Posterior sample(const Spec& given, const DesignSpec& design, const Source& data,
                 const SampleOptions& options, const Control& control,
                 std::vector<std::string>* unknown_terms) {
  constexpr int kMostCoefficients = 2'000;
  check_options(given, options);
  require_in_memory(data, "sample");
  const std::vector<TermPrior> priors = cells_of(options.priors, parse_term_prior);
  const Spec spec = by_likelihood(given);
  Workers workers(control);
  const LearntDesign learnt = Design::learn(design, data, Design::Check::always, workers);
  require_unabsorbed(learnt.design.layout(), "sample");
  const double power = power_of(spec, learnt, workers);
  View view(spec, learnt, family_for(spec, learnt.design.layout(), power), workers);
  require_likelihood(*view.family, "sample",
                     "Use a family that has one, such as negbin for counts");
  if (view.shape.size() == 0 || view.shape.size() > kMostCoefficients) {
    refuse(
        "The model has {} coefficients, and sample takes 1 to {}. Keep the intercept, and make a "
        "factor of many levels a random effect.",
        view.shape.size(), kMostCoefficients);
  }
  std::optional<mixed::MixedProblem> grouped;
  if (!view.shape.layout->random.empty())
    grouped.emplace(view.problem, view.pass, learnt.frames.kept(), mixed::Method{});

  Maximum start =
      inner_start(view.problem, {.in_use = std::vector<bool>(view.shape.size(), true)}, false);
  auto model = std::make_shared<ModelState>(spec, learnt.design, view.family);
  model->basis = without_diagonal(*start.point.basis);
  model->coefficients.setZero(model->basis->size());
  model->unestimable = generic_sum(start.aliases);
  model->power = power;
  model->success = view.coding.success;
  model->fingerprint = view.response.fingerprint;
  if (grouped) model->effects = without_values(grouped->rows);
  model->estimates.nobs = view.response.count;
  model->estimates.dispersion = 1;
  model->estimates.notes = notes_on_rows(spec, view.problem, start, learnt.rows);
  if (!spec.power && !std::isnan(power)) {
    model->estimates.notes.push_back(
        {"power_held", fmt::format("The power is held at its estimate of {}, so the posterior "
                                   "leaves out its uncertainty.",
                                   brief(power))});
  }
  check_size(*model, options);

  Workers alone = workers.alone();
  Pass in_order = view.pass.plain(alone);
  const Beliefs beliefs(*model, in_order, view.response, priors);
  for (const auto& [term, advice] : beliefs.unknown_terms) {
    if (unknown_terms == nullptr)
      refuse("There is a prior for {}, which the model does not have. {}", term, advice);
    unknown_terms->push_back(term);
  }
  const Landscape landscape(*model, view.pass, grouped ? &grouped->rows : nullptr, beliefs,
                            start_of(*model, view, start.point.coefficients), workers);
  auto state = std::make_shared<PosteriorState>(
      PosteriorState{model, design, options, beliefs.table(), parameters_of(*model), {}});
  std::ranges::stable_partition(state->parameters,
                                [](const Unknown& own) { return own.is_threshold; });
  run_chains(landscape, *state, workers);
  state->witness = state->witness_of(view.pass);
  return Posterior(std::move(state));
}

Posterior sample(const Spec& spec, const Source& data, const SampleOptions& options,
                 const Control& control) {
  return sample(spec, design_spec(spec), data, options, control, nullptr);
}

}  // namespace linkfit
