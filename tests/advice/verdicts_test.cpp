// The expected values come from R, with the rows of model/sample.h as the data frame.

#include "analysis/fixtures.h"
#include "base/random.h"
#include "linkfit/advice.h"

namespace linkfit::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::Not;

const Control kAlone{.threads = 1};

struct Verdict {
  double statistic;
  double p_value;
  double ok;
  std::string advice;
};

Verdict verdict_in(const Result& result, const std::string& name) {
  const Texts names = column<std::string>(result, "checks", "name");
  const auto row = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  return {column(result, "checks", "statistic").at(row),
          column(result, "checks", "p_value").at(row), column(result, "checks", "ok").at(row),
          column<std::string>(result, "checks", "advice").at(row)};
}

Verdict verdict_on(const std::string& name, const Spec& spec, const CheckOptions& options = {}) {
  return verdict_in(check(spec, sample(), options, kAlone), name);
}

Texts models_for(const Spec& spec) {
  return cells<std::string>(suggest(spec, sample(), {}, kAlone), "model");
}

TEST(Check, SaysWhyACheckCannotApply) {
  const auto idle = [](const std::string& name, const Spec& spec, const std::string& why) {
    const Verdict verdict = verdict_on(name, spec);
    EXPECT_TRUE(std::isnan(verdict.p_value) && std::isnan(verdict.ok)) << name;
    EXPECT_THAT(verdict.advice, HasSubstr(why));
  };
  for (const char* name : {"dispersion", "variance", "distribution"})
    idle(name, {"yes ~ x", "binomial"}, "single outcome");
  idle("dispersion", {"count ~ x", "negbin"}, "its own spread");
  idle("zeros", {"real ~ x"}, "counts");
  idle("zeros", {.formula = "some ~ x", .family = "poisson", .hurdle = "~ 1"},
       "formula of their own");
  idle("linearity", {"real ~ g"}, "No term takes a number");
  idle("distribution", {"count ~ x", "quasipoisson"}, "no distribution");
  idle("variance", {.formula = "real ~ x", .vcov = "HC3"}, "robust");
  idle("independence", {"real ~ x"}, "Name a column");
  idle("independence", {.formula = "real ~ x", .cluster = "site"}, "allow for dependence");
  idle("collinearity", {"real ~ x + I(x^2)"}, "two predictors");
}

TEST(Check, GivesEveryModelVerdictsAndTheCallsToMendThem) {
  for (const Spec& spec : every_model("x + g")) {
    const Result result = check(spec, sample(), {"site"}, kAlone);
    for (const char* name : {"linearity", "independence", "influence"}) {
      const double p_value = verdict_in(result, name).p_value;
      EXPECT_TRUE(p_value >= 0 && p_value <= 1) << title(spec) << ", " << name;
    }
    for (const std::string& name : cells<std::string>(result, "name")) {
      const Verdict verdict = verdict_in(result, name);
      EXPECT_EQ(verdict.advice.contains("Try:\nlinkfit "), verdict.ok == 0)
          << title(spec) << ", " << name;
    }
  }
}

// sum(resid(m, "pearson")^2) / df.residual(m)
TEST(Check, AdvisesNegbinForOverdispersion) {
  const Verdict verdict =
      verdict_on("dispersion", {"count ~ x", "poisson"}, {.voice = {"shell", "my data.csv"}});
  EXPECT_NEAR(verdict.statistic, 1.9063449817, 1e-6);
  EXPECT_THAT(verdict.advice, HasSubstr("1.91 times"));
  EXPECT_THAT(verdict.advice, EndsWith("\nlinkfit fit 'count ~ x' 'my data.csv' --family negbin"));
  EXPECT_THAT(verdict_on("dispersion", {"count ~ x", "poisson"}, {.voice = {"python", "d"}}).advice,
              EndsWith("\nlinkfit.fit(\"count ~ x\", d, family=\"negbin\")"));
}

// Twice the gain of pscl::zeroinfl(some ~ x | 1), and sum(dpois(0, fitted(m))).
TEST(Check, CountsTheZeros) {
  const Verdict verdict = verdict_on("zeros", {"some ~ x", "poisson"});
  EXPECT_NEAR(verdict.statistic, 49.62389851, 1e-5);
  EXPECT_THAT(verdict.advice, HasSubstr("37 zeros where the model expects 19.2"));
  EXPECT_THAT(verdict.advice, EndsWith("--zero-inflated '~ 1'"));
}

