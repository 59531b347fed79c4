#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/nesting.h"
#include "base/errors.h"
#include "base/probability.h"
#include "linkfit/analysis.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Style = ResultColumn::Style;

void check_count(std::size_t models) {
  constexpr std::size_t kMostModels = 1000;
  if (models >= 2 && models <= kMostModels) return;
  refuse(
      "compare takes 2 to {} models, and got {}. Give several formulas, families or saved models.",
      kMostModels, models);
}

bool is_restricted(const ModelState& model) { return model.has_reml() && !model.spec.ml; }

void check_likelihood(const ModelState& model) {
  require_likelihood(
      *model.family, "compare",
      "Test its terms with anova, or compare families that have one, such as poisson and negbin");
  if (model.spec.firth) {
    refuse(
        "Firth's estimates don't maximise the likelihood, and his penalty differs from model to "
        "model. Leave out --firth, or test the terms with anova.");
  }
}

/// A probability and a density are in different units, and so are the densities of two variables.
void check_comparable(const ModelState& one, const ModelState& other) {
  const std::string& response = one.design.layout().response.name;
  const std::string& rival = other.design.layout().response.name;
  if (one.fingerprint != other.fingerprint) {
    if (response != rival) {
      refuse(
          "The responses {} and {} differ, so their likelihoods can't be compared. Give every "
          "model the same response: "
          "--family lognormal stands for a log, and boxcox weighs other powers.",
          response, rival);
    }
    refuse(
        "The models differ in their rows, their weights or the coding of {} ({:.0f} and {:.0f} "
        "observations), so their likelihoods can't be "
        "compared. Give them the same options, and the data to refit them on.",
        response, one.estimates.nobs, other.estimates.nobs);
  }
  const Support& a = one.family->traits().support;
  const Support& b = other.family->traits().support;
  const auto is_discrete = [](const Support& support) {
    return support.type != Support::Type::continuous;
  };
  // Of two continuous families that both take a zero, one may give it a probability.
  if (is_discrete(a) != is_discrete(b) ||
      (!is_discrete(a) && a.holds(0) && b.holds(0) && a.lower != b.lower)) {
    refuse(
        "The {} and {} models can't be compared: where one gives a response a probability, the "
        "other gives it a density. "
        "Compare families of one kind, and judge between kinds by their residuals.",
        one.family->traits().name, other.family->traits().name);
  }
  const auto takes_precisions = [](const ModelState& model) {
    const std::string& name = model.family->traits().name;
    return model.spec.hurdle.empty() && (name == "gaussian" || name == "gamma" ||
                                         name == "inverse-gaussian" || name == "tweedie");
  };
  if (!one.spec.weights.empty() && takes_precisions(one) != takes_precisions(other)) {
    refuse(
        "The {} and {} models can't be compared with --weights: one takes a weight as a precision, "
        "and the other as a number of copies. If they are copies, use --freq.",
        one.family->traits().name, other.family->traits().name);
  }
  const auto columns = [](const ModelState& model) {
    return model.design.layout().predictors[0].column_names;
  };
  if ((is_restricted(one) || is_restricted(other)) &&
      (is_restricted(one) != is_restricted(other) || columns(one) != columns(other))) {
    refuse(
        "A REML likelihood can only be compared with another of the same main formula. Give the "
        "data too, and the models are refitted by maximum likelihood.");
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

/// The options that tell apart models of one formula and family.
std::string options_of(const ModelState& model) {
  const Spec& spec = model.spec;
  std::string text;
  for (const auto& [label, value, verbatim] :
       {Line{"zero-inflated", spec.zero_inflated}, Line{"hurdle", spec.hurdle},
        Line{"dispersion", spec.dispersion}, Line{"offset", spec.offset},
        Line{"exposure", spec.exposure}, Line{"power", spec.power ? brief(*spec.power) : ""}}) {
    if (!value.empty()) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", label, value);
  }
  return text;
}

ResultTable table_of(const std::vector<Entrant>& entrants) {
  const auto of_model = [&](auto cell) {
    return cells_of(entrants,
                    [&](const Entrant& entrant) { return std::invoke(cell, *entrant.model); });
  };
  const auto of_fit = [&](auto cell) {
    return of_model([&](const ModelState& model) { return std::invoke(cell, model.estimates); });
  };
  const auto corrected = [](const Estimates& fit) {
    const double spare = fit.nobs - fit.parameters - 1;
    return spare > 0 ? fit.aic + (2 * fit.parameters * (fit.parameters + 1) / spare) : kUndefined;
  };
  ResultTable table{
      "models",
      "",
      {{"formula", "Formula", of_model([](const ModelState& model) { return model.spec.formula; })},
       {"family", "Family",
        of_model([](const ModelState& model) { return model.family->traits().name; })}}};
  for (ResultColumn column : {ResultColumn{"link", "Link", of_model([](const ModelState& model) {
                                             return model.family->link().name();
                                           })},
                              ResultColumn{"options", "Options", of_model(options_of)}}) {
    const auto& texts = std::get<std::vector<std::string>>(column.cells);
    if (std::ranges::count(texts, texts[0]) < std::ssize(texts))
      table.columns.push_back(std::move(column));
  }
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
  return table;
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
  const double nobs = entrants[0].model->estimates.nobs;
  Result result{.values = {whole_number("nobs", nobs)},
                .heading = {{"Observations", fmt::format("{:.0f}", nobs)}}};
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const ModelState& model = *entrants[i].model;
    for (std::size_t earlier = 0; earlier < i; ++earlier)
      check_comparable(*entrants[earlier].model, model);
    if (!std::isfinite(model.estimates.aic))
      refuse(
          "The model {} fits every row exactly, so its likelihood has no bound. Use fewer terms.",
          model.spec.formula);
    least = std::min(least, model.estimates.aic);
    for (const Note& note : model.estimates.notes) {
      if (note.code != "rows_dropped")
        result.notes.push_back({note.code, fmt::format("Model {}: {}", i + 1, note.message)});
    }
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
  result.tables.push_back(table_of(entrants));
  result.footing.push_back({"", verdict(entrants)});
  return result;
}

void note_robust(bool robust, Result& result) {
  if (robust)
    result.notes.push_back({"not_robust",
                            "Likelihoods take the rows to be independent and the family to be "
                            "right, whatever --vcov and --cluster say. anova has robust tests."});
}

}  // namespace

Result compare(std::span<const Model> models) {
  check_count(models.size());
  std::vector<Candidate> candidates;
  for (const Model& model : models)
    check_likelihood(*candidates.emplace_back(Candidate{&model.state()}).model);
  Result result = rank(candidates);
  note_robust(std::ranges::any_of(models, is_robust, &Model::spec), result);
  return result;
}

Result compare(std::span<const Spec> specs, const Source& data, const Control& control) {
  check_count(specs.size());
  std::vector<Study> studies;
  auto common = std::make_shared<std::vector<std::uint8_t>>();
  std::size_t most = 0;
  for (const Spec& spec : specs) {
    const Study& study =
        studies.emplace_back(by_likelihood(spec), design_spec(spec), data, control);
    check_likelihood(study.model());
    most =
        std::max(most, study.fitting().learnt.rows.kept + study.fitting().learnt.rows.incomplete);
    const std::vector<std::uint8_t> kept = study.fitting().learnt.frames.kept();
    common->resize(kept.size(), 1);
    std::ranges::transform(*common, kept, common->begin(), std::bit_and());
  }
  const auto rows = static_cast<std::size_t>(std::ranges::count(*common, 1));
  if (rows == 0)
    refuse("No row can be used by all the models. Leave out the columns with most missing values.");
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (studies[i].fitting().learnt.rows.kept > rows) {
      DesignSpec design = design_spec(specs[i]);
      design.only = common;
      studies[i] = Study(by_likelihood(specs[i]), design, data, control);
    }
    candidates.push_back({&studies[i].model(), &studies[i]});
  }
  Result result = rank(candidates);
  if (rows < most) {
    result.notes.insert(
        result.notes.begin(),
        {"rows_dropped",
         fmt::format(
             "{} of {} rows {} left out of every model, as at least one model can't use them.",
             most - rows, most, most - rows == 1 ? "was" : "were")});
  }
  note_robust(std::ranges::any_of(specs, is_robust), result);
  return result;
}

}  // namespace linkfit
