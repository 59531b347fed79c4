// Patterns in the residuals: a spread that changes, a wrong shape, likeness within groups.
//
// At the estimates, residuals are a little too small and depend on each other, in ways that differ
// from family to family. At one draw from the estimates' own uncertainty they are as independent
// and as large as at the truth (Johnson's pivotal quantities), so the textbook tests hold for them
// as they stand.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <optional>
#include "advice/examination.h"
#include "advice/normality.h"
#include "analysis/row_residuals.h"
#include "base/errors.h"
#include "base/probability.h"
#include "family/registry.h"
#include "formula/syntax.h"
#include "formula/tables.h"
#include "model/robust.h"
#include "model/summary.h"
#include "pass/row_terms.h"
#include "solve/probe.h"

namespace linkfit {
namespace {

double draw_dispersion(const Examination& exam, Random& random) {
  if (exam.study.family().traits().dispersion == Family::Dispersion::fixed) return 1;
  const double df = exam.study.estimates().df_residual;
  return exam.dispersion * df / (2 * gamma_draw(df / 2, random));
}

/// Where the likelihood is far from normal, the draw is shortened until it loses no more than it
/// should.
Point draw_point(const Study& study, double dispersion, Random& random) {
  const Maximum& maximum = study.maximum();
  const Vector noise = Vector::NullaryExpr(maximum.point.coefficients.size(),
                                           [&] { return normal_quantile(uniform(random)); });
  Vector step = std::sqrt(dispersion) * maximum.factor.colour(noise);
  if (study.is_mixed()) return {maximum.point.basis, maximum.point.coefficients + step};
  for (int turn = 0; turn < 20; ++turn, step *= 0.7) {
    const Point point{maximum.point.basis, maximum.point.coefficients + step};
    const double value =
        study.problem()
            .data
            .evaluate({.ask = Ask::value, .basis = point.basis, .coefficients = point.coefficients})
            .value;
    if (2 * (maximum.sums.value - value) / dispersion < (1.5 * noise.squaredNorm()) + 2)
      return point;
  }
  return maximum.point;
}

/// For each row of the source; 0 where it was not fitted.
struct Residuals {
  explicit Residuals(const Examination& exam);

