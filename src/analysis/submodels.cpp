#include "analysis/submodels.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "solve/refit.h"

namespace linkfit {

void set_term(const Shape& shape, std::size_t formula, const Outline::Term& term, bool used,
              std::vector<bool>& in_use) {
  for (const Shape::Part& part : shape.predictors) {
    if (part.layout != &shape.layout->predictors[formula]) continue;
    std::fill_n(in_use.begin() + part.first + term.first, term.end - term.first, used);
  }
}

std::vector<Hypothesis> hypotheses_of(const Study& study, int type) {
  const Shape& shape = study.shape();
  const Outline outline = study.model().design.outline();
  std::vector<Hypothesis> all;
  for (std::size_t formula = 0; formula < outline.terms.size(); ++formula) {
    const auto part = std::ranges::find(shape.predictors, &shape.layout->predictors[formula],
                                        &Shape::Part::layout);
    const Predictor::Role role =
        study.family().traits().predictors[part - shape.predictors.begin()].role;
    for (const Outline::Term& term : outline.terms[formula]) {
      std::vector<bool> with(shape.size(), true);
      for (const Outline::Term& other : outline.terms[formula]) {
        if (type == 1 ? &other > &term : type == 2 && other.contains(term))
          set_term(shape, formula, other, false, with);
      }
      std::vector<bool> without = with;
      set_term(shape, formula, term, false, without);
      all.push_back({role, term.name, std::move(without), std::move(with)});
    }
  }
  if (all.empty()) refuse("The formula has no terms to test. Put a predictor after the ~.");
  return all;
}

void note_idle_terms(const std::vector<std::string>& terms, Result& result) {
  if (terms.empty()) return;
  result.notes.push_back(
      {"aliased",
       fmt::format("There is no test of {}: the other terms already hold all that it could add.",
                   list_of(terms))});
}

Submodels::Submodels(const Study& study) : study_(study) {
  constexpr double kSoundPivot = 1e-5;
  const Maximum& maximum = study.maximum();
  if (maximum.separation || maximum.edge != Edge::none || study.is_mixed()) return;
  whole_ = widened(study.shape(), maximum.point, std::vector<bool>(study.shape().size(), true));
  information_ =
      Probe{whole_}.evaluate(study.problem(), {.curvature = Curvature::reported}).information;
  exact_ = study.family().traits().quadratic && maximum.aliases.empty() &&
           maximum.point.basis->blends.empty() && maximum.factor.least_ratio() > kSoundPivot;
}

Maximum Submodels::fit(const Problem& problem, const std::vector<bool>& in_use) const {
  if (!std::ranges::contains(in_use, false)) return study_.maximum();
  const Shape& shape = study_.shape();
  const bool keeps_centring = std::ranges::all_of(shape.predictors, [&](const Shape::Part& part) {
    return part.layout->constant_columns == 0 || has_constant(part, in_use);
  });
  if (!whole_.basis || !keeps_centring) return refit(problem, {.in_use = in_use, .thorough = true});

  // The nearest point to the maximum, in the metric of the information.
  auto basis = std::make_shared<Basis>(*whole_.basis);
  basis->use(shape, in_use);
  Eigen::ArrayXi kept(basis->size());
  for (int position = 0, next = 0; position < whole_.basis->size(); ++position) {
    if (in_use[whole_.basis->columns[position]]) kept[next++] = position;
  }
  const BlockMatrix own = information_.part(kept);
  Vector move = -whole_.coefficients;
  move(kept).setZero();
  move(kept) = Factor(own, {.least_ratio = 1e-10}).solve(-information_.times(move)(kept));
  Point start{std::move(basis), (whole_.coefficients + move)(kept)};

  if (!exact_)
    return refit(problem, {.in_use = in_use, .start = std::move(start), .thorough = true});
  const double value = study_.maximum().sums.value - (move.dot(information_.times(move)) / 2);
  return {std::move(start), in_use, {}, {.value = value}, {}};
}

LogLikelihood::LogLikelihood(const Study& study)
    : greatest_value_(study.maximum().sums.value),
      greatest_(study.is_mixed() ? study.estimates().log_lik
                                 : log_likelihood(study.problem(), greatest_value_)),
      dispersion_(study.estimates().dispersion) {}

double LogLikelihood::of(const Problem& problem, double value) const {
  const Family::Traits& traits = problem.family.traits();
  if (problem.mixed != nullptr) return greatest_ + ((value - greatest_value_) / dispersion_);
  if (traits.dispersion == Family::Dispersion::fixed) return greatest_ + (value - greatest_value_);
  if (traits.quadratic && std::isfinite(greatest_))
    return greatest_ - (problem.response.count * std::log(value / greatest_value_) / 2);
  return std::isfinite(value) ? log_likelihood(problem, value) : value;
}

}  // namespace linkfit
