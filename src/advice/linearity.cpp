// Whether the terms are straight on the scale of the link: each is tested against its square.

#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "base/errors.h"
#include "base/probability.h"
#include "pass/row_terms.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

/// The score test of one more column, the square of what `value` writes for each row. It is a z.
template <class Value>
double square_statistic(const Examination& exam, Value value) {
  const Study& study = exam.study;
  const auto squares = [&](Block& block) {
    Eigen::ArrayXd own = Eigen::ArrayXd::Zero(static_cast<Index>(block.padded()));
    own.head(block.rows()) = value(block).square();
    return own;
  };
  const auto column = [](const Block& block, double* values) {
    return Eigen::ArrayXd::Map(values, static_cast<Index>(block.padded()));
  };
  // The scores of the pass are the new column's cross-products, and its totals the rest.
  const Sums sums = add_up(study, Ask::score, [&](Block& block) {
    const Eigen::ArrayXd own = squares(block);
    const RowTerms terms = block.terms();
    column(block, terms.value) = own * column(block, terms.score(0));
    for (std::size_t k = 0; k < study.family().size(); ++k)
      column(block, terms.score(k)) = own * column(block, terms.information(k, 0));
  });
  const double information =
      add_up(study, Ask::value, [&](Block& block) {
        column(block, block.terms().value) =
            squares(block).square() * column(block, block.terms().information(0, 0));
      }).value;
  const double left = information - sums.score.dot(study.maximum().factor.solve(sums.score));
  if (!(left > 1e-7 * information)) return kUndefined;
  if (!study.family().traits().takes_censoring) return sums.value / std::sqrt(left);

  // A lifetime's observed information falls by chance just when its score is far out, so it is held
  // to at least what it would be if every row had the average.
  const double total = add_up(study, Ask::value, [&](Block& block) {
                         column(block, block.terms().value) =
                             column(block, block.terms().information(0, 0));
                       }).value;
  Request request = exam.plain;
  request.ask = Ask::score;
  const Sums plain = study.fitting().view.pass.add_up(request, [&](Block& block) {
    block.load_response();
    const Eigen::ArrayXd own = squares(block);
    clear_row_terms(block);
    for (Index i = 0; i < static_cast<Index>(block.rows()); ++i) {
      block.terms().score(0)[i] = block.freq(i) * own[i];
      block.terms().value[i] = block.freq(i) * own[i] * own[i];
    }
  });
  const double even =
      plain.value - plain.score.dot(Factor(exam.design.information, {}).solve(plain.score));
  return sums.value / std::sqrt(std::max(left, even * total / study.estimates().nobs));
}

/// The same by the likelihood ratio, which has the random effects integrated out.
double square_by_refit(const Examination& exam, const Outline::Term& term) {
  Spec wider = exam.study.model().spec;
  wider.formula += " + I(" + term.name + "^2)";
  const double gain = 2 * (exam.log_lik_of(wider) - exam.study.estimates().log_lik);
  return gain > 1e-7 ? std::sqrt(gain) : kUndefined;
}

/// The terms that are one number, and that nothing else bends.
std::vector<const Outline::Term*> straight_terms(const Examination& exam) {
  std::vector<const Outline::Term*> straight;
  for (const Outline::Term& term : exam.outline.terms[0]) {
    const Outline::Variable& variable = exam.outline.variables[term.variables[0]];
    if (term.variables.size() == 1 && variable.factor < 0 && term.end - term.first == 1 &&
        !exam.outline.has_sibling(term.variables[0]))
      straight.push_back(&term);
  }
  return straight;
}

