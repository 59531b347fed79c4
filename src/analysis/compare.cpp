#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/nesting.h"
#include "analysis/rivals.h"
#include "base/errors.h"
#include "base/probability.h"
#include "linkfit/analysis.h"
#include "model/penalised.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Style = ResultColumn::Style;

void check_likelihood(const ModelState& model) {
  require_no_penalty(model.spec);
  require_likelihood(
      *model.family, "compare",
      "Test its terms with anova, or compare families that have one, such as poisson and negbin");
  if (model.spec.firth) {
    refuse(
        "Firth's estimates don't maximise the likelihood, and his penalty differs from model to "
        "model. Leave out --firth, or test the terms with anova.");
  }
}

struct Entrant {
  const ModelState* model;
  double delta_aic = kUndefined;
  double weight = kUndefined;
  double statistic = kUndefined;
  double test_df = kUndefined;
  double p_value = kUndefined;
};

void test(const ModelState& special, Nesting nesting, Entrant& entrant) {
  constexpr double kRounding = 1e-7;
  const Estimates& general = entrant.model->estimates;
  const double df = general.parameters - special.estimates.parameters;
  const double gain = 2 * (general.log_lik - special.estimates.log_lik);
  const double rounding = kRounding + (1e-13 * std::abs(general.log_lik));
  if (nesting == Nesting::none || df <= 0 || !(gain > -1e3 * rounding)) return;
  entrant.test_df = df;
  entrant.statistic = gain > rounding ? gain : 0;
  entrant.p_value = chi_square_upper_tail(entrant.statistic, df);
  // Half the time the estimate would pass the edge, and stays on it (Self and Liang).
  if (nesting == Nesting::at_edge)
    entrant.p_value = (entrant.p_value + chi_square_upper_tail(entrant.statistic, df - 1)) / 2;
  if (entrant.model
          ->is_linear()) {  // the ratio is then a function of F, whose distribution is exact
    entrant.p_value =
        f_upper_tail(std::expm1(entrant.statistic / general.nobs) * general.df_residual / df, df,
                     general.df_residual);
  }
}

void add_columns(const std::vector<Entrant>& entrants, ResultTable& table) {
  const auto of_fit = [&](auto cell) {
    return cells_of(entrants, [&](const Entrant& entrant) {
      return std::invoke(cell, entrant.model->estimates);
    });
  };
  const auto corrected = [](const Estimates& fit) {
    const double spare = fit.nobs - fit.parameters - 1;
    return spare > 0 ? fit.aic + (2 * fit.parameters * (fit.parameters + 1) / spare) : kUndefined;
  };
  table.columns.insert(
      table.columns.end(),
      {{"df", "df", of_fit(&Estimates::parameters), Style::data},
       {"log_lik", "Log-lik.", of_fit(&Estimates::log_lik), Style::statistic},
       {"aic", "AIC", of_fit(&Estimates::aic), Style::statistic},
       {"aicc", "AICc", of_fit(corrected), Style::statistic},
       {"bic", "BIC", of_fit(&Estimates::bic), Style::statistic},
       {"delta_aic", "Delta AIC", cells_of(entrants, &Entrant::delta_aic), Style::statistic},
       {"weight", "Weight", cells_of(entrants, &Entrant::weight), Style::p_value},
       {"statistic", "Chi-sq.", cells_of(entrants, &Entrant::statistic), Style::statistic},
       {"test_df", "on df", cells_of(entrants, &Entrant::test_df), Style::data},
       {"p_value", "p-value", cells_of(entrants, &Entrant::p_value), Style::p_value}});
}

std::string verdict(const std::vector<Entrant>& entrants) {
  constexpr double kClose = 2;
  const auto best = std::ranges::min_element(entrants, {}, &Entrant::delta_aic);
  std::vector<std::string> close;
  for (const Entrant& entrant : entrants) {
    if (&entrant != &*best && entrant.delta_aic < kClose)
      close.push_back(std::to_string(&entrant - entrants.data() + 1));
  }
  std::string text =
      fmt::format("Model {} in this list has the least AIC", best - entrants.begin() + 1);
  if (!close.empty())
    text += fmt::format(", and {} {} within 2 of it, so the data hardly tell them apart",
                        list_of(close), close.size() == 1 ? "is" : "are");
  return text +
         ". A test is of a model against the one above it, where that is a special case of it.";
}

