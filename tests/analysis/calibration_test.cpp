// Tests reject a true hypothesis 5% of the time, and 95% intervals miss the truth as often. A count
// fails if the binomial distribution puts it beyond 1 in 10,000. Most methods are exact only in the
// limit, so a long enough run finds them out at these sample sizes.

#include <array>
#include <numbers>

#include "analysis/simulated.h"

namespace linkfit::test::simulated {
namespace {

using enum Tally::Claim;

const Control kAlone{.threads = 1};

double p_value(const Result& result, std::size_t row) { return cells(result, "p_value").at(row); }

TEST(Calibration, AnovaOfALogisticModel) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const Table data = rows_of(300, dice, [&](const Unit& u) { return dice.logistic(u.z + u.h); });
    for (const std::string test : {"lrt", "rao", "wald"}) {
      const Result result = anova({"y ~ g + h + z", "binomial"}, data, {2, test}, kAlone);
      tally.test("logistic, type 2, " + test, p_value(result, 0));
    }
  });
}

// g has an effect at each level of h, and none on average over them.
TEST(Calibration, AnovaOfType3AveragesOverAnInteraction) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const auto effect = [](const Unit& u) { return (u.g - 1) * (u.h - 0.5); };
    const Table counts =
        rows_of(120, dice, [&](const Unit& u) { return dice.poisson(std::exp(1.5 + effect(u))); });
    for (const std::string test : {"lrt", "rao", "wald"}) {
      const Result result = anova({"y ~ g * h", "poisson"}, counts, {3, test}, kAlone);
      tally.test("poisson, type 3, " + test, p_value(result, 0));
    }
    const Table data = rows_of(24, dice, [&](const Unit& u) { return effect(u) + dice.normal(); });
    tally.test("gaussian, type 3, f", p_value(anova({"y ~ g * h"}, data, {3}, kAlone), 0));
  });
}

TEST(Calibration, FAllowsForTheDispersion) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const Table data = rows_of(24, dice, [&](const Unit& u) { return u.h + dice.normal(); });
    tally.test("gaussian, type 2, f", p_value(anova({"y ~ g * h"}, data, {2}, kAlone), 0));
    const Table amounts =
        rows_of(120, dice, [&](const Unit& u) { return dice.gamma(std::exp(u.z / 2), 5); });
    tally.test("gamma, type 2, f",
               p_value(anova({"y ~ x + z", "gamma", "log"}, amounts, {2}, kAlone), 0));
    const Table counts = rows_of(
        120, dice, [&](const Unit& u) { return 3 * dice.poisson(std::exp(2 + (u.z / 2))); });
    tally.test("quasipoisson, type 2, f",
               p_value(anova({"y ~ x + z", "quasipoisson"}, counts, {2}, kAlone), 0));
  });
}

// y depends strongly on z, and x only seems to matter, as it goes with z. With 19 permutations the
// least p-value is just 5%.
TEST(Calibration, PermutationsAllowForACovariate) {
  repeat(2, [](Dice& dice, Tally& tally) {
    const auto test = [&](const std::string& family, const Table& data) {
      const Result result = permute({"y ~ x + z", family}, data, {19, dice.seed()}, kAlone);
      tally.test("permute, " + family, p_value(result, 0));
    };
    test("gaussian",
         rows_of(30, dice, [&](const Unit& u) { return (3 * u.z) + std::exp(dice.normal()); }));
    test("binomial", rows_of(100, dice, [&](const Unit& u) { return dice.logistic(2 * u.z); }));
    test("poisson", rows_of(100, dice, [&](const Unit& u) { return dice.poisson(std::exp(u.z)); }));
  });
}

TEST(Calibration, ProfileIntervals) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const Table answers = rows_of(100, dice, [&](const Unit& u) { return dice.logistic(u.x); });
    tally.interval("profile, logistic", confint({"y ~ x", "binomial"}, answers, {}, kAlone), 1, 1);
    const Table counts =
        rows_of(30, dice, [&](const Unit& u) { return dice.poisson(std::exp(u.x / 2)); });
    tally.interval("profile, poisson", confint({"y ~ x", "poisson"}, counts, {}, kAlone), 1, 0.5);
  });
}

