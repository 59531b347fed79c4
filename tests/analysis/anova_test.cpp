#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

Numbers statistics(const Spec& spec, const AnovaOptions& options = {}) {
  return cells(anova(spec, sample(), options), "statistic");
}

TEST(Anova, SubmodelsKeepTheRowsAndTheExposure) {
  // anova(glm(count ~ gappy + g * factor(w) + offset(log(t)), poisson, d), test = "LRT")
  const Result result = anova(
      {.formula = "count ~ gappy + g * factor(w)", .family = "poisson", .exposure = "t"}, sample());
  EXPECT_THAT(cells<std::string>(result, "term"),
              ElementsAre("gappy", "g", "factor(w)", "g:factor(w)"));
  EXPECT_THAT(cells(result, "df"), ElementsAre(1, 3, 2, 6));
  EXPECT_THAT(cells(result, "df_residual"), ElementsAre(110, 107, 105, 99));
  EXPECT_TRUE(agree(cells(result, "deviance"), {44.701178, 3.4679039, 1.6992519, 7.9184811}));
  EXPECT_TRUE(
      agree(cells(result, "residual_deviance"), {151.43654, 147.96863, 146.26938, 138.3509}));
  EXPECT_TRUE(agree(cells(result, "p_value"), {2.2951924e-11, 0.3249488, 0.42757483, 0.24413665}));
}

TEST(Anova, TypesTwoAndThreeOfAWeightedLinearModel) {
  // car::Anova(lm(real ~ x * g + z, d, weights = w)), and type = 3 under contr.sum
  const Spec spec{.formula = "real ~ x * g + z", .weights = "w"};
  const Result second = anova(spec, sample(), {.type = 2});
  EXPECT_TRUE(agree(cells(second, "statistic"), {10.942506, 1.5178962, 1.3655732, 0.27386145}));
  EXPECT_TRUE(agree(cells(second, "p_value"), {0.0012672529, 0.21383669, 0.24507754, 0.84414288}));
  EXPECT_TRUE(agree(statistics(spec, {.type = 3}), {10.577384, 1.32044, 1.3655732, 0.27386145}));
}

TEST(Anova, FUsesThePearsonDispersionOfTheWholeModel) {
  // car::Anova(glm(amount ~ x * g, Gamma("log"), d), test.statistic = "F")
  EXPECT_TRUE(agree(
      statistics({.formula = "amount ~ x * g", .family = "gamma", .link = "log"}, {.type = 2}),
      {17.365756, 0.74082105, 1.6380377}));
}

TEST(Anova, ScoreAndWaldTests) {
  // m <- glm(yes ~ x + g, binomial("probit"), d)
  // drop1(m, test = "Rao"); car::Anova(m, test.statistic = "Wald")
  const Spec spec{.formula = "yes ~ x + g", .family = "binomial", .link = "probit"};
  EXPECT_TRUE(agree(statistics(spec, {.type = 2, .test = "rao"}), {11.185982, 2.5190909}, 1e-5));
  EXPECT_TRUE(agree(statistics(spec, {.type = 2, .test = "wald"}), {10.646201, 2.510714}));
}

TEST(Anova, NegbinHoldsTheta) {
  // car::Anova(MASS::glm.nb(some ~ x + g, d))
  EXPECT_TRUE(agree(statistics({.formula = "some ~ x + g", .family = "negbin"}, {.type = 2}),
                    {22.191444, 1.4617045}));
}

TEST(Anova, ZerosHaveTheirOwnTable) {
  // Twice the logLik that pscl::zeroinfl(some ~ x + g | z, d) loses without each term
  const Result result =
      anova({.formula = "some ~ x + g", .family = "poisson", .zero_inflated = "~ z"}, sample(),
            {.type = 2});
  EXPECT_TRUE(agree(column(result, "table", "statistic"), {37.523064, 3.3517241}));
  EXPECT_TRUE(agree(column(result, "zero_table", "statistic"), {4.7470543}));
}

TEST(Anova, AnEmptyCellCostsADegreeOfFreedom) {
  // anova(glm(count ~ g * factor(w), poisson, d, subset = !(g == "b" & w == 2)))
  const Result result = anova(
      {.formula = "count ~ g * factor(w)", .family = "poisson", .where = "!(g == 'b' & w == 2)"},
      sample());
  EXPECT_THAT(cells(result, "df"), ElementsAre(3, 2, 5));
  EXPECT_TRUE(agree(cells(result, "statistic"), {11.643204, 3.3142515, 6.6224132}));
}

