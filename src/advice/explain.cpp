#include "advice/explain.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "advice/meaning.h"
#include "base/errors.h"
#include "base/probability.h"
#include "linkfit/advice.h"
#include "model/parameters.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;
using Style = ResultColumn::Style;

std::string model_in_words(const ModelState& model) {
  const Family::Traits& traits = model.family->traits();
  const Scale scale(model, 0);
  std::string text =
      traits.support.type == Support::Type::classes && !traits.ordered
          ? fmt::format(
                "For each class of {}, the log of its odds against the first is a sum of the "
                "terms, so each term multiplies those odds.",
                model.design.layout().response.name)
          : fmt::format(
                "The model is about {}. Each term {}.", without_comma(scale.quantity),
                scale.multiplies ? "multiplies that, since its log is their sum" : "adds to that");
  if (!model.spec.zero_inflated.empty())
    text += " Besides, a row can be an extra zero, with odds that have a formula of their own.";
  if (!model.spec.hurdle.empty())
    text += " Whether a row is above zero at all has a formula of its own.";
  if (!model.spec.dispersion.empty()) text += " The spread has terms of its own too.";
  if (model.shape.absorbs())
    text += " Each absorbed level has an effect of its own, so rows are compared within levels.";
  if (model.effects)
    text +=
        " Each group departs from that by effects of its own, and the coefficients are those of a "
        "typical group.";
  return text;
}

std::vector<Line> references(const Study& study, const Outline& outline) {
  std::vector<std::string> all;
  for (const std::vector<Outline::Term>& terms : outline.terms) {
    for (const Outline::Term& term : terms) {
      const Outline::Variable& variable = outline.variables[term.variables[0]];
      if (term.variables.size() > 1 || variable.factor < 0) continue;
      const Labels& levels = study.shape().layout->levels[variable.factor];
      std::string line = fmt::format("{} = {}", plain_name(variable), levels[0]);
      if (term.end - term.first < std::ssize(levels) && !std::ranges::contains(all, line))
        all.push_back(std::move(line));
    }
  }
  if (all.empty() || !study.shape().layout->scores.empty()) return {};
  return {{"Reference levels", list_of(all, 30)}};
}

struct Said {
  std::string term;
  std::string meaning;
  double estimate = kUndefined;
  double ratio = kUndefined;
};

/// How far most groups lie from the typical one.
Said meaning_of(const ModelState& model, const RandomEffect& effect, double level) {
  const std::vector<Predictor>& predictors = model.family->traits().predictors;
  Role role = effect.part == "zero" ? Role::zero : Role::dispersion;
  if (effect.part.empty()) role = Role::main;
  const Scale scale(model, static_cast<int>(std::ranges::find(predictors, role, &Predictor::role) -
                                            predictors.begin()));
  std::string what = "the effect of " + effect.term;
  if (effect.term.ends_with("(Intercept)")) {
    Labels slopes;
    for (const RandomEffect& other : model.estimates.random_effects) {
      if (other.part == effect.part && other.group == effect.group &&
          !other.term.ends_with("(Intercept)"))
        slopes.push_back(other.term + " is 0");
    }
    what = without_comma(scale.quantity) + (slopes.empty() ? "" : " where " + list_of(slopes));
  }
  const double reach =
      interval_multiple(level, std::numeric_limits<double>::infinity()) * effect.std_dev;
  std::string meaning = fmt::format(
      "The levels of {} differ no more than chance makes them, in {}.", effect.group, what);
  if (reach > 0) {
    meaning = fmt::format("For {:g}% of the levels of {}, {} is {} the typical one's.", 100 * level,
                          effect.group, what,
                          scale.multiplies
                              ? fmt::format("between {} and {} times", roughly(std::exp(-reach)),
                                            roughly(std::exp(reach)))
                              : fmt::format("within {} of", roughly(reach)));
  }
  return {fmt::format("{}{} by {}", prefix_of(role), effect.term, effect.group), meaning};
}

