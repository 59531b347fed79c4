#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

Result compared(const std::vector<Spec>& specs) { return compare(specs, sample()); }

TEST(Compare, NestedModelsOnTheRowsThatAllCanUse) {
  // AIC() and anova(test = "LRT") of these, with subset = !is.na(gappy)
  const Result result = compared({{.formula = "count ~ 1", .family = "poisson"},
                                  {.formula = "count ~ gappy", .family = "poisson"},
                                  {.formula = "count ~ gappy + g", .family = "poisson"}});
  EXPECT_THAT(cells(result, "df"), ElementsAre(1, 2, 5));
  EXPECT_TRUE(agree(cells(result, "aic"), {504.63239, 467.9122, 471.44249}));
  EXPECT_TRUE(agree(cells(result, "statistic"), {kUndefined, 38.720192, 2.4697144}));
  EXPECT_TRUE(agree(cells(result, "p_value"), {kUndefined, 4.89123e-10, 0.48078923}));
  EXPECT_NEAR(cells(result, "weight")[1], 1 / (1 + std::exp((467.9122 - 471.44249) / 2)), 1e-5);
  EXPECT_TRUE(has_note(result, "rows_dropped"));
}

TEST(Compare, FindsNestingByTheColumnsAndTestsLinearModelsByF) {
  // anova(lm(real ~ x, d), lm(real ~ poly(x, 3), d)); the third model doesn't nest the second
  const Result result = compared(
      {{.formula = "real ~ x"}, {.formula = "real ~ poly(x, 3)"}, {.formula = "real ~ x + g"}});
  EXPECT_TRUE(agree(cells(result, "p_value"), {kUndefined, 0.11525415, kUndefined}));
}

TEST(Compare, FitsModelsAgainOnlyWhereItMust) {
  const auto p_value = [](const char* special, const char* general, const Table& data) {
    const std::vector models{fit({special}, sample()), fit({general}, sample())};
    return cells(compare(models, data), "p_value")[1];
  };
  // For one more coefficient, the F test is the t test.
  EXPECT_NEAR(p_value("real ~ x", "real ~ x + z", Table()),
              fit({"real ~ x + z"}, sample()).coefficients()[2].p_value, 1e-9);
  EXPECT_NEAR(p_value("real ~ z", "real ~ z + gappy", sample()),
              fit({"real ~ z + gappy"}, sample()).coefficients()[2].p_value, 1e-9);
  // anova(lm(real ~ x, d), lm(real ~ poly(x, 3), d))
  EXPECT_NEAR(p_value("real ~ x", "real ~ poly(x, 3)", sample()), 0.11525415, 1e-7);
}

TEST(Compare, PoissonLiesOnTheEdgeOfNegbin) {
  // Twice the gain in logLik from glm to MASS::glm.nb, and half of its pchisq(, 1)
  const Result result = compared({{.formula = "some ~ x + g", .family = "poisson"},
                                  {.formula = "some ~ x + g", .family = "negbin"}});
  EXPECT_TRUE(agree(cells(result, "statistic"), {kUndefined, 65.318725}));
  EXPECT_TRUE(agree(cells(result, "p_value"), {kUndefined, 3.1856532e-16}));
  EXPECT_TRUE(has_note(result, "boundary_test"));
}

TEST(Compare, Refusals) {
  const auto why = [](const std::vector<Spec>& specs) { return refusal([&] { compared(specs); }); };
  const Spec counts{.formula = "count ~ x", .family = "poisson"};
  EXPECT_THAT(why({counts}), HasSubstr("2 to"));
  EXPECT_THAT(why({counts, {.formula = "count ~ x", .family = "quasipoisson"}}),
              HasSubstr("no likelihood"));
  EXPECT_THAT(why({counts, {.formula = "count ~ x"}}), HasSubstr("density"));
  EXPECT_THAT(why({counts, {.formula = "count ~ z", .family = "poisson", .firth = true}}),
              HasSubstr("--firth"));
  EXPECT_THAT(why({{.formula = "amount ~ x"}, {.formula = "log(amount) ~ x"}}),
              HasSubstr("lognormal"));
  const std::vector<Model> fitted{fit({.formula = "real ~ z"}, sample()),
                                  fit({.formula = "real ~ gappy"}, sample())};
  EXPECT_THAT(refusal([&] { compare(fitted); }), HasSubstr("120 and 112"));
}

// AIC() of glm(yes ~ ..., binomial, d) for the ten subsets that keep x and g with x:g, and with
// k = log(120) for BIC.
const Spec kChoices{.formula = "yes ~ x * g + z", .family = "binomial"};

TEST(Select, RanksEverySubsetThatKeepsMarginality) {
  const Result result = select(kChoices, sample(), {.best = 100});
  EXPECT_TRUE(agree(cells(result, "aic"), {158.20158, 158.61852, 161.4014, 162.05934, 164.31642,
                                           164.8901, 166.27803, 168.0552, 169.59694, 171.5276}));
  EXPECT_THAT(cells<Texts>(result, "terms")[0], ElementsAre("x", "z"));
}

