#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "base/errors.h"
#include "base/probability.h"
#include "model/robust.h"
#include "model/summary.h"
#include "pass/row_terms.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

/// The likelihood-ratio test of one more parameter, which is at the edge of its range if the model
/// holds.
void test_at_edge(const Examination& exam, const Spec& wider, Finding& finding) {
  const double gain = 2 * (exam.log_lik_of(wider) - exam.joint.estimates().log_lik);
  if (std::isnan(gain)) {
    finding.comfort = "The wider model that would show it has no fit to trust.";
    return;
  }
  finding.statistic = std::max(gain, 0.0);
  finding.p_value = gain > 1e-6 ? chi_square_upper_tail(gain, 1) / 2 : 1;
}

struct SpreadTest {
  double p_value = kUndefined;
  bool over = false;
};

/// A count is a sum of independent trials, so the products of their residuals, two by two, have
/// mean 0. That sum q has known cumulants, and is orthogonal to the score. Poisson's is the limit
/// of many trials. Rows are weighted by 1 / (V + 1/2), as Pearson's weight would let a tiny mean
/// rule.
SpreadTest test_spread(const Study& study) {
  const Family& family = study.family();
  const bool binomial = family.traits().support.type == Support::Type::proportion;
  const auto rows = static_cast<Index>(study.fitting().learnt.frames.kept().size());
  Eigen::Array3Xd cumulants = Eigen::Array3Xd::Zero(3, rows);
  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    write_scores(family, block);
    const Vector leverages = row_leverages(block, family, study.maximum().covariance);
    for (Index i = 0; i < leverages.size(); ++i) {
      const double trials = block.weight(i);
      const double mean = family.link().at(block.eta()[0][i]).mean;
      const double chance = binomial ? mean : 0;
      const double variance = trials * mean * (1 - chance);
      const double others = binomial ? std::max(1 - (1 / trials), 0.0) : 1;
      const double residual = trials * (block.responses().y[i] - mean);
      const double tilt = 1 - (2 * chance);
      const double q =
          (residual * residual) - (tilt * residual) - variance + (leverages[i] * variance * others);
      const double third = (8 * variance * std::max((2 * others) - 1, 0.0)) + (4 * tilt * tilt);
      const double weight = others > 0 ? 1 / (variance + 0.5) : 0;
      const double spread =
          weight * weight * variance * variance * others * std::max(1 - leverages[i], 0.0);
      cumulants.col(static_cast<Index>(block.source_row(i))) =
          block.freq(i) * Eigen::Array3d(weight * q, 2 * spread, weight * spread * third);
    }
  });
  const Eigen::Array3d total = cumulants.rowwise().sum();
  if (!(total[1] > 1e-6)) return {};
  const double z = total[0] / std::sqrt(total[1]);
  return {std::min(2 * (z > 0 ? skewed_upper_tail(z, total[2] / std::pow(total[1], 1.5))
                              : normal_cdf(z)),
                   1.0),
          z > 0};
}

}  // namespace

Finding check_dispersion(const Examination& exam) {
  const std::string name = "dispersion";
  const Study& study = exam.joint;
  const Family::Traits& traits = study.family().traits();
  const bool binomial = traits.support.type == Support::Type::proportion;
  if (exam.has_only_a_mean())
    return Finding::idle(
        name,
        "A single outcome varies exactly as its chances say, so there is no dispersion to check.");
  if (traits.name != "poisson" && traits.name != "binomial")
    return Finding::idle(name, "The model estimates its own spread.");
  if (is_robust(exam.spec))
    return Finding::idle(name, "The robust errors hold whatever the spread.");
  Finding finding{
      .name = name,
      .comfort = fmt::format("The response varies as much as the {} family says.", traits.name)};
  const auto use = [&](const char* family) {
    return exam.call("fit", [&](Spec& spec) {
      spec.family = family;
      spec.firth = false;
    });
  };
  if (study.family().size() > 1) {
    Spec wider = study.model().spec;
    wider.family = "negbin";
    test_at_edge(exam, wider, finding);
    finding.complaint =
        "Apart from the zeros, the counts vary more than Poisson's, so the errors and p-values are "
        "too small.";
    finding.remedy = use("negbin");
    return finding;
  }
  const auto [p_value, over] =
      study.estimates().df_residual > 0 ? test_spread(study) : SpreadTest{};
  finding.p_value = p_value;
  if (std::isnan(finding.p_value)) {
    return Finding::idle(name, binomial && study.problem().response.fractional_successes
                                   ? "The proportions come without their trials, so their spread "
                                     "can't be checked. The quasibinomial family estimates it."
                                   : "Too few rows are left over to show the spread.");
  }
  finding.statistic = study.maximum().sums.pearson / study.estimates().df_residual;
  // One row with a tiny mean can make Pearson's ratio absurd, or put it on the other side of 1.
  const bool tells = (finding.statistic > 1) == over &&
                     !(study.maximum().sums.pearson >= 10 * study.estimates().deviance);
  const char* roughly = over ? "more than" : "less than";
  finding.complaint = fmt::format(
      "The response varies {} the {} family says ({}dispersion), so the errors and p-values are "
      "too {}.",
      tells ? fmt::format("{:.3g} times as much as", finding.statistic) : roughly, traits.name,
      over ? "over" : "under", over ? "small" : "large");
  const char* for_counts = over && !study.problem().response.fractional ? "negbin" : "quasipoisson";
  finding.remedy = use(binomial ? "quasibinomial" : for_counts);
  if (study.is_mixed() && (binomial || for_counts != std::string_view("negbin"))) {
    if (over)
      finding.complaint += " A random effect of a column that numbers the rows would take that up.";
    finding.remedy = exam.call("residuals");
  }
  return finding;
}

Finding check_zeros(const Examination& exam) {
  const std::string name = "zeros";
  const Study& study = exam.joint;
  const Family::Traits& traits = study.family().traits();
  const ResponseSummary& response = study.problem().response;
  if (traits.has(Predictor::Role::zero))
    return Finding::idle(name, "The zeros have a formula of their own.");
  if (traits.support.type != Support::Type::count || !traits.has_likelihood || response.fractional)
    return Finding::idle(name,
                         "Only a distribution of counts says how many zeros there should be.");
  if (response.least > 0) return Finding::idle(name, "The response is never 0.");
  Finding finding{.name = name, .comfort = "There are no more zeros than the model expects."};
  Spec wider = study.model().spec;
  wider.zero_inflated = "~ 1";
  test_at_edge(exam, wider, finding);
  if (!(finding.p_value < 0.05)) return finding;
  const double expected = add_up(study, Ask::value, [&](Block& block) {
                            clear_row_terms(block);
                            std::vector<double> eta(study.family().size());
                            for (std::size_t i = 0; i < block.rows(); ++i) {
                              for (std::size_t k = 0; k < eta.size(); ++k)
                                eta[k] = block.eta()[k][i];
                              block.terms().value[i] =
                                  block.freq(i) * block.weight(i) * study.family().cdf(0, {eta});
                            }
                          }).value;
  finding.complaint = fmt::format(
      "There are {:.0f} zeros where the model expects {:.1f}. Some rows may be zero for a reason "
      "of their own.",
      response.zero_weight, expected);
  finding.remedy = exam.call("fit", [](Spec& spec) {
    spec.zero_inflated = "~ 1";
    spec.firth = false;
  });
  return finding;
}

}  // namespace linkfit