/// The prediction for each combination of levels, where there are few.
std::optional<ResultTable> predictions(const Study& study, const Inputs& inputs, double level) {
  constexpr std::size_t kMostCells = 24;
  std::size_t cells = 1;
  std::vector<std::string> held;
  for (const Input& input : inputs.all()) {
    cells *= input.labels.size();
    if (cells > kMostCells || (!input.in_terms && input.categorical)) return std::nullopt;
    if (!input.categorical) held.push_back(input.field.name + " = " + roughly(input.numbers[0]));
  }
  Batch batch{cells};
  PredictOptions options{.level = level, .groups = "none"};
  std::size_t stride = cells;
  std::vector<Labels> labels;
  for (const Input& input : inputs.all()) {
    stride /= input.labels.size();
    std::vector<std::int32_t> settings(cells);
    for (std::size_t cell = 0; cell < cells; ++cell)
      settings[cell] = static_cast<std::int32_t>(cell / stride % input.labels.size());
    labels.push_back(
        cells_of(settings, [&](std::int32_t setting) { return input.labels[setting]; }));
    batch.columns.push_back(input.column(std::move(settings), batch));
    if (input.categorical) options.keep.push_back(input.field.name);
  }
  ResultTable table =
      std::move(study.as_model()
                    .predict(Table(cells_of(inputs.all(), &Input::field), {batch}), options)
                    .tables[0]);
  auto shown = table.columns.begin();
  for (std::size_t index = 0; index < inputs.all().size(); ++index) {
    const Input& input = inputs.all()[index];
    if (!input.categorical) continue;
    shown->label = input.title();
    shown++->cells = std::move(labels[index]);
  }
  table.key = "predictions";
  table.title = "What the model predicts for " + study.shape().layout->response.name +
                (study.is_mixed() ? " in a typical group" : "") +
                (held.empty() ? "" : ", at " + list_of(held));
  return table;
}

}  // namespace

Result explain(const Spec& spec, const Source& data, const ExplainOptions& options,
               const Control& control) {
  return explain(Study(spec, data, control), options);
}

Result explain(const Study& study, const ExplainOptions& options) {
  const ModelState& model = study.model();
  const Inputs inputs(study);
  const Meanings meanings(study, inputs);
  std::vector<Said> terms;
  for (const Outline::Term& term : meanings.outline().terms[0])
    terms.push_back({term.name, meanings.of_term(term)});
  for (const RandomEffect& effect : model.estimates.random_effects)
    terms.push_back(meaning_of(model, effect, options.level));

  const Readout readout(model.shape, *model.basis);
  std::vector<Said> coefficients;
  for (const Parameter& parameter : parameters_of(model.shape, *model.family)) {
    if (parameter.role == Role::constant || parameter.role == Role::threshold) continue;
    const int column = parameter.model[0].index;
    const double estimate = study.maximum().estimate(readout, parameter.model);
    const SparseVector function = readout.of(parameter.model);
    const double error =
        std::sqrt(model.estimates.dispersion * model.covariance.quadratic_form(function));
    const double multiple = interval_multiple(options.level, model.interval_df(function));
    const bool multiplies = Scale(model, model.shape.predictor_of(column)).multiplies;
    coefficients.push_back({column_title(model.shape, *model.family, column),
                            meanings.of_column(column, estimate, error, multiple), estimate,
                            multiplies ? std::exp(estimate) : kUndefined});
  }

  Result result = study.result();
  const std::string words = model_in_words(model);
  result.values.insert(result.values.end(), {{"model", words}, {"level", options.level}});
  result.heading.append_range(references(study, meanings.outline()));
  result.heading.push_back({"In words", words});
  result.tables.push_back(
      {"terms",
       "What the terms mean",
       {{"term", "Term", cells_of(terms, &Said::term)},
        {"meaning", "Meaning", cells_of(terms, &Said::meaning), Style::prose}}});
  result.tables.push_back(
      {"coefficients",
       fmt::format("What the coefficients say, with {:g}% intervals", 100 * options.level),
       {{"term", "Term", cells_of(coefficients, &Said::term)},
        {"estimate", "Estimate", cells_of(coefficients, &Said::estimate), Style::hidden},
        {"ratio", "Ratio", cells_of(coefficients, &Said::ratio), Style::hidden},
        {"meaning", "Meaning", cells_of(coefficients, &Said::meaning), Style::prose}}});
  if (model.shape.absorbs()) return result;
  if (std::optional<ResultTable> table = predictions(study, inputs, options.level))
    result.tables.push_back(std::move(*table));
  return result;
}

}  // namespace linkfit