ConfintOptions resampling(const std::string& what, const std::string& interval, Dice& dice) {
  return {.resample = what, .interval = interval, .draws = 199, .seed = dice.seed()};
}

TEST(Calibration, BootstrapIntervals) {
  repeat(4, [](Dice& dice, Tally& tally) {
    const Table data = rows_of(200, dice, [&](const Unit& u) { return u.x + dice.gamma(1, 2); });
    for (const auto& [what, interval] : {std::pair("rows", "percentile"), std::pair("rows", "bca"),
                                         std::pair("parametric", "percentile")}) {
      tally.interval(std::string("bootstrap, ") + what + ", " + interval,
                     confint({"y ~ x"}, data, resampling(what, interval, dice), kAlone), 1, 1);
    }
  });
}

/// The five rows of a site share an error as large as their own, and the intercept is 0.
Table sites(int count, Dice& dice) {
  double shared = 0;
  return rows_of(5 * count, dice, [&](const Unit& u) {
    if (u.row % 5 == 0) shared = dice.normal();
    return u.x + shared + dice.normal();
  });
}

TEST(Calibration, BootstrapOfClusters) {
  repeat(4, [](Dice& dice, Tally& tally) {
    tally.interval("bootstrap, clusters",
                   confint({.formula = "y ~ x", .cluster = "site"}, sites(60, dice),
                           resampling("clusters", "percentile", dice), kAlone),
                   0, 0);
  });
}

TEST(Calibration, RobustErrors) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const Table data =
        rows_of(100, dice, [&](const Unit& u) { return u.x + (u.x * dice.normal()); });
    tally.interval("HC3", confint({.formula = "y ~ x", .vcov = "HC3"}, data, {}, kAlone), 1, 1);
    tally.interval("clustered errors",
                   confint({.formula = "y ~ x", .cluster = "site"}, sites(60, dice), {}, kAlone), 0,
                   0);
  });
}

TEST(Calibration, TestsOnABoundary) {
  repeat(2, [](Dice& dice, Tally& tally) {
    const Table data =
        rows_of(300, dice, [&](const Unit& u) { return dice.poisson(std::exp(0.7 + (u.x / 3))); });
    const auto against = [&](const Spec& wider) {
      return p_value(compare(std::array{Spec{"y ~ x", "poisson"}, wider}, data, kAlone), 1);
    };
    tally.test("poisson against negbin", against({"y ~ x", "negbin"}));
    tally.test("poisson against zero-inflated",
               against({.formula = "y ~ x", .family = "poisson", .zero_inflated = "~ 1"}));
  });
}

TEST(Calibration, AnyOfAllPairs) {
  repeat(2, [](Dice& dice, Tally& tally) {
    const Table data = rows_of(25, dice, [&](const Unit&) { return dice.normal(); });
    for (const auto& [adjust, claim] : {std::pair("tukey", exactly), std::pair("holm", at_most)}) {
      const Result result = effects({"y ~ factor(site)"}, data,
                                    {.means = "site", .pairs = true, .adjust = adjust}, kAlone);
      tally.test(adjust, std::ranges::min(column_of(result, "pairs", "p_value")), claim);
    }
  });
}

TEST(Calibration, MeansAndSlopes) {
  repeat(1, [](Dice& dice, Tally& tally) {
    constexpr int kCount = 200;
    double slope = 0;
    const Table answers = rows_of(kCount, dice, [&](const Unit& u) {
      const double chance = 1 / (1 + std::exp((u.z - u.x) / 2));
      slope += chance * (1 - chance) / 2 / kCount;
      return dice.chance(chance);
    });
    tally.interval("slope", effects({"y ~ x + z", "binomial"}, answers, {.slopes = true}, kAlone),
                   0, slope);
    const Table counts =
        rows_of(60, dice, [&](const Unit& u) { return dice.poisson(std::exp(1 + u.h - u.g)); });
    tally.interval("mean", effects({"y ~ g + h", "poisson"}, counts, {.means = "g"}, kAlone), 0,
                   std::exp(1.5));
  });
}

