// Posteriors against those that mathematics gives.

#include "linkfit/posterior.h"

#include <numbers>

#include "analysis/fixtures.h"
#include "analysis/simulated.h"
#include "linkfit/figure.h"
#include "model/fitting.h"
#include "sample/density.h"

namespace linkfit::test {
namespace {

using simulated::Dice;
using simulated::numbers_of;

constexpr int kFew = 18;
constexpr double kErrors = 4;  ///< how many Monte Carlo errors a summary may be off

/// So few rows that the priors matter, in the six groups of `six`.
const Table& few() {
  static const Table kTable = [] {
    std::vector<int> first;
    std::map<std::string, Numbers> added;
    for (int i = 0; i < kFew; ++i) {
      first.push_back(i);
      added["six"].push_back(i % 6);
      added["y"].push_back(numbers_of(sample(), "real")[i] + (2 * std::sin(i % 6)));
      added["faint"].push_back(1e-14);
    }
    Table table = sample(first);
    for (auto& [name, values] : added) table.add(name, std::move(values));
    return table;
  }();
  return kTable;
}

Posterior posterior_of(const Spec& spec, Texts priors = {}, int draws = 1000) {
  return linkfit::sample(spec, few(), {.priors = std::move(priors), .chains = 2, .draws = draws});
}

Eigen::ArrayXd draws_of(const Posterior& posterior, const std::string& term) {
  const Numbers values = cells(posterior.draws(), term);
  return Eigen::ArrayXd::Map(values.data(), std::ssize(values));
}

double deviation_of(const Eigen::ArrayXd& values) {
  return std::sqrt((values - values.mean()).square().sum() /
                   static_cast<double>(values.size() - 1));
}

struct Moments {
  double mean;
  double sd;
};

void expect_summary(const Posterior& posterior, const std::vector<Moments>& exact) {
  const Result summary = posterior.summary();
  ASSERT_EQ(cells(summary, "mean").size(), exact.size());
  for (std::size_t j = 0; j < exact.size(); ++j) {
    SCOPED_TRACE(cells<std::string>(summary, "term")[j]);
    const auto at = [&](const char* key) { return cells(summary, key)[j]; };
    EXPECT_NEAR(at("mean"), exact[j].mean, kErrors * at("mcse_mean"));
    EXPECT_NEAR(at("sd"), exact[j].sd, kErrors * at("mcse_sd"));
    EXPECT_LT(at("mcse_mean"), 0.06 * exact[j].sd);
  }
}

/// By the midpoint rule over a box.
std::vector<Moments> integrated(const std::vector<std::pair<double, double>>& box, int steps,
                                const std::function<double(const Numbers&)>& log_density) {
  std::vector<Moments> sums(box.size());
  Numbers point(box.size());
  double total = 0;
  for (int node = 0; node < std::pow(steps, box.size()); ++node) {
    int rest = node;
    for (std::size_t j = 0; j < box.size(); ++j, rest /= steps)
      point[j] = std::lerp(box[j].first, box[j].second, ((rest % steps) + 0.5) / steps);
    const double density = std::exp(log_density(point));
    total += density;
    for (std::size_t j = 0; j < box.size(); ++j) {
      sums[j].mean += density * point[j];
      sums[j].sd += density * point[j] * point[j];
    }
  }
  for (auto& [mean, sd] : sums) {
    mean /= total;
    sd = std::sqrt((sd / total) - (mean * mean));
  }
  return sums;
}

double log_bell(double x, double sd) { return (-x * x / (2 * sd * sd)) - std::log(sd); }

TEST(Sampling, FindsANormalMeanAndSigma) {
  const auto y = numbers_of(few(), "y");
  const auto w = numbers_of(few(), "w");
  expect_summary(posterior_of({.formula = "y ~ 1", .weights = "w"},
                              {"(Intercept)=normal(-1, 0.5)", "sigma=half_normal(2)"}),
                 integrated({{-3, 3}, {0, 9}}, 60, [&](const Numbers& at) {
                   double sum = log_bell(at[0] + 1, 0.5) + log_bell(at[1], 2);
                   for (int i = 0; i < kFew; ++i)
                     sum += log_bell(y[i] - at[0], at[1] / std::sqrt(w[i]));
                   return sum;
                 }));
}

TEST(Sampling, FindsAGammasDispersion) {
  const auto amounts = numbers_of(few(), "amount");
  const Spec spec{.formula = "amount ~ 1", .family = "gamma", .link = "log"};
  for (const bool on_log : {false, true}) {
    const char* prior = on_log ? "log(dispersion)=normal(0, 0.5)" : "dispersion=exponential(3)";
    expect_summary(posterior_of(spec, {"(Intercept)=cauchy(0, 0.5)", prior}),
                   integrated({{-1, 4}, {0, 3}}, 60, [&](const Numbers& at) {
                     const double shape = 1 / at[1];
                     double sum =
                         on_log ? log_bell(std::log(at[1]), 0.5) - std::log(at[1]) : -3 * at[1];
                     for (const double y : amounts) {
                       const double scaled = shape * y / std::exp(at[0]);
                       sum += (shape * std::log(scaled)) - scaled - std::lgamma(shape);
                     }
                     return sum - std::log1p(4 * at[0] * at[0]);
                   }));
  }
}

TEST(Sampling, FindsTheSpreadOfRandomIntercepts) {
  const Matrix y = Matrix::Map(numbers_of(few(), "y").data(), 6, 3);
  const Vector means = y.rowwise().mean();
  const double within = (y.colwise() - means).squaredNorm();
  expect_summary(posterior_of({.formula = "y ~ 1 + (1 | six)"},
                              {"(Intercept)=normal(0, 1)", "sigma=half_normal(2)",
                               "sd(1 | six)=half_normal(1.5)"}),
                 integrated({{-3, 4}, {0, 5}, {0, 6}}, 32, [&](const Numbers& at) {
                   double sum = log_bell(at[0], 1) + log_bell(at[1], 2) + log_bell(at[2], 1.5) -
                                (within / (2 * at[1] * at[1])) - ((kFew - 6) * std::log(at[1]));
                   for (const double mean : means)
                     sum += log_bell(mean - at[0], std::hypot(at[2], at[1] / std::numbers::sqrt3));
                   return sum;
                 }));
}

TEST(Sampling, FindsOrderedThresholds) {
  const auto grades = numbers_of(few(), "grade");
  expect_summary(posterior_of({.formula = "grade ~ 1", .family = "ordinal"},
                              {"1|2=normal(0, 1)", "2|3=normal(0, 2)"}),
                 integrated({{-4, 4}, {-4, 4}}, 80, [&](const Numbers& at) {
                   const std::array below{0.0, 1 / (1 + std::exp(-at[0])),
                                          1 / (1 + std::exp(-at[1])), 1.0};
                   double sum = log_bell(at[0], 1) + log_bell(at[1], 2);
                   for (const double grade : grades) {
                     const auto k = static_cast<std::size_t>(grade);
                     sum += std::log(std::max(below[k] - below[k - 1], 0.0));
                   }
                   return sum;
                 }));
}

Moments half_normal_of(double scale) {
  return {scale * std::sqrt(2 / std::numbers::pi), scale * std::sqrt(1 - (2 / std::numbers::pi))};
}

/// Each correlation's.
Moments lkj_of(double eta, double columns) { return {0, 1 / std::sqrt((2 * eta) + columns - 1)}; }

/// The data say nothing. The columns are neither centred nor orthogonal.
Posterior prior_alone(const std::string& formula, Texts priors) {
  priors.insert(priors.end(), {"(Intercept)=normal(0, 0.5)", "sd(1 | w)=half_normal(0.5)",
                               "sd(z | w)=half_normal(0.8)"});
  return posterior_of({.formula = formula, .family = "poisson", .weights = "faint"}, priors);
}

TEST(Sampling, GivesBackThePriorsOfTwoRandomEffects) {
  expect_summary(prior_alone("count ~ 1 + (z | w)", {}),
                 {{0, 0.5}, half_normal_of(0.5), half_normal_of(0.8), lkj_of(1, 2)});
}

TEST(Sampling, GivesBackThePriorsOfThreeRandomEffects) {
  std::vector<Moments> exact{{0, 0.5}, half_normal_of(0.5), half_normal_of(0.8), {0.25, 0.25}};
  exact.insert(exact.end(), 3, lkj_of(3, 3));
  expect_summary(
      prior_alone("count ~ 1 + (z + x | w)", {"sd(x | w)=exponential(4)", "cor(w)=lkj(3)"}), exact);
}

TEST(Sampling, FollowsTheGradientOfItsDensity) {
  std::vector<Spec> specs = every_model("x");
  std::erase_if(specs, [](const Spec& spec) { return spec.family.starts_with("quasi"); });
  specs.insert(specs.end(),
               {{.formula = "real ~ x + (x + z | g)"},
                {.formula = "yes ~ x + (x | g) + (1 | w)", .family = "binomial"},
                {.formula = "grade ~ x + (1 | g)", .family = "ordinal"},
                {.formula = "amount ~ (x || g) + (1 | w)", .family = "gamma", .link = "log"},
                {.formula = "real ~ x + (1 | g)", .dispersion = "~ (1 | g)"}});
  Dice dice(1);
  Workers workers(1);
  for (const Spec& spec : specs) {
    SCOPED_TRACE(title(spec));
    const LearntDesign learnt =
        Design::learn(design_spec(spec), sample(), Design::Check::always, workers);
    View view(spec, learnt, family_for(spec, learnt.design.layout(), 1.5), workers);
    const Point start =
        inner_start(view.problem, {.in_use = std::vector(view.shape.size(), true)}, false).point;
    ModelState model(spec, learnt.design, view.family);
    model.basis = without_diagonal(*start.basis);
    model.estimates.nobs = kRows;
    std::optional<mixed::GroupedRows> rows;
    if (!view.shape.layout->random.empty()) {
      rows.emplace(view.pass, view.shape, learnt.frames.kept());
      Effects effects = rows->effects;
      for (std::size_t g = 0; g < effects.size(); ++g)
        effects[g].modes.setZero(rows->structure.groupings[g].levels, effects[g].width());
      model.effects = std::make_shared<Effects>(std::move(effects));
    }
    Pass plain = view.pass.plain(workers);
    const Beliefs beliefs(model, plain, view.response, {});
    Vector fixed = Vector::Zero(DrawLayout(model).fixed());
    fixed.head(start.coefficients.size()) = start.coefficients;
    const Landscape land(model, view.pass, rows ? &*rows : nullptr, beliefs, fixed, workers);
    Density density(land, workers);

    const Index head = land.centre.size();
    Vector point(head + (rows ? rows->structure.size() : 0));
    for (double& value : point) value = dice.normal();
    point.head(head) = land.centre + (land.axes * point.head(head) / 2);
    constexpr double kStep = 1e-5;
    Vector gradient;
    Vector unused;
    ASSERT_TRUE(std::isfinite(density.evaluate(point, gradient)));
    for (Index j = 0; j < point.size(); ++j) {
      const Vector step = kStep * Vector::Unit(point.size(), j);
      const double rise =
          density.evaluate(point + step, unused) - density.evaluate(point - step, unused);
      EXPECT_NEAR(gradient[j], rise / (2 * kStep), 1e-5 * (1 + std::abs(gradient[j]))) << j;
    }
  }
}

TEST(Sampling, IsFiniteUnderSeparationUnlessThePriorsAreFlat) {
  const Spec spec{.formula = "I(x > 0) ~ x", .family = "binomial"};
  const Result summary = posterior_of(spec, {}, 300).summary();
  EXPECT_GT(cells(summary, "lower").at(1), 0);
  EXPECT_LT(cells(summary, "upper").at(1), 30);
  EXPECT_THROW(linkfit::sample({.formula = "I(x > -5) ~ 1", .family = "binomial"}, few(),
                               {.priors = {"(Intercept)=flat"}, .chains = 1, .draws = 100}),
               FitError);
}

TEST(Sampling, RestsOnTheSeedAndNotOnTheThreads) {
  for (const char* formula : {"count ~ x", "count ~ x + (1 | six)"}) {
    const auto drawn = [&](std::uint64_t seed, int threads) {
      return written(linkfit::sample({.formula = formula, .family = "poisson"}, few(),
                                     {.chains = 3, .draws = 100, .seed = seed},
                                     {.threads = threads})
                         .draws());
    };
    const std::string alone = drawn(7, 1);
    EXPECT_TRUE(drawn(7, 3) == alone);
    EXPECT_FALSE(drawn(8, 1) == alone);
  }
}

/// Under flat priors on a normal's mean and log sigma, a row given the others has Student's t.
double log_student(double y, double others, double sum, double squares) {
  const double df = others - 1;
  const double spread = (squares - (sum * sum / others)) * (1 + (1 / others));
  return std::lgamma((df + 1) / 2) - std::lgamma(df / 2) -
         (std::log(std::numbers::pi * spread) / 2) -
         ((df + 1) / 2 * std::log1p(std::pow(y - (sum / others), 2) / spread));
}

/// Under a flat prior on the log of a Poisson's mean, it is negative binomial.
double log_negbin(double y, double others, double sum, double /*squares*/) {
  return std::lgamma(y + sum) - std::lgamma(sum) - std::lgamma(y + 1) + (sum * std::log(others)) -
         ((y + sum) * std::log(others + 1));
}

TEST(Loo, MatchesExactLeaveOneOut) {
  const auto y = numbers_of(few(), "hits");
  for (const bool normal : {true, false}) {
    for (const std::string freq : {"", "often"}) {
      const Spec spec{
          .formula = "hits ~ 1", .family = normal ? "gaussian" : "poisson", .freq = freq};
      SCOPED_TRACE(spec.family + freq);
      Texts priors{"(Intercept)=flat"};
      if (normal) priors.emplace_back("log(sigma)=flat");
      const Result found = posterior_of(spec, priors, 2000).loo(few());
      const auto copies = [&](int i) { return freq.empty() ? 1 : i % 3; };
      const auto others = [&](int left_out, int power) {
        double sum = -std::pow(y[left_out], power);
        for (int i = 0; i < kFew; ++i) sum += copies(i) * std::pow(y[i], power);
        return sum;
      };
      Numbers exact;
      double total = 0;
      for (int i = 0; i < kFew; ++i) {
        if (copies(i) == 0) continue;
        exact.push_back(
            (normal ? log_student : log_negbin)(y[i], others(i, 0), others(i, 1), others(i, 2)));
        total += copies(i) * exact.back();
      }
      EXPECT_TRUE(agree(cells(found, "elpd_loo"), exact, 0.03));
      EXPECT_NEAR(value_of(found, "elpd_loo"), total, 0.15);
    }
  }
}

TEST(Loo, ComparesModelsRowByRowOnTheirOwnData) {
  const std::vector both{posterior_of({.formula = "y ~ 1"}, {}, 200),
                         posterior_of({.formula = "y ~ sin(six)"}, {}, 200)};
  const Numbers first = cells(both[0].loo(few()), "elpd_loo");
  const Numbers second = cells(both[1].loo(few()), "elpd_loo");
  const Eigen::ArrayXd gaps =
      Eigen::ArrayXd::Map(first.data(), kFew) - Eigen::ArrayXd::Map(second.data(), kFew);
  const Result result = compare(both, few());
  EXPECT_TRUE(agree(cells(result, "elpd_diff"), {gaps.sum(), 0}));
  EXPECT_TRUE(agree(cells(result, "diff_std_error"), {std::sqrt(kFew) * deviation_of(gaps), 0}));

  Table other;
  other.add("y", numbers_of(few(), "real"));
  EXPECT_THROW((void)both[0].loo(other), InputError);
}

TEST(Sampling, PredictsAndSimulatesFromItsDraws) {
  constexpr int kDraws = 2000;
  const Posterior posterior =
      posterior_of({.formula = "y ~ x + (x | six)"},
                   {"sd(1 | six)=half_normal(2)", "sd(x | six)=half_normal(2)"});
  const auto of = [&](const char* term) { return draws_of(posterior, term); };
  Table row;
  row.add("x", Numbers{2}).add("six", Numbers{4});
  const auto predicted = [&](const PredictOptions& options, const char* key) {
    return cells(posterior.predict(row, options), key).at(0);
  };
  const Eigen::ArrayXd population = of("(Intercept)") + (2 * of("x"));
  const Eigen::ArrayXd own = population + of("(1 | six)[4]") + (2 * of("(x | six)[4]"));
  EXPECT_NEAR(predicted({.groups = "none"}, "fit"), population.mean(), 1e-9);
  EXPECT_NEAR(predicted({}, "fit"), own.mean(), 1e-9);
  EXPECT_NEAR(predicted({}, "std_error"), deviation_of(own), 1e-9);
  EXPECT_EQ((own < predicted({.level = 0.8}, "lower")).count(), kDraws / 10);
  EXPECT_EQ((own > predicted({.level = 0.8}, "upper")).count(), kDraws / 10);

  // The rest are mixtures of normals, with one for each draw.
  const auto chance_below = [](double y, const Eigen::ArrayXd& mean, const Eigen::ArrayXd& sd) {
    return ((mean - y) / sd / std::numbers::sqrt2)
        .unaryExpr([](double z) { return std::erfc(z) / 2; })
        .mean();
  };
  const double allowed = kErrors * std::sqrt(0.1 * 0.9 / kDraws);
  const Eigen::ArrayXd a = of("sd(1 | six)");
  const Eigen::ArrayXd b = 2 * of("sd(x | six)");
  const Eigen::ArrayXd between =
      (a.square() + b.square() + (2 * a * b * of("cor(1, x | six)"))).sqrt();
  EXPECT_NEAR(
      chance_below(predicted({.level = 0.8, .groups = "new"}, "upper"), population, between), 0.9,
      allowed);
  EXPECT_NEAR(
      chance_below(predicted({.level = 0.8, .interval = "prediction"}, "lower"), own, of("sigma")),
      0.1, allowed);

  Numbers simulated;
  const Result responses = posterior.simulate(row, {.draws = kDraws});
  for (const ResultColumn& column : responses.tables.at(0).columns) {
    if (column.key.starts_with("draw_")) simulated.push_back(std::get<Numbers>(column.cells).at(0));
  }
  ASSERT_EQ(simulated.size(), kDraws);
  std::ranges::sort(simulated);
  EXPECT_NEAR(chance_below(simulated[kDraws / 10], own, of("sigma")), 0.1, allowed);
  EXPECT_NEAR(chance_below(simulated[9 * kDraws / 10], own, of("sigma")), 0.9, allowed);
}

TEST(Sampling, RefusesPriorsAndOptionsThatDoNotSuit) {
  const Spec spec{.formula = "y ~ count + (x | six)"};
  for (const auto& [prior, words] : {std::pair("cuont=normal(0, 1)", "'count'"),
                                     {"count=half_normal(1)", "may be negative"},
                                     {"count=lkj(2)", "Correlations, and nothing else"},
                                     {"cor(six)=normal(0, 1)", "Correlations, and nothing else"}})
    EXPECT_THAT(refusal([&] { posterior_of(spec, {prior}); }), HasSubstr(words));
  EXPECT_THAT(refusal([&] { posterior_of(spec, {}, 10); }), HasSubstr("Ask for 100"));
  EXPECT_THAT(refusal([&] { linkfit::sample(spec, few(), {.chains = 0}); }), HasSubstr("--chains"));
  EXPECT_THAT(refusal([] { posterior_of({.formula = "y ~ x", .cluster = "six"}); }),
              HasSubstr("(1 | group)"));
  EXPECT_THAT(refusal([] { posterior_of({.formula = "count ~ x", .family = "quasipoisson"}); }),
              HasSubstr("no likelihood"));
}

TEST(Sampling, PlotsItsDrawsAndTheDataThatTheyPredict) {
  const Posterior posterior = posterior_of({.formula = "yes ~ x", .family = "binomial"}, {}, 400);
  const Numbers slopes = cells(posterior.draws(), "x");

  const Figure trace = plot(posterior, few(), {.kind = "trace", .terms = {"x"}});
  ASSERT_EQ(trace.panels.size(), 1);
  EXPECT_EQ(trace.panels[0].layers.at(1).y, Numbers(slopes.begin() + 400, slopes.end()));

  const Layer shade =
      plot(posterior, few(), {.kind = "posterior", .level = 0.8}).panels.at(1).layers.at(0);
  double area = 0;
  for (std::size_t i = 1; i < shade.x.size(); ++i)
    area += (shade.x[i] - shade.x[i - 1]) * (shade.y[i] + shade.y[i - 1]) / 2;
  EXPECT_NEAR(area, 0.8, 0.03);
  EXPECT_EQ(shade.x.front(), cells(posterior.summary({0.8}), "lower").at(1));

  const auto ones = static_cast<double>(std::ranges::count(numbers_of(few(), "yes"), 1));
  const Chart counts = plot(posterior, few(), {.kind = "predictive"}).panels.at(0);
  EXPECT_THAT(counts.layers.at(0).y, testing::IsSupersetOf({ones, kFew - ones}));
  EXPECT_THAT(counts.layers.at(2).y,
              ElementsAre(testing::DoubleNear(kFew - ones, 1), testing::DoubleNear(ones, 1)));

  EXPECT_THROW((void)plot(posterior, few(), {.kind = "trace", .terms = {"z"}}), InputError);
}

}  // namespace
}  // namespace linkfit::test
