// Mixed models against closed forms, dense algebra, numerical integration and lme4.

#include "mixed/mixed.h"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <numbers>

#include "analysis/fixtures.h"
#include "analysis/simulated.h"
#include "model/fitting.h"
#include "model/random_effects.h"

namespace linkfit::test {
namespace {

using simulated::Dice;
using simulated::numbers_of;

/// Adds responses that differ between groups. Each `site` lies within one `ten`, and `band` crosses
/// both.
Table with_groups(Table table) {
  std::map<std::string, Numbers> added;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    const auto at = [&](const char* name) { return numbers_of(table, name)[i]; };
    const double ten = std::fmod(at("site"), 10);
    const double band = std::floor(6 * at("z"));
    const double y = at("real") + (2 * std::sin(at("site")));
    added["one"].push_back(1);
    added["ten"].push_back(ten);
    added["band"].push_back(band);
    added["y"].push_back(y);
    added["n"].push_back(std::floor(at("count") * std::exp(std::sin(at("site")))));
    added["rich"].push_back(y + (3 * std::sin(2 * ten)) + (3 * at("x") * std::cos(ten)) +
                            (2 * std::cos(2 * band)));
  }
  for (auto& [name, values] : added) table.add(name, std::move(values));
  return table;
}

const Table& grouped() {
  static const Table kTable = with_groups(sample());
  return kTable;
}

Vector vector_of(const std::string& name) {
  return Vector::Map(numbers_of(grouped(), name).data(), kRows);
}

template <class Item>
Numbers each(const std::vector<Item>& items, double Item::* member) {
  Numbers values;
  for (const Item& item : items) values.push_back(item.*member);
  return values;
}

Numbers deviations_of(const Model& model) {
  return each(model.estimates().random_effects, &RandomEffect::std_dev);
}

TEST(LinearMixed, HasTheClosedFormsOfABalancedLayout) {
  constexpr double kGroups = 40;
  constexpr double kSize = 3;
  const Vector y = vector_of("y");
  const Matrix by_site = y.reshaped(40, 3);
  const Vector means = by_site.rowwise().mean();
  const Vector gaps = means.array() - y.mean();
  const double between = kSize * gaps.squaredNorm() / (kGroups - 1);
  const double within = (by_site.colwise() - means).squaredNorm() / (kRows - kGroups);

  const Model model = fit({.formula = "y ~ 1 + (1 | site)"}, grouped());
  const Coefficient mean = model.coefficients().at(0);
  EXPECT_TRUE(agree({mean.estimate, mean.std_error, model.estimates().dispersion},
                    {y.mean(), std::sqrt(between / kRows), within}, 1e-5));
  EXPECT_NEAR(mean.df, kGroups - 1, 0.01);
  EXPECT_TRUE(agree(deviations_of(model), {std::sqrt((between - within) / kSize)}, 1e-5));
  const Vector shrunk = (1 - (within / between)) * gaps;
  EXPECT_TRUE(
      agree(cells(model.group_effects(), "estimate"), Numbers(shrunk.begin(), shrunk.end()), 1e-5));
  EXPECT_TRUE(agree(cells(model.group_effects(), "std_error"),
                    Numbers(40, std::sqrt((1 - (within / between)) * within / kSize)), 1e-5));

  const Model ml = fit({.formula = "y ~ 1 + (1 | site)", .ml = true}, grouped());
  EXPECT_TRUE(agree(deviations_of(ml),
                    {std::sqrt(((between * (1 - (1 / kGroups))) - within) / kSize)}, 1e-5));

  // A column that is balanced within the groups is tested against the rows' own error.
  const Model blocks = fit({.formula = "y ~ w + (1 | site)"}, grouped());
  EXPECT_NEAR(blocks.coefficients().at(1).df, kRows - kGroups - 1, 0.01);
}

/// `rich ~ x` as one multivariate normal, with the spreads of a fit.
struct DenseNormal {
  DenseNormal(const Estimates& at, const Vector& weights, bool restricted) {
    const auto column = [](const std::string& term) {
      return vector_of(term == "(Intercept)" ? "one" : term);
    };
    Matrix variance = (at.dispersion * weights.cwiseInverse()).asDiagonal();
    for (const RandomEffect& a : at.random_effects) {
      const Vector level = vector_of(a.group.contains("site") ? "site" : a.group);
      for (const RandomEffect& b : at.random_effects) {
        double correlation = &a == &b ? 1 : 0;
        for (const RandomCorrelation& pair : at.random_correlations) {
          if (pair.group == a.group && pair.group == b.group &&
              std::minmax(pair.term1, pair.term2) == std::minmax(a.term, b.term))
            correlation = pair.correlation;
        }
        if (correlation == 0) continue;
        const Vector left = correlation * a.std_dev * column(a.term);
        const Vector right = b.std_dev * column(b.term);
        for (Index i = 0; i < kRows; ++i) {
          for (Index j = 0; j <= i; ++j) {
            if (level[i] == level[j]) variance(i, j) += left[i] * right[j];
          }
        }
      }
    }
    Matrix data(kRows, 3);
    data << vector_of("one"), vector_of("x"), vector_of("rich");
    const Eigen::LLT<Matrix> root(variance);
    const Matrix products = data.transpose() * root.solve(data);
    const Eigen::LLT<Matrix> fixed(products.topLeftCorner(2, 2));
    const Matrix covariance = fixed.solve(Matrix::Identity(2, 2));
    const Vector beta = covariance * products.col(2).head(2);
    estimates = {beta[0], beta[1]};
    errors = {std::sqrt(covariance(0, 0)), std::sqrt(covariance(1, 1))};
    log_lik = -root.matrixLLT().diagonal().array().log().sum() -
              ((products(2, 2) - beta.dot(products.col(2).head(2))) / 2) -
              ((kRows - (restricted ? 2 : 0)) * std::log(2 * std::numbers::pi) / 2);
    if (restricted) log_lik -= fixed.matrixLLT().diagonal().array().log().sum();
  }

