// What is done with a fitted model: saving it, and drawing from it.

#include <numeric>

#include "model/sample.h"

namespace linkfit::test {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Each;
using testing::HasSubstr;

/// All that a model has to say, refusals included.
std::string answers(const Model& model) {
  std::string all = written(model.summary()) + written(model.summary(), Format::text);
  const auto add = [&](const std::function<Result()>& ask) {
    try {
      all += written(ask());
    } catch (const InputError& error) {
      all += error.what();
    }
  };
  for (const char* type : {"response", "link", "zero", "count", "probability", "quantile"}) {
    add([&] { return model.predict(sample(), {type}); });
  }
  add([&] { return model.simulate(sample()); });
  return all;
}

void expect_round_trip(const Spec& spec) {
  SCOPED_TRACE(title(spec));
  const Model model = fit(spec, sample());
  const Model loaded = Model::load(model.save());
  EXPECT_EQ(answers(loaded), answers(model));
  EXPECT_EQ(loaded.save(), model.save());
  EXPECT_EQ(fit(loaded.spec(), sample()).save(), model.save());
}

TEST(Saved, AnswersAsTheFitDidForEveryFamily) {
  for (const Spec& spec : every_model("ns(gappy, df = 3) + g + live")) expect_round_trip(spec);
}

TEST(Saved, KeepsLargeFactorsCollinearityAndLimits) {
  expect_round_trip({"real ~ factor(site) + poly(x, 2) + g"});
  expect_round_trip({"real ~ I(x + 2000) + I((x + 2000)^2) + I((x + 2000)^3)"});
  expect_round_trip({"yes ~ factor(site) + bs(x, df = 4)", "binomial"});
  expect_round_trip({"x > 0 ~ x", "binomial"});
  expect_round_trip({"hits ~ x", "negbin"});
  expect_round_trip({"I(grade * live + 1 - live) ~ g", "ordinal"});
  expect_round_trip({.formula = "I(some * live) ~ g", .family = "poisson", .hurdle = "~ g"});
}

TEST(Saved, DamageIsRefused) {
  const std::string saved = fit({"some ~ x + g", "negbin"}, sample()).save();
  const auto load = [](const std::string& text) { return refusal([&] { Model::load(text); }); };
  const auto with = [&](const std::string& old, const std::string& other) {
    return load(std::string(saved).replace(saved.find(old), old.size(), other));
  };
  for (std::size_t size = 0; size + 1 < saved.size(); size += 37) {
    EXPECT_THAT(load(saved.substr(0, size)),
                AnyOf(HasSubstr("cut short"), HasSubstr("not a saved model")));
  }
  EXPECT_THAT(with("\"version\":1", "\"version\":2"), HasSubstr("newer linkfit"));
  EXPECT_THAT(with("\"solution\":[", "\"solution\":[1,"), HasSubstr("wrong length"));
  EXPECT_THAT(with("\"columns\":[", "\"columns\":[99,"), HasSubstr("out of range"));
  EXPECT_THAT(with("\"factor\":", "\"other\":"), HasSubstr("damaged"));
  EXPECT_THAT(with("\"spec\":{", "\"spec\":{\"hurdle\":\"~ 1\","), HasSubstr("damaged"));
  EXPECT_THAT(load("{\"format\":\"other\"}"), HasSubstr("not a saved model"));
  EXPECT_THAT(load(std::string(1000, '[') + std::string(1000, ']')), HasSubstr("too deeply"));
}

TEST(Simulate, DrawsDoNotDependOnTheThreads) {
  std::vector<int> pick(70'000);
  for (std::size_t i = 0; i < pick.size(); ++i) pick[i] = static_cast<int>(i % kRows);
  const Table many = sample(pick);
  const Model model = fit({"some ~ x + g", "negbin"}, sample());
  const auto draws = [&](std::uint64_t seed, int threads) {
    return cells(model.simulate(many, {.draws = 2, .seed = seed}, {threads}), "draw_2");
  };
  const Numbers expected = draws(5, 1);
  EXPECT_TRUE(draws(5, 2) == expected);
  EXPECT_TRUE(draws(5, 7) == expected);
  EXPECT_FALSE(draws(6, 1) == expected);
}

constexpr int kDraws = 20'000;

/// Draws for row 1 of the sample, whose weight is 2.
template <class Cell = double>
std::vector<Cell> draws_of(const Model& model) {
  const Result result = model.simulate(sample({1}), {.draws = kDraws});
  std::vector<Cell> all;
  for (const ResultColumn& column : result.tables[0].columns) {
    all.push_back(std::get<std::vector<Cell>>(column.cells)[0]);
  }
  return all;
}

/// Within five standard errors.
void expect_mean(const Numbers& values, double expected) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / kDraws;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  EXPECT_NEAR(mean, expected, 5 * std::sqrt(squares) / kDraws);
}

double prediction(const Model& model, const char* type = "response", std::size_t place = 0) {
  return cells(model.predict(sample({1}), {type}), "fit").at(place);
}

void expect_share(const Model& model, const std::string& label, double expected) {
  Numbers hits;
  for (const std::string& drawn : draws_of<std::string>(model))
    hits.push_back(drawn == label ? 1 : 0);
  expect_mean(hits, expected);
}

TEST(Simulate, DrawsHaveThePredictedMean) {
  for (const Spec& spec : every_model("x")) {
    SCOPED_TRACE(title(spec));
    const Model model = fit(spec, sample());
    if (spec.family.starts_with("quasi")) {
      EXPECT_THAT(refusal([&] { draws_of(model); }), HasSubstr("no distribution"));
    } else if (spec.formula.starts_with("grade")) {
      expect_share(model, "3", prediction(model, "probability", 2));
    } else if (!spec.success.empty()) {
      expect_share(model, spec.success, prediction(model));
    } else {
      expect_mean(draws_of(model), prediction(model) * (spec.formula.starts_with("cbind") ? 5 : 1));
    }
  }
}

TEST(Simulate, WeightsDivideTheVariance) {
  // var(y) = dispersion * mean^power / weight
  for (const auto& [family, power] :
       {std::pair{"gaussian", 0}, std::pair{"gamma", 2}, std::pair{"inverse-gaussian", 3}}) {
    const Model model = fit({"amount ~ x", family, "log", {}, "w"}, sample());
    const double mean = prediction(model);
    Numbers squares = draws_of(model);
    for (double& value : squares) value = (value - mean) * (value - mean);
    expect_mean(squares, model.estimates().dispersion * std::pow(mean, power) / 2);
  }
  const Model trials = fit({.formula = "yes ~ x", .family = "binomial", .weights = "w"}, sample());
  EXPECT_THAT(draws_of(trials), AllOf(Each(AnyOf(0, 0.5, 1)), testing::Contains(0.5)));
}

TEST(Simulate, NeedsASpread) {
  const Model exact = fit({"amount ~ x", "gamma"}, sample({0, 1}));
  EXPECT_THAT(refusal([&] { draws_of(exact); }), HasSubstr("no spread"));
}

}  // namespace
}  // namespace linkfit::test
