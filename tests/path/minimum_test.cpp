// Each minimum is held to the conditions that define it, worked out here from the model matrix.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/targets.h"
#include "path/rows.h"

namespace linkfit::test {
namespace {

/// Minus the derivative of half a row's deviance in its predictor.
double score_of(const Spec& spec, double y, double eta) {
  if (spec.link == "probit") {
    const double mu = std::erfc(-eta / std::sqrt(2)) / 2;
    const double rest = std::erfc(eta / std::sqrt(2)) / 2;
    const double density = std::exp(-eta * eta / 2) / std::sqrt(2 * std::acos(-1));
    return y == 1 ? density / mu : -density / rest;
  }
  if (spec.family == "binomial") return y - (1 / (1 + std::exp(-eta)));
  if (spec.link != "log" && spec.family == "gamma") return (1 / eta) - y;
  if (spec.link != "log") return y - eta;
  // The variance is mu^power.
  const double power = spec.family == "gamma" ? 2 : spec.power.value_or(spec.family == "poisson");
  return (y - std::exp(eta)) * std::exp((1 - power) * eta);
}

/// Terms have one column but `g`, whose names start with that letter.
struct Conditions {
  Conditions(const Spec& spec, const Table& data, const Path& fits)
      : spec(spec), penalty(*spec.penalty), terms(fits.terms()) {
    const Result matrix = fits.model(0).matrix(data);
    for (const ResultColumn& column : matrix.tables[0].columns)
      x.push_back(std::get<Numbers>(column.cells));
    y = numbers_of(data, spec.formula.substr(0, spec.formula.find(' ')));
    w = spec.weights.empty() ? Numbers(y.size(), 1) : numbers_of(data, spec.weights);
    offset = spec.offset.empty() ? Numbers(y.size()) : numbers_of(data, spec.offset);
  }

  template <class Value>
  [[nodiscard]] double mean(Value value) const {
    double sum = 0;
    double weight = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
      sum += w[i] * value(i);
      weight += w[i];
    }
    return sum / weight;
  }
  template <class Value>
  [[nodiscard]] double deviation(Value value) const {
    const double centre = mean(value);
    return std::sqrt(mean([&](std::size_t i) { return std::pow(value(i) - centre, 2); }));
  }

  /// The greatest violation, for columns of deviation 1.
  [[nodiscard]] double violation(double lambda, const Numbers& beta) const {
    Numbers score = offset;
    for (std::size_t j = 0; j < x.size(); ++j) {
      for (std::size_t i = 0; i < y.size() && beta[j] != 0; ++i) score[i] += beta[j] * x[j][i];
    }
    for (std::size_t i = 0; i < y.size(); ++i) score[i] = score_of(spec, y[i], score[i]);
    double ridge = lambda * (1 - penalty.l1_ratio);
    if (penalty.standardize && spec.family == "gaussian" && spec.link.empty())
      ridge /= deviation([&](std::size_t i) { return y[i] - offset[i]; });

    double worst = std::abs(mean([&](std::size_t i) { return score[i]; }));
    Numbers group_slopes;
    Numbers group;
    for (std::size_t j = 1; j < x.size(); ++j) {
      const double spread = deviation([&](std::size_t i) { return x[j][i]; });
      if (spread == 0) continue;
      const double centre = mean([&](std::size_t i) { return x[j][i]; });
      const double unit = penalty.standardize ? spread : 1;
      const bool is_free = !penalty.unpenalized.empty() && terms[j] == "x0";
      const double factor =
          is_free ? 0 : (!penalty.penalty_factors.empty() && terms[j] == "x1" ? 3 : 1);
      const double slope =
          (mean([&](std::size_t i) { return (x[j][i] - centre) * score[i]; }) / unit) -
          (factor * ridge * unit * beta[j]);
      if (!penalty.grouped.empty() && terms[j][0] == 'g') {
        group_slopes.push_back(slope);
        group.push_back(unit * beta[j]);
        continue;
      }
      const bool bounded = !penalty.bounds.empty() && terms[j] == "x2";
      const double low = bounded ? kLow : -HUGE_VAL;
      const double high = bounded ? kHigh : HUGE_VAL;
      if (beta[j] < low || beta[j] > high) return HUGE_VAL;
      const double kink = factor * lambda * penalty.l1_ratio;
      if (beta[j] < high)
        worst = std::max(worst, (slope - (beta[j] < 0 ? -kink : kink)) * unit / spread);
      if (beta[j] > low)
        worst = std::max(worst, ((beta[j] > 0 ? kink : -kink) - slope) * unit / spread);
    }
    const auto length = [](const Numbers& v) {
      return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
    };
    const double kink = lambda * penalty.l1_ratio * std::sqrt(group.size());
    if (length(group) == 0) return std::max(worst, length(group_slopes) - kink);
    for (std::size_t k = 0; k < group.size(); ++k)
      worst = std::max(worst, std::abs(group_slopes[k] - (kink * group[k] / length(group))));
    return worst;
  }