// anova(m, update(m, ~ . + I(x^2)), test = "Rao")
TEST(Check, LinearityIsTheScoreTestOfASquare) {
  EXPECT_NEAR(verdict_on("linearity", {"yes ~ x", "binomial"}).statistic, std::sqrt(1.3044369714),
              1e-4);
  EXPECT_THAT(verdict_on("linearity", {"I(real + 9 * x^2) ~ z + x"}).advice,
              HasSubstr("~ z + x + I(x^2)'"));
}

// car::vif. A factor's is the root of its GVIF by its columns, here 2.29.
TEST(Check, CollinearityIsTheLargestVarianceInflation) {
  const Verdict mild = verdict_on("collinearity", {"real ~ x + z + t"});
  EXPECT_NEAR(mild.statistic, 1.0212106178, 1e-7);
  EXPECT_EQ(mild.ok, 1);
  EXPECT_NEAR(verdict_on("collinearity", {"real ~ x + z + I(x + t / 4)"}).statistic, 62.8116998843,
              1e-5);
  const Verdict strong = verdict_on("collinearity", {"real ~ I(live + z / 2) + g + x"});
  EXPECT_NEAR(strong.statistic, 11.5491291217, 1e-6);
  EXPECT_EQ(strong.ok, 0);
  const Verdict aliased = verdict_on("collinearity", {"real ~ g + x + live"});
  EXPECT_TRUE(std::isinf(aliased.statistic));
  EXPECT_THAT(aliased.advice, HasSubstr("fit 'real ~ g + x' "));
}

TEST(Check, CountsEventsForEachCoefficient) {
  const Verdict enough = verdict_on("sample_size", {"yes ~ x + g", "binomial"});
  EXPECT_DOUBLE_EQ(enough.statistic, 57.0 / 4);
  EXPECT_EQ(enough.ok, 1);
  const Verdict few = verdict_on("sample_size", {"yes ~ x * g", "binomial"});
  EXPECT_THAT(few.advice, HasSubstr("57 successes for 7 coefficients"));
  EXPECT_THAT(few.advice, EndsWith("--firth"));
  EXPECT_THAT(verdict_on("sample_size", {"I(share / 9) ~ x", "quasibinomial"}).advice,
              HasSubstr("120 rows"));
  EXPECT_THAT(verdict_on("sample_size", {kSeparated + " ~ g", "binomial"}).advice,
              HasSubstr("finite estimate"));
}

// max(cooks.distance(m)), with 30 added to the response of row 18.
TEST(Check, NamesAnOutlier) {
  const Verdict verdict = verdict_on("influence", {"I(real + 30 * (site == 17 & w == 3)) ~ x + z"});
  EXPECT_NEAR(verdict.statistic, 0.6976732817, 1e-7);
  EXPECT_THAT(verdict.advice, HasSubstr("Row 18 "));
  for (const char* family : {"lognormal", "weibull", "loglogistic"}) {
    EXPECT_THAT(
        verdict_on("influence", {"I(amount / (1 + 1e6 * (site == 17 & w == 3))) ~ x + z", family})
            .advice,
        HasSubstr("Row 18 "))
        << family;
  }
}

TEST(Check, TakesTheWeightsOfSingleOutcomesAsCopies) {
  const Verdict weighted =
      verdict_on("influence", {.formula = "yes ~ x", .family = "binomial", .weights = "w"});
  const Verdict copied =
      verdict_on("influence", {.formula = "yes ~ x", .family = "binomial", .freq = "w"});
  EXPECT_NEAR(weighted.statistic, copied.statistic, 1e-8);
  EXPECT_EQ(weighted.ok, 1);
}

TEST(Check, RefusesAnExactFit) {
  EXPECT_THAT(refusal([] { check({"I(2 * x) ~ x"}, sample()); }),
              HasSubstr("fits every row exactly"));
}

TEST(Suggest, ReadsTheResponse) {
  EXPECT_THAT(models_for({"real ~ x"}), ElementsAre("gaussian"));
  EXPECT_THAT(models_for({"answer ~ x"}),
              testing::UnorderedElementsAre("binomial", "binomial, probit", "binomial, cloglog"));
  EXPECT_THAT(models_for({"g ~ x"}), ElementsAre("multinomial"));
  EXPECT_THAT(models_for({"share ~ x"}), Contains("beta"));
  EXPECT_THAT(models_for({"cost ~ x"}), Contains("tweedie"));
  EXPECT_THAT(models_for({"round(100 * cost) ~ x"}), Contains("hurdle gamma"));
  // Both were drawn so.
  EXPECT_EQ(models_for({"grade ~ x"})[0], "ordinal");
  EXPECT_EQ(models_for({"amount ~ x"})[0], "loglogistic");
}

