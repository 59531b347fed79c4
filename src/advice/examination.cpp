#include "advice/examination.h"

#include <algorithm>
#include <cmath>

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

/// The checks are of the likelihood's own maximum.
Study study_of(const Spec& spec, const Source& data, const std::string& group,
               const Control& control) {
  DesignSpec design = design_spec(spec);
  if (!group.empty()) design.cluster = group;
  Spec own = by_likelihood(spec);
  own.firth = false;
  return {own, design, data, control};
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

}  // namespace

Examination::Examination(const Spec& spec, const Source& data, const CheckOptions& options,
                         const Control& control)
    : Examination(spec, study_of(spec, data, options.group, control), options) {}

Examination::Examination(const Spec& spec, Study fitted, const CheckOptions& options)
    : spec(spec),
      options(options),
      joint(std::move(fitted)),
      study(joint.as_glm()),
      outline(study.model().design.outline()),
      dispersion(likelihood_dispersion(study)) {
  require_errors_of_effects(joint.model(), "Checking a model");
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

}  // namespace linkfit