  Numbers estimates;
  Numbers errors;
  double log_lik;
};

TEST(LinearMixed, MaximisesTheDenseNormalLikelihood) {
  for (const Spec& spec : std::vector<Spec>{
           {.formula = "rich ~ x + (x | ten)"},
           {.formula = "rich ~ x + (x || ten)", .weights = "w", .ml = true},
           {.formula = "rich ~ x + (1 | ten/site)", .weights = "w"},
           {.formula = "rich ~ x + (x | ten) + (1 | band) + (1 | site)", .ml = true}}) {
    SCOPED_TRACE(spec.formula);
    const Estimates found = fit(spec, grouped()).estimates();
    const Vector weights = vector_of(spec.weights.empty() ? "one" : spec.weights);
    const DenseNormal dense(found, weights, !spec.ml);
    EXPECT_NEAR(found.log_lik, dense.log_lik, 1e-7);
    EXPECT_TRUE(agree(each(found.coefficients, &Coefficient::estimate), dense.estimates));
    EXPECT_TRUE(agree(each(found.coefficients, &Coefficient::std_error), dense.errors));

    Estimates near = found;
    std::vector<double*> spreads{&near.dispersion};
    for (RandomEffect& own : near.random_effects) spreads.push_back(&own.std_dev);
    for (RandomCorrelation& own : near.random_correlations) spreads.push_back(&own.correlation);
    for (double* spread : spreads) {
      const double best = *spread;
      for (const double step : {-0.003, 0.003}) {
        *spread = best + step;
        EXPECT_LT(DenseNormal(near, weights, !spec.ml).log_lik, dense.log_lik);
      }
      *spread = best;
    }
  }
}

TEST(Laplace, HasTheGradientOfItsValue) {
  std::vector<Spec> specs = every_model("x + (x | ten) + (1 | band)");
  std::erase_if(specs, [](const Spec& spec) {
    return spec.firth || spec.family.starts_with("quasi") || spec.family == "multinomial";
  });
  specs.insert(
      specs.end(),
      {{.formula = "some ~ x + (1 | ten)", .family = "negbin", .zero_inflated = "~ (1 | ten)"},
       {.formula = "real ~ x + (1 | ten)", .dispersion = "~ z + (1 | band)"},
       {.formula = "real ~ x + (x + t | ten)", .freq = "often"},
       {.formula = "yes ~ x + (1 | site)", .family = "binomial", .quadrature = 3},
       {.formula = "grade ~ x + (0 + t | ten)", .family = "ordinal", .quadrature = 4},
       {.formula = "amount ~ x + (1 | ten)", .family = "gamma", .link = "log", .quadrature = 5}});
  Dice dice(1);
  Workers workers(1);
  for (const Spec& spec : specs) {
    SCOPED_TRACE(title(spec));
    const LearntDesign learnt =
        Design::learn(design_spec(spec), grouped(), Design::Check::always, workers);
    View view(spec, learnt, family_for(spec, learnt.design.layout(), 1.5), workers);
    const mixed::GroupedRows rows(view.pass, view.shape, learnt.frames.kept());
    const Point start =
        inner_start(view.problem, {.in_use = std::vector(view.shape.size(), true)}, false).point;
    mixed::Laplace laplace(rows, rows.y, view.pass, view.shape, *view.family,
                           without_diagonal(*start.basis),
                           method_for(spec, view.shape, *view.family), workers);
    laplace.modes.coefficients = start.coefficients;
    laplace.modes.u.setZero(rows.structure.size());
    mixed::Parameters parameters{0.8, {}, start.coefficients};
    for (const auto& own : rows.structure.groupings)
      parameters.roots.emplace_back(0.4 * Matrix::Identity(own.width, own.width));
    Vector point = laplace.pack(parameters);
    for (double& value : point) value += 0.05 * dice.normal();

    constexpr double kStep = 1e-4;
    Vector gradient;
    Vector unused;
    ASSERT_TRUE(std::isfinite(laplace.evaluate(point, gradient)));
    for (Index j = 0; j < point.size(); ++j) {
      const Vector step = kStep * Vector::Unit(point.size(), j);
      const double rise =
          laplace.evaluate(point + step, unused) - laplace.evaluate(point - step, unused);
      EXPECT_NEAR(gradient[j], rise / (2 * kStep), 1e-5 * (1 + std::abs(gradient[j]))) << j;
    }
  }
}

TEST(Quadrature, IsTheIntegralOverEachGroupsEffect) {
  const Vector x = vector_of("x");
  const Vector y = vector_of("y");
  const auto integral = [&](const std::array<double, 3>& at) {
    constexpr double kStep = 0.2;
    double total = 0;
    for (int site = 0; site < 40; ++site) {
      double sum = 0;
      for (int node = -40; node <= 40; ++node) {
        const double u = node * kStep;
        double density = std::exp(-u * u / 2) / std::sqrt(2 * std::numbers::pi);
        for (int i = site; i < kRows; i += 40)
          density /= 1 + std::exp((y[i] > 1 ? -1 : 1) * (at[0] + (at[1] * x[i]) + (at[2] * u)));
        sum += kStep * density;
      }
      total += std::log(sum);
    }
    return total;
  };
  const Model model = fit(
      {.formula = "I(y > 1) ~ x + (1 | site)", .family = "binomial", .quadrature = 50}, grouped());
  const std::array best{model.coefficients()[0].estimate, model.coefficients()[1].estimate,
                        deviations_of(model).at(0)};
  EXPECT_NEAR(model.estimates().log_lik, integral(best), 1e-6);
  for (std::size_t j = 0; j < best.size(); ++j) {
    for (const double step : {-0.002, 0.002}) {
      std::array near = best;
      near[j] += step;
      EXPECT_LT(integral(near), integral(best)) << j;
    }
  }
}

// With d$y and d$n as in `with_groups`, the rows where z > 0.2, and lmerTest loaded:
//
//   m <- lmer(y ~ x + g + (1 | site), d); anova(m, ddf = "lme4"); anova(m, type = 2)
//   a <- lmer(y ~ x + (1 | site), d, REML = FALSE); confint(a); anova(a, update(a, . ~ . + g))
//   glmer(n ~ x + (1 | site), d, poisson, control = glmerControl(tolPwrss = 1e-12))
TEST(Mixed, MatchesLme4OnUnbalancedGroups) {
  const Spec small{.formula = "y ~ x + (1 | site)", .where = "z > 0.2", .ml = true};
  const Spec large{.formula = "y ~ x + g + (1 | site)", .where = "z > 0.2"};
  EXPECT_TRUE(agree(cells(anova(large, grouped()), "statistic"), {4.64648134, 0.90147023}, 1e-5));
  const Result tests = anova(large, grouped(), {.type = 2});
  EXPECT_TRUE(agree(cells(tests, "statistic"), {3.63468907, 0.90147023}, 1e-5));
  EXPECT_TRUE(agree(cells(tests, "df_denominator"), {79.325166, 36.220596}, 1e-3));

  const Result limits = confint(small, grouped());
  EXPECT_TRUE(agree(cells(limits, "lower"), {0.34433856, 0.06022502}, 1e-3));
  EXPECT_TRUE(agree(cells(limits, "upper"), {1.43073596, 1.24222337}, 1e-4));
  EXPECT_TRUE(agree(column(limits, "random_intervals", "lower"), {0.97188717, 1.16691007}, 1e-4));
  EXPECT_TRUE(agree(column(limits, "random_intervals", "upper"), {1.91145768, 1.69221665}, 1e-4));

  const Result rivals = compare(std::vector{small, large}, grouped());
  EXPECT_TRUE(agree(cells(rivals, "aic"), {379.533887, 382.621733}));
  EXPECT_TRUE(agree(cells(rivals, "p_value"), {kUndefined, 0.40536853}, 1e-5));

  const Model counts =
      fit({.formula = "n ~ x + (1 | site)", .family = "poisson", .where = "z > 0.2"}, grouped());
  EXPECT_NEAR(counts.estimates().log_lik, -210.246291, 1e-4);
  EXPECT_TRUE(
      agree(each(counts.coefficients(), &Coefficient::estimate), {0.574165, 0.490154}, 1e-4));
  EXPECT_TRUE(
      agree(each(counts.coefficients(), &Coefficient::std_error), {0.20148, 0.16282}, 1e-3));
  EXPECT_TRUE(agree(deviations_of(counts), {1.069672}, 1e-4));
}

std::vector<Spec> two_models() {
  return {{.formula = "rich ~ x + (x | ten) + (1 | band)"},
          {.formula = "n ~ x + (1 | site)", .family = "negbin"}};
}

Numbers findings(const Model& model) {
  Numbers values = deviations_of(model);
  for (const Coefficient& own : model.coefficients())
    values.insert(values.end(), {own.estimate, own.std_error});
  values.push_back(model.estimates().log_lik);
  return values;
}

TEST(Mixed, IgnoresTheOrderOfRowsAndTakesFrequenciesAsRepeats) {
  std::vector<int> repeated;
  for (int i = 0; i < kRows; ++i) repeated.insert(repeated.end(), i % 3, i);
  std::ranges::shuffle(repeated, std::mt19937_64(Dice(2).seed()));
  const Table shuffled = with_groups(sample(repeated));
  for (Spec spec : two_models()) {
    const Numbers expected = findings(fit(spec, shuffled));
    spec.freq = "often";
    EXPECT_TRUE(agree(findings(fit(spec, grouped())), expected, 1e-4)) << spec.formula;
  }
}

TEST(Mixed, IgnoresTheScaleAndOriginOfAPredictor) {
  const Vector far = (1e4 * vector_of("x")).array() + 1e7;
  Table table = grouped();
  table.add("far", std::span(far.data(), kRows));
  for (const auto& [response, family] : {std::pair("rich", "gaussian"), {"n", "poisson"}}) {
    const auto fitted = [&](const char* x) {
      return fit({.formula = fmt::format("{0} ~ {1} + ({1} | ten)", response, x),
                  .family = family,
                  .ml = family == std::string("gaussian")},
                 table);
    };
    const Model plain = fitted("x");
    const Model moved = fitted("far");
    EXPECT_NEAR(moved.estimates().log_lik, plain.estimates().log_lik, 1e-6);
    EXPECT_TRUE(agree({1e4 * deviations_of(moved)[1], moved.coefficients()[1].statistic},
                      {deviations_of(plain)[1], plain.coefficients()[1].statistic}, 1e-4));
    for (const char* key : {"fit", "std_error"})
      EXPECT_TRUE(agree(cells(moved.predict(table), key), cells(plain.predict(table), key), 1e-4));
  }
}

TEST(Mixed, IsTheSameToTheBitOnAnyNumberOfThreads) {
  Dice dice(3);
  const Table table = simulated::rows_of(20'000, dice, [&](const simulated::Unit& unit) {
    const int site = unit.row / 5;
    return dice.poisson(std::exp((0.3 * unit.x) + std::sin(site) + (0.3 * unit.g)));
  });
  for (const char* family : {"gaussian", "poisson"}) {
    const Spec spec{.formula = "y ~ x + (1 | site) + (1 | g)", .family = family};
    EXPECT_TRUE(fit(spec, table, {.threads = 1}).save() == fit(spec, table, {.threads = 3}).save());
  }
}

