#include "model/penalised.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "family/registry.h"
#include "model/absorbed.h"
#include "model/notes.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

void check_takes_penalty(const View& view) {
  if (view.family->size() > 1) {
    refuse(
        "The {} family has more than one linear predictor, counting parameters such as a shape, "
        "and so takes no penalty. Use gaussian, binomial, poisson, gamma, inverse-gaussian, "
        "tweedie or a quasi family.",
        view.family->traits().name);
  }
  if (!view.shape.layout->random.empty()) {
    refuse(
        "Random effects don't go with a penalty. Make the groups an ordinary term, which the "
        "penalty shrinks too.");
  }
  require_unabsorbed(*view.shape.layout, "A penalty");
  if (view.shape.size() == 0) refuse("The model has no coefficient to penalise. Add a term.");
}

}  // namespace

void check_penalty_options(const Spec& spec) {
  if (!spec.penalty) return;
  for (const auto& [option, given] : {std::pair("--zero-inflated", !spec.zero_inflated.empty()),
                                      {"--hurdle", !spec.hurdle.empty()},
                                      {"--dispersion", !spec.dispersion.empty()},
                                      {"--firth", spec.firth},
                                      {"--quadrature", spec.quadrature.value_or(1) != 1},
                                      {"--cluster", !spec.cluster.empty()},
                                      {"--vcov", is_robust(spec)}}) {
    if (given) {
      refuse(
          "{} doesn't go with a penalty, which is for one linear predictor and gives no standard "
          "errors. Leave out one of them.",
          option);
    }
  }
  if ((family_entry(spec).takes & FamilyEntry::kPower) != 0 && !spec.power)
    refuse("A penalised fit doesn't estimate tweedie's power. Give it with --power.");
}

void require_no_penalty(const Spec& spec) {
  if (!spec.penalty) return;
  refuse(
      "This rests on a maximum of the likelihood and its standard errors, and a penalised model "
      "has "
      "neither. Fit the formula without the penalty for this, or judge the model by its "
      "predictions.");
}

std::string no_minimum(double lambda, const Family& family) {
  return fmt::format(
      "At lambda = {} no minimum was reached. {}", brief(lambda),
      family.link().traits().unit_free && family.traits().reports_observed
          ? "The columns are too nearly dependent for so weak a penalty: use a larger lambda, or "
            "an --l1-ratio below 1."
          : "It may lie where some row's mean is at the edge of what the link allows: use a larger "
            "lambda, or the log or logit link.");
}

net::Trace trace_of(const Spec& spec, const LearntDesign& learnt, const View& view,
                    Workers& workers, const TraceOptions& options) {
  check_takes_penalty(view);
  const net::Data data{
      learnt.frames, view.shape,        *view.family,        view.coding.value_of_level,
      workers,       view.problem.rows, view.response.weight};
  // A fold may lack a level that the penalty names.
  const bool is_fold = learnt.design.spec().teachers != nullptr;
  const net::Rule rule(spec.penalty.value_or(ElasticNet{}), learnt.design, is_fold);
  net::Trace trace = net::trace(data, view.problem, rule, options.schedule);
  if (trace.failed && (options.must_finish || trace.minima.empty()))
    throw FitError(no_minimum(*trace.failed, *view.family));
  return trace;
}

ModelState penalised_blank(const Spec& spec, const LearntDesign& learnt, const View& view,
                           const net::Trace& trace) {
  ModelState blank(spec, learnt.design, view.family);
  blank.power = spec.power.value_or(kUndefined);
  blank.success = view.coding.success;
  blank.fingerprint = view.response.fingerprint;
  Estimates& estimates = blank.estimates;
  estimates.nobs = view.response.count;
  estimates.null_deviance = trace.null_deviance;
  estimates.df_null = estimates.nobs - (blank.shape.predictors[0].layout->intercept ? 1 : 0);
  if (view.family->traits().dispersion == Family::Dispersion::fixed) estimates.dispersion = 1;
  Maximum columns;
  columns.identified.assign(view.shape.size(), true);
  for (const int column : trace.aliased) columns.identified[column] = false;
  estimates.notes = notes_on_rows(spec, view.problem, columns, learnt.rows);
  return blank;
}

int nonzero_in(const net::Minimum& minimum, const ModelState& model) {
  const int first = model.shape.predictors[0].layout->intercept ? 1 : 0;
  return static_cast<int>(std::ranges::count_if(
      minimum.coefficients, [&](const Entry& entry) { return entry.index >= first; }));
}

std::shared_ptr<ModelState> penalised_model(const ModelState& blank, const net::Trace& trace,
                                            const net::Minimum& minimum) {
  auto model = std::make_shared<ModelState>(blank);
  ElasticNet penalty = blank.spec.penalty.value_or(ElasticNet{});
  penalty.lambda = minimum.lambda;
  model->spec.penalty = penalty;

  const int size = model->shape.size();
  const Vector all = to_dense(minimum.coefficients, size);
  std::vector<bool> in_use(size);
  for (const Entry& entry : minimum.coefficients) in_use[entry.index] = true;
  auto basis = std::make_shared<Basis>(Basis{Vector::Zero(size), Vector::Ones(size)});
  basis->use(model->shape, in_use);
  model->coefficients = basis->solver_from_scaled(all);
  model->basis = std::move(basis);

  Estimates& estimates = model->estimates;
  estimates.iterations = minimum.iterations;
  estimates.deviance = minimum.deviance;
  estimates.coefficients.reserve(size);
  for (int j = 0; j < size; ++j)
    estimates.coefficients.push_back({model->shape.name_of(j), all[j]});
  for (const int j : trace.aliased) estimates.coefficients[j].estimate = kUndefined;
  estimates.extras = {{"lambda", minimum.lambda},
                      {"l1_ratio", penalty.l1_ratio},
                      {"nonzero", static_cast<double>(nonzero_in(minimum, *model))},
                      {"objective", minimum.objective}};
  if (!std::isnan(model->power)) estimates.extras.push_back({"power", model->power});
  return model;
}

std::vector<Line> penalty_lines(const ElasticNet& penalty) {
  std::string text = penalty.l1_ratio == 1 ? "lasso" : "ridge";
  if (penalty.l1_ratio > 0 && penalty.l1_ratio < 1)
    text = fmt::format("elastic net (l1 ratio {})", penalty.l1_ratio);
  text += penalty.standardize ? ", on standardized columns" : ", on the columns as they are";
  if (penalty.lambda) text += ", lambda = " + brief(*penalty.lambda);
  std::vector<Line> lines{{"Penalty", std::move(text)}};
  for (const auto& [label, list] : {std::pair("Unpenalized", &penalty.unpenalized),
                                    {"Penalty factors", &penalty.penalty_factors},
                                    {"Grouped", &penalty.grouped},
                                    {"Bounds", &penalty.bounds}}) {
    if (!list->empty()) lines.push_back({label, list_of(*list)});
  }
  return lines;
}

}  // namespace linkfit