void advise_on_link(const Examination& exam, Finding& finding) {
  constexpr std::size_t kFewTerms = 6;
  finding.complaint =
      "The response bends against the linear predictor as a whole. Terms may interact, or another "
      "link may suit.";
  std::string terms;
  std::size_t count = 0;
  for (const Outline::Term& term : exam.outline.terms[0]) {
    if (term.variables.size() == 1) terms += (count++ == 0 ? "" : " + ") + term.name;
  }
  const bool additive = count == exam.outline.terms[0].size();
  if (additive && count <= kFewTerms) {
    finding.remedy = exam.refit(terms, "(" + terms + ")^2", " + (" + terms + ")^2");
  } else {
    finding.remedy = exam.chosen ? exam.call("residuals") : exam.call("suggest", forget_family);
  }
}

}  // namespace

Finding check_linearity(const Examination& exam) {
  const Study& study = exam.study;
  const Family::Traits& traits = study.family().traits();
  const Basis& basis = *study.maximum().point.basis;
  const double df = study.estimates().df_residual;
  Finding finding{.name = "linearity",
                  .statistic = 0,
                  .comfort = "No curve is left over on the scale of the link."};
  const Outline::Term* worst = nullptr;
  double tests = 0;
  const auto enter = [&](double z, const Outline::Term* term) {
    if (std::isnan(z)) return;
    ++tests;
    if (std::abs(z) > finding.statistic)
      std::tie(finding.statistic, worst) = std::pair(std::abs(z), term);
  };
  for (const Outline::Term* term : straight_terms(exam)) {
    if (study.is_mixed()) {
      enter(square_by_refit(exam, *term), term);
      continue;
    }
    const std::vector<int>& numbers = study.shape().group_of(term->first).columns->numbers;
    enter(
        square_statistic(exam,
                         [&](Block& block) -> Eigen::ArrayXd {
                           return (Eigen::ArrayXd::Map(block.product(numbers, block.terms().value),
                                                       static_cast<Index>(block.rows())) -
                                   basis.centre[term->first]) *
                                  basis.scale[term->first];
                         }),
        term);
  }
  // Pregibon's test. Rows at a limit have no weight in it.
  if (exam.outline.terms[0].size() > 1 && study.shape().predictors[0].layout->intercept &&
      !study.is_mixed()) {
    const double centre = basis.scaled_from_solver(study.maximum().point.coefficients)[0];
    enter(square_statistic(exam,
                           [&](Block& block) -> Eigen::ArrayXd {
                             Eigen::ArrayXd offsets(block.padded());
                             block.set_to_offsets(0, offsets.data());
                             return Eigen::ArrayXd::Map(block.eta()[0],
                                                        static_cast<Index>(block.rows())) -
                                    offsets.head(block.rows()) - centre;
                           }),
          nullptr);
  }
  if (tests == 0 || df < 2)
    return Finding::idle(
        finding.name,
        "No term takes a number in a straight line, or too few values are there to bend it.");

  // Too much spread is another check's finding.
  const bool spreads = traits.dispersion == Family::Dispersion::pearson && !study.is_mixed();
  double noise = spreads ? study.estimates().dispersion : 1;
  if (exam.fits_its_scale()) noise = study.estimates().nobs / df;
  if (traits.dispersion == Family::Dispersion::fixed && study.family().size() == 1 &&
      !exam.has_only_a_mean())
    noise = std::max((study.maximum().sums.pearson - (finding.statistic * finding.statistic)) / df,
                     1.0);
  finding.statistic /= std::sqrt(noise);
  const double square = finding.statistic * finding.statistic;
  finding.p_value =
      least_of(spreads ? f_upper_tail(square * (df - 1) / std::max(df - square, 0.0), 1, df - 1)
                       : chi_square_upper_tail(square, 1),
               tests);
  if (worst == nullptr) {
    advise_on_link(exam, finding);
  } else {
    finding.complaint = fmt::format(
        "The effect of {} is curved on the scale of the link, and the model makes it straight.",
        worst->name);
    finding.remedy =
        exam.call("fit", [&](Spec& spec) { spec.formula += " + I(" + worst->name + "^2)"; });
  }
  return finding;
}

}  // namespace linkfit
