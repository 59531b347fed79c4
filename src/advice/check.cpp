#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "base/errors.h"
#include "base/probability.h"
#include "base/roots.h"
#include "formula/syntax.h"
#include "model/absorbed.h"
#include "model/summary.h"
#include "pass/row_terms.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

constexpr double kLevel = 0.05;

/// The checks are of the likelihood's own maximum.
Study study_of(const Spec& spec, const Source& data, const std::string& group,
               const Control& control) {
  DesignSpec design = design_spec(spec);
  if (!group.empty()) design.cluster = group;
  Spec own = by_likelihood(spec);
  own.firth = false;
  Study study(own, design, data, control);
  require_errors_of_effects(study.model(), "Checking a model");
  return study;
}

double likelihood_dispersion(const Study& study) {
  const Family::Traits& traits = study.family().traits();
  const Estimates& fit = study.estimates();
  if (traits.dispersion == Family::Dispersion::fixed) return 1;
  if (!traits.has_likelihood || traits.quadratic || !(fit.deviance > 0 && fit.df_residual > 0))
    return fit.dispersion;
  const auto loss = [&](double at) {
    return (fit.deviance * std::exp(-at) / 2) -
           study.problem()
               .data.evaluate({.ask = Ask::constant, .log_dispersion = at})
               .constant.value;
  };
  const double near = std::log(fit.deviance / fit.nobs);
  return std::exp(least_between(loss, near - 2, near + 2, 14)) * fit.nobs / fit.df_residual;
}

std::string verdict(const std::vector<Finding>& findings, double nobs) {
  constexpr double kVeryMany = 50'000;
  std::vector<std::string> failed;
  for (const Finding& finding : findings) {
    if (finding.ok == 0) failed.push_back(finding.name);
  }
  if (failed.empty())
    return "No check fails. That doesn't prove the model right, least of all with few rows.";
  std::string text = fmt::format("The model fails on {}.", list_of(failed, failed.size()));
  if (failed.size() > 1)
    text += " One fault can set off several checks, so mend one and check again.";
  if (nobs > kVeryMany)
    text += " With so many rows even a harmless departure shows, so judge each by its size.";
  return text;
}

}  // namespace

Examination::Examination(const Spec& spec, const Source& data, const CheckOptions& options,
                         const Control& control)
    : spec(spec),
      options(options),
      joint(study_of(spec, data, options.group, control)),
      study(joint.as_glm()),
      outline(study.model().design.outline()),
      dispersion(likelihood_dispersion(study)) {
  std::vector<bool> in_main = study.maximum().identified;
  std::fill(in_main.begin() + study.shape().predictors[0].size(), in_main.end(), false);
  const Point point = without_limit(widened(study.shape(), study.maximum().point, in_main));
  plain = {.basis = point.basis, .coefficients = point.coefficients};
  design = study.fitting().view.pass.add_up(plain, [](Block& block) {
    block.load_response();
    clear_row_terms(block);
    for (std::size_t i = 0; i < block.rows(); ++i)
      block.terms().score(0)[i] = block.terms().information(0, 0)[i] = block.freq(i);
  });
}

std::string Examination::refit(const std::string& old, const std::string& terms,
                               const std::string& change) const {
  return call("fit", [&](Spec& changed) {
    std::string& formula = changed.formula;
    formula = formula.ends_with("~ " + old) ? formula.substr(0, formula.size() - old.size()) + terms
                                            : formula + change;
  });
}

double Examination::log_lik_of(const Spec& other) const {
  try {
    DesignSpec text = design_spec(other);
    text.cluster = study.model().design.spec().cluster;
    const auto fitting = Fitting::of(other, text, study.data(), study.workers());
    return fitting->mixed ? fitting->integrated.log_lik
                          : log_likelihood(fitting->view.problem, fitting->maximum.sums.value);
  } catch (const FitError&) {
    return kUndefined;
  }
}