TEST(Mixed, SaysThatAVarianceIsZeroAndFitsTheModelWithoutIt) {
  // Each value of w is in each site once, so the sites' means are equal.
  for (const char* family : {"gaussian", "poisson"}) {
    const Model model = fit({.formula = "w ~ 1 + (1 | site)", .family = family}, grouped());
    const Model plain = fit({.formula = "w ~ 1", .family = family}, grouped());
    EXPECT_THAT(deviations_of(model), ElementsAre(0));
    EXPECT_TRUE(has_note(model.summary(), "singular_fit"));
    EXPECT_TRUE(
        agree({model.coefficients()[0].std_error}, {plain.coefficients()[0].std_error}, 1e-4));
  }
  EXPECT_FALSE(has_note(fit(two_models()[0], grouped()).summary(), "singular_fit"));
}

TEST(Mixed, RefusesWhatItCannotFit) {
  const std::vector<std::pair<Spec, std::string>> cases{
      {{.formula = "y ~ x + (1 | one)"}, "only one level"},
      {{.formula = "y ~ x + (1 | site:w)"}, "a level for each row"},
      {{.formula = "yes ~ x + (1 | site:w)", .family = "binomial"}, "a level for each row"},
      {{.formula = "y ~ x + (1 | ten) + (x | ten)"}, "twice"},
      {{.formula = "y ~ x + (x + I(2 * x) | ten)"}, "combination of the others"},
      {{.formula = "n ~ x + (1 | ten)", .family = "quasipoisson"}, "need a likelihood"},
      {{.formula = "yes ~ x + (1 | ten)", .family = "binomial", .firth = true}, "--firth"},
      {{.formula = "y ~ x + (1 | ten)", .cluster = "site"}, "Robust errors"},
      {{.formula = "n ~ (x | ten)", .family = "poisson", .quadrature = 5}, "one random effect"},
      {{.formula = "n ~ (1 | ten)", .family = "poisson", .quadrature = 0}, "cannot be 0"}};
  for (const auto& [spec, words] : cases)
    EXPECT_THAT(refusal([&] { fit(spec, grouped()); }), HasSubstr(words)) << spec.formula;
  EXPECT_THAT(refusal([] { (void)fit({.formula = "y ~ x"}, grouped()).group_effects(); }),
              HasSubstr("no random effects"));
}

