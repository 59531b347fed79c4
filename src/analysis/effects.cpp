#include "analysis/effects.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/absorbed.h"
#include "model/random_effects.h"
#include "model/summary.h"

namespace linkfit {
namespace {

void check(const EffectsOptions& options) {
  if (options.slopes == !options.means.empty())
    refuse("effects gives either means or slopes. Add --means with a column, or --slopes.");
  const bool compares = options.pairs || !options.contrast.empty() || !options.adjust.empty();
  if (options.slopes && (compares || !options.within.empty()))
    refuse(
        "--pairs, --within, --contrast and --adjust go with --means. Leave them out, or use that.");
  if (compares && !options.pairs)
    refuse("--contrast and --adjust go with --pairs. Add that, or leave them out.");
  choice_of("--adjust", options.adjust, {"tukey", "holm", "none"});
  choice_of("--contrast", options.contrast, {"difference", "ratio", "odds-ratio"});
  interval_multiple(options.level, 1);
}

/// How the columns that are not on show are set.
void describe_others(const Inputs& inputs, std::size_t focal, std::optional<std::size_t> within,
                     Result& result) {
  std::vector<std::string> averaged;
  std::vector<std::string> held;
  for (std::size_t index = 0; index < inputs.all().size(); ++index) {
    const Input& input = inputs.all()[index];
    if (index == focal || index == within || !input.in_terms) continue;
    if (input.categorical) averaged.push_back(input.field.name);
    if (!input.categorical) held.push_back(input.field.name + " = " + input.labels[0]);
  }
  if (!averaged.empty())
    result.heading.push_back(
        {"Averaged over", list_of(averaged) + ", with equal weights on the link scale"});
  if (!held.empty()) result.heading.push_back({"At their means", list_of(held)});
}

/// A mean over the levels of a factor that the focal one interacts with hides that it depends on
/// them.
void note_interactions(const Study& study, const Inputs& inputs, std::size_t focal,
                       std::optional<std::size_t> within, Result& result) {
  const Outline outline = study.model().design.outline();
  const std::string& name = inputs.all()[focal].field.name;
  for (const Outline::Term& term : outline.terms[0]) {
    std::vector<std::string> columns;
    for (const int variable : term.variables)
      columns.append_range(outline.variables[variable].inputs);
    if (term.variables.size() < 2 || std::erase(columns, name) == 0) continue;
    if (within) std::erase(columns, inputs.all()[*within].field.name);
    if (columns.empty()) continue;
    result.notes.push_back(
        {"interaction", fmt::format("The effect of {0} depends on {1}, which these means hide. Use "
                                    "--within {1} to see it.",
                                    name, columns[0])});
    return;
  }
}

void add_means(const Study& study, Inputs& inputs, const Question& question,
               const EffectsOptions& options, Result& result) {
  const std::size_t focal = inputs.vary(options.means, "--means");
  std::optional<std::size_t> within;
  if (!options.within.empty()) within = inputs.vary(options.within, "--within");
  if (within == focal)
    refuse("--means and --within both name {}. Give --within another column.", options.within);
  const std::vector<Mean> means =
      marginal_means(study, inputs, question, focal, within, options.level);

  const bool has_offsets = !study.model().design.outline().offsets.empty();
  result.heading.push_back(
      {"Means",
       question.description + (has_offsets ? ", per unit of exposure (offsets at 0)" : "")});
  describe_others(inputs, focal, within, result);
  if (study.is_mixed()) result.heading.push_back({"Groups", kTypicalGroup});
  note_interactions(study, inputs, focal, within, result);
  const auto of_value = [&](double Prediction::* member) {
    return cells_of(means, [&](const Mean& mean) { return mean.value.*member; });
  };
  const auto [lower, upper] = limit_labels(options.level);
  ResultTable table{
      "means", "", group_columns(cells_of(means, [](const Mean& mean) { return &mean; }), options)};
  table.columns.insert(table.columns.end(),
                       {{"level", options.means, cells_of(means, &Mean::level)},
                        {"estimate", "Estimate", of_value(&Prediction::fit)},
                        {"std_error", "Std. error", of_value(&Prediction::std_error)},
                        {"lower", lower, of_value(&Prediction::lower)},
                        {"upper", upper, of_value(&Prediction::upper)}});
  result.tables.push_back(std::move(table));
  if (std::ranges::any_of(means, [](const Mean& mean) { return std::isnan(mean.value.fit); })) {
    result.notes.push_back({"not_estimable",
                            "Some means rest on a combination of levels that the data say nothing "
                            "about. Use --within to see the others, or drop the interaction."});
  }
  if (options.pairs) add_pairs(study, means, inputs.all()[focal].labels.size(), options, result);
}

}  // namespace

std::vector<ResultColumn> group_columns(const std::vector<const Mean*>& rows,
                                        const EffectsOptions& options) {
  std::vector<ResultColumn> columns;
  if (!options.within.empty())
    columns.push_back({"within", options.within, cells_of(rows, &Mean::within)});
  if (!rows.empty() && !rows[0]->outcome.empty())
    columns.push_back({"class", "Class", cells_of(rows, &Mean::outcome)});
  return columns;
}

Result effects(const Spec& spec, const Source& data, const EffectsOptions& options,
               const Control& control) {
  check(options);
  const Study study(spec, data, control);
  require_errors_of_effects(study.model(), "effects");
  const Question question = question_of(study.model(), {});
  Inputs inputs(study);
  Result result = study.result();
  result.values.push_back({"level", options.level});
  if (options.slopes) {
    add_slopes(study, inputs, question, options.level, result);
  } else {
    add_means(study, inputs, question, options, result);
  }
  return result;
}

}  // namespace linkfit