Result rank(const std::vector<Candidate>& candidates) {
  std::vector<Entrant> entrants =
      cells_of(candidates, [](const Candidate& candidate) { return Entrant{candidate.model}; });
  Result result = describe_rivals(cells_of(entrants, &Entrant::model));
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const ModelState& model = *entrants[i].model;
    if (!std::isfinite(model.estimates.aic))
      refuse(
          "The model {} fits every row exactly, so its likelihood has no bound. Use fewer terms.",
          model.spec.formula);
    least = std::min(least, model.estimates.aic);
    if (i == 0) continue;
    const Nesting nesting = nesting_of(candidates[i - 1], candidates[i]);
    test(*entrants[i - 1].model, nesting, entrants[i]);
    if (nesting == Nesting::at_edge && !std::isnan(entrants[i].p_value)) {
      result.notes.push_back(
          {"boundary_test",
           fmt::format("Model {} lies on the edge of model {}, and the p-value allows for that. "
                       "The usual one would be up to twice as large.",
                       i, i + 1)});
    }
  }
  double total = 0;
  for (Entrant& entrant : entrants) {
    entrant.delta_aic = entrant.model->estimates.aic - least;
    total += entrant.weight = std::exp(-entrant.delta_aic / 2);
  }
  for (Entrant& entrant : entrants) entrant.weight /= total;
  add_columns(entrants, result.tables[0]);
  result.footing.push_back({"", verdict(entrants)});
  return result;
}

/// Other rows and REML call for a new fit, and only the columns can show some nestings.
bool needs_data(std::span<const Model> models) {
  for (std::size_t i = 0; i < models.size(); ++i) {
    const ModelState& model = models[i].state();
    const ModelState& before = models[i == 0 ? 0 : i - 1].state();
    if (model.fingerprint != before.fingerprint || model.is_restricted() ||
        std::ranges::contains(model.estimates.notes, "rows_dropped", &Note::code) ||
        (model.estimates.parameters > before.estimates.parameters &&
         nesting_of({&before}, {&model}) == Nesting::none))
      return true;
  }
  return false;
}

void note_robust(bool robust, Result& result) {
  if (robust)
    result.notes.push_back({"not_robust",
                            "Likelihoods take the rows to be independent and the family to be "
                            "right, whatever --vcov and --cluster say. anova has robust tests."});
}

}  // namespace

Result compare(std::span<const Model> models) {
  check_rival_count(models.size());
  std::vector<Candidate> candidates;
  for (const Model& model : models)
    check_likelihood(*candidates.emplace_back(Candidate{&model.state()}).model);
  Result result = rank(candidates);
  note_robust(std::ranges::any_of(models, is_robust, &Model::spec), result);
  return result;
}

Result compare(std::span<const Model> models, const Source& data, const Control& control) {
  if (!needs_data(models)) return compare(models);
  std::vector<Spec> specs;
  for (const Model& model : models) specs.push_back(model.spec());
  return compare(specs, data, control);
}

Result compare(std::span<const Spec> specs, const Source& data, const Control& control) {
  check_rival_count(specs.size());
  const CommonRows common(specs, data, control);
  std::vector<Study> studies;
  for (std::size_t i = 0; i < specs.size(); ++i)
    check_likelihood(
        studies.emplace_back(by_likelihood(specs[i]), common.designs[i], data, control).model());
  Result result =
      rank(cells_of(studies, [](const Study& study) { return Candidate{&study.model(), &study}; }));
  common.note(result);
  note_robust(std::ranges::any_of(specs, is_robust), result);
  return result;
}

}  // namespace linkfit
