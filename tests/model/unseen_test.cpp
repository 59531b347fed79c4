// Rare and unseen levels. Each expected value is a mean of some rows.

#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

/// The mean is 2 in a and 5 in b. The rare c and d have 10 and 14.
Table towns() {
  Table data;
  data.add("y", Numbers{1, 3, 4, 6, 10, 14})
      .add("n", Numbers{1, 1, 1, 1, 1, 3})
      .add_text("g", {"a", "a", "b", "b", "c", "d"});
  return data;
}

Result for_new_towns(const Model& model, const std::string& unseen) {
  Table rows;
  rows.add_text("g", {"b", "c", "it's new", std::nullopt});
  return model.predict(rows, {.unseen = unseen});
}

Texts terms_of(const Spec& spec) {
  return cells<std::string>(fit(spec, towns()).summary(), "term");
}

TEST(Pool, MergesTheLevelsThatHaveTooFewRows) {
  EXPECT_THAT(terms_of({.formula = "y ~ pool(g, 2)"}),
              ElementsAre("(Intercept)", "pool(g, 2)b", "pool(g, 2)other"));
  EXPECT_THAT(terms_of({.formula = "y ~ 0 + pool(g, 3, 'z')", .freq = "n"}),
              ElementsAre("pool(g, 3, \"z\")d", "pool(g, 3, \"z\")z"));
  EXPECT_THAT(refusal([] { terms_of({.formula = "y ~ pool(g)"}); }), HasSubstr("Lower min"));
}

TEST(Unseen, IsAnErrorUnlessAPolicyIsChosen) {
  for (const auto& [term, c, pooled] : {std::tuple("g", 10.0, 2.0),
                                        {"factor(g)", 10, 2},
                                        {"pool(g, min = 2)", 12, 12},
                                        {"pool(g, min = 1)", 10, 2}}) {
    SCOPED_TRACE(term);
    const Model model = Model::load(fit({.formula = std::string("y ~ ") + term}, towns()).save());
    EXPECT_THAT(refusal([&] { for_new_towns(model, ""); }),
                testing::AllOf(HasSubstr("'it's new' in row 3"), HasSubstr("--unseen")));
    for (const auto& [policy, expected] :
         {std::pair("missing", kUndefined), {"reference", 2}, {"pooled", pooled}}) {
      const Result result = for_new_towns(model, policy);
      EXPECT_TRUE(agree(cells(result, "fit"), {5, c, expected, kUndefined}, 1e-12)) << policy;
      EXPECT_TRUE(has_note(result, "unseen_levels"));
    }
  }
}

TEST(Sql, QuotesNamesAndLevels) {
  Table data;
  data.add("y", Numbers{1, 3, 4, 6}).add_text("a\"b", {"it's", "it's", "z\\", "z\\"});
  const Model model = fit({.formula = "y ~ `a\"b`"}, data);
  EXPECT_THAT(model.sql({"postgresql"}),
              testing::AllOf(HasSubstr(R"("a""b")"), HasSubstr("'it''s'"), HasSubstr(R"(E'z\\')")));
  EXPECT_THAT(model.sql({"sqlite"}), testing::AllOf(HasSubstr("`a\"b`"), HasSubstr(R"('z\')")));
}

TEST(Sql, WritesEveryModel) {
  for (Spec spec : every_model("ns(x, 2) + g")) {
    if (spec.family == "tweedie") spec.power = 1.5;
    EXPECT_THAT(fit(spec, sample()).sql({"duckdb"}), HasSubstr("'d'")) << title(spec);
  }
}

TEST(Sql, RefusesWhatADatabaseCannotDo) {
  const Model model = fit({.formula = "y ~ g"}, towns());
  const auto refused = [](const Model& own, const SqlOptions& options) {
    return refusal([&] { (void)own.sql(options); });
  };
  EXPECT_THAT(refused(model, {"postgres"}), HasSubstr("postgresql"));
  EXPECT_THAT(refused(model, {.dialect = "sqlite", .unseen = "error"}), HasSubstr("cannot stop"));
  EXPECT_THAT(refused(model, {.dialect = "sqlite", .outcome = "a"}), HasSubstr("--outcome"));
  Table data = towns();
  data.add("N", Numbers{1, 2, 4, 3, 7, 5});
  EXPECT_THAT(refused(fit({.formula = "y ~ n + N"}, data), {"duckdb"}), HasSubstr("apart"));
}

}  // namespace
}  // namespace linkfit::test
