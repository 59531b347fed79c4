// One model for each group or response, and fits of data that are spilled to a file.

#include <numeric>

#include "linkfit/spill.h"
#include "model/sample.h"

namespace linkfit::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

std::vector<std::string> member_names(const Models& models) {
  std::vector<std::string> names(models.members.size());
  std::ranges::transform(models.members, names.begin(), &Models::Member::name);
  return names;
}

Numbers slopes_in(const Result& result, const std::string& key) {
  const Numbers all = cells(result, key);
  const auto terms = cells<std::string>(result, "term");
  Numbers slopes;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (terms[row] == "x") slopes.push_back(all[row]);
  }
  return slopes;
}

void expect_same_model(const Model& found, const Model& expected, double tolerance = 1e-10) {
  for (const char* key : {"estimate", "std_error"}) {
    EXPECT_THAT(cells(found.summary(), key),
                Pointwise(DoubleNear(tolerance), cells(expected.summary(), key)));
  }
  EXPECT_EQ(cells<std::string>(found.summary(), "term"),
            cells<std::string>(expected.summary(), "term"));
  EXPECT_EQ(found.estimates().nobs, expected.estimates().nobs);
}

// R: glm(yes ~ x, binomial) on each group, and p.adjust(method = "BH").
TEST(Many, AgreesWithALoopInR) {
  const Result result = fit_many({"yes ~ x", "binomial"}, sample(), {.by = "g"}).summary();
  EXPECT_THAT(
      slopes_in(result, "estimate"),
      Pointwise(DoubleNear(1e-8), {0.2784664099, 1.2812345001, 1.9239738528, 1.1616597698}));
  EXPECT_THAT(
      slopes_in(result, "p_adjusted"),
      Pointwise(DoubleNear(1e-6), {0.6503822670, 0.1450327506, 0.0382387773, 0.1450327506}));
}

TEST(Many, TheOverviewOfManyGroupsIsTheSummaryWithoutItsParts) {
  constexpr int kGroups = 1100;
  Numbers group;
  Numbers y;
  for (int g = 0; g < kGroups; ++g) {
    group.insert(group.end(), 2, g);
    y.insert(y.end(), {g - 1.0, g + 1.0});
  }
  const Models models = fit_many({"y ~ 1"}, Table().add("g", group).add("y", y), {.by = "g"});
  Numbers means(kGroups);
  std::ranges::iota(means, 0);
  const Result overview = models.overview();
  const Result summary = models.summary();
  EXPECT_THAT(cells(overview, "estimate"), Pointwise(DoubleNear(1e-9), means));
  EXPECT_EQ(cells<std::string>(overview, "group"), member_names(models));
  EXPECT_EQ(written(overview, Format::text), written(summary, Format::text));
  EXPECT_TRUE(overview.parts.empty());
  EXPECT_EQ(summary.parts.size(), kGroups);
}

TEST(Many, AGroupsModelIsTheFitOfItsRowsForEveryFamily) {
  std::vector<int> rows(kRows);
  std::ranges::iota(rows, 0);
  std::erase_if(rows, [](int i) { return i % 4 == 3; });
  const Table live = sample(rows);
  for (const Spec& spec : every_model("gappy + g")) {
    SCOPED_TRACE(title(spec));
    const Models models = fit_many(spec, sample(), {.by = "live"});
    ASSERT_THAT(member_names(models), ElementsAre("0", "1"));
    EXPECT_THAT(models.members[0].error, HasSubstr("only the level"));
    expect_same_model(models.members[1].model.value(), fit(spec, live));
    EXPECT_THAT(written(models.summary()), HasSubstr("\"failed\""));
  }
}

TEST(Many, AResponsesModelIsItsOwnFit) {
  const Models models = fit_many({"~ x + site"}, sample(), {.responses = {"s*e", "real", "share"}});
  ASSERT_THAT(member_names(models), ElementsAre("real", "share", "some"));
  for (const Models::Member& member : models.members)
    expect_same_model(member.model.value(), fit({member.name + " ~ x + site"}, sample()));
}

