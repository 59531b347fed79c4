// How often `suggest` misses the true family, and `check` flags a true model or passes a false one.
// A count fails if the binomial distribution puts it beyond 1 in 10,000. docs/checks.md has the
// rates of a longer run.

#include <numbers>

#include "analysis/fixtures.h"
#include "analysis/simulated.h"
#include "linkfit/advice.h"

namespace linkfit::test::simulated {
namespace {

using enum Tally::Claim;

const Control kAlone{.threads = 1};
const std::string kFormula = "y ~ x + g";
/// A censored time is drawn as its negative.
const std::string kCensored = "Surv(abs(y), y > 0) ~ x + g";

double eta_of(const Unit& u) { return (0.5 * u.x) + (0.3 * (u.g - 1)); }
double mean_of(const Unit& u) { return 2 * std::exp(eta_of(u)); }

struct Truth {
  std::string name;  ///< as `suggest` has it
  Spec spec;
  std::function<double(Dice&, const Unit&)> draw;
};

double positive_poisson(Dice& dice, double mean) {
  double count = 0;
  while (count == 0) count = dice.poisson(mean);
  return count;
}

double censored_weibull(Dice& dice, const Unit& u) {
  const double time = mean_of(u) * std::sqrt(dice.gamma(1, 1));
  const double end = dice.gamma(6, 1);
  return time < end ? time : -end;
}

double beta(Dice& dice, const Unit& u) {
  const double a = 10 / (1 + std::exp(-eta_of(u)));
  const double part = dice.gamma(a, a);
  return part / (part + dice.gamma(10 - a, 10 - a));
}

const std::vector<Truth> kTruths{
    {"gaussian",
     {kFormula},
     [](Dice& dice, const Unit& u) { return 6 + eta_of(u) + dice.normal(); }},
    {"binomial",
     {kFormula, "binomial"},
     [](Dice& dice, const Unit& u) { return dice.logistic(2 * eta_of(u)); }},
    {"poisson",
     {kFormula, "poisson"},
     [](Dice& dice, const Unit& u) { return dice.poisson(mean_of(u)); }},
    {"negbin",
     {kFormula, "negbin"},
     [](Dice& dice, const Unit& u) { return dice.negbin(mean_of(u), 1.5); }},
    {"zero-inflated poisson",
     {.formula = kFormula, .family = "poisson", .zero_inflated = "~ 1"},
     [](Dice& dice, const Unit& u) { return dice.uniform() < 0.3 ? 0 : dice.poisson(mean_of(u)); }},
    {"hurdle poisson",
     {.formula = kFormula, .family = "poisson", .hurdle = "~ 1"},
     [](Dice& dice, const Unit& u) {
       return dice.uniform() < 0.3 ? 0 : positive_poisson(dice, mean_of(u));
     }},
    {"gamma",
     {kFormula, "gamma", "log"},
     [](Dice& dice, const Unit& u) { return dice.gamma(mean_of(u), 2); }},
    {"lognormal",
     {kFormula, "lognormal"},
     [](Dice& dice, const Unit& u) { return mean_of(u) * std::exp(0.9 * dice.normal()); }},
    {"weibull", {kCensored, "weibull"}, censored_weibull},
    {"beta", {kFormula, "beta"}, beta}};

/// Data with little in each row, or with no distribution in the model.
const std::vector<Truth> kSparse{
    {"rare yes",
     {kFormula, "binomial"},
     [](Dice& dice, const Unit& u) { return dice.logistic(eta_of(u) - 2); }},
    {"small counts",
     {kFormula, "poisson"},
     [](Dice& dice, const Unit& u) { return dice.poisson(mean_of(u) / 8); }},
    {"five trials",
     {"cbind(y, 5 - y) ~ x + g", "binomial"},
     [](Dice& dice, const Unit& u) {
       double successes = 0;
       for (int trial = 0; trial < 5; ++trial) successes += dice.logistic(eta_of(u) - 1);
       return successes;
     }},
    {"quasipoisson", {kFormula, "quasipoisson"}, [](Dice& dice, const Unit& u) {
       return dice.negbin(mean_of(u), mean_of(u));
     }}};

Table rows_from(const Truth& truth, int count, Dice& dice) {
  return rows_of(count, dice, [&](const Unit& u) { return truth.draw(dice, u); });
}

TEST(Suggest, FindsTheTrueFamily) {
  repeat(20, [](Dice& dice, Tally& tally) {
    for (const Truth& truth : kTruths) {
      const Result result = suggest({truth.spec.formula}, rows_from(truth, 500, dice), {}, kAlone);
      const Texts models = cells<std::string>(result, "model");
      const Numbers aic = cells(result, "aic");
      const auto place =
          static_cast<std::size_t>(std::ranges::find(models, truth.name) - models.begin());
      const bool found = place == 0 || (place < aic.size() && aic[place] - aic[0] <= 2);
      tally.add("missed, " + truth.name, !found, 0.1, at_most);
    }
  });
}

/// The rules of thumb have no p-value, and so no size.
void tally_size(const std::vector<Truth>& truths, int rows, Dice& dice, Tally& tally) {
  for (const Truth& truth : truths) {
    const Result result =
        check(truth.spec, rows_from(truth, rows, dice), {"site", dice.seed()}, kAlone);
    const bool flagged =
        std::ranges::any_of(cells(result, "p_value"), [](double p) { return p < 0.05; });
    tally.add("flagged, " + truth.name, flagged, 0.05, at_most);
    tally.add("flagged, all", flagged, 0.05, at_most);
  }
}

TEST(Check, HoldsItsSizeAt500Rows) {
  repeat(10, [](Dice& dice, Tally& tally) {
    tally_size(kTruths, 500, dice, tally);
    tally_size(kSparse, 500, dice, tally);
  });
}

TEST(Check, HoldsItsSizeAt60Rows) {
  repeat(10, [](Dice& dice, Tally& tally) {
    tally_size(kTruths, 60, dice, tally);
    tally_size(kSparse, 60, dice, tally);
  });
}

TEST(Check, FindsEachFault) {
  repeat(10, [](Dice& dice, Tally& tally) {
    const auto fault = [&](const std::string& name, const Spec& spec,
                           const std::function<double(const Unit&)>& draw) {
      const Result result = check(spec, rows_of(500, dice, draw), {"site", dice.seed()}, kAlone);
      const Texts names = cells<std::string>(result, "name");
      const double ok = cells(result, "ok").at(std::ranges::find(names, name) - names.begin());
      tally.add("missed, " + name + ", " + spec.family, ok != 0, 0.2, at_most);
    };
    const Spec gaussian{kFormula, "gaussian"};
    const Spec binomial{kFormula, "binomial"};
    const Spec poisson{kFormula, "poisson"};
    fault("dispersion", poisson,
          [&](const Unit& u) { return dice.negbin(mean_of(u), 2 * mean_of(u)); });
    fault("zeros", poisson,
          [&](const Unit& u) { return dice.uniform() < 0.15 ? 0 : dice.poisson(mean_of(u)); });

    const auto bent = [](const Unit& u) { return eta_of(u) + (0.25 * u.x * u.x); };
    fault("linearity", gaussian, [&](const Unit& u) { return bent(u) + dice.normal(); });
    fault("linearity", binomial, [&](const Unit& u) { return dice.logistic(2 * bent(u)); });
    fault("linearity", poisson, [&](const Unit& u) { return dice.poisson(std::exp(bent(u))); });

    fault("linearity", {kCensored, "weibull"},
          [&](const Unit& u) { return std::exp(0.25 * u.x * u.x) * censored_weibull(dice, u); });

    fault("variance", {"y ~ site + g", "gaussian"},
          [&](const Unit& u) { return (u.row / 250.0) + ((1 + (u.row / 499.0)) * dice.normal()); });

    // A site's share of the variance is 0.2; for yes or no, of the latent logistic's.
    double shared = 0;
    const auto of_site = [&](const Unit& u) {
      return shared = u.row % 5 == 0 ? dice.normal() / 2 : shared;
    };
    fault("independence", gaussian,
          [&](const Unit& u) { return eta_of(u) + of_site(u) + dice.normal(); });
    fault("independence", binomial, [&](const Unit& u) {
      return dice.logistic(eta_of(u) + (of_site(u) * std::numbers::pi / std::numbers::sqrt3));
    });
  });
}

}  // namespace
}  // namespace linkfit::test::simulated
