// Maxima that are not interior points, in cases that can be worked out by hand.

#include <gtest/gtest.h>

#include "solve/awkward.h"

namespace linkfit::testing {
namespace {

double extra(const Model& model, const std::string& key) {
  return std::get<double>(
      std::ranges::find(model.estimates().extras, key, &NamedValue::key)->value);
}

/// Rows in two groups: g is 0 for `first` and 1 for `second`.
Table two_groups(std::vector<double> first, const std::vector<double>& second) {
  std::vector<double> g(first.size(), 0);
  g.resize(first.size() + second.size(), 1);
  first.append_range(second);
  Table table;
  table.add("y", first).add("g", g);
  return table;
}

TEST(Limits, VerySpreadCountsOverAHurdleFollowTheLogarithmicSeries) {
  const std::vector<double> above{1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 90};
  const Table data = two_groups(above, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  const Model model = fit({.formula = "y ~ 1", .family = "negbin", .hurdle = "~ 1"}, data);
  EXPECT_EQ(extra(model, "theta"), 0);
  EXPECT_TRUE(has_note(model, "boundary"));

  // P(y) = -p^y / (y log(1 - p)), and the best p gives the mean of the counts.
  const double mean = 103.0 / 11;
  double low = 0;
  double p = 1;
  for (int i = 0; i < 60; ++i) {
    const double middle = (low + p) / 2;
    (-middle / ((1 - middle) * std::log1p(-middle)) < mean ? low : p) = middle;
  }
  double log_lik = 22 * std::log(0.5);
  for (const double y : above) log_lik += (y * std::log(p)) - std::log(-y * std::log1p(-p));
  EXPECT_NEAR(model.estimates().log_lik, log_lik, 1e-9);
  EXPECT_NEAR(predicted(model, data, "response")[0], mean / 2, 1e-8);
}

TEST(Limits, CountsLessVariableThanPoissonsGivePoissonsFit) {
  const Table data = two_groups({3, 4, 3, 4, 3, 4}, {7, 7, 8, 6, 7, 7});
  for (const auto& [family, key, limit] :
       {std::tuple("negbin", "theta", HUGE_VAL), std::tuple("negbin1", "phi", 1.0)}) {
    const Model model = fit({.formula = "y ~ g", .family = family}, data);
    EXPECT_EQ(extra(model, key), limit);
    EXPECT_NEAR(model.estimates().coefficients[1].estimate, std::log(2), 1e-10);
    EXPECT_NEAR(model.estimates().coefficients[1].std_error, std::sqrt((1.0 / 21) + (1.0 / 42)),
                1e-8);
  }
}

TEST(Limits, AGroupWhoseMeanIsNegativeIsHeldAtZero) {
  const Table data = two_groups({3, 5, 4, 4}, {1, -2, 0.5, -1});
  const Model by_log = fit({.formula = "y ~ g", .link = "log"}, data);
  EXPECT_NEAR(by_log.estimates().coefficients[0].estimate, std::log(4), 1e-10);
  EXPECT_EQ(by_log.estimates().coefficients[1].estimate, -HUGE_VAL);
  EXPECT_NEAR(by_log.estimates().deviance, 2 + 6.25, 1e-10);

  const Model by_root = fit({.formula = "y ~ g", .link = "sqrt"}, data);
  EXPECT_NEAR(by_root.estimates().coefficients[1].estimate, -2, 1e-5);
  EXPECT_NEAR(by_root.estimates().deviance, 2 + 6.25, 1e-9);
}

TEST(Limits, TweedieReachesItsLimitAtAnyPower) {
  const Table data = two_groups({0, 2, 5, 1}, {0, 0, 0});
  for (const double power : {1.1, 1.5, 1.99}) {
    const Model model = fit({.formula = "y ~ g", .family = "tweedie", .power = power}, data);
    EXPECT_NEAR(model.estimates().coefficients[0].estimate, std::log(2), 1e-9) << power;
    EXPECT_EQ(model.estimates().coefficients[1].estimate, -HUGE_VAL) << power;
  }
}

/// Next to a chance of 1 the information is huge and Newton's steps are tiny, far from the maximum.
TEST(Limits, HugeWeightsDoNotJamALogBinomialFit) {
  Table data = two_groups({1, 0}, {1, 0});
  data.add("w", {1e7, 3e7, 2e7, 3e7});
  const Model model =
      fit({.formula = "y ~ g", .family = "binomial", .link = "log", .weights = "w"}, data);
  EXPECT_NEAR(model.estimates().coefficients[0].estimate, std::log(0.25), 1e-10);
  EXPECT_NEAR(model.estimates().coefficients[1].estimate, std::log(0.4 / 0.25), 1e-10);
}

TEST(Limits, FirthsFitDoesNotDependOnWhereYearsAreCountedFrom) {
  std::vector<double> y;
  std::vector<double> year;
  for (int i = 0; i < 90; ++i) {
    year.push_back(1990 + (i % 30));
    y.push_back(i * i % 7 < 2 + (i % 30 / 12) ? 1 : 0);
  }
  Table data;
  data.add("y", y).add("year", year);
  const auto deviance = [&](const std::string& formula) {
    return fit({.formula = formula, .family = "binomial", .firth = true}, data)
        .estimates()
        .deviance;
  };
  EXPECT_NEAR(deviance("y ~ year + I(year^2)"), deviance("y ~ poly(year, 2)"), 1e-7);
}

/// A column that is nearly always zero, on a tiny scale, is missed by the glance that scales
/// columns.
TEST(Limits, ARareColumnOnATinyScaleIsStillJudgedRightly) {
  std::vector<double> y(2000);
  std::vector<double> x(2000);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = i % 3 == 0 ? 1 : 0;
  x[301] = x[1204] = 1e-14;
  Table data;
  data.add("y", y).add("x", x);
  const Model model = fit({.formula = "y ~ x", .family = "binomial"}, data);
  EXPECT_EQ(model.estimates().coefficients[1].estimate, -HUGE_VAL);
  EXPECT_NEAR(model.estimates().coefficients[0].estimate, std::log(667.0 / 1331), 1e-10);
}

TEST(Limits, ALevelThrownFarIntoAThinTailIsStillSeparated) {
  // One success in 14, four in 9, and a lone success whose first step is over 7.
  std::vector<double> y(24, 0);
  std::vector<double> level(24, 0);
  for (const int row : {0, 14, 15, 16, 17, 23}) y[row] = 1;
  std::fill(level.begin() + 14, level.end(), 1);
  level.back() = 2;
  Table data;
  data.add("y", y).add("level", level);
  const Model model =
      fit({.formula = "y ~ factor(level)", .family = "binomial", .link = "cloglog"}, data);
  EXPECT_EQ(model.estimates().coefficients[2].estimate, HUGE_VAL);
  EXPECT_NEAR(model.estimates().coefficients[0].estimate, std::log(-std::log(13.0 / 14)), 1e-10);
}

}  // namespace
}  // namespace linkfit::testing