TEST(Many, SortsGroupsAndLeavesOutRowsWithoutOne) {
  Table table;
  table.add("y", Numbers{1, 2, 3, 4, 5, 6, 7}).add("k", Numbers{10, 2, kUndefined, 0, 2, -0.0, 10});
  const Models models = fit_many({"y ~ ."}, table, {.by = "k"});
  EXPECT_THAT(member_names(models), ElementsAre("0", "2", "10"));
  EXPECT_THAT(cells(models.summary(), "estimate"), Pointwise(DoubleNear(1e-12), {5.0, 3.5, 4.0}));
  EXPECT_EQ(models.notes.at(0).code, "rows_dropped");
}

TEST(Many, DoesNotDependOnThreads) {
  const auto on = [](int threads) {
    return written(
        fit_many({"count ~ x", "poisson"}, sample(), {.by = "site"}, {.threads = threads})
            .summary({}, {.threads = threads}));
  };
  EXPECT_EQ(on(1), on(2));
}

TEST(Many, RefusesWhatGivesNoModel) {
  const auto of = [](const Spec& spec, const ManyOptions& options) {
    return refusal([&] { fit_many(spec, sample(), options); });
  };
  EXPECT_THAT(of({"real ~ x"}, {}), HasSubstr("exactly one"));
  EXPECT_THAT(of({"~ x"}, {"g", {"real"}}), HasSubstr("exactly one"));
  EXPECT_THAT(of({"real ~ x"}, {.by = "G"}), HasSubstr("'g'"));
  EXPECT_THAT(of({"real ~ x"}, {.responses = {"cost"}}), HasSubstr("Start it with ~"));
  EXPECT_THAT(of({"~ x"}, {.responses = {"q*"}}), HasSubstr("'q*'"));
  EXPECT_THAT(of({"~ x"}, {.responses = {"x"}}), HasSubstr("in the formula"));
  EXPECT_THAT(of({"real ~ x", "gamma"}, {.by = "g"}), HasSubstr("above 0"));
}

/// The sample in uneven batches, all of them in a spill's file.
Table spilled_sample(unsigned seed) {
  Spill spill("1MB");
  const Numbers filler(100'000);
  spill.keep({filler.size(), {{Storage::float64, filler.data()}}});
  std::minstd_rand generator(seed);
  std::vector<Batch> batches;
  for (int first = 0; first < kRows;) {
    std::vector<int> rows(std::min(1 + static_cast<int>(generator() % 40), kRows - first));
    for (int& row : rows) row = first++;
    batches.push_back(spill.keep(sample(rows).batches().at(0), sample().fields()));
  }
  return {sample().fields(), std::move(batches)};
}

TEST(Spilled, FitsAsInMemoryForEveryFamily) {
  const Table table = spilled_sample(1);
  ASSERT_TRUE(table.is_spilled());
  for (const Spec& spec : every_model("gappy + g")) {
    SCOPED_TRACE(title(spec));
    expect_same_model(fit(spec, table), fit(spec, sample()), 1e-7);
  }
}

TEST(Spilled, FindsTheSameKnotsHoweverTheRowsAreCut) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    Spec spec{"real ~ ns(gappy, df = 4) + bs(site, df = 5) + poly(z, 2) + scale(t)"};
    if (seed > 1) spec.freq = "often";
    expect_same_model(fit(spec, spilled_sample(seed)), fit(spec, sample()));
  }
}

TEST(Spilled, IsRefusedByWorkThatHoldsTheRows) {
  const Table table = spilled_sample(1);
  EXPECT_THAT(refusal([&] { fit({"real ~ x + (1 | site)"}, table); }), HasSubstr("--memory"));
  EXPECT_THAT(refusal([&] { fit_many({"real ~ x"}, table, {.by = "g"}); }), HasSubstr("--memory"));
}

}  // namespace
}  // namespace linkfit::test
