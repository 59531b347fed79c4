#include "model/random_effects.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/errors.h"
#include "model/absorbed.h"
#include "model/parameters.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using mixed::Spread;
using Role = Predictor::Role;

std::string part_of(Role role) {
  if (role == Role::main) return "";
  return role == Role::zero ? "zero" : "dispersion";
}

}  // namespace

std::string as_in_formula(const std::string& term) { return term == "(Intercept)" ? "1" : term; }

std::string name_of(const mixed::Spread& spread) {
  const std::string terms =
      spread.is_correlation()
          ? fmt::format("cor({}, {}", as_in_formula(spread.term), as_in_formula(spread.other))
          : "sd(" + as_in_formula(spread.term);
  return fmt::format("{}{} | {})", prefix_of(spread.role), terms, spread.group);
}

std::string label_of(const Layout& layout, const GroupEffects& effects, Index level) {
  std::int64_t key = effects.keys.empty() ? level : effects.keys[level];
  std::string label;
  for (const int factor : std::views::reverse(layout.groupings[effects.grouping].factors)) {
    const Labels& levels = layout.levels[factor];
    label.insert(0, levels[key % std::ssize(levels)] + (label.empty() ? "" : ":"));
    key /= std::ssize(levels);
  }
  return label;
}

mixed::Method method_for(const Spec& spec, const Shape& shape, const Family& family) {
  const Family::Traits& traits = family.traits();
  if (!traits.has_likelihood) {
    refuse(
        "Random effects need a likelihood, and this {} model has none. Use a family that has one, "
        "such as "
        "negbin or binomial, or replace the random effects by --cluster.",
        traits.name);
  }
  if (spec.firth || is_robust(spec))
    refuse("{} with random effects. Leave out one or the other.",
           spec.firth ? "--firth doesn't go" : "Robust errors don't go");
  const bool linear = traits.name == "gaussian" && family.link().name() == "identity" &&
                      std::ranges::all_of(shape.layout->random,
                                          [](const RandomTerm& term) { return term.formula == 0; });
  return {linear, linear && !spec.ml, spec.quadrature.value_or(1)};
}

Estimates mixed_measures(const mixed::MixedProblem& problem, const mixed::MixedMaximum& maximum,
                         bool power_estimated) {
  const Family::Traits& traits = problem.problem.family.traits();
  const bool scaled = traits.dispersion == Family::Dispersion::pearson;
  Estimates estimates;
  estimates.nobs = problem.problem.response.count;
  estimates.iterations = maximum.fixed.iterations;
  estimates.parameters = maximum.fixed.rank() + (scaled ? 1 : 0) + (power_estimated ? 1 : 0);
  mixed::each_entry(problem.rows.triangles, [&](auto...) { ++estimates.parameters; });
  estimates.df_residual = estimates.nobs - estimates.parameters;
  estimates.log_lik = maximum.log_lik;
  estimates.aic = (2 * estimates.parameters) - (2 * estimates.log_lik);
  estimates.bic = (std::log(estimates.nobs) * estimates.parameters) - (2 * estimates.log_lik);
  estimates.dispersion = maximum.parameters.dispersion;
  if (scaled && traits.name == "gaussian")
    estimates.extras.push_back({"sigma", std::sqrt(estimates.dispersion)});
  return estimates;
}

void add_spreads(ModelState& model) {
  Estimates& estimates = model.estimates;
  for (const Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
    const double value = own.value(*model.effects, estimates.dispersion);
    if (own.is_correlation()) {
      estimates.random_correlations.push_back(
          {part_of(own.role), own.group, own.term, own.other, value});
    } else {
      const auto levels = static_cast<double>((*model.effects)[own.grouping].modes.rows());
      estimates.random_effects.push_back({part_of(own.role), own.group, own.term, value, levels});
    }
  }
}

std::vector<Note> mixed_notes(const ModelState& model, const mixed::MixedMaximum& maximum) {
  constexpr double kVastOdds = 8;
  std::vector<Note> notes;
  std::vector<std::string> vanished;
  std::vector<std::string> tied;
  bool vast = false;
  for (const Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
    if (own.is_correlation()) continue;
    const double value = own.value(*model.effects, model.estimates.dispersion);
    const std::string name =
        own.role == Role::main ? own.group : fmt::format("{} ({})", own.group, part_of(own.role));
    if (value == 0) {
      vanished.push_back(fmt::format("{} by {}", own.term, name));
    } else if ((*model.effects)[own.grouping].root(own.first, own.first) == 0 &&
               !std::ranges::contains(tied, name)) {
      tied.push_back(name);
    }
    vast |= own.term == "(Intercept)" && value > kVastOdds &&
            (own.role == Role::zero || model.family->link().traits().probability);
  }
  if (!vanished.empty()) {
    notes.push_back(
        {"singular_fit",
         fmt::format("The variance is estimated as zero for {}: the groups differ no more than "
                     "chance makes them. The fit is valid, and is that of the model without it.",
                     list_of(vanished))});
  }
  if (!tied.empty()) {
    notes.push_back(
        {"singular_fit",
         fmt::format("The random effects of {} are estimated to be perfectly correlated: the data "
                     "show fewer ways for the groups to differ than the model has. The fit is "
                     "valid. A simpler one has || for |, or fewer random slopes.",
                     list_of(tied))});
  }
  if (maximum.level) {
    notes.push_back({"not_identified",
                     "Other variances fit the data equally well, so those shown are one choice of "
                     "many. That happens when a grouping is a fixed term too, repeats another, or "
                     "has as many effects as rows. Remove a random effect."});
  }
  if (vast && model.spec.quadrature.value_or(1) == 1) {
    notes.push_back(
        {"rough_laplace",
         "The groups differ so much that most are all of one outcome, and there Laplace's "
         "approximation is poor. With one random effect, use --quadrature 25."});
  }
  return notes;
}