  static constexpr double kLow = -0.01;
  static constexpr double kHigh = 0.02;
  Spec spec;
  ElasticNet penalty;
  std::vector<std::string> terms;
  std::vector<Numbers> x;
  Numbers y;
  Numbers w;
  Numbers offset;
};

void expect_minima(const Spec& spec, const Table& data, const PathOptions& options, double most) {
  const Path fits = path(spec, data, options);
  EXPECT_EQ(std::ranges::count(fits.notes(), "path_cut_short", &Note::code), 0);
  const Conditions conditions(spec, data, fits);
  for (std::size_t step = 0; step < fits.steps().size(); ++step)
    ASSERT_LT(conditions.violation(fits.steps()[step].lambda, fits.coefficients(step)), most)
        << step;
}

Spec random_spec(int columns, Random& random) {
  static const std::vector<Spec> kModels{
      {"real", "gaussian"},
      {"yes", "binomial"},
      {"yes", "binomial", "probit"},
      {"count", "poisson", "log"},
      {"amount", "gamma", "log"},
      {"amount", "gaussian", "log"},
      {.formula = "count", .family = "tweedie", .link = "log", .power = 1.5}};
  const auto sometimes = [&] { return uniform(random) < 0.4; };
  Spec spec = kModels[pick_below(kModels.size(), random)];
  spec.formula += " ~ g" + sum_of_columns(columns);
  if (sometimes()) spec.weights = "w";
  if (sometimes()) spec.offset = "shift";
  ElasticNet& penalty = spec.penalty.emplace();
  penalty.l1_ratio = std::array{1.0, 1.0, 0.5, 0.0}[pick_below(4, random)];
  penalty.standardize = !sometimes();
  if (sometimes()) penalty.unpenalized = {"x0"};
  if (sometimes()) penalty.penalty_factors = {"x1=3"};
  if (sometimes()) penalty.bounds = {"x2=-0.01:0.02"};
  if (sometimes()) penalty.grouped = {"g"};
  return spec;
}

int cases_or(int usual) {
  const char* wanted = std::getenv("LINKFIT_CASES");  // NOLINT(concurrency-mt-unsafe)
  return wanted != nullptr ? std::stoi(wanted) : usual;
}

TEST(Minimum, HoldsForAnyPenaltyFamilyAndShape) {
  for (int seed = 0; seed < cases_or(40); ++seed) {
    Random random = random_stream(seed, 1);
    // Both solvers get more columns than rows, and fewer.
    const auto [rows, columns] = std::to_array<std::pair<int, int>>(
        {{150, 6}, {30, 36}, {40, 90}, {130, 55}})[pick_below(4, random)];
    const Table data = made_rows({rows, columns, seed, uniform(random) < 0.3 ? 0.97 : 0.4,
                                  uniform(random) < 0.3 ? 0.15 : 1});
    const Spec spec = random_spec(columns, random);
    SCOPED_TRACE(
        fmt::format("seed {}: {} x {}, {} {}", seed, rows, columns, spec.family, spec.link));
    expect_minima(spec, data, {.steps = 8}, 1e-8);
  }
}

TEST(Minimum, HoldsWhereLambdasSharePasses) {
  const Table data = made_rows({20'003, 34, 1, 0.5, 1});
  const Spec spec{.formula = "yes ~ g" + sum_of_columns(34),
                  .family = "binomial",
                  .weights = "w",
                  .offset = "shift",
                  .penalty = ElasticNet{.l1_ratio = 0.8}};
  testing::on_every_target([&] { expect_minima(spec, data, {.steps = 10}, 1e-7); });
}

TEST(Minimum, HoldsWhereStepsMendTheCurvature) {
  for (int seed = 0; seed < cases_or(4); ++seed) {
    Random random = random_stream(seed, 2);
    const int columns = seed % 2 == 0 ? 4 : 26;  // with few, each lambda has its own passes
    const Table data = made_rows({20'000, columns, seed, seed % 4 < 2 ? 0.97 : 0.4, 1});
    Spec spec = random_spec(columns, random);
    spec.penalty->tolerance = 1e-11;  // that of small data
    SCOPED_TRACE(fmt::format("seed {}: {} {}", seed, spec.family, spec.link));
    expect_minima(spec, data, {.steps = 6}, 1e-8);
  }
}

TEST(Minimum, HoldsWhereColumnsAreScreened) {
  const Table data = made_rows({51, 700, 2, 0.5, 1});
  const Spec spec{
      .formula = "real ~ g" + sum_of_columns(700), .family = "gaussian", .penalty = ElasticNet{}};
  testing::on_every_target([&] { expect_minima(spec, data, {.steps = 40}, 1e-9); });
  expect_minima(spec, data, {.lambdas = {1e-4}}, 1e-9);
}

TEST(Minimum, HoldsUnderALinkThatBoundsTheMean) {
  const Spec spec{
      .formula = "amount ~ g" + sum_of_columns(5), .family = "gamma", .penalty = ElasticNet{}};
  expect_minima(spec, made_rows({200, 5, 3, 0.4, 1}), {.steps = 8}, 1e-9);
}

}  // namespace
}  // namespace linkfit::test
