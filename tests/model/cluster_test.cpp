// Fits of rows in partitions that only exchange bytes, against fits of the same rows in one table.

#include "linkfit/cluster.h"

#include <numeric>

#include "base/wire.h"
#include "model/sample.h"

namespace linkfit::test {
namespace {

using testing::HasSubstr;

/// Partitions in this process. A forgetful one loads them again for each message.
class Nearby final : public Cluster {
 public:
  explicit Nearby(std::vector<Table> own, bool forgetful = false)
      : tables(std::move(own)), forgetful_(forgetful) {}

  [[nodiscard]] Exchange connect() const override {
    return [this, held = std::vector<Partition>()](const std::string& message) mutable {
      if (forgetful_) held.clear();
      while (held.size() < tables.size()) held.emplace_back(tables[held.size()], held.size());
      std::vector<std::string> replies(held.size());
      std::ranges::transform(held, replies.begin(),
                             [&](const Partition& own) { return own.answer(message); });
      longest = std::max({longest, message.size(), replies.back().size()});
      if (after_round) after_round();
      return replies;
    };
  }

  std::vector<Table> tables;
  std::function<void()> after_round;
  mutable std::size_t longest = 0;

 private:
  bool forgetful_;
};

/// The sample's rows with those of level d last, and in reverse, so that texts come in other
/// orders.
std::vector<int> rows_to_part() {
  std::vector<int> rows(kRows);
  std::iota(rows.rbegin(), rows.rend(), 0);
  std::ranges::stable_partition(rows, [](int i) { return i % 4 != 3; });
  return rows;
}

/// Three are empty, one has a single row, and only the last with rows has level d.
std::vector<Table> sample_in_parts() {
  const std::vector<int> rows = rows_to_part();
  const std::vector<int> ends{0, 0, 40, 41, 41, 90, 120, 120};
  std::vector<Table> parts;
  for (std::size_t i = 1; i < ends.size(); ++i)
    parts.push_back(sample({rows.begin() + ends[i - 1], rows.begin() + ends[i]}));
  return parts;
}

void expect_same_number(double found, double expected, double tolerance) {
  if (std::isfinite(expected)) {
    EXPECT_NEAR(found, expected, tolerance * std::max(std::abs(expected), 1.0));
  } else {
    EXPECT_THAT(found, testing::NanSensitiveDoubleEq(expected));
  }
}

/// Every number, text and note.
void expect_same_result(const Result& found, const Result& expected, double tolerance = 1e-10) {
  ASSERT_EQ(found.values.size(), expected.values.size());
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    SCOPED_TRACE(expected.values[i].key);
    if (const auto* number = std::get_if<double>(&expected.values[i].value)) {
      expect_same_number(std::get<double>(found.values[i].value), *number, tolerance);
    } else {
      EXPECT_TRUE(found.values[i].value == expected.values[i].value);
    }
  }
  ASSERT_EQ(found.tables.size(), expected.tables.size());
  for (std::size_t t = 0; t < found.tables.size(); ++t) {
    for (std::size_t j = 0; j < expected.tables[t].columns.size(); ++j) {
      const ResultColumn& column = expected.tables[t].columns[j];
      const auto& own = found.tables[t].columns.at(j).cells;
      SCOPED_TRACE(column.key);
      const auto* numbers = std::get_if<Numbers>(&column.cells);
      EXPECT_TRUE(numbers != nullptr || own == column.cells);
      for (std::size_t i = 0; numbers != nullptr && i < numbers->size(); ++i)
        expect_same_number(std::get<Numbers>(own).at(i), (*numbers)[i], tolerance);
    }
  }
  ASSERT_EQ(found.notes.size(), expected.notes.size());
  for (std::size_t i = 0; i < found.notes.size(); ++i)
    EXPECT_EQ(found.notes[i].message, expected.notes[i].message);
}

void expect_same_fits(const std::vector<Spec>& specs) {
  const Table whole = sample(rows_to_part());
  const Nearby cluster(sample_in_parts());
  for (const Spec& spec : specs) {
    SCOPED_TRACE(title(spec));
    const Model found = fit(spec, cluster);
    const Model expected = fit(spec, whole);
    expect_same_result(found.summary(), expected.summary());
    EXPECT_NO_THROW((void)found.fitted(whole));  // which checks the rows' fingerprint
  }
}

TEST(Cluster, FitsEveryFamily) { expect_same_fits(every_model("x + g")); }

TEST(Cluster, LearnsTransformsAndLevelsFromAllTheRows) {
  expect_same_fits({
      {.formula = "real ~ ns(x, 3) + poly(z, 3) + scale(t) * g", .freq = "often"},
      {.formula = "real ~ bs(gappy, df = 5) + cut(z, 3) + factor(w)", .where = "g != 'b'"},
      {.formula = "real ~ as.numeric(factor(g)) + I(z > median(z)) + ifelse(x > 0, g, answer)"},
      {.formula = "g ~ x", .family = "multinomial", .weights = "w"},
      {.formula = "Surv(amount, event + 1) ~ factor(site)", .family = "lognormal"},
  });
}

TEST(Cluster, FindsSeparationAliasesAndBounds) {
  expect_same_fits({
      {.formula = "I(count * live) ~ x + g", .family = "poisson"},
      {.formula = "I(x > 0) ~ x", .family = "binomial"},
      {.formula = "real ~ x + z + I(x + z)"},
      {.formula = "count ~ x", .family = "poisson", .link = "sqrt"},
  });
}

TEST(Cluster, GivesRobustErrors) {
  std::vector<Spec> specs;
  for (const char* kind : {"HC0", "HC1", "HC2", "HC3"})
    specs.push_back({.formula = "count ~ x + g", .family = "poisson", .vcov = kind});
  specs.push_back({.formula = "real ~ x + I(z == max(z))", .vcov = "HC3"});
  specs.push_back({.formula = "some ~ x + g", .family = "negbin", .cluster = "site"});
  specs.push_back({.formula = "real ~ x", .cluster = "g"});
  expect_same_fits(specs);
}

TEST(Cluster, TestsTerms) {
  const Table whole = sample(rows_to_part());
  const Nearby cluster(sample_in_parts());
  for (const Spec& spec :
       {Spec{.formula = "real ~ x * g"}, Spec{.formula = "some ~ x * g", .family = "negbin"},
        Spec{.formula = "yes ~ x + g", .family = "binomial", .firth = true}}) {
    SCOPED_TRACE(title(spec));
    for (const int type : {1, 3})
      expect_same_result(anova(spec, cluster, {type}), anova(spec, whole, {type}));
    expect_same_result(drop1(spec, cluster), drop1(spec, whole));
  }
}

TEST(Cluster, StartsOnTheSameSamplesAndSendsNoRows) {
  constexpr std::size_t kMany = 40'000;
  std::mt19937 generator(1);
  Numbers x(kMany);
  Numbers y(kMany);
  for (std::size_t i = 0; i < kMany; ++i) {
    x[i] = std::normal_distribution()(generator);
    y[i] = std::poisson_distribution(std::exp(x[i] / 2))(generator);
  }
  const auto rows = [&](std::size_t first, std::size_t count) {
    Table table;
    table.add("x", std::span(x).subspan(first, count)).add("y", std::span(y).subspan(first, count));
    return table;
  };
  const Spec spec{.formula = "y ~ poly(x, 2)", .family = "poisson", .vcov = "HC3"};
  const Nearby cluster({rows(0, 777), rows(777, 20'000), rows(20'777, kMany - 20'777)});
  expect_same_result(fit(spec, cluster).summary(), fit(spec, rows(0, kMany)).summary());
  EXPECT_LT(cluster.longest, 2000);
}

TEST(Cluster, APartitionThatIsLoadedAgainAnswersTheSameToTheBit) {
  const Spec spec{.formula = "I(count * live) ~ ns(x, 2) + g", .family = "negbin"};
  EXPECT_EQ(fit(spec, Nearby(sample_in_parts(), true)).save(),
            fit(spec, Nearby(sample_in_parts())).save());
}

TEST(Cluster, RefusesAPartitionThatHasChanged) {
  Nearby cluster(sample_in_parts(), true);
  cluster.after_round = [&] { cluster.tables[2] = sample({1, 2}); };
  EXPECT_THAT(refusal([&] { fit({"real ~ x"}, cluster); }), HasSubstr("Partition 2 was loaded"));
}

TEST(Cluster, RefusesBadDataAsInMemoryWithTheSameRow) {
  const Table whole = sample(rows_to_part());
  const Nearby cluster(sample_in_parts());
  for (const Spec& spec : {Spec{.formula = "real ~ log(live)"}, Spec{"real ~ x", "poisson"},
                           Spec{.formula = "real ~ x", .where = "x > 5"}, Spec{"real ~ absent"},
                           Spec{.formula = "real ~ z", .weights = "x"}}) {
    const std::string expected = refusal([&] { fit(spec, whole); });
    EXPECT_NE(expected, "not refused");
    EXPECT_EQ(refusal([&] { fit(spec, cluster); }), expected);
  }
  EXPECT_THAT(refusal([] { fit({"y ~ x"}, Nearby({{}, {}})); }), HasSubstr("no rows"));
}

TEST(Cluster, AColumnWithoutValuesTakesTheKindOfTheOthers) {
  const auto part = [](Numbers y) { return Table().add("y", std::move(y)); };
  Nearby cluster({part({9, 9}).add("g", {kUndefined, kUndefined}),
                  part({1, 3, 7}).add_text("g", {"b", "b", "a"})});
  const Model model = fit({"y ~ g"}, cluster);
  EXPECT_EQ(model.estimates().nobs, 3);
  EXPECT_NEAR(model.coefficients()[1].estimate, 2 - 7, 1e-12);
  cluster.tables[0] = part({9, 9}).add("g", {kUndefined, 1});
  EXPECT_THAT(refusal([&] { fit({"y ~ g"}, cluster); }), HasSubstr("Convert it to one type"));
}

TEST(Cluster, LevelsKeepTheirOrderOnlyIfAPartitionListsThemAll) {
  const std::vector<int> codes{0, 1, 1};
  const auto reference = [&](Labels first, Labels second) {
    const auto part = [&](Labels levels) {
      return Table().add("y", {1, 2, 4}).add_factor("g", std::span(codes), std::move(levels));
    };
    const Nearby cluster({part(std::move(first)), part(std::move(second))});
    return fit({"y ~ 0 + g"}, cluster).coefficients()[0].term;
  };
  EXPECT_EQ(reference({"mid", "high"}, {"low", "mid", "high"}), "glow");
  EXPECT_EQ(reference({"mid", "high"}, {"low", "mid"}), "ghigh");
}

TEST(Cluster, WhatNeedsTheRowsIsRefusedBeforeAnyRound) {
  const Model model = fit({"real ~ x"}, sample());
  const Nearby cluster(sample_in_parts());
  const std::vector<std::function<void()>> attempts{
      [&] { fit({"real ~ x + (1 | g)"}, cluster); },
      [&] { fit_many({"real ~ x"}, cluster, {.by = "g"}); },
      [&] { ask("residuals", model, cluster); },
      [&] { (void)model.predict(cluster); },
      [&] { compare(std::vector{Spec{"real ~ x"}, Spec{"real ~ z"}}, cluster); },
  };
  for (const auto& attempt : attempts) EXPECT_THAT(refusal(attempt), HasSubstr("on a cluster"));
  EXPECT_EQ(cluster.longest, 0);
  EXPECT_THAT(refusal([&] { residuals({"real ~ x"}, cluster); }), HasSubstr("on a cluster"));
}

TEST(Cluster, RefusesAnotherVersionAndBytesThatAreCutShort) {
  const Partition partition(sample(), 0);
  const std::string message = encoded(std::string(version()), std::string());
  EXPECT_THAT(partition.answer(encoded(std::string("0.0.0"))), HasSubstr("the same version"));
  EXPECT_THAT(partition.answer(message.substr(0, message.size() - 1)), HasSubstr("damaged"));
}

}  // namespace
}  // namespace linkfit::test