TEST(Calibration, BoxCox) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const Table data = rows_of(
        100, dice, [&](const Unit& u) { return std::pow(8 + u.x + (dice.normal() / 2), 2); });
    tally.interval("boxcox", boxcox({"y ~ x"}, data, {}, kAlone), 0, 0.5);
  });
}

TEST(Calibration, PredictionIntervals) {
  repeat(1, [](Dice& dice, Tally& tally) {
    const auto predict = [&](const Spec& spec, int count, Tally::Claim claim, const auto& draw) {
      const Model model = fit(spec, rows_of(count, dice, draw), kAlone);
      const Table fresh = rows_of(1, dice, draw);
      tally.interval("prediction, " + spec.family,
                     model.predict(fresh, {.interval = "prediction"}, kAlone), 0,
                     numbers_of(fresh, "y")[0], claim);
    };
    const auto mean = [](const Unit& u) { return std::exp(2 + (u.x / 2)); };
    predict({"y ~ x", "gaussian"}, 8, exactly, [&](const Unit& u) { return u.x + dice.normal(); });
    predict({"y ~ x", "gamma", "log"}, 60, exactly,
            [&](const Unit& u) { return dice.gamma(mean(u), 3); });
    predict({"y ~ x", "lognormal"}, 60, exactly,
            [&](const Unit& u) { return mean(u) * std::exp(dice.normal()); });
    predict({"y ~ x", "poisson"}, 30, at_most,
            [&](const Unit& u) { return dice.poisson(mean(u)); });
    predict({"y ~ x", "negbin"}, 60, at_most,
            [&](const Unit& u) { return dice.negbin(mean(u), 3); });
  });
}

// Fitting ties the residuals to each other, which only brings their counts closer to the expected.
TEST(Calibration, QuantileResidualsAreStandardNormal) {
  repeat(100, [](Dice& dice, Tally& tally) {
    constexpr int kCount = 1000;
    const auto count = [&](const std::string& name, const Spec& spec, const Table& data) {
      for (const double residual :
           cells(residuals(spec, data, {dice.seed()}, kAlone), "quantile")) {
        ASSERT_TRUE(std::isfinite(residual)) << name;
        for (const int cut : {-2, -1, 0, 1, 2}) {
          tally.add(name + ", below " + std::to_string(cut), residual < cut,
                    std::erfc(-cut / std::numbers::sqrt2) / 2);
        }
      }
    };
    count("counts", {"y ~ x", "poisson"},
          rows_of(kCount, dice, [&](const Unit& u) { return dice.poisson(std::exp(u.x)); }));
    count("yes/no", {"y ~ x", "binomial"},
          rows_of(kCount, dice, [&](const Unit& u) { return dice.logistic(u.x - 1); }));
    count("zero-inflated", {.formula = "y ~ x", .family = "poisson", .zero_inflated = "~ z"},
          rows_of(kCount, dice, [&](const Unit& u) {
            const double kept = dice.logistic(1 + u.z);
            return kept * dice.poisson(std::exp(1 + (u.x / 2)));
          }));
    Numbers events;
    Table times = rows_of(kCount, dice, [&](const Unit& u) {
      const double time = std::exp(u.x / 2) * std::sqrt(dice.gamma(1, 1));
      const double end = 3 * dice.uniform();
      events.push_back(time < end ? 1 : 0);
      return std::min(time, end);
    });
    count("censored", {"Surv(y, event) ~ x", "weibull"}, times.add("event", events));
  });
}

}  // namespace
}  // namespace linkfit::test::simulated
