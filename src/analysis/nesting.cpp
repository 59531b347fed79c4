#include "analysis/nesting.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "mixed/spreads.h"
#include "pass/row_terms.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;

/// A term by the names of its variables.
struct Names {
  std::set<std::string> numbers;
  std::set<std::string> factors;
};

/// The terms of one part, with the intercept as a term of no variables. A part that the model lacks
/// is a constant.
std::vector<Names> terms_of(const ModelState& model, Role role) {
  const std::vector<Predictor>& predictors = model.family->traits().predictors;
  const auto found = std::ranges::find(predictors, role, &Predictor::role);
  if (found == predictors.end()) return {{}};
  const PredictorLayout* layout = model.shape.predictors[found - predictors.begin()].layout;
  const Outline outline = model.design.outline();
  std::vector<Names> all(layout->intercept ? 1 : 0);
  for (std::size_t j = 0; layout->hidden > 0 && j < model.design.layout().absorbed.size(); ++j) {
    Names& names = all.emplace_back();
    for (const int factor : model.design.layout().absorbed[j].factors)
      names.factors.insert(
          std::ranges::find(outline.variables, factor, &Outline::Variable::factor)->name);
  }
  for (const Outline::Term& term :
       outline.terms[layout - model.design.layout().predictors.data()]) {
    Names& names = all.emplace_back();
    for (const int index : term.variables) {
      const Outline::Variable& variable = outline.variables[index];
      (variable.factor >= 0 ? names.factors : names.numbers).insert(variable.name);
    }
  }
  return all;
}

/// The general model has too few contrasts of the factor to span it, and the other has others.
bool is_narrowed(const std::string& factor, const Spec& special, const Spec& general) {
  const auto own = std::ranges::find(general.contrasts, factor, &Contrast::variable);
  if (own == general.contrasts.end() || own->suffixes.size() + 1 >= own->levels.size())
    return false;
  const auto other = std::ranges::find(special.contrasts, factor, &Contrast::variable);
  return other == special.contrasts.end() || other->values != own->values;
}

/// A term with more factors spans the one without them.
bool terms_nest(const ModelState& special, const ModelState& general, Role role) {
  const std::vector<Names> wider = terms_of(general, role);
  return std::ranges::all_of(terms_of(special, role), [&](const Names& term) {
    const auto narrowed = [&](const std::string& factor) {
      return is_narrowed(factor, special.spec, general.spec);
    };
    const auto spans = [&](const Names& other) {
      return other.numbers == term.numbers && std::ranges::includes(other.factors, term.factors);
    };
    return std::ranges::none_of(term.factors, narrowed) && std::ranges::any_of(wider, spans);
  });
}

Point finite_point(const Study& study) {
  const Point& point = study.maximum().point;
  if (point.basis->limit.empty()) return point;
  return without_limit(widened(study.shape(), point, study.maximum().identified));
}

/// Whether least squares on the general model's columns reproduces the special one's first
/// predictor, at coefficients that are in no special ratio.
bool columns_nest(const Study& special, const Study& general) {
  Point generic = finite_point(special);
  Random random = random_stream(1, 0);
  for (double& coefficient : generic.coefficients) coefficient = 1 + uniform(random);
  std::vector<double> target(special.fitting().learnt.frames.kept().size());
  special.fitting().view.pass.plain(special.workers()).each_block(generic, [&](Block& block) {
    for (std::size_t i = 0; i < block.rows(); ++i) target[block.source_row(i)] = block.eta()[0][i];
  });

  const auto write_terms = [&](Block& block) {
    clear_row_terms(block);
    const RowTerms terms = block.terms();
    for (std::size_t i = 0; i < block.rows(); ++i) {
      terms.score(0)[i] = target[block.source_row(i)] - block.eta()[0][i];
      terms.value[i] = terms.score(0)[i] * terms.score(0)[i];
      terms.information(0, 0)[i] = 1;
    }
  };
  Request request{.basis = finite_point(general).basis};
  request.coefficients = Vector::Zero(request.basis->size());
  Pass pass = general.fitting().view.pass.plain(general.workers());
  const Sums first = pass.add_up(request, write_terms);
  request.ask = Ask::value;
  request.coefficients = Factor(first.information, {}).solve(first.score);
  return pass.add_up(request, write_terms).value <= 1e-15 * first.value;
}

/// Extra zeros vanish at the edge of their range. With terms of their own, or with a dispersion's
/// terms at such an edge, those terms then mean nothing, and no simple distribution holds.
Nesting family_nesting(const ModelState& special, const ModelState& general) {
  const auto is_constant = [&](Role role) { return terms_of(general, role).size() == 1; };
  Nesting nesting = nesting_of(special.family->traits().name, general.family->traits().name);
  const bool same = special.family->traits().name == general.family->traits().name;
  if (!same && !(special.spec.dispersion.empty() &&
                 (nesting == Nesting::inside || is_constant(Role::dispersion))))
    return Nesting::none;
  if (special.family->link().name() != general.family->link().name() ||
      special.spec.hurdle.empty() != general.spec.hurdle.empty() ||
      (general.spec.power && general.spec.power != special.spec.power)) {
    return Nesting::none;
  }
  if (special.spec.zero_inflated.empty() != general.spec.zero_inflated.empty()) {
    const bool adds_constant = special.spec.zero_inflated.empty() && is_constant(Role::zero);
    if (nesting != Nesting::none) nesting = adds_constant ? Nesting::at_edge : Nesting::none;
  }
  return nesting;
}

/// A variance more is at the edge of its range in the special model, and a correlation more is not.
Nesting random_nesting(const ModelState& special, const ModelState& general) {
  const auto spreads = [](const ModelState& model) {
    std::set<std::tuple<Role, std::set<std::string>, std::set<std::string>>> all;
    if (!model.effects) return all;
    for (const mixed::Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
      std::set<std::string> factors;
      for (const auto part : std::views::split(own.group, ':'))
        factors.emplace(part.begin(), part.end());
      all.insert({own.role, factors, {own.term, own.is_correlation() ? own.other : own.term}});
    }
    return all;
  };
  if (!std::ranges::includes(spreads(general), spreads(special))) return Nesting::none;
  return general.estimates.random_effects.size() > special.estimates.random_effects.size()
             ? Nesting::at_edge
             : Nesting::inside;
}

}  // namespace

Nesting nesting_of(const Candidate& special, const Candidate& general) {
  const ModelState& small = *special.model;
  const ModelState& large = *general.model;
  const auto [weaker, nesting] =
      std::minmax({family_nesting(small, large), random_nesting(small, large)});
  if (weaker == Nesting::none || !terms_nest(small, large, Role::zero) ||
      !terms_nest(small, large, Role::dispersion))
    return Nesting::none;
  const bool same_offsets =
      std::ranges::is_permutation(small.design.outline().offsets, large.design.outline().offsets) &&
      std::ranges::is_permutation(small.design.outline().main_offsets,
                                  large.design.outline().main_offsets);
  if (same_offsets && terms_nest(small, large, Role::main)) return nesting;
  return special.study != nullptr && columns_nest(*special.study, *general.study) ? nesting
                                                                                  : Nesting::none;
}

}  // namespace linkfit
