#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

/// Of the 1st and the 50th row fitted, what R gives as fitted(m), m$linear.predictors, resid(m) of
/// the types response, pearson and deviance, rstandard(m), hatvalues(m) and cooks.distance(m).
Numbers two_rows(const Spec& spec) {
  const Result result = residuals(spec, sample());
  Numbers all;
  for (const char* key : {"fitted", "linear_predictor", "response", "pearson", "deviance",
                          "standardized", "hat", "cooks_distance"}) {
    const Numbers own = cells(result, key);
    all.insert(all.end(), {own.at(0), own.at(49)});
  }
  return all;
}

Numbers first_four(const Spec& spec, const std::string& key) {
  Numbers all = cells(residuals(spec, sample()), key);
  all.resize(4);
  return all;
}

TEST(Residuals, WeightedGammaWithAFallingLink) {
  // glm(amount ~ x + g, Gamma, d, weights = w)
  EXPECT_TRUE(agree(two_rows({.formula = "amount ~ x + g", .family = "gamma", .weights = "w"}),
                    {2.2019105, 3.1634928, 0.45415106, 0.3161063, 0.54370434, -1.0886754, 0.2469239,
                     -0.48668344, 0.22910374, -0.55737398, 0.21994556, -0.53924244, 0.01679876,
                     0.03186993, 0.00019202471, 0.0014596384}));
}

TEST(Residuals, TrialsAreOnTheScaleOfProportions) {
  // glm(cbind(hits, 5 - hits) ~ x, binomial("cloglog"), d)
  EXPECT_TRUE(agree(
      two_rows({.formula = "cbind(hits, 5 - hits) ~ x", .family = "binomial", .link = "cloglog"}),
      {0.3849382, 0.52282143, -0.72147972, -0.30128823, 0.2150618, -0.12282143, 0.98831046,
       -0.54984716, 0.97059172, -0.55057382, 0.98686171, -0.55294784, 0.032701377, 0.0085683452,
       0.017068749, 0.0013177268}));
}

TEST(Residuals, ExposureAndMissingRows) {
  // glm(count ~ gappy + offset(log(t)), poisson, d)
  const Spec spec{.formula = "count ~ gappy", .family = "poisson", .exposure = "t"};
  EXPECT_TRUE(
      agree(two_rows(spec), {1.9613243, 1.5793666, 0.67361992, 0.4570239, 0.038675684, -0.57936662,
                             0.02761616, -0.46101175, 0.027526137, -0.49465691, 0.027613304,
                             -0.49595231, 0.006303461, 0.0052170722, 2.4342664e-06, 0.0005602272}));
  const Result kept = residuals(spec, sample(), {.keep = {"g"}});
  EXPECT_EQ(cells(kept, "row").size(), 112U);
  EXPECT_EQ(cells(kept, "row")[16], 19);
  EXPECT_EQ(cells<std::string>(kept, "g")[16], "c");
}

TEST(Residuals, NegbinHoldsTheta) {
  // MASS::glm.nb(some ~ x + g, d)
  EXPECT_TRUE(agree(two_rows({.formula = "some ~ x + g", .family = "negbin"}),
                    {0.92339764, 1.8130393, -0.07969533, 0.59500461, -0.92339764, 0.1869607,
                     -0.75503334, 0.093255194, -1.1987945, 0.090885848, -1.225315, 0.092497255,
                     0.042819185, 0.034538767, 0.0053285947, 6.4448557e-05}));
}

TEST(Residuals, CensoredAndInflatedModels) {
  // resid(survival::survreg(Surv(amount, event) ~ x, d), "deviance")
  EXPECT_TRUE(
      agree(first_four({.formula = "Surv(amount, event) ~ x", .family = "weibull"}, "deviance"),
            {1.362994, -0.50234864, 1.272109, -0.79423828}));
  // resid(pscl::zeroinfl(some ~ x + g | z, d), "pearson")
  EXPECT_TRUE(
      agree(first_four({.formula = "some ~ x + g", .family = "poisson", .zero_inflated = "~ z"},
                       "pearson"),
            {-0.70918867, -1.1539302, -0.96010494, 0.18585029}, 1e-5));
}

TEST(Residuals, QuantilesOfAContinuousResponse) {
  // With m <- glm(amount ~ x, Gamma("log"), d) and its dispersion phi:
  // qnorm(pgamma(amount, 1 / phi, scale = fitted(m) * phi))
  EXPECT_TRUE(
      agree(first_four({.formula = "amount ~ x", .family = "gamma", .link = "log"}, "quantile"),
            {0.70900609, 0.12077397, 0.57738354, -0.1870524}));
}

TEST(Residuals, QuantilesOfAYesOrNoLieWithinTheirStep) {
  const Result result = residuals({.formula = "yes ~ x", .family = "binomial"}, sample());
  const Numbers fitted = cells(result, "fitted");
  const Numbers quantiles = cells(result, "quantile");
  const Numbers response = cells(result, "response");
  for (int i = 0; i < kRows; ++i)
    EXPECT_EQ(std::erfc(quantiles[i] / std::sqrt(2)) / 2 < fitted[i], response[i] > 0) << i;
}

TEST(Residuals, SeparatedRowsAreAtTheirLimit) {
  const Result result =
      residuals({.formula = kSeparated + " ~ x + g", .family = "binomial"}, sample());
  for (const char* key : {"fitted", "response", "pearson", "deviance"})
    EXPECT_EQ(cells(result, key)[3], 0) << key;
  EXPECT_EQ(cells(result, "linear_predictor")[3], -std::numeric_limits<double>::infinity());
}

TEST(Residuals, SaysWhyThereAreNoQuantiles) {
  for (const char* family : {"quasibinomial", "binomial"}) {
    const Result result = residuals({.formula = "share ~ x", .family = family}, sample());
    EXPECT_TRUE(std::isnan(cells(result, "quantile")[0])) << family;
    EXPECT_TRUE(has_note(result, "no_distribution")) << family;
  }
}

}  // namespace
}  // namespace linkfit::test