bool Examination::has_only_a_mean() const {
  const Support::Type type = study.family().traits().support.type;
  const ResponseSummary& response = study.problem().response;
  return type == Support::Type::classes ||
         (type == Support::Type::proportion && !response.fractional);
}

bool Examination::fits_its_scale() const {
  const Family::Traits& traits = study.family().traits();
  return traits.support.type == Support::Type::continuous &&
         traits.dispersion == Family::Dispersion::fixed;
}

Eigen::ArrayXi Examination::positions_of(const Outline::Term& term) const {
  std::vector<int> positions;
  for (int position = 0; position < plain.basis->size(); ++position) {
    const int column = plain.basis->columns[position];
    if (column >= term.first && column < term.end) positions.push_back(position);
  }
  return Eigen::ArrayXi::Map(positions.data(), std::ssize(positions));
}

std::string with_intercepts(const std::string& formula, const std::string& group) {
  return fmt::format("{} + (1 | {})", formula, formula::deparse({.text = group}));
}

double least_of(double p_value, double tests) { return -std::expm1(tests * std::log1p(-p_value)); }

double skewed_upper_tail(double z, double skewness) {
  if (!(skewness > 1e-3)) return normal_cdf(-z);
  const double shape = 4 / (skewness * skewness);
  return gamma_upper_tail(std::max(shape + (z * std::sqrt(shape)), 0.0), shape);
}

Result check(const Spec& spec, const Source& data, const CheckOptions& options,
             const Control& control) {
  return check_all({spec, data, options, control});
}

Result check_all(const Examination& exam) {
  using Style = ResultColumn::Style;
  const Spec& spec = exam.spec;
  const NamedValue seed = seed_value(exam.options.seed);
  if (std::ranges::count(exam.study.estimates().notes, "perfect_fit", &Note::code) > 0)
    refuse(
        "The model fits every row exactly, so it has no residuals to check. Use more rows, or "
        "fewer terms.");
  exam.study.workers().begin("Checking");
  std::vector<Finding> findings{check_dispersion(exam), check_zeros(exam), check_linearity(exam)};
  std::ranges::move(check_patterns(exam), std::back_inserter(findings));
  findings.insert(findings.end(),
                  {check_influence(exam), check_collinearity(exam), check_sample_size(exam)});

  std::vector<double*> p_values;
  for (Finding& finding : findings) {
    if (!std::isnan(finding.p_value)) p_values.push_back(&finding.p_value);
  }
  adjust_by_holm(p_values);
  // No patch mends a family that doesn't suit the response.
  if (std::ranges::count(exam.joint.estimates().notes, "family_hint", &Note::code) > 0) {
    for (Finding& finding : findings) {
      if (finding.name == "variance") finding.remedy = exam.call("suggest", forget_family);
    }
  }
  for (Finding& finding : findings) {
    if (!std::isnan(finding.p_value)) finding.ok = finding.p_value >= kLevel ? 1 : 0;
  }
  const auto advice = [](const Finding& finding) {
    return finding.ok == 0 ? finding.complaint + " Try:\n" + finding.remedy : finding.comfort;
  };

  Result result = exam.joint.result();
  drop_dispersion_notes(result);
  result.values.push_back(seed);
  result.tables.push_back(
      {"checks",
       "",
       {{"name", "Check", cells_of(findings, &Finding::name)},
        {"statistic", "Statistic", cells_of(findings, &Finding::statistic), Style::statistic},
        {"p_value", "Adjusted p", cells_of(findings, &Finding::p_value), Style::p_value},
        {"ok", "Verdict", cells_of(findings, &Finding::ok), Style::verdict},
        {"advice", "Advice", cells_of(findings, advice), Style::prose}}});
  result.footing.push_back({"", verdict(findings, exam.study.estimates().nobs)});
  if (!spec.cluster.empty()) {
    result.notes.push_back(
        {"not_robust", fmt::format("The tests take the rows to be independent. If those of one {} "
                                   "are not, the tests fail too readily.",
                                   spec.cluster)});
  }
  return result;
}

}  // namespace linkfit