TEST(Select, BothSearchesByCriterionAndSize) {
  for (const char* method : {"exhaustive", "stepwise"}) {
    SCOPED_TRACE(method);
    const Result bic =
        select(kChoices, sample(), {.method = method, .criterion = "bic", .best = 1});
    EXPECT_THAT(cells<Texts>(bic, "terms"), ElementsAre(ElementsAre("x")));
    EXPECT_TRUE(agree(cells(bic, "bic"), {164.1935}));
    const Result three = select(kChoices, sample(), {.size = 3, .method = method, .best = 1});
    EXPECT_THAT(cells<Texts>(three, "terms"), ElementsAre(ElementsAre("x", "g", "z")));
  }
}

TEST(Select, Refusals) {
  const auto why = [](const Spec& spec, const SelectOptions& options = {}) {
    return refusal([&] { select(spec, sample(), options); });
  };
  EXPECT_THAT(why(kChoices, {.size = 5}), HasSubstr("Give 0 to 4"));
  EXPECT_THAT(why({.formula = "real ~ 1"}), HasSubstr("no terms"));
  EXPECT_THAT(why({.formula = "count ~ x", .family = "quasipoisson"}), HasSubstr("no likelihood"));
  EXPECT_THAT(why({.formula = "real ~ x", .cluster = "site"}), HasSubstr("robust"));
}

Result surface_over(const Spec& spec, const std::string& grid) {
  return surface(spec, sample(), {{GridAxis::parse(grid)}});
}

TEST(Surface, HasTheOtherCoefficientsAtTheirBest) {
  // logLik(glm(yes ~ z + offset(v * x), binomial, d)) for v in 0:2
  const Result result = surface_over({.formula = "yes ~ x + z", .family = "binomial"}, "x=0:2:1");
  EXPECT_TRUE(agree(column(result, "points", "log_lik"), {-81.139015, -76.106193, -79.772316}));
  EXPECT_TRUE(agree({value_of(result, "best.log_lik")}, {-76.106193}));
  EXPECT_THAT(column(result, "best.coefficients", "estimate"), ElementsAre(1));
}

TEST(Surface, RoundAMaximumOnABoundOfTheLink) {
  // optimize() of the sum of dbinom or dpois, over the intercepts that keep every mean valid
  const Result risks = surface_over(
      {.formula = "I(yes | x > 0.3) ~ x", .family = "binomial", .link = "log"}, "x=0:2:0.5");
  EXPECT_TRUE(has_note(risks, "boundary"));
  EXPECT_TRUE(agree(column(risks, "points", "log_lik"),
                    {-79.880688, -56.5627814, -59.9956937, -75.0109999, -93.9871593}));
  const Result counts = surface_over({.formula = "I(1e6 * floor(count * pmax(x + 0.5, 0))) ~ x",
                                      .family = "poisson",
                                      .link = "identity"},
                                     "x=1e6:5e6:1e6");
  EXPECT_TRUE(agree(column(counts, "points", "log_lik"),
                    {-196901605, -154284484, -177834913, -233068978, -305663906}));
}

TEST(Surface, SaysThatPointsHaveNoValue) {
  const Result result = surface_over(
      {.formula = "amount ~ 1", .family = "gamma", .link = "identity"}, "(Intercept)=-1:3:2");
  EXPECT_TRUE(std::isnan(column(result, "points", "log_lik")[0]));
  EXPECT_TRUE(has_note(result, "no_fit"));
}

TEST(Surface, Refusals) {
  const auto why = [](const std::string& grid) {
    return refusal([&] { surface_over(kChoices, grid); });
  };
  EXPECT_THAT(why("x=0:1"), HasSubstr("TERM=FROM:TO:STEP"));
  EXPECT_THAT(why("x=1:0:0.1"), HasSubstr("Go upwards"));
  EXPECT_THAT(why("t=0:1:0.1"), HasSubstr("no coefficient 't'"));
  EXPECT_THAT(why("x=0:1:1e-9"), HasSubstr("Use longer steps"));
}

Numbers power_of(const Spec& spec) {
  const Result result = boxcox(spec, sample());
  return {value_of(result, "lambda"), value_of(result, "lower"), value_of(result, "upper")};
}

TEST(Boxcox, TheExactMaximumAndItsInterval) {
  // optimize() and uniroot() on -n/2 log(RSS of lm.wfit on (y^l - 1) / l) + l sum(log(y))
  EXPECT_TRUE(agree(power_of({.formula = "amount ~ x", .weights = "w"}),
                    {0.017019971, -0.16834113, 0.2046654}, 1e-5));
  EXPECT_TRUE(agree(power_of({.formula = "amount ~ 0 + z + t"}),
                    {0.11056546, -0.10770579, 0.32668753}, 1e-5));
  // With an intercept, the unit of the response doesn't matter.
  EXPECT_TRUE(agree(power_of({.formula = "I(1e12 * amount) ~ x", .weights = "w"}),
                    {0.017019971, -0.16834113, 0.2046654}, 1e-5));
}

TEST(Boxcox, Refusals) {
  const auto why = [](const Spec& spec) { return refusal([&] { power_of(spec); }); };
  EXPECT_THAT(why({.formula = "count ~ x"}), HasSubstr("I(count + 1)"));
  EXPECT_THAT(why({.formula = "amount ~ x", .family = "gamma"}), HasSubstr("gaussian"));
  EXPECT_THAT(why({.formula = "amount ~ x", .offset = "z"}), HasSubstr("offset"));
}

}  // namespace
}  // namespace linkfit::test
