#include "analysis/fixtures.h"
#include "base/probability.h"

namespace linkfit::test {
namespace {

Numbers limits(const Result& result, std::size_t row, const std::string& table = "intervals") {
  return {column(result, table, "lower").at(row), column(result, table, "upper").at(row)};
}

// The profiles are from uniroot() on the scaled deviance of the model with offset(v * x) for x,
// less qchisq(0.95, 1). R's confint() interpolates, and has fewer digits.

TEST(Profile, Logistic) {
  // glm(yes ~ x + z, binomial, d)
  const Result result =
      confint({.formula = "yes ~ x + z", .family = "binomial"}, sample(), {.exponentiate = true});
  EXPECT_TRUE(agree(limits(result, 1), {0.38891028, 1.7220632}));
  EXPECT_TRUE(agree({cells(result, "ratio_upper")[1]}, {std::exp(1.7220632)}));
}

TEST(Profile, GammaIsScaledByThePearsonDispersion) {
  // glm(amount ~ x, Gamma("log"), d)
  const Spec spec{.formula = "amount ~ x", .family = "gamma", .link = "log"};
  EXPECT_TRUE(agree(limits(confint(spec, sample()), 1), {0.24308812, 0.69433142}));
}

TEST(Profile, CensoredWeibullRefitsItsScale) {
  // survival::survreg(Surv(amount, event) ~ x, d)
  const Spec spec{.formula = "Surv(amount, event) ~ x", .family = "weibull"};
  EXPECT_TRUE(agree(limits(confint(spec, sample()), 1), {0.16059479, 0.58172978}));
}

TEST(Profile, Theta) {
  // glm(some ~ x + g, MASS::negative.binomial(v), d), against glm.nb
  const Result result = confint({.formula = "some ~ x + g", .family = "negbin"}, sample());
  EXPECT_TRUE(agree(limits(result, 0, "parameter_intervals"), {0.93431764, 2.5060641}));
}

TEST(Profile, AnInfiniteEstimateHasOneFiniteLimit) {
  // glm(I(yes * live) ~ x + offset(v * (1 - live)), binomial, d), against the fit of the live rows
  const Spec spec{.formula = kSeparated + " ~ x + I(1 - live)", .family = "binomial"};
  EXPECT_TRUE(agree(limits(confint(spec, sample()), 2), {-kInfinity, -2.6715619}));
  const Result wald = confint(spec, sample(), {.method = "wald"});
  EXPECT_TRUE(agree(limits(wald, 2), {kUndefined, kUndefined}));
  EXPECT_TRUE(has_note(wald, "no_limit"));
}

TEST(Profile, NoEventsAtAll) {
  // The deviance of a mean m is 2 n m, and 3.8414588 is qchisq(0.95, 1).
  const Result result = confint({.formula = "I(0 * yes) ~ 1", .family = "poisson"}, sample());
  EXPECT_TRUE(agree(limits(result, 0), {-kInfinity, std::log(3.8414588 / (2 * kRows))}));
}

TEST(Confint, ALinearModelHasTIntervals) {
  // confint(lm(real ~ x, d, weights = w), level = 0.9)
  for (const char* method : {"profile", "wald"}) {
    const Result result = confint({.formula = "real ~ x + I(2 * x)", .weights = "w"}, sample(),
                                  {.method = method, .level = 0.9});
    EXPECT_TRUE(agree(cells(result, "lower"), {0.69994558, 0.40826487, kUndefined})) << method;
    EXPECT_TRUE(agree(cells(result, "upper"), {1.1245564, 1.0967943, kUndefined})) << method;
  }
}

TEST(Confint, Wald) {
  // confint.default(glm(yes ~ x + z, binomial, d))
  const Result result =
      confint({.formula = "yes ~ x + z", .family = "binomial"}, sample(), {.method = "wald"});
  EXPECT_TRUE(agree(cells(result, "lower"), {-0.4679466, 0.37198606, -2.3849151}));
  EXPECT_TRUE(agree(cells(result, "upper"), {0.97594046, 1.6982465, 0.28647162}));
}

TEST(Bootstrap, PercentilesAndTheirCorrection) {
  // boot::boot.ci of the slope of lm(amount ~ x, d), from 100,000 draws. With 20,000, a limit's
  // standard error is about 0.008, and the correction moves each by over 0.05.
  for (const auto& [interval, lower, upper] :
       {std::tuple("percentile", 0.8467, 2.4105), std::tuple("bca", 0.7745, 2.3547)}) {
    const Numbers found = limits(
        confint({.formula = "amount ~ x"}, sample(), {.interval = interval, .draws = 20'000}), 1);
    EXPECT_NEAR(found[0], lower, 0.03) << interval;
    EXPECT_NEAR(found[1], upper, 0.03) << interval;
  }
}

TEST(Confint, Refusals) {
  const auto why = [](const Spec& spec, const ConfintOptions& options) {
    return refusal([&] { confint(spec, sample(), options); });
  };
  const Spec linear{.formula = "real ~ x"};
  const Spec clustered{.formula = "real ~ x", .cluster = "site"};
  EXPECT_THAT(why(linear, {.level = 95}), HasSubstr("level"));
  EXPECT_THAT(why(linear, {.method = "wald", .interval = "bca"}),
              HasSubstr("go with --method bootstrap"));
  EXPECT_THAT(why(linear, {.method = "bootstrap", .draws = 10}), HasSubstr("Ask for 39 to"));
  EXPECT_THAT(why(linear, {.resample = "clusters"}), HasSubstr("--cluster"));
  EXPECT_THAT(why(clustered, {.method = "profile"}), HasSubstr("would ignore the robust errors"));
  EXPECT_THAT(why(clustered, {.resample = "rows"}), HasSubstr("independent"));
  EXPECT_THAT(why({.formula = "count ~ x", .family = "quasipoisson"}, {.resample = "parametric"}),
              HasSubstr("no likelihood"));
  EXPECT_THAT(
      why({.formula = "Surv(amount, event) ~ x", .family = "weibull"}, {.resample = "parametric"}),
      HasSubstr("censored"));
}

}  // namespace
}  // namespace linkfit::test