TEST(Mixed, PredictsForOwnNewAndNoGroups) {
  const Model model = fit({.formula = "rich ~ x + (x | ten)"}, grouped());
  Table rows;
  rows.add("x", Numbers{0.5, 0.5}).add("ten", Numbers{3, 99});
  const auto predicted = [&](const char* groups, const char* key) {
    return cells(model.predict(rows, {.groups = groups}), key);
  };
  const double mean = model.coefficients()[0].estimate + (0.5 * model.coefficients()[1].estimate);
  const Numbers effects = cells(model.group_effects(), "estimate");
  EXPECT_TRUE(agree(predicted("", "fit"), {mean + effects.at(3) + (0.5 * effects.at(13)), mean}));
  EXPECT_TRUE(agree(predicted("none", "fit"), {mean, mean}));
  EXPECT_TRUE(agree(predicted("new", "fit"), {mean, mean}));

  const Numbers first = cells(model.covariance(), "(Intercept)");
  const double fixed = first[0] + first[1] + (0.25 * cells(model.covariance(), "x")[1]);
  const Numbers sd = deviations_of(model);
  const double correlation = model.estimates().random_correlations.at(0).correlation;
  const double unseen =
      std::sqrt(fixed + (sd[0] * sd[0]) + (correlation * sd[0] * sd[1]) + (0.25 * sd[1] * sd[1]));
  EXPECT_TRUE(agree(predicted("none", "std_error"), Numbers(2, std::sqrt(fixed))));
  EXPECT_TRUE(agree(predicted("new", "std_error"), {unseen, unseen}));
  EXPECT_THAT(predicted("own", "std_error"),
              ElementsAre(testing::Lt(unseen / 2), testing::DoubleNear(unseen, 1e-9)));
}

TEST(Mixed, IsTheSameOnceSavedAndLoaded) {
  for (const Spec& spec : two_models()) {
    const auto answers = [](const Model& model) {
      return written(model.summary()) + written(model.group_effects()) +
             written(model.predict(grouped())) + written(model.simulate(grouped())) +
             written(model.predict(grouped(), {.groups = "new"}));
    };
    const Model model = fit(spec, grouped());
    EXPECT_EQ(answers(Model::load(model.save())), answers(model));
  }
}

}  // namespace
}  // namespace linkfit::test
