#include <numbers>

#include "analysis/fixtures.h"
#include "figure/contours.h"

namespace linkfit::test {
namespace {

using Mark = Layer::Mark;

const Texts kKinds{"fit",     "diagnostics", "observed", "coefficients",
                   "effects", "rootogram",   "profile",  "surface"};

/// Of 40 fish at each of four times, so many lived.
Table fish() {
  Table table;
  table.add("Time", Numbers{2, 8, 12, 18})
      .add("alive", Numbers{29, 16, 11, 2})
      .add("dead", Numbers{11, 24, 29, 38});
  return table;
}
const Spec kFish{.formula = "cbind(alive, dead) ~ Time", .family = "binomial"};

const Layer& layer_of(const Chart& panel, Mark mark) {
  const auto found = std::ranges::find_if(
      panel.layers, [&](const Layer& layer) { return layer.mark == mark && !layer.x.empty(); });
  if (found == panel.layers.end()) throw std::out_of_range("no such layer");
  return *found;
}

/// By the shoelace formula.
double area_of(const Layer& layer) {
  double twice = 0;
  for (std::size_t first = 0, i = 0; i < layer.x.size(); ++i) {
    if (std::isnan(layer.x[i])) {
      first = i + 1;
      continue;
    }
    const std::size_t next = std::isnan(layer.x[i + 1]) ? first : i + 1;
    twice += (layer.x[i] * layer.y[next]) - (layer.x[next] * layer.y[i]);
  }
  return twice / 2;
}

TEST(Figure, FitHasTheCurveAndBandOfPredictInR) {
  const Chart panel = plot(kFish, fish()).panels.at(0);
  const Layer& curve = layer_of(panel, Mark::lines);
  EXPECT_TRUE(agree({curve.x.front(), curve.x.back(), curve.y.front(), curve.y.back()},
                    {2, 18, 0.7312293338, 0.0724419294}));
  const Layer& band = layer_of(panel, Mark::areas);
  EXPECT_TRUE(agree({band.y.front(), band.y.back()}, {0.0329582423, 0.151801625}));
  EXPECT_TRUE(agree(layer_of(panel, Mark::points).y, {0.725, 0.4, 0.275, 0.05}));
}

TEST(Figure, CalibrationAndLiftAreOfHeldOutRows) {
  // Each site is predicted by the other's rates, which are 1 and 3, or 2 and 6.
  Table data;
  data.add("y", Numbers{2, 6, 4, 12})
      .add("years", Numbers{2, 2, 2, 2})
      .add("x", Numbers{0, 1, 0, 1});
  data.add_text("site", {"a", "a", "b", "b"});
  const Spec spec{.formula = "y ~ x", .family = "poisson", .exposure = "years"};
  const Figure lift = plot(spec, data, {.kind = "lift", .group = "site"});
  EXPECT_TRUE(agree(layer_of(lift.panels.at(0), Mark::points).y, {1.0 / 3, 2.0 / 3, 1, 2}));
  EXPECT_TRUE(agree(layer_of(lift.panels.at(1), Mark::lines).y, {0, 25, 75, 250.0 / 3, 100}));
  const Figure calibration = plot(spec, data, {.kind = "calibration", .group = "site"});
  EXPECT_TRUE(agree(layer_of(calibration.panels.at(0), Mark::points).x, {1.5, 3, 6}));
  EXPECT_TRUE(agree(layer_of(calibration.panels.at(0), Mark::points).y, {1.5, 6, 3}));
  EXPECT_THAT(refusal([] { plot({.formula = "real ~ x"}, sample(), {.kind = "lift"}); }),
              HasSubstr("not negative"));
  EXPECT_THAT(refusal([] { plot(kFish, fish(), {.folds = 2}); }), HasSubstr("no use for --folds"));
}

TEST(Figure, FitShowsRatesByGroup) {
  Table data;
  data.add("x", Numbers{1.5, 2.5, 3.5, 1.5, 2.5, 3.5})
      .add("y", Numbers{2, 4, 8, 3, 9, 27})
      .add("years", Numbers{2, 2, 2, 3, 3, 3});
  data.add_text("g", {"b", "b", "b", "a", "a", "a"});
  const Figure figure =
      plot({.formula = "y ~ x * g", .family = "poisson", .exposure = "years"}, data);
  ASSERT_EQ(figure.keys.size(), 2);
  for (const Layer& layer : figure.panels[0].layers) {
    const double ratio = layer.colour == figure.keys[0].colour ? 3 : 2;
    if (layer.mark != Mark::points && layer.mark != Mark::lines) continue;
    for (std::size_t i = 0; i < layer.x.size(); ++i)
      EXPECT_NEAR(layer.y[i], std::pow(ratio, layer.x[i] - 1.5), 1e-5);
  }
}

TEST(Figure, CoefficientsAreOddsRatiosOnALogAxis) {
  const Chart panel = plot(kFish, fish(), {.kind = "coefficients"}).panels.at(0);
  const Layer& bar = layer_of(panel, Mark::lines);
  EXPECT_TRUE(agree({std::exp(bar.x[0]), std::exp(bar.x[1])}, {0.742244, 0.864372},
                    1e-5));  // confint.default
  EXPECT_THAT(panel.y.tick_labels, ElementsAre("Time"));
  for (std::size_t i = 0; i < panel.x.ticks.size(); ++i)
    EXPECT_NEAR(std::exp(panel.x.ticks[i]), std::stod(panel.x.tick_labels[i]), 1e-9);
}

TEST(Figure, RootogramHangsTheCountsFromPoissonsChances) {
  Table data;
  data.add("y", Numbers{0, 1, 2, 5}).add("n", Numbers{9, 4, 16, 1});
  const Chart panel =
      plot({.formula = "y ~ 1", .family = "poisson", .freq = "n"}, data, {.kind = "rootogram"})
          .panels.at(0);
  const double mean = 41.0 / 30;
  const Layer& expected = layer_of(panel, Mark::lines);
  for (std::size_t i = 0; i < expected.x.size(); ++i)
    EXPECT_NEAR(
        std::pow(expected.y[i], 2),
        30 * std::exp(-mean) * std::pow(mean, expected.x[i]) / std::tgamma(expected.x[i] + 1),
        1e-6);
  const Layer& bars = layer_of(panel, Mark::areas);
  EXPECT_TRUE(
      agree({bars.y[2] - bars.y[0], bars.y[7] - bars.y[5], bars.y[12] - bars.y[10]}, {3, 2, 4}));
}

TEST(Figure, ProfileCrossesItsLineAtTheLimitsOfR) {
  const Chart panel = plot(kFish, fish(), {.kind = "profile", .terms = {"Time"}}).panels.at(0);
  const Layer& curve = layer_of(panel, Mark::lines);
  const double line = layer_of(panel, Mark::dashes).y[0];
  Numbers crossings;
  for (std::size_t i = 1; i < curve.x.size(); ++i) {
    const double share = (line - curve.y[i - 1]) / (curve.y[i] - curve.y[i - 1]);
    if (share >= 0 && share < 1) crossings.push_back(std::lerp(curve.x[i - 1], curve.x[i], share));
  }
  EXPECT_TRUE(agree(crossings, {-0.303198, -0.150005}, 1e-3));
}

TEST(Figure, AContourOfABowlIsAnEllipse) {
  figure::Terrain terrain{Eigen::ArrayXd::LinSpaced(5, -2, 2), Eigen::ArrayXd::LinSpaced(4, -3, 3),
                          Eigen::ArrayXXd(5, 4)};
  for (int j = 0; j < 4; ++j)
    terrain.heights.col(j) = -terrain.x.square() - (std::pow(terrain.y[j], 2) / 4);
  terrain.refine(60);
  Layer areas{Mark::areas, ""};
  Layer lines{Mark::lines, ""};
  terrain.cut(-1, areas, lines);
  EXPECT_NEAR(area_of(areas), 2 * std::numbers::pi, 0.01);
  for (std::size_t i = 0; i < lines.x.size(); i += 3)
    EXPECT_NEAR(std::hypot(lines.x[i], lines.y[i] / 2), 1, 1e-3);
}

TEST(Figure, ManyRowsGiveFewPointsAndKeepTheOutlier) {
  Random random = random_stream(1, 0);
  Numbers x(30'000);
  Numbers y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = (x[i] = uniform(random)) + uniform(random);
  y[12'345] = 9;
  Table data;
  data.add("x", x).add("y", y);
  for (const char* kind : {"fit", "observed", "diagnostics"}) {
    for (const Chart& panel : plot({.formula = "y ~ x"}, data, {.kind = kind}).panels) {
      const Layer& points = layer_of(panel, Mark::points);
      EXPECT_LT(points.x.size(), 3200);
      EXPECT_GT(std::ranges::max(points.y), 4.5) << kind << panel.title;
    }
  }
}

TEST(Figure, AxesHoldTheirRangeWithDistinctTicks) {
  Random random = random_stream(2, 0);
  for (int turn = 0; turn < 2000; ++turn) {
    const double low = (uniform(random) - 0.5) * std::pow(10, (40 * uniform(random)) - 20);
    const double high =
        low + (turn % 10 == 0 ? 0 : std::abs(low) * std::pow(10, (14 * uniform(random)) - 11));
    const Axis axis = figure::number_axis("", {low, high});
    ASSERT_TRUE(axis.low < low && axis.high > high);
    ASSERT_THAT(axis.ticks.size(), testing::AllOf(testing::Ge(2), testing::Le(8)));
    for (std::size_t i = 0; i < axis.ticks.size(); ++i)
      ASSERT_NEAR(std::stod(axis.tick_labels[i]), axis.ticks[i], 1e-4 * (axis.high - axis.low));
  }
}

TEST(Figure, EveryModelGetsEveryKindOrAReason) {
  for (const Spec& spec : every_model("x + g")) {
    for (const std::string& kind : kKinds) {
      SCOPED_TRACE(spec.formula + ' ' + spec.family + ' ' + kind);
      PlotOptions options{.kind = kind};
      if (kind == "profile" || kind == "surface") {
        if (spec.family != "poisson" && spec.family != "gaussian")
          continue;  // they are slow, and `surface` has its own tests
        options.terms = {"x", "gb"};
      }
      try {
        for (const Chart& panel : plot(spec, sample(), options).panels) {
          EXPECT_TRUE(panel.x.low < panel.x.high && panel.y.low < panel.y.high &&
                      !panel.x.label.empty());
          EXPECT_TRUE(std::ranges::any_of(panel.layers, [](const Layer& layer) {
            return layer.mark != Mark::dashes && figure::range_of(layer.y).span() > 0;
          }));
        }
      } catch (const InputError& error) {
        EXPECT_TRUE(kind == "rootogram" || kind == "observed") << error.what();
        EXPECT_THAT(error.what(), HasSubstr("--kind"));
      }
    }
  }
}

TEST(Report, HasEveryPartForEveryModel) {
  for (const Spec& spec : every_model("x + g")) {
    SCOPED_TRACE(spec.formula + ' ' + spec.family);
    EXPECT_THAT(
        report(spec, sample()),
        testing::AllOf(testing::Not(HasSubstr("Left out")), testing::Not(HasSubstr("nan")),
                       HasSubstr("<svg"), HasSubstr("collinearity"), HasSubstr("linkfit report")));
  }
}

std::string meaning(const Spec& spec, const Source& data, const std::string& term) {
  const Result result = explain(spec, data);
  const Texts terms = column<std::string>(result, "coefficients", "term");
  return column<std::string>(result, "coefficients", "meaning")
      .at(std::ranges::find(terms, term) - terms.begin());
}

TEST(Explain, GivesTheOddsRatioOfR) {
  EXPECT_THAT(meaning(kFish, fish(), "Time"),
              testing::AllOf(HasSubstr("multiplies the odds"),
                             HasSubstr("by 0.801 (0.742 to 0.864), which is 19.9% less")));
}

TEST(Explain, ReadsTheCellsOfAnInteraction) {
  Table data;  // the means are 1, 2, 4 and 24
  data.add("y", Numbers{1, 2, 4, 24}).add("n", Numbers{50, 50, 50, 50});
  data.add_text("a", {"p", "q", "p", "q"}).add_text("b", {"u", "u", "v", "v"});
  Spec spec{.formula = "y ~ a * b", .family = "poisson", .freq = "n"};
  EXPECT_THAT(meaning(spec, data, "(Intercept)"),
              HasSubstr("Where a is p and b is u, the mean of y is 1 "));
  EXPECT_THAT(meaning(spec, data, "aq"),
              HasSubstr("Where b is u, going from a p to q multiplies the mean of y by 2 "));
  EXPECT_THAT(meaning(spec, data, "aq:bv"),
              HasSubstr("multiplies the ratio for going from a p to q by 3 "));
  spec.formula = "y ~ a:b";
  EXPECT_THAT(meaning(spec, data, "(Intercept)"),
              HasSubstr("Where a is q and b is v, the mean of y is 24 "));
  EXPECT_THAT(meaning(spec, data, "aq:bu"), HasSubstr("by 0.0833 "));
  EXPECT_THAT(meaning(spec, data, "aq:bv"), HasSubstr("baseline"));
  spec.formula = "y ~ a + a:b";
  EXPECT_THAT(meaning(spec, data, "aq"),
              HasSubstr("Where b is u, going from a p to q multiplies the mean of y by 2 "));
  spec.formula = "y ~ a * b";
  spec.where = "y > 1";  // no row is at both references
  for (const char* term : {"(Intercept)", "aq", "bv"})
    EXPECT_THAT(meaning(spec, data, term), HasSubstr("means nothing alone"));
}

TEST(Explain, SaysPerUnitOnlyUnderTheLogLink) {
  EXPECT_THAT(meaning({.formula = "count ~ x", .family = "poisson", .exposure = "t"}, sample(),
                      "(Intercept)"),
              HasSubstr("count per unit of t is"));
  EXPECT_THAT(meaning({.formula = "real ~ x + offset(log(t))"}, sample(), "(Intercept)"),
              HasSubstr("real at an offset of 0 is"));
  EXPECT_THAT(
      meaning({.formula = "yes ~ x", .family = "binomial", .link = "cloglog", .exposure = "t"},
              sample(), "(Intercept)"),
      HasSubstr("at an exposure of 1"));
}

TEST(Explain, ReadsAnOrdinalLinkOnTheSideThatItModels) {
  Table data;  // P(y = 1) falls from 1/2 to 1/4, so its cloglog by 0.879
  data.add("y", Numbers{1, 2, 3, 1, 2, 3})
      .add("n", Numbers{8, 4, 4, 4, 3, 9})
      .add("x", Numbers{0, 0, 0, 1, 1, 1});
  EXPECT_THAT(
      meaning({.formula = "y ~ x", .family = "ordinal", .link = "cloglog", .freq = "n"}, data, "x"),
      HasSubstr("cloglog of the chance of a lower y by -0.879 "));
}

TEST(Figure, LongLevelsStayApart) {
  Table data;
  data.add("y", Numbers{1, 2, 4, 3});
  const std::string north = "Hospital of the far north for general medicine";
  const std::string south = "Hospital of the far south for general medicine";
  data.add_text("g", {north, north, south, south});
  EXPECT_THAT(plot({.formula = "y ~ g"}, data).panels[0].x.tick_labels,
              ElementsAre(HasSubstr("north"), HasSubstr("south")));
}

TEST(Figure, DiagnosticsCountARowAsOftenAsItWasSeen) {
  Table data;
  data.add("y", Numbers{0, 1, 0, 1})
      .add("x", Numbers{0, 0, 1, 1})
      .add("n", Numbers{900, 100, 100, 900});
  const Chart panel =
      plot({.formula = "y ~ x", .family = "binomial", .freq = "n"}, data, {.kind = "diagnostics"})
          .panels[0];
  EXPECT_THAT(layer_of(panel, Mark::lines).y,
              ElementsAre(testing::DoubleNear(0, 0.1), testing::DoubleNear(0, 0.1)));
}

}  // namespace
}  // namespace linkfit::test