TEST(Anova, SeparationLeavesTheLikelihoodRatioButNotWald) {
  // car::Anova(glm(I(yes * live) ~ x + g, binomial, d))
  const Spec spec{.formula = kSeparated + " ~ x + g", .family = "binomial"};
  EXPECT_TRUE(agree(statistics(spec, {.type = 2}), {8.5624068, 34.893596}));
  const Result wald = anova(spec, sample(), {.type = 2, .test = "wald"});
  EXPECT_TRUE(std::isnan(cells(wald, "statistic")[1]));
  EXPECT_TRUE(has_note(wald, "no_test"));
}

TEST(Anova, ScoreTestAfterTermsThatSeparateTogether) {
  // The first two terms differ only in rows without successes, which so drop out:
  // drop1(glm(yes ~ z + x, binomial, d, subset = live == 1), test = "Rao")
  const Spec spec{.formula = kSeparated + " ~ I(3 * z) + I(z + (1 - live) * t) + x",
                  .family = "binomial"};
  EXPECT_TRUE(agree({statistics(spec, {.test = "rao"})[2]}, {7.6303288}));
}

TEST(Anova, WaldTestsOfARawQuarticInYears) {
  // anova(lm(real ~ x + I(x^2) + I(x^3) + I(x^4) + z, d)), whose terms span the same in turn
  const Spec spec{.formula =
                      "real ~ I(2000 + 8 * x) + I((2000 + 8 * x)^2) + I((2000 + 8 * x)^3) + "
                      "I((2000 + 8 * x)^4) + z"};
  for (const char* test : {"f", "wald"}) {
    EXPECT_TRUE(agree(statistics(spec, {.test = test}),
                      {15.686608, 1.4901013, 3.2712975, 9.2748013, 2.1752298}, 1e-4))
        << test;
  }
}

TEST(Anova, Refusals) {
  const auto why = [](const Spec& spec, const AnovaOptions& options) {
    return refusal([&] { anova(spec, sample(), options); });
  };
  EXPECT_THAT(why({.formula = "real ~ 1"}, {}), HasSubstr("no terms to test"));
  EXPECT_THAT(why({.formula = "real ~ x"}, {.type = 4}), HasSubstr("Give 1, 2 or 3"));
  EXPECT_THAT(why({.formula = "real ~ x"}, {.test = "t"}), HasSubstr("--test"));
  EXPECT_THAT(why({.formula = "count ~ x", .family = "poisson"}, {.test = "f"}),
              HasSubstr("quasipoisson"));
  EXPECT_THAT(why({.formula = "real ~ x", .vcov = "HC3"}, {.test = "lrt"}),
              HasSubstr("Use --test wald"));
  EXPECT_THAT(why({.formula = "yes ~ x", .family = "binomial", .firth = true}, {.test = "rao"}),
              HasSubstr("no score test"));
}

TEST(Permute, TheStatisticOfALinearModelIsF) {
  // anova(lm(real ~ g, d)), whose p-value is 0.28
  const Result result = permute({.formula = "real ~ g"}, sample(), {.draws = 1999});
  EXPECT_TRUE(agree(cells(result, "statistic"), {1.2805229}));
  EXPECT_NEAR(cells(result, "p_value")[0], 0.28, 0.05);
}

TEST(Permute, SaysWhyATermHasNoTest) {
  const Result aliased = permute({.formula = "real ~ x + I(2 * x) + z"}, sample(), {.draws = 9});
  EXPECT_THAT(cells(aliased, "df"), ElementsAre(0, 0, 1));
  EXPECT_THAT(aliased.notes.back().message, HasSubstr("no test of x and I(2 * x)"));

  // Without g, a mean in proportion to x is negative in some rows.
  const Result unfit =
      permute({.formula = "count ~ 0 + x + g", .family = "poisson", .link = "identity"}, sample(),
              {.draws = 9});
  EXPECT_GT(cells(unfit, "p_value")[0], 0);
  EXPECT_TRUE(std::isnan(cells(unfit, "p_value")[1]));
  EXPECT_TRUE(has_note(unfit, "no_test"));
}

TEST(Permute, Refusals) {
  EXPECT_THAT(refusal([] { permute({.formula = "real ~ x", .cluster = "site"}, sample()); }),
              HasSubstr("can't be permuted freely"));
  EXPECT_THAT(refusal([] { permute({.formula = "real ~ x"}, sample(), {.draws = 0}); }),
              HasSubstr("0 draws"));
}

}  // namespace
}  // namespace linkfit::test
