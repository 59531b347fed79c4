// Absorbed factors, against R's fixest and against the same factors as ordinary terms.

#include "model/sample.h"

namespace linkfit::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::NanSensitiveDoubleNear;
using testing::Pointwise;

Numbers reported(const Model& model, double Coefficient::* member) {
  Numbers values;
  for (const Coefficient& own : model.coefficients()) {
    if (own.term.ends_with('x') || own.term.ends_with('z')) values.push_back(own.*member);
  }
  return values;
}

double extra_of(const Model& model, const std::string& key) {
  return std::get<double>(
      std::ranges::find(model.estimates().extras, key, &NamedValue::key)->value);
}

void expect_as_ordinary(const Model& absorbed, const Model& ordinary) {
  for (const auto member : {&Coefficient::estimate, &Coefficient::std_error}) {
    EXPECT_THAT(reported(absorbed, member),
                Pointwise(NanSensitiveDoubleNear(1e-6), reported(ordinary, member)));
  }
  EXPECT_EQ(absorbed.estimates().df_residual, ordinary.estimates().df_residual);
  EXPECT_THAT(absorbed.estimates().aic, NanSensitiveDoubleNear(ordinary.estimates().aic, 1e-5));
}

// feols(real ~ x + z | site + w), and fepois with count.
TEST(Absorbed, AgreesWithFixest) {
  const Spec spec{"real ~ x + z | site + w"};
  const Model model = fit(spec, sample());
  EXPECT_THAT(cells<std::string>(model.summary(), "term"), ElementsAre("x", "z"));
  EXPECT_THAT(cells(model.summary(), "estimate"),
              Pointwise(DoubleNear(1e-9), {0.60791679577, -0.61425028227}));
  EXPECT_NEAR(extra_of(model, "within_r_squared"), 0.076002808042, 1e-10);
  EXPECT_NEAR(extra_of(model, "f_statistic"), 3.1256661067, 1e-8);
  const Numbers effects = cells(model.group_effects(), "estimate");
  EXPECT_THAT((Numbers{effects[0], effects[1], effects[40], effects[41]}),
              Pointwise(DoubleNear(1e-6), {1.99117947351, 0.59886128581, 0.0, -0.215320223925}));

  const auto expect_errors = [](const Spec& own, const Numbers& expected) {
    const Model robust = Model::load(fit(own, sample()).save());
    EXPECT_THAT(cells(robust.summary(), "std_error"), Pointwise(DoubleNear(1e-7), expected));
    EXPECT_NEAR(cells(robust.covariance(), "z")[1], expected[1] * expected[1], 1e-7);
    EXPECT_THAT(robust.predict(sample()).notes, Contains(Field(&Note::code, "no_errors")));
  };
  expect_errors({.formula = spec.formula, .cluster = "site"}, {0.23429584075, 0.59826878118});
  expect_errors({.formula = spec.formula, .vcov = "HC1"}, {0.24583079628, 0.57363236651});
  expect_errors({.formula = spec.formula, .vcov = "HC3"}, {0.31306051953, 0.73080005154});
  expect_errors({.formula = "count ~ x + z | site + w",
                 .family = "poisson",
                 .vcov = "HC1",
                 .cluster = "site"},
                {0.14786111869, 0.28690873833});
}

TEST(Absorbed, IsTheModelWithOrdinaryTermsForEveryFamily) {
  const std::vector<Spec> ordinary = every_model("g + factor(w) + x");
  const std::vector<Spec> absorbed = every_model("x | g + w");
  for (std::size_t i = 0; i < ordinary.size(); ++i) {
    SCOPED_TRACE(title(absorbed[i]));
    expect_as_ordinary(fit(absorbed[i], sample()), fit(ordinary[i], sample()));
  }
  expect_as_ordinary(fit({"real ~ x | g^w + live"}, sample()),
                     fit({"real ~ g * factor(w) + x"}, sample()));
}

