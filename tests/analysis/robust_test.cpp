#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

/// Of the coefficients, and then of those for the zeros.
Numbers errors_of(const Spec& spec) {
  const Estimates estimates = fit(spec, sample()).estimates();
  Numbers errors;
  for (const auto* part : {&estimates.coefficients, &estimates.zero_coefficients}) {
    for (const Coefficient& coefficient : *part) errors.push_back(coefficient.std_error);
  }
  return errors;
}

TEST(Sandwich, EachKind) {
  // sandwich::vcovHC(glm(count ~ x, poisson, d), kind)
  const std::map<std::string, Numbers> expected{{"HC0", {0.076902285, 0.12831157}},
                                                {"HC1", {0.077551261, 0.12939438}},
                                                {"HC2", {0.077553967, 0.12965788}},
                                                {"HC3", {0.07821196, 0.13102049}}};
  for (const auto& [kind, errors] : expected)
    EXPECT_TRUE(
        agree(errors_of({.formula = "count ~ x", .family = "poisson", .vcov = kind}), errors))
        << kind;
}

TEST(Sandwich, WeightsArePrecisionsAndFrequenciesAreRows) {
  // vcovHC of lm(real ~ x, d, weights = w), and of lm(real ~ x, d[rep(1:120, often), ])
  EXPECT_TRUE(agree(errors_of({.formula = "real ~ x", .weights = "w", .vcov = "HC3"}),
                    {0.13791443, 0.23985258}));
  EXPECT_TRUE(agree(errors_of({.formula = "real ~ x", .freq = "often", .vcov = "HC3"}),
                    {0.12811635, 0.21585185}));
}

TEST(Sandwich, AFactorOfManyLevels) {
  // vcovHC(lm(real ~ x + factor(site), d), "HC2")
  Numbers errors = errors_of({.formula = "real ~ x + factor(site)", .vcov = "HC2"});
  errors.resize(3);
  EXPECT_TRUE(agree(errors, {0.72412444, 0.24794065, 0.96516936}));
}

TEST(Sandwich, SeveralPredictors) {
  // sandwich(pscl::zeroinfl(some ~ x | z, d)), whose Hessian is a numerical one
  EXPECT_TRUE(agree(
      errors_of(
          {.formula = "some ~ x", .family = "poisson", .zero_inflated = "~ z", .vcov = "HC0"}),
      {0.093539022, 0.14209808, 0.62715104, 0.97236622}, 1e-4));
}

TEST(Sandwich, Clusters) {
  // vcovCL(m, d$site), of lm(real ~ x, d, weights = w) and of glm(count ~ x, poisson, d)
  EXPECT_TRUE(agree(errors_of({.formula = "real ~ x", .weights = "w", .cluster = "site"}),
                    {0.1566759, 0.26486363}));
  EXPECT_TRUE(agree(errors_of({.formula = "count ~ x", .family = "poisson", .cluster = "site"}),
                    {0.075648374, 0.1288488}));
}

TEST(Sandwich, AnovaUsesIt) {
  // m <- glm(count ~ x + g, poisson, d); car::Anova(m, test.statistic = "Wald", vcov. = vcovCL(m,
  // d$site))
  const Result result = anova({.formula = "count ~ x + g", .family = "poisson", .cluster = "site"},
                              sample(), {.type = 2});
  EXPECT_TRUE(agree(cells(result, "statistic"), {26.841591, 1.4563299}));
}

TEST(Sandwich, MoreCoefficientsThanClustersHaveNoJointTest) {
  const Result result = anova({.formula = "real ~ g", .cluster = "w"}, sample());
  EXPECT_TRUE(std::isnan(cells(result, "statistic")[0]));
  EXPECT_TRUE(has_note(result, "no_test"));
  EXPECT_TRUE(has_note(result, "few_clusters"));
}

TEST(Sandwich, Refusals) {
  const auto why = [](const Spec& spec) { return refusal([&] { errors_of(spec); }); };
  EXPECT_THAT(why({.formula = "real ~ x", .vcov = "HC4"}), HasSubstr("no --vcov"));
  EXPECT_THAT(why({.formula = "real ~ x", .vcov = "HC3", .cluster = "site"}),
              HasSubstr("doesn't go with --cluster"));
  EXPECT_THAT(why({.formula = "real ~ x", .where = "w == 1", .cluster = "w"}),
              HasSubstr("only one cluster"));
}

Result new_observations(const Spec& spec) {
  return fit(spec, sample()).predict(sample({0, 1}), {.interval = "prediction"});
}

TEST(NewObservation, OfAWeightedLinearModel) {
  // predict(lm(real ~ x, d, weights = w), d[1:2, ], interval = "prediction", weights = w[1:2])
  const Result result = new_observations({.formula = "real ~ x", .weights = "w"});
  EXPECT_TRUE(agree(cells(result, "lower"), {-3.753079, -1.5431093}));
  EXPECT_TRUE(agree(cells(result, "upper"), {4.073875, 3.9715885}));
}

TEST(NewObservation, OfACountIsWhole) {
  // The quantiles of ppois, with integrate() over the normal error of glm(count ~ 1, poisson, d)
  const Result result = new_observations({.formula = "count ~ 1", .family = "poisson"});
  EXPECT_THAT(cells(result, "lower"), ElementsAre(0, 0));
  EXPECT_THAT(cells(result, "upper"), ElementsAre(7, 7));
}

TEST(NewObservation, Refusals) {
  const auto why = [](const Spec& spec) { return refusal([&] { new_observations(spec); }); };
  EXPECT_THAT(why({.formula = "count ~ x", .family = "quasipoisson"}),
              HasSubstr("no distribution"));
  EXPECT_THAT(why({.formula = "grade ~ x", .family = "ordinal"}),
              HasSubstr("A class has no interval"));
}

}  // namespace
}  // namespace linkfit::test