std::vector<ResultTable> spread_tables(const ModelState& model) {
  std::vector<ResultTable> tables;
  for (const std::string part : {"", "dispersion", "zero"}) {
    std::vector<RandomEffect> effects = model.estimates.random_effects;
    std::vector<RandomCorrelation> correlations = model.estimates.random_correlations;
    const auto is_other = [&](const auto& own) { return own.part != part; };
    std::erase_if(effects, is_other);
    std::erase_if(correlations, is_other);
    if (effects.empty() && !part.empty()) continue;
    const std::string key = part.empty() ? "random_" : part + "_random_";
    const std::string where =
        part.empty() ? "" : fmt::format(" in the {}", part == "zero" ? "zeros" : part);
    tables.push_back({key + "effects",
                      "Random effects" + where,
                      {{"group", "Group", cells_of(effects, &RandomEffect::group)},
                       {"term", "Term", cells_of(effects, &RandomEffect::term)},
                       {"std_dev", "Std. dev.", cells_of(effects, &RandomEffect::std_dev)},
                       {"levels", "Levels", cells_of(effects, &RandomEffect::levels),
                        ResultColumn::Style::data}}});
    tables.push_back({key + "correlations",
                      "Correlations of random effects" + where,
                      {{"group", "Group", cells_of(correlations, &RandomCorrelation::group)},
                       {"term1", "Term", cells_of(correlations, &RandomCorrelation::term1)},
                       {"term2", "With", cells_of(correlations, &RandomCorrelation::term2)},
                       {"correlation", "Correlation",
                        cells_of(correlations, &RandomCorrelation::correlation)}}});
  }
  return tables;
}

ResultTable group_labels(const ModelState& model) {
  if (!model.effects)
    refuse(
        "The model has no random effects. Add one to the formula, as in + (1 "
        "| group).");
  std::vector<std::string> parts;
  std::vector<std::string> groups;
  std::vector<std::string> terms;
  std::vector<std::string> levels;
  for (const Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
    if (own.is_correlation()) continue;
    const GroupEffects& effects = (*model.effects)[own.grouping];
    for (Index level = 0; level < effects.modes.rows(); ++level)
      levels.push_back(label_of(model.design.layout(), effects, level));
    parts.resize(levels.size(), own.role == Role::main ? "main" : part_of(own.role));
    groups.resize(levels.size(), own.group);
    terms.resize(levels.size(), own.term);
  }
  const bool one_part = model.design.layout().predictors.size() == 1;
  return {"group_effects",
          "Each group's effect",
          {{"part", "Part", std::move(parts),
            one_part ? ResultColumn::Style::hidden : ResultColumn::Style::estimate},
           {"group", "Group", std::move(groups)},
           {"term", "Term", std::move(terms)},
           {"level", "Level", std::move(levels)}}};
}

ResultTable group_table(const ModelState& model) {
  ResultTable table = group_labels(model);
  std::vector<double> estimates;
  std::vector<double> errors;
  for (const Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
    if (own.is_correlation()) continue;
    const GroupEffects& effects = (*model.effects)[own.grouping];
    const Vector weights = effects.coding.row(own.first);
    const Vector pairs = Matrix(weights * weights.transpose()).reshaped();
    for (Index level = 0; level < effects.modes.rows(); ++level) {
      estimates.push_back(effects.modes.row(level).dot(weights) + 0.0);
      const double variance = effects.covariances.row(level).head(pairs.size()).dot(pairs);
      errors.push_back(std::sqrt(model.estimates.dispersion * std::max(variance, 0.0)));
    }
  }
  table.columns.push_back({"estimate", "Estimate", std::move(estimates)});
  table.columns.push_back({"std_error", "Std. error", std::move(errors)});
  return table;
}

Groups groups_of(const ModelState& model, const std::string& option, Groups usual, Groups fresh) {
  const std::string choice = choice_of("--groups", option, {"own", "new", "none"});
  if (!model.effects || choice == "none") return Groups::none;
  if (choice.empty()) return usual;
  return choice == "own" ? Groups::own : fresh;
}

Result Model::group_effects() const {
  Result result{.heading = heading_of(*state_), .notes = state_->estimates.notes};
  result.tables.push_back(state_->shape.absorbs() ? absorbed_table(*state_) : group_table(*state_));
  return result;
}

}  // namespace linkfit