TEST(Absorbed, SaysWhatCannotBeAbsorbed) {
  const auto message = [](const char* formula) {
    return refusal([&] { (void)fit({formula}, sample()); });
  };
  EXPECT_THAT(message("real ~ x | g * w"), HasSubstr("Only factors can be absorbed"));
  EXPECT_THAT(message("real ~ x | g | w"), HasSubstr("follow one '|'"));
  EXPECT_THAT(message("real ~ x + (1 | site) | g"), HasSubstr("don't go with random effects"));
  EXPECT_THAT(message("real ~ x | sight"), HasSubstr("site"));
}

constexpr int kWorkers = 4000;
constexpr int kFirms = 320;

/// Three rows for each worker, with too many levels to eliminate. `z` is the same within a firm.
Table panel(const std::function<int(int worker, int turn, double chance)>& firm_of) {
  std::minstd_rand generator(7);  // NOLINT(bugprone-random-generator-seed)
  const auto uniform = [&] { return static_cast<double>(generator()) / 2147483647; };
  std::map<std::string, Numbers> columns;
  for (int row = 0; row < 3 * kWorkers; ++row) {
    const int worker = row % kWorkers;
    const int firm = firm_of(worker, row / kWorkers, uniform());
    const double x = uniform() + (firm % 3);
    const double mean = std::exp((0.3 * x) + std::sin(worker) + (firm % 2));
    const bool idle = worker % 50 == 0 || firm == 0;
    for (const auto& [name, value] :
         std::map<std::string, double>{{"worker", worker},
                                       {"firm", firm},
                                       {"sum", (worker % 7) + (firm % 5)},
                                       {"x", x},
                                       {"z", std::sqrt(firm)},
                                       {"y", idle ? 0 : std::ceil(2 * mean * uniform())}})
      columns[name].push_back(value);
  }
  Table table;
  for (const auto& [name, values] : columns) table.add(name, values);
  return table;
}

int any_firm(int /*worker*/, int /*turn*/, double chance) {
  return static_cast<int>(chance * kFirms);
}

TEST(Absorbed, IterationAgreesWithEliminationHoweverTheLevelsConnect) {
  const std::map<std::string, Table> designs{
      {"mixed", panel(any_firm)},
      {"a chain", panel([](int worker, int turn, double) {
         return (worker % kFirms) + (worker < kFirms && turn == 0 ? 1 : 0);
       })},
      {"islands", panel([](int worker, int, double chance) {
         return (worker % (kFirms / 8) * 8) + static_cast<int>(8 * chance);
       })}};
  for (const auto& [name, table] : designs) {
    for (const char* family : {"gaussian", "poisson"}) {
      SCOPED_TRACE(name + ", " + family);
      const Model model = fit({"y ~ x | firm + worker", family}, table);
      expect_as_ordinary(model, fit({"y ~ factor(worker) + factor(firm) + x", family}, table));
      EXPECT_EQ(written(Model::load(model.save()).predict(table)), written(model.predict(table)));
    }
  }
}

TEST(Absorbed, FindsWhatTheFactorsAlreadyHold) {
  // Two of the factors give a trend in the third, as age and period do in cohort.
  const Table table = panel(any_firm);
  const Model model = fit({"y ~ x + z | worker + firm + sum"}, table);
  expect_as_ordinary(model,
                     fit({"y ~ factor(worker) + factor(firm) + factor(sum) + x + z"}, table));
  EXPECT_EQ(model.estimates().df_residual, (3 * kWorkers) - (kWorkers + kFirms + 11 - 3) - 1);
  EXPECT_THAT(model.estimates().notes, Contains(Field(&Note::message, HasSubstr("z cannot be"))));
}

TEST(Absorbed, SeparatedLevelsAreCountedAndInfinite) {
  const Table table = panel(any_firm);
  const Spec spec{.formula = "y ~ x | worker + firm", .family = "poisson", .cluster = "firm"};
  const Model model = fit(spec, table);
  EXPECT_THAT(model.estimates().notes,
              Contains(Field(&Note::message, HasSubstr("rows of 81 absorbed levels"))));
  Spec without = spec;
  without.where = "y > 0";
  EXPECT_NEAR(model.coefficients()[0].estimate, fit(without, table).coefficients()[0].estimate,
              1e-9);
  EXPECT_EQ(written(model.summary()), written(fit(spec, table, {.threads = 1}).summary()));
}

}  // namespace
}  // namespace linkfit::test
