#include "analysis/fixtures.h"
#include "base/tukey.h"

namespace linkfit::test {
namespace {

Result slopes(const Spec& spec, const Table& data = sample()) {
  return effects(spec, data, {.slopes = true});
}

const Spec kRates{.formula = "count ~ x + g * factor(w)", .family = "poisson", .exposure = "t"};

TEST(Means, AreRatesAveragedOnTheLinkScale) {
  // m <- glm(count ~ x + g * factor(w) + offset(log(t)), poisson, d)
  // emmeans(m, "g", offset = 0, type = "response"), and its pairs()
  const Result result = effects(kRates, sample(), {.means = "g", .pairs = true});
  EXPECT_TRUE(agree(cells(result, "estimate"), {2.7620269, 2.3907877, 3.207445, 2.4227953}));
  EXPECT_TRUE(agree(cells(result, "std_error"), {0.31729154, 0.26775945, 0.32749888, 0.27737246}));
  EXPECT_TRUE(agree(cells(result, "lower"), {2.2051848, 1.9195948, 2.6257088, 1.9358306}));
  EXPECT_TRUE(agree(cells(result, "upper"), {3.45948, 2.9776419, 3.9180671, 3.0322576}));
  EXPECT_TRUE(agree(column(result, "pairs", "estimate"),
                    {1.155279, 0.86112995, 1.1400166, 0.74538698, 0.98678898, 1.3238613}));
  EXPECT_TRUE(agree(column(result, "pairs", "p_value"),
                    {0.80473745, 0.76427952, 0.8505965, 0.18333723, 0.99978916, 0.24120357}));
  EXPECT_TRUE(has_note(result, "interaction"));
}

TEST(Means, WithinAnotherFactor) {
  // emmeans(m, ~ g | w, offset = 0, type = "response")
  const Result result = effects(kRates, sample(), {.means = "g", .within = "w"});
  const Numbers all = cells(result, "estimate");
  ASSERT_EQ(all.size(), 12U);
  EXPECT_EQ(cells<std::string>(result, "within")[4], "2");
  EXPECT_TRUE(
      agree({all.begin() + 4, all.begin() + 8}, {2.6278547, 2.936183, 2.4911492, 2.5391198}));
}

TEST(Means, OfALinearModelWithAdjustedDifferences) {
  // e <- emmeans(lm(real ~ x + g, d), "g"); summary(pairs(e), infer = TRUE); pairs(e, adjust =
  // "holm")
  const Spec spec{.formula = "real ~ x + g"};
  const Result result = effects(spec, sample(), {.means = "g", .pairs = true});
  EXPECT_TRUE(agree(cells(result, "lower"), {0.66527213, 0.26837142, 0.74355236, 0.22810327}));
  EXPECT_TRUE(agree(column(result, "pairs", "lower"),
                    {-0.56586968, -1.0600099, -0.52256759, -1.4463592, -0.92220086, -0.44865648},
                    1e-5));
  EXPECT_TRUE(agree(column(result, "pairs", "p_value"),
                    {0.70118655, 0.9966794, 0.63185853, 0.5661443, 0.99953892, 0.50160741}));
  const Result holm = effects(spec, sample(), {.means = "g", .pairs = true, .adjust = "holm"});
  EXPECT_TRUE(agree(column(holm, "pairs", "p_value"),
                    {0.98459207, 1, 0.98459207, 0.98459207, 1, 0.98427395}));
}

TEST(Means, OddsRatios) {
  // pairs(emmeans(glm(yes ~ x + g, binomial, d), "g", type = "response"))
  const Result result = effects({.formula = "yes ~ x + g", .family = "binomial"}, sample(),
                                {.means = "g", .pairs = true});
  EXPECT_TRUE(agree(column(result, "pairs", "estimate"),
                    {2.2212873, 1.0860183, 1.3222327, 0.48891394, 0.59525513, 1.2175049}));
  EXPECT_TRUE(agree(column(result, "pairs", "std_error"),
                    {1.2398369, 0.60685388, 0.72095933, 0.27129626, 0.32808845, 0.67039423}));
}

TEST(Means, OverAnEmptyCellAreNotEstimable) {
  Spec spec = kRates;
  spec.where = "!(g == 'b' & w == 2)";
  const Result result = effects(spec, sample(), {.means = "g"});
  EXPECT_GT(cells(result, "estimate")[0], 0);
  EXPECT_TRUE(std::isnan(cells(result, "estimate")[1]));
  EXPECT_TRUE(has_note(result, "not_estimable"));
}

// The slopes are from marginaleffects::avg_slopes(m, numderiv = "richardson").

TEST(Slopes, GoThroughEveryTermOfAVariable) {
  // glm(yes ~ x * g + log(t), binomial, d)
  const Result result = slopes({.formula = "yes ~ x * g + log(t)", .family = "binomial"});
  EXPECT_THAT(cells<std::string>(result, "term"), ElementsAre("x", "gb", "gc", "gd", "t"));
  EXPECT_TRUE(agree(cells(result, "estimate"),
                    {0.22707455, -0.11660432, -0.0087606224, 0.0015318003, -0.34060984}));
  EXPECT_TRUE(agree(cells(result, "std_error"),
                    {0.062317314, 0.12169197, 0.12283699, 0.12627166, 0.13014243}, 1e-4));
}

TEST(Slopes, AreInTheOrderOfTheFormula) {
  EXPECT_THAT(cells<std::string>(slopes({.formula = "real ~ t:x + z + t"}), "term"),
              ElementsAre("t", "x", "z"));
}

TEST(Slopes, OfTheWholeResponseOrOfEachClass) {
  // pscl::zeroinfl(some ~ x + g | z, d)
  const Result counts =
      slopes({.formula = "some ~ x + g", .family = "poisson", .zero_inflated = "~ z"});
  EXPECT_TRUE(agree({cells(counts, "estimate")[0], cells(counts, "estimate")[4]},
                    {1.765532, -0.99038132}, 1e-5));
  EXPECT_TRUE(agree({cells(counts, "std_error")[0], cells(counts, "std_error")[4]},
                    {0.33171783, 0.4285311}, 1e-4));
  // MASS::polr(factor(grade) ~ x, d)
  const Result classes = slopes({.formula = "grade ~ x", .family = "ordinal"});
  EXPECT_TRUE(agree(cells(classes, "estimate"), {-0.22207884, 0.013558626, 0.20852021}, 1e-5));
  EXPECT_TRUE(agree(cells(classes, "std_error"), {0.053164334, 0.023818645, 0.053502018}, 1e-4));
}

TEST(Slopes, AFarValueDoesNotCoarsenTheDifference) {
  // The slope of a logistic mean is b mu (1 - mu).
  Numbers x;
  Numbers y;
  for (int i = 0; i < 40; ++i) {
    x.push_back(i == 39 ? 1e7 : (i - 20) / 10.0);
    y.push_back(i + (7 * (i % 3)) > 26 ? 1 : 0);
  }
  Table table;
  table.add("x", x).add("y", y);
  const Spec spec{.formula = "y ~ x", .family = "binomial"};
  const Model model = fit(spec, table);
  double sum = 0;
  for (const double mean : cells(model.predict(table), "fit")) sum += mean * (1 - mean);
  EXPECT_TRUE(agree(cells(slopes(spec, table), "estimate"),
                    {model.estimates().coefficients[1].estimate * sum / 40}));
}

TEST(Slopes, ALevelAtItsLimitAddsNothing) {
  // m <- glm(yes ~ x, binomial, d, subset = live == 1); 0.75 * mean(dlogis(predict(m))) *
  // coef(m)[2]
  for (const char* terms : {" ~ x + live", " ~ x * live"}) {
    const Result result = slopes({.formula = kSeparated + terms, .family = "binomial"});
    EXPECT_TRUE(agree({cells(result, "estimate")[0]}, {0.18102323})) << terms;
  }
}

TEST(Slopes, ThereIsNoneAcrossAJump) {
  for (const Spec& spec :
       {Spec{.formula = "real ~ x + I(x > 0)"},
        Spec{.formula = "I(x > 0) ~ x", .family = "binomial"},
        Spec{.formula = "I(w > 2 | (w == 2 & yes == 1)) ~ w + x", .family = "binomial"}}) {
    const Result result = slopes(spec);
    EXPECT_TRUE(std::isnan(cells(result, "estimate")[0])) << spec.formula;
    EXPECT_TRUE(has_note(result, "not_estimable")) << spec.formula;
  }
}

TEST(Effects, Refusals) {
  const auto why = [](const EffectsOptions& options) {
    return refusal([&] { effects(kRates, sample(), options); });
  };
  EXPECT_THAT(why({}), HasSubstr("either means or slopes"));
  EXPECT_THAT(why({.means = "t"}), HasSubstr("'t' is none"));
  EXPECT_THAT(why({.means = "g", .within = "g"}), HasSubstr("both name g"));
  EXPECT_THAT(why({.means = "g", .adjust = "holm"}), HasSubstr("go with --pairs"));
  EXPECT_THAT(why({.pairs = true, .slopes = true}), HasSubstr("go with --means"));
  EXPECT_THAT(why({.means = "g", .pairs = true, .contrast = "odds-ratio"}), HasSubstr("no odds"));
  EXPECT_THAT(refusal([] { slopes({.formula = "real ~ 1"}); }), HasSubstr("no slopes"));
}

TEST(Tukey, TailsAndQuantiles) {
  constexpr double kKnown = std::numeric_limits<double>::infinity();
  // ptukey(sqrt(2) * t, means, df, lower.tail = FALSE)
  EXPECT_TRUE(agree(
      {tukey_upper_tail(1, 3, 10), tukey_upper_tail(3, 3, 10), tukey_upper_tail(5, 3, 10),
       tukey_upper_tail(2, 20, kKnown), tukey_upper_tail(3.5, 20, kKnown),
       tukey_upper_tail(4.5, 20, kKnown), tukey_upper_tail(4, 100, 30)},
      {0.59340374, 0.032706007, 0.0014130616, 0.9032062, 0.057599325, 0.0011645764, 0.26146238},
      1e-5));
  // qtukey(0.95, means, df) / sqrt(2)
  EXPECT_TRUE(agree(
      {tukey_multiple(0.05, 3, 5), tukey_multiple(0.05, 10, 60), tukey_multiple(0.05, 5, kKnown)},
      {3.2539113, 3.2854472, 2.7277744}, 1e-5));
  // Two means make one normal difference.
  EXPECT_TRUE(agree({tukey_upper_tail(-9, 2, kKnown)}, {std::erfc(9 / std::sqrt(2))}));
}

}  // namespace
}  // namespace linkfit::test