  Eigen::ArrayXd count;  ///< of the copies that were drawn
  Eigen::ArrayXd eta;    ///< the first predictor
  Eigen::ArrayXd group;
  Eigen::ArrayXd freq;
  /// Of one copy, for the first predictor. Unordered classes have one each, the first class last.
  Eigen::ArrayXXd score;
  Eigen::Array4Xd powers;  ///< the sums over the copies of z to z^4, for quantile residuals z
  /// The sums of a size that has one mean in every row, and of its square: |z|, or else Pearson's
  /// squared.
  Eigen::Array2Xd size;
  bool has_quantiles;
  std::shared_ptr<const Effects> effects;  ///< as they were drawn
};

Residuals::Residuals(const Examination& exam) {
  constexpr double kFar = 8;
  constexpr double kMostCopies = 2e7;
  const Study& study = exam.study;
  const std::uint64_t seed = exam.options.seed;
  const Family& family = study.family();
  const ResponseSummary& response = study.problem().response;
  const Support::Type type = family.traits().support.type;
  has_quantiles = family.traits().has_likelihood &&
                  !(type == Support::Type::count && response.fractional) &&
                  !(type == Support::Type::proportion && response.fractional_successes);
  Random first = random_stream(seed, ~std::uint64_t{0});
  const double dispersion = draw_dispersion(exam, first);
  const auto rows = static_cast<Index>(study.fitting().learnt.frames.kept().size());
  count = eta = group = freq = Eigen::ArrayXd::Zero(rows);
  const bool by_class =
      type == Support::Type::classes && !family.traits().ordered && family.size() > 1;
  const auto scored = static_cast<Index>(by_class ? family.size() : 1);
  score.setZero(scored + (by_class ? 1 : 0), rows);
  size.setZero(2, rows);
  powers = Eigen::Array4Xd::Zero(4, rows);
  const int cluster = study.shape().layout->response.cluster;
  const double share = std::max(kMostCopies, study.problem().rows) / response.count;

  const Point point = draw_point(study, dispersion, first);
  const Fitting& fitting = study.fitting();
  if (fitting.mixed)
    effects = fitting.mixed->draw(fitting.integrated, point.coefficients, first, study.workers());
  fitting.view.pass.plain(study.workers()).given(effects).each_block(point, [&](Block& block) {
    write_scores(family, block);
    const double* keys = cluster >= 0 ? block.product({cluster}, block.terms().value) : nullptr;
    std::vector<double> own(family.size());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const auto row = static_cast<Index>(block.source_row(i));
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = block.eta()[k][i];
      Random random = random_stream(seed, row);
      count[row] = share < 1 ? binomial_draw(block.freq(i), share, random) : block.freq(i);
      eta[row] = own[0];
      if (keys != nullptr) group[row] = keys[i];
      freq[row] = block.freq(i);
      for (Index k = 0; k < scored; ++k) score(k, row) = block.terms().score(k)[i] / freq[row];
      if (by_class) score(scored, row) = -score.col(row).sum();
      if (!has_quantiles) {
        const double information = block.terms().information(0, 0)[i] / block.freq(i);
        const double square =
            information > 0 ? score(0, row) * score(0, row) / (information * dispersion) : 0;
        size.col(row) << count[row] * square, count[row] * square * square;
        continue;
      }
      const Place place = place_of(family, block, i, own, dispersion);
      for (auto copies = static_cast<std::size_t>(count[row]); copies > 0; --copies) {
        const double z = std::isnan(place.low)
                             ? normal_quantile(uniform(random))
                             : std::clamp(place.residual(uniform(random)), -kFar, kFar);
        powers.col(row) += Eigen::Array4d(z, z * z, z * z * z, z * z * z * z);
        size.col(row) += Eigen::Array2d(std::abs(z), z * z);
      }
    }
  });
}

struct Trend {
  double explained = 0;
  double df = 0;
};

/// Of a regression on the constant and a term. `cross` has the columns' products with a centred
/// variable.
Trend trend_in(const Examination& exam, const Outline::Term& term, const Vector& cross) {
  const Eigen::ArrayXi positions = exam.positions_of(term);
  const Factor factor(exam.design.information.part(positions), {.least_ratio = 1e-10});
  const Vector sums = exam.design.score(positions);
  const Vector slopes = factor.solve(cross(positions));
  const double nobs = exam.study.estimates().nobs;
  const double constant = nobs - sums.dot(factor.solve(sums));  // what the term leaves of it
  const bool has_constant = constant < 1e-9 * nobs;
  return {
      slopes.dot(cross(positions)) + (has_constant ? 0 : std::pow(slopes.dot(sums), 2) / constant),
      static_cast<double>(positions.size() - std::ssize(factor.skipped()) -
                          (has_constant ? 1 : 0))};
}

std::string remedy_for_variance(const Examination& exam, const Outline::Term* term) {
  const std::string& family = exam.study.family().traits().name;
  bool known = true;
  const std::string call = exam.call("fit", [&](Spec& spec) {
    const bool can_model = (family_entry(spec).takes & FamilyEntry::kDispersion) != 0;
    if (term == nullptr && family == "gaussian" && spec.dispersion.empty() &&
        exam.study.problem().response.least > 0) {
      std::tie(spec.family, spec.link) = std::pair("gamma", "log");
    } else if (term != nullptr && can_model && !spec.dispersion.contains(term->name) &&
               (family != "gaussian" || exam.study.family().link().name() == "identity")) {
      spec.dispersion = (spec.dispersion.empty() ? "~ " : spec.dispersion + " + ") + term->name;
    } else if (exam.study.is_mixed()) {
      known = false;
    } else {
      spec.vcov = "HC3";
      spec.firth = false;
    }
  });
  return known ? call : exam.call("suggest", forget_family);
}

/// Levene's test against each term, and against the linear predictor.
Finding check_variance(const Examination& exam, const Residuals& residuals) {
  const std::string name = "variance";
  const Study& study = exam.study;
  if (exam.has_only_a_mean())
    return Finding::idle(name, "The chances of a single outcome fix its variance.");
  if (is_robust(exam.spec))
    return Finding::idle(name, "The robust errors hold whatever the variance.");
  const double count = residuals.count.sum();
  const Eigen::ArrayXd centred =
      residuals.size.row(0).transpose() - (residuals.count * (residuals.size.row(0).sum() / count));
  const double total =
      residuals.size.row(1).sum() - (std::pow(residuals.size.row(0).sum(), 2) / count);
  Request request = exam.plain;
  request.ask = Ask::score;
  const Vector cross = study.fitting()
                           .view.pass
                           .add_up(request,
                                   [&](Block& block) {
                                     clear_row_terms(block);
                                     for (std::size_t i = 0; i < block.rows(); ++i)
                                       block.terms().score(0)[i] =
                                           centred[static_cast<Index>(block.source_row(i))];
                                   })
                           .score *
                       std::sqrt(study.estimates().nobs / count);

  Finding finding{.name = name,
                  .p_value = 2,
                  .comfort = "The spread is what the model says, across the predictors."};
  const Outline::Term* worst = nullptr;
  double tests = 0;
  const auto enter = [&](Trend trend, const Outline::Term* term) {
    const double df = count - trend.df - 1;
    const double f = trend.explained / trend.df / ((total - trend.explained) / df);
    const double p_value = f_upper_tail(f, trend.df, df);
    if (std::isnan(p_value)) return;
    ++tests;
    if (p_value < finding.p_value || (p_value == 0 && f > finding.statistic))
      std::tie(finding.statistic, finding.p_value, worst) = std::tuple(f, p_value, term);
  };
  for (const Outline::Term& term : exam.outline.terms[0]) enter(trend_in(exam, term, cross), &term);
  if (exam.outline.terms[0].size() > 1 && !study.maximum().separation) {
    const Eigen::ArrayXd eta = residuals.eta - ((residuals.count * residuals.eta).sum() / count);
    enter({std::pow((eta * centred).sum(), 2) / (residuals.count * eta.square()).sum(), 1},
          nullptr);
  }
  if (tests == 0)
    return Finding::idle(
        name, "There is no predictor for the spread to change with, or too few rows to show it.");
  finding.p_value = least_of(finding.p_value, tests);
  finding.complaint = fmt::format(
      "The spread changes with {} in a way that the model doesn't allow for, so the errors are "
      "wrong.",
      worst != nullptr ? worst->name : "the mean");
  finding.remedy = remedy_for_variance(exam, worst);
  return finding;
}

constexpr double kFewest = 20;  // values that show a shape

Finding check_distribution(const Examination& exam, const Residuals& residuals) {
  const std::string name = "distribution";
  const double n = residuals.count.sum();
  if (exam.has_only_a_mean())
    return Finding::idle(name, "The chances of a single outcome are its whole distribution.");
  if (!residuals.has_quantiles)
    return Finding::idle(
        name, "The model assumes a mean and a variance, but no distribution for such responses.");
  if (n < kFewest) return Finding::idle(name, "It takes 20 rows to show a shape.");
  const auto [z, shape] = departure_from_normal(residuals.powers.rowwise().sum(), n);
  const std::string& family = exam.study.family().traits().name;
  // With no better family, the residuals show which rows make the shape.
  const std::string remedy =
      exam.chosen ? exam.call("residuals") : exam.call("suggest", forget_family);
  return {name,
          z,
          least_of(2 * normal_cdf(-z), 2),
          kUndefined,
          fmt::format("The residuals have the shape that the {} family gives them.", family),
          fmt::format("The residuals have {} than the {} family gives them. Intervals for new rows "
                      "suffer most.",
                      shape, family),
          remedy};
}

Finding check_groups(const Examination& exam, const Effects& drawn) {
  Finding finding{
      .name = "groups", .statistic = 0, .comfort = "The groups' effects have a normal shape."};
  double tests = 0;
  for (const GroupEffects& own : drawn) {
    const auto levels = static_cast<double>(own.modes.rows());
    for (Index c = 0; c < own.width() && levels >= kFewest; ++c) {
      if (own.root(c, c) == 0) continue;
      const Eigen::ArrayXd b = own.modes.col(c).normalized();
      const auto [z, shape] =
          departure_from_normal({b.sum(), 1, b.cube().sum(), b.square().square().sum()}, levels);
      tests += 2;
      if (z <= finding.statistic) continue;
      finding.statistic = z;
      finding.complaint = fmt::format(
          "The effects of {} have {} than a normal distribution. A few groups may be of another "
          "kind. The "
          "coefficients bear that well, and predictions for new groups do not.",
          exam.study.shape().layout->groupings[own.grouping].name, shape);
    }
  }
  if (tests == 0)
    return Finding::idle(finding.name, "It takes 20 groups that differ to show a shape.");
  finding.p_value = least_of(2 * normal_cdf(-finding.statistic), tests);
  finding.remedy = call_of("plot", exam.spec, exam.options.voice, {{"kind", "groups"}});
  return finding;
}

struct Likeness {
  double correlation;
  double p_value;
};

/// The score test of a random effect: the sum of the products of the scores within each group, two
/// by two. Its cumulants come from the scores' own powers, so it holds whatever their spread.
std::optional<Likeness> likeness_in_groups(const Residuals& residuals, Index k) {
  using Powers = Eigen::Array<double, 7, 1>;  // the sums of s^0 to s^6
  std::vector<Powers> groups;
  formula::KeyMap numbers;
  const double unit = residuals.score.row(k).abs().maxCoeff();
  for (Index row = 0; row < residuals.group.size(); ++row) {
    if (residuals.freq[row] == 0) continue;
    const std::size_t group = numbers.number(residuals.group[row]);
    if (group == groups.size()) groups.emplace_back(Powers::Zero());
    double power = residuals.freq[row];
    for (double& sum : groups[group])
      sum += std::exchange(power, power * residuals.score(k, row) / unit);
  }
  Eigen::Array3d cumulants = Eigen::Array3d::Zero();
  double typical = 0;  // the sum of products, were the scores of a group all alike
  for (const Powers& s : groups) {
    cumulants += Eigen::Array3d((s[1] * s[1]) - s[2], 2 * ((s[2] * s[2]) - s[4]),
                                (8 * (std::pow(s[2], 3) - (3 * s[2] * s[4]) + (2 * s[6]))) +
                                    (4 * std::max((s[3] * s[3]) - s[6], 0.0)));
    typical += (s[0] - 1) * s[2];
  }
  if (groups.size() < 2 || !(typical > 0 && cumulants[1] > 0)) return std::nullopt;
  return Likeness{cumulants[0] / typical,
                  skewed_upper_tail(cumulants[0] / std::sqrt(cumulants[1]),
                                    cumulants[2] / std::pow(cumulants[1], 1.5))};
}

Finding check_independence(const Examination& exam, const Residuals& residuals) {
  const std::string name = "independence";
  const std::string& column = exam.options.group;
  if (!exam.spec.cluster.empty() && (column.empty() || column == exam.spec.cluster))
    return Finding::idle(
        name, fmt::format("The errors allow for dependence within {}.", exam.spec.cluster));
  if (column.empty())
    return Finding::idle(
        name, exam.study.is_mixed()
                  ? "The random effects allow for dependence within their groups. Name another "
                    "column as the group to check it."
                  : "Name a column of sites, subjects or batches as the group, to check for "
                    "dependence within them.");
  if (std::ranges::contains(exam.study.shape().layout->groupings,
                            formula::deparse({.text = column}), &Grouping::name))
    return Finding::idle(name,
                         fmt::format("The random effects allow for dependence within {}.", column));
  std::vector<Likeness> tests;
  for (Index k = 0; k < residuals.score.rows(); ++k) {
    if (const std::optional<Likeness> own = likeness_in_groups(residuals, k)) tests.push_back(*own);
  }
  if (tests.empty())
    return Finding::idle(
        name,
        fmt::format("{} has one group, or one row in each, so it can't show dependence.", column));
  const auto [correlation, least] = std::ranges::min(tests, {}, &Likeness::p_value);
  return {name,
          correlation,
          least_of(least, static_cast<double>(tests.size())),
          kUndefined,
          fmt::format("Rows of one {} are no more alike than the model says.", column),
          fmt::format("Rows of one {} are alike (their residuals correlate by {:.2g}), so they say "
                      "less than as many independent rows, and the errors are too small.",
                      column, correlation),
          exam.call("fit", [&](Spec& spec) {
            if (exam.study.family().traits().has_likelihood) {
              spec.formula = with_intercepts(spec.formula, column);
              spec.cluster.clear();
              spec.quadrature.reset();
            } else {
              spec.cluster = column;
            }
            spec.vcov.clear();
            spec.firth = false;
          })};
}

}  // namespace

std::vector<Finding> check_patterns(const Examination& exam) {
  const Residuals residuals(exam);
  std::vector<Finding> findings{check_variance(exam, residuals),
                                check_distribution(exam, residuals),
                                check_independence(exam, residuals)};
  if (residuals.effects) findings.push_back(check_groups(exam, *residuals.effects));
  return findings;
}

}  // namespace linkfit
