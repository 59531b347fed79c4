#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "base/errors.h"
#include "base/probability.h"
#include "model/summary.h"

namespace linkfit {
namespace {

constexpr double kLevel = 0.05;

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

Result check(const Spec& spec, const Source& data, const CheckOptions& options,
             const Control& control) {
  return check_all({spec, data, options, control});
}

Result check_all(const Examination& exam) {
  using Style = ResultColumn::Style;
  const Spec& spec = exam.spec;
  const NamedValue seed = seed_value(exam.options.seed);
  if (std::ranges::contains(exam.study.estimates().notes, "perfect_fit", &Note::code))
    refuse(
        "The model fits every row exactly, so it has no residuals to check. Use more rows, or "
        "fewer terms.");
  exam.study.workers().begin("Checking");
  std::vector<Finding> findings{check_dispersion(exam), check_zeros(exam), check_linearity(exam)};
  findings.append_range(check_patterns(exam));
  findings.insert(findings.end(),
                  {check_influence(exam), check_collinearity(exam), check_sample_size(exam)});

  std::vector<double*> p_values;
  for (Finding& finding : findings) {
    if (!std::isnan(finding.p_value)) p_values.push_back(&finding.p_value);
  }
  adjust_by_holm(p_values);
  // No patch mends a family that doesn't suit the response.
  if (std::ranges::contains(exam.joint.estimates().notes, "family_hint", &Note::code)) {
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
