#include "model/absorbed.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/errors.h"
#include "base/probability.h"
#include "model/robust.h"

namespace linkfit {
namespace {

std::string cell_label(const Layout& layout, const Grouping& term, std::size_t cell) {
  std::vector<std::string_view> parts;
  for (const int factor : term.factors) {
    parts.emplace_back(layout.levels[factor][cell % layout.levels[factor].size()]);
    cell /= layout.levels[factor].size();
  }
  return fmt::to_string(fmt::join(parts, ":"));
}

}  // namespace

std::string absorbed_text(const Layout& layout) {
  std::vector<std::string> terms;
  for (const Grouping& term : layout.absorbed) {
    std::vector<std::size_t> counts;
    counts.reserve(term.factors.size());
    for (const int factor : term.factors) counts.push_back(layout.levels[factor].size());
    terms.push_back(fmt::format("{} ({} levels)", term.name, fmt::join(counts, " x ")));
  }
  return fmt::to_string(fmt::join(terms, ", "));
}

ResultTable absorbed_table(const ModelState& model) {
  if (model.family->traits().support.type == Support::Type::classes)
    require_unabsorbed(model.design.layout(), "A table of the effects on classes");
  const Layout& layout = model.design.layout();
  const Basis& basis = *model.basis;
  const Vector finite =
      basis.model_from_scaled(model.shape, basis.scaled_from_solver(model.coefficients));
  const Vector drift = basis.model_from_scaled(model.shape, to_dense(basis.limit, finite.size()));
  const std::vector<bool> in_use = basis.in_use();
  std::vector<std::string> groups;
  std::vector<std::string> levels;
  std::vector<double> estimates;
  for (std::size_t index = 0; index < layout.absorbed.size(); ++index) {
    const Grouping& term = layout.absorbed[index];
    const std::vector<int>& columns = layout.predictors[0].groups[index + 1].column_of_cell;
    for (std::size_t cell = 0; cell < columns.size(); ++cell) {
      const int column = columns[cell];
      const auto effect = [&](const Vector& of) {
        return (index == 0 ? of[0] : 0) + (column < 0 ? 0 : of[column]);
      };
      // Most such combinations have no rows.
      if (term.factors.size() > 1 && column >= 0 && !in_use[column] && drift[column] == 0) continue;
      groups.push_back(term.name);
      levels.push_back(cell_label(layout, term, cell));
      estimates.push_back(std::abs(effect(drift)) > basis.tie ? effect(drift) * kInfinity
                                                              : effect(finite));
    }
  }
  return {"group_effects",
          "Each level's effect",
          {{"group", "Group", std::move(groups)},
           {"level", "Level", std::move(levels)},
           {"estimate", "Estimate", std::move(estimates)}}};
}

bool has_errors_of_effects(const ModelState& model) {
  return !model.shape.coupled && !(model.shape.absorbs() && is_robust(model.spec));
}

void require_errors_of_effects(const ModelState& model, std::string_view what) {
  if (has_errors_of_effects(model)) return;
  refuse("{} needs the errors of the absorbed effects, which are not known with {}.", what,
         model.shape.coupled
             ? "several factors of so many levels. Use anova, confint or residuals, or fewer levels"
             : "robust errors. Leave out --vcov and --cluster");
}

void require_unabsorbed(const Layout& layout, std::string_view what) {
  if (layout.absorbed.empty()) return;
  refuse("{} cannot take absorbed factors. Write them as ordinary terms, as in + factor({}).", what,
         layout.absorbed[0].name.substr(0, layout.absorbed[0].name.find('^')));
}

}  // namespace linkfit
