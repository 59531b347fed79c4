#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>
#include <numeric>
#include <ranges>
#include "model/folds.h"
#include "path/rows.h"

namespace linkfit::test {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

Numbers estimates_of(const Model& model) {
  Numbers all;
  for (const Coefficient& own : model.coefficients()) all.push_back(own.estimate);
  return all;
}

Numbers means_of(const Model& model, const Table& data) {
  return std::get<Numbers>(model.predict(data).tables[0].columns[0].cells);
}

class Penalty : public ::testing::Test {
 protected:
  Table data = made_rows({120, 4, 5, 0.4, 1});
  Spec spec{.formula = "count ~ x0 + x1 + x2 + x3 + g", .family = "poisson"};

  Spec with(ElasticNet penalty) const {
    Spec own = spec;
    own.penalty = std::move(penalty);
    return own;
  }
  void expect_refusal(const Spec& own, const PathOptions& options, const std::string& words) const {
    EXPECT_THAT([&] { path(own, data, options); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }
};

TEST_F(Penalty, OfZeroGivesTheMaximumOfTheLikelihood) {
  for (const char* formula : {"count ~ x0 * g + x1", "count ~ 0 + g + x3"}) {
    spec.formula = formula;
    const Model plain = fit(spec, data);
    const Model free = fit(with({.lambda = 0}), data);
    EXPECT_THAT(estimates_of(free), Pointwise(DoubleNear(1e-8), estimates_of(plain)));
    EXPECT_NEAR(free.estimates().deviance, plain.estimates().deviance, 1e-9);
    EXPECT_NEAR(free.estimates().null_deviance, plain.estimates().null_deviance, 1e-6);
  }
}

TEST_F(Penalty, PathStartsWhereTheFirstCoefficientEnters) {
  const Path fits = path(spec, data);
  EXPECT_EQ(fits.steps()[0].nonzero, 0);
  EXPECT_EQ(path(spec, data, {.lambdas = {fits.steps()[0].lambda * 0.9999}}).steps()[0].nonzero, 1);
  EXPECT_NEAR(fits.steps()[1].lambda / fits.steps()[0].lambda, std::pow(1e-4, 1.0 / 99), 1e-12);
  EXPECT_LT(fits.steps().size(), 100);
}

TEST_F(Penalty, LambdasKeepTheirOrderAndAgreeWithFit) {
  const Numbers lambdas{0.01, 0.3, 0.05, 0.3};
  const Path fits = path(spec, data, {lambdas});
  for (std::size_t step = 0; step < lambdas.size(); ++step) {
    EXPECT_EQ(fits.steps()[step].lambda, lambdas[step]);
    EXPECT_THAT(fits.coefficients(step),
                Pointwise(DoubleNear(1e-9), estimates_of(fit(with({lambdas[step]}), data))));
  }
}

TEST_F(Penalty, FoldsAreFittedAsIfTheOtherRowsWereAllThereIs) {
  // Unlike a column's own scale, the knots of a spline change the model. The second is wide.
  data = made_rows({120, 60, 5, 0.4, 0.3});
  for (const int columns : {2, 60}) {
    spec = {.formula = "real ~ ns(shift, df = 4) + g" + sum_of_columns(columns), .weights = "w"};
    const ElasticNet penalty{.lambda = 0.02, .l1_ratio = 0.5};
    const PathStep step =
        path(with(penalty), data, {.lambdas = {0.02}, .folds = 3, .group = "part"}).steps()[0];
    const Numbers y = numbers_of(data, "real");
    const Numbers w = numbers_of(data, "w");
    Numbers sums(3);
    for (std::size_t part = 0; part < 3; ++part) {
      spec.where = fmt::format("part != {}", part);
      const Numbers means = means_of(fit(with(penalty), data), data);
      for (std::size_t i = part; i < y.size(); i += 3)
        sums[part] += w[i] * std::pow(y[i] - means[i], 2);
    }
    const double mean = (sums[0] + sums[1] + sums[2]) / 240;
    double squares = 0;
    for (const int part : {0, 1, 2})
      squares += (part + 1) * std::pow((sums[part] / (40 * (part + 1))) - mean, 2);
    EXPECT_NEAR(step.cv_deviance, mean, 1e-8);
    EXPECT_NEAR(step.cv_std_error, std::sqrt(squares / 6 / 2), 1e-8);
  }
}

TEST_F(Penalty, FoldsDealTheCopiesOfARowApart) {
  // Held out whole, each cell would be a level that its fold's model has never seen.
  const Table cells = Table()
                          .add("y", Numbers{0, 1, 0, 1, 0, 1})
                          .add("cell", Numbers{1, 1, 2, 2, 3, 3})
                          .add("n", Numbers{9e5, 1e5, 5e5, 5e5, 1e5, 9e5});
  spec = {.formula = "y ~ factor(cell)", .family = "binomial", .freq = "n"};
  const Path fits = path(spec, cells, {.lambdas = {1, 1e-8}, .folds = 3});
  const double entropy = -(0.1 * std::log(0.1)) - (0.9 * std::log(0.9));
  EXPECT_NEAR(fits.steps()[0].cv_deviance, 2 * std::numbers::ln2, 1e-4);
  EXPECT_NEAR(fits.steps()[1].cv_deviance, 2 * (std::numbers::ln2 + (2 * entropy)) / 3, 1e-4);
}

TEST_F(Penalty, FoldsPoolALevelThatTheOthersLack) {
  Numbers ids(120);
  std::iota(ids.begin(), ids.begin() + 12, 1);
  data.add("id", ids).add("merged", ids | std::views::transform([](double id) {
                                      return std::min(id, 1.0);
                                    }) | std::ranges::to<Numbers>());
  const auto held_out = [&](const std::string& formula) {
    return path({formula}, data, {.lambdas = {0.01}, .folds = 3}).steps()[0].cv_deviance;
  };
  EXPECT_NEAR(held_out("real ~ pool(id, min = 5)"), held_out("real ~ merged"), 1e-9);
}

TEST_F(Penalty, FoldsChooseByTheirRule) {
  const Path least = path(spec, data, {.folds = 4});
  const Path sparse = path(spec, data, {.folds = 4, .choose = "1se"});
  const std::vector<PathStep>& steps = least.steps();
  const auto best = std::ranges::min_element(steps, {}, &PathStep::cv_deviance);
  const auto first = std::ranges::find_if(steps, [&](const PathStep& step) {
    return step.cv_deviance <= best->cv_deviance + best->cv_std_error;
  });
  EXPECT_EQ(least.chosen(), best - steps.begin());
  EXPECT_EQ(sparse.chosen(), first - steps.begin());
  EXPECT_LT(first, best);
  EXPECT_EQ(plot(least).panels.size(), 2);
}

TEST_F(Penalty, FoldsAreBalancedAndKeepGroupsWhole) {
  std::vector<std::uint8_t> kept(120, 1);
  kept[7] = 0;
  const Folds folds(data, kept, 7, "", 1);
  for (int fold = 0; fold < 7; ++fold) EXPECT_EQ(std::ranges::count(folds.of_row, fold), 17);
  EXPECT_EQ(folds.of_row[7], -1);
  EXPECT_NE(folds.of_row, Folds(data, kept, 7, "", 2).of_row);
  const Folds grouped(data, kept, 2, "g", 1);
  for (std::size_t row = 16; row < 120; ++row)
    EXPECT_EQ(grouped.of_row[row], grouped.of_row[8 + (row % 8)]);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(grouped.of_row, 0)), 59.5, 0.5);
}

TEST_F(Penalty, ResultsAreTheSameOnAnyThreads) {
  for (const auto& [rows, columns] : {std::pair(20'000, 30), {300, 600}}) {
    data = made_rows({rows, columns, 1, 0.4, 1});
    spec.formula = "count ~ g" + sum_of_columns(columns);
    const PathOptions options{.steps = 3, .min_ratio = 0.2, .folds = 2};
    const Path one = path(spec, data, options, {1});
    const Path three = path(spec, data, options, {3});
    EXPECT_EQ(one.coefficients(2), three.coefficients(2));
    EXPECT_EQ(one.steps()[2].cv_deviance, three.steps()[2].cv_deviance);
  }
}

TEST_F(Penalty, ModelSavesAndPredictsWithoutErrors) {
  const Model model = fit(with({.lambda = 0.05, .l1_ratio = 0.7, .grouped = {"g"}}), data);
  const Model loaded = Model::load(model.save());
  EXPECT_EQ(means_of(loaded, data), means_of(model, data));
  EXPECT_EQ(estimates_of(fit(loaded.spec(), data)), estimates_of(model));
  const Numbers beta = estimates_of(model);
  double eta = beta[0];  // the first row is in the first level
  for (int j = 0; j < 4; ++j) eta += beta[j + 1] * numbers_of(data, fmt::format("x{}", j))[0];
  EXPECT_NEAR(means_of(model, data)[0], std::exp(eta), 1e-12);
  for (const Coefficient& own : loaded.coefficients()) EXPECT_TRUE(std::isnan(own.p_value));
  for (const char* question : {"anova", "drop1", "confint", "residuals", "select", "check",
                               "explain", "report", "covariance", "plot"}) {
    EXPECT_THAT([&] { ask(question, model, data); },
                ThrowsMessage<InputError>(HasSubstr("penalised")))
        << question;
  }
}

TEST_F(Penalty, SeparationNeedsAPenaltyOrABound) {
  spec = {.formula = "I(x0 > 0) ~ x0 + x1", .family = "binomial"};
  EXPECT_GT(estimates_of(fit(with({.lambda = 1e-4}), data))[1], 10);
  EXPECT_THROW(fit(with({.lambda = 0}), data), FitError);
  EXPECT_THROW(fit(with({.lambda = 0.1, .unpenalized = {"x0"}}), data), FitError);
  EXPECT_EQ(estimates_of(fit(with({.lambda = 0, .bounds = {"x0=:3"}}), data))[1], 3);
}

TEST_F(Penalty, AMissingValueThatWasNotLookedForIsFound) {
  data = made_rows({20'000, 1, 1, 0.4, 1});
  Numbers gappy = numbers_of(data, "shift");
  gappy[1001] = kUndefined;
  data.add("gappy", gappy);
  spec.formula = "count ~ x0 + gappy";
  EXPECT_EQ(path(spec, data, {{0.01}}).model().estimates().nobs, 19'999);
  EXPECT_EQ(fit(with({0.01}), data).estimates().nobs, 19'999);
}

TEST_F(Penalty, RefusesWhatItCannotDo) {
  expect_refusal(with({.l1_ratio = 2}), {}, "--l1-ratio");
  expect_refusal(with({.unpenalized = {"x9"}}), {}, "no term or coefficient 'x9'");
  expect_refusal(with({.unpenalized = {"."}}), {}, "no path");
  expect_refusal(with({.penalty_factors = {"x0=-1"}}), {}, "--penalty-factor");
  expect_refusal(with({.bounds = {"x0=2:1"}}), {}, "--bound");
  expect_refusal(with({.bounds = {"(Intercept)=0:"}}), {}, "always free");
  expect_refusal(with({.grouped = {"g"}, .bounds = {"gb=0:"}}), {}, "as one");
  expect_refusal(spec, {.lambdas = {-1}}, "--lambda");
  expect_refusal(spec, {.folds = 121}, "2 to 120");
  expect_refusal(spec, {.choose = "1se"}, "--folds");
  expect_refusal({"count ~ x0", "negbin"}, {}, "more than one linear predictor");
  expect_refusal({"count ~ x0", "tweedie"}, {}, "--power");
  expect_refusal({"real ~ x0 + (1 | g)"}, {}, "Random effects");
  EXPECT_THROW(fit(with({}), data), InputError);
  EXPECT_THROW((void)path(spec, data).model(), InputError);
}

}  // namespace
}  // namespace linkfit::test
