// The checks that are rules of thumb, not tests.

#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "base/errors.h"
#include "model/parameters.h"
#include "model/robust.h"
#include "pass/row_terms.h"

namespace linkfit {
namespace {

constexpr double kMostInflation = 10;
constexpr double kFewestEvents = 10;
constexpr double kFewestRows = 5;

double log_determinant(const Matrix& matrix) {
  return Factor(BlockMatrix::of(matrix), {.least_ratio = 0}).log_determinant();
}

/// Main effects that read the same columns, as x and its square do, and so are collinear by design.
struct Kin {
  const Outline::Term* first;
  std::vector<int> members{};  ///< among the positions of all of them
};

struct Events {
  double count;
  std::string name;
  double fewest;  ///< for each parameter
};

Events events_of(const Study& study) {
  const ResponseSummary& response = study.problem().response;
  const Support::Type type = study.family().traits().support.type;
  const double total = response.mean * response.weight;
  // Ordered classes share their coefficients, so a rare one does no harm.
  if (study.family().traits().ordered)
    return {response.weight - std::ranges::max(response.class_weights),
            "rows outside the commonest class", kFewestEvents};
  if (type == Support::Type::classes)
    return {std::ranges::min(response.class_weights), "rows in the rarest class", kFewestEvents};
  // Shares without their trials, and amounts, have no events to count.
  const bool measured = (type == Support::Type::proportion && response.fractional_successes) ||
                        (type == Support::Type::count && response.fractional);
  if (measured) return {response.count, "rows", kFewestRows};
  if (type == Support::Type::proportion)
    return {std::min(total, response.weight - total),
            response.mean < 0.5 ? "successes" : "failures", kFewestEvents};
  if (type == Support::Type::count) return {total, "events", kFewestEvents};
  if (study.shape().layout->response.form != ResponseLayout::Form::survival)
    return {response.count, "rows", kFewestRows};
  const Point& point = study.maximum().point;
  const Sums sums = study.fitting().view.pass.add_up(
      {.ask = Ask::value, .basis = point.basis, .coefficients = point.coefficients},
      [](Block& block) {
        block.load_response();
        clear_row_terms(block);
        for (std::size_t i = 0; i < block.rows(); ++i)
          block.terms().value[i] = block.freq(i) * block.responses().second[i];
      });
  return {sums.value, "uncensored times", kFewestEvents};
}

}  // namespace

/// Fox and Monette's generalized variance inflation factor, for each column of a term.
Finding check_collinearity(const Examination& exam) {
  constexpr std::size_t kMostColumns = 3000;
  const std::string name = "collinearity";
  const auto without = [&](const Outline::Term& term) {
    std::string all;
    std::string others;
    for (const Outline::Term& other : exam.outline.terms[0]) {
      all += (all.empty() ? "" : " + ") + other.name;
      if (&other != &term) others += (others.empty() ? "" : " + ") + other.name;
    }
    return exam.refit(all, others.empty() ? "1" : others, " - " + term.name);
  };
  const auto inputs_of = [&](const Outline::Term& term) {
    return exam.outline.variables[term.variables[0]].inputs;
  };
  std::vector<Kin> kins;
  std::vector<int> positions;
  for (const Outline::Term& term : exam.outline.terms[0]) {
    const Eigen::ArrayXi own = exam.positions_of(term);
    if (term.variables.size() > 1) continue;
    if (own.size() < term.end - term.first) {
      return {name,
              std::numeric_limits<double>::infinity(),
              kUndefined,
              0,
              "",
              fmt::format("The terms before {} already hold {} of it, so that can't be estimated.",
                          term.name, own.size() == 0 ? "all" : "part"),
              without(term)};
    }
    auto kin = std::ranges::find_if(kins, [&](const Kin& other) {
      return std::ranges::is_permutation(inputs_of(term), inputs_of(*other.first));
    });
    if (kin == kins.end()) kin = kins.insert(kin, {&term});
    // Centred, the cells of a first factor without an intercept have one too many.
    for (const int position :
         own.tail(own.size() - (exam.study.shape().in_constant(term.first) ? 1 : 0))) {
      kin->members.push_back(static_cast<int>(positions.size()));
      positions.push_back(position);
    }
  }
  if (kins.size() < 2) return Finding::idle(name, "It takes two predictors to be collinear.");
  if (positions.size() > kMostColumns)
    return Finding::idle(name, "The model has too many columns for this check.");

  const Eigen::ArrayXi all = Eigen::ArrayXi::Map(positions.data(), std::ssize(positions));
  const Vector sums = exam.design.score(all);
  Matrix scatter = exam.design.information.whole()(all, all) -
                   (sums * sums.transpose() / exam.study.estimates().nobs);
  scatter.diagonal() *= 1 + 1e-11;  // so that rounding leaves it positive
  const Matrix inverse = Factor(BlockMatrix::of(scatter), {}).whole_inverse();
  Finding finding{.name = name, .statistic = 0};
  for (const Kin& kin : kins) {
    const Eigen::ArrayXi own = Eigen::ArrayXi::Map(kin.members.data(), std::ssize(kin.members));
    const double inflation =
        std::exp((log_determinant(scatter(own, own)) + log_determinant(inverse(own, own))) /
                 static_cast<double>(own.size()));
    if (!(inflation >= finding.statistic * (1 - 1e-9))) continue;  // of equals, the later
    finding.statistic = inflation;
    finding.complaint = fmt::format(
        "{} is nearly a combination of the other terms, which makes its errors {:.2g} times as "
        "large. The predictions are sound, "
        "but the data can't tell the terms' effects apart.",
        kin.first->name, std::sqrt(inflation));
    finding.remedy = without(*kin.first);
  }
  finding.ok = finding.statistic <= kMostInflation ? 1 : 0;
  finding.comfort = fmt::format("No term's variance is inflated more than {} times by the others.",
                                kMostInflation);
  return finding;
}

Finding check_sample_size(const Examination& exam) {
  const Study& study = exam.study;
  const Events events = events_of(study);
  const double slopes =
      std::max(exam.plain.basis->size() -
                   (study.shape().predictors[0].layout->constant_columns > 0 ? 1.0 : 0.0),
               1.0);
  Finding finding{.name = "sample_size", .statistic = events.count / slopes};
  const std::string counted = fmt::format("There are {:.0f} {} for {} coefficient{}", events.count,
                                          events.name, slopes, slopes == 1 ? "" : "s");
  const bool separated =
      std::ranges::any_of(study.estimates().coefficients,
                          [](const Coefficient& own) { return std::isinf(own.estimate); });
  finding.ok = finding.statistic >= events.fewest && !separated ? 1 : 0;
  finding.comfort = fmt::format("{}, at least {} for each.", counted, events.fewest);
  finding.complaint =
      separated
          ? "Some group of rows has too few events for a finite estimate."
          : fmt::format(
                "{}, under {} for each. {}", counted, events.fewest,
                events.name == "rows"
                    ? "The model may be fitting noise, and the other checks have little power."
                    : "The estimates tend to be too far from 0, and their p-values are rough.");
  const bool has_firth = !std::isnan(study.family().information_slope(0, 0)) &&
                         study.family().size() == 1 && study.family().traits().has_likelihood &&
                         !study.is_mixed();
  if (exam.spec.firth)
    return Finding::idle(finding.name, counted + ". Firth's fit allows for few.");
  const char* otherwise = study.family().traits().has_likelihood ? "select" : "permute";
  finding.remedy =
      has_firth && !is_robust(exam.spec)
          ? exam.call("fit", [](Spec& spec) { spec.firth = true; })
          : exam.call(separated || study.is_mixed() ? "confint" : otherwise, [](Spec& spec) {
              spec.vcov.clear();
              spec.cluster.clear();
            });
  return finding;
}

}  // namespace linkfit