TEST(Suggest, ADensityDoesNotWinBySittingOnWholeNumbers) {
  Random random = random_stream(1, 0);
  for (int repeat = 0; repeat < 3; ++repeat) {
    Numbers x(60);
    Numbers y(60);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = static_cast<double>(i % 10);
      y[i] = poisson_draw(std::exp((0.65 * x[i]) - 1), random);
    }
    Table table;
    table.add("x", x).add("y", y);
    EXPECT_NE(cells<std::string>(suggest({"y ~ x"}, table, {}, kAlone), "model")[0], "tweedie");
  }
}

// AIC of glm and MASS::glm.nb.
TEST(Suggest, RanksByAicAndIgnoresTheGivenFamily) {
  const Result result = suggest({"count ~ x", "gamma"}, sample(), {}, kAlone);
  const Texts models = cells<std::string>(result, "model");
  const Numbers aic = cells(result, "aic");
  EXPECT_NEAR(aic.at(std::ranges::find(models, "poisson") - models.begin()), 507.03885797, 1e-5);
  EXPECT_NEAR(aic.at(std::ranges::find(models, "negbin") - models.begin()), 487.96586022, 1e-5);
  EXPECT_TRUE(std::ranges::is_sorted(aic.begin() + 1, aic.end()));
  EXPECT_LT(aic[0] - aic[1], 4);
}

// Each row has 1 or 9 successes of 10, which is far more spread than a binomial's.
TEST(Suggest, TurnsToAQuasiFamilyWhenNoLikelihoodHasTheSpread) {
  EXPECT_THAT(models_for({"cbind(1 + 8 * yes, 9 - 8 * yes) ~ x"})[0], HasSubstr("quasibinomial"));
}

TEST(Suggest, DoesNotAdviseItself) {
  const Verdict verdict =
      verdict_in(suggest({"I(real^3) ~ x"}, sample(), {}, kAlone), "distribution");
  EXPECT_EQ(verdict.ok, 0);
  EXPECT_THAT(verdict.advice, Not(HasSubstr("linkfit suggest")));
}

// Sites differ only in how they share the rows between classes 1 and 3.
TEST(Check, FindsDependenceInAnyClass) {
  Random random = random_stream(1, 0);
  Numbers sites;
  Numbers classes;
  for (int row = 0; row < 600; ++row) {
    sites.push_back(row % 20);
    const double first = row % 2 == 0 ? 0.8 : 0.2;
    classes.push_back(uniform(random) < 0.3 ? 2 : (uniform(random) < first ? 1 : 3));
  }
  const Table table = Table().add("y", classes).add("site", sites);
  for (const char* formula :
       {"factor(y) ~ 1", "relevel(factor(y), 2) ~ 1", "relevel(factor(y), 3) ~ 1"}) {
    const Result result = check({formula, "multinomial"}, table, {.group = "site"}, kAlone);
    EXPECT_LT(verdict_in(result, "independence").p_value, 1e-3) << formula;
  }
}

TEST(Explain, SaysWhatEachPredictorIsOfAndWhere) {
  const auto said = [](const Spec& spec, const std::string& table, std::size_t row) {
    return column<std::string>(explain(spec, sample(), {}, kAlone), table, "meaning").at(row);
  };
  EXPECT_THAT(
      said({.formula = "cost ~ x", .family = "lognormal", .hurdle = "~ 1"}, "coefficients", 1),
      HasSubstr("the typical cost where it is above zero"));
  const Spec exposed{.formula = "some ~ 1", .family = "poisson", .hurdle = "~ offset(log(t))"};
  EXPECT_THAT(said(exposed, "coefficients", 0), Not(HasSubstr("per unit")));
  EXPECT_THAT(said(exposed, "coefficients", 1), HasSubstr("the offset is 0"));
  EXPECT_THAT(said({"real ~ x + (x | site)"}, "terms", 1), HasSubstr("where x is 0"));
}

}  // namespace
}  // namespace linkfit::test
