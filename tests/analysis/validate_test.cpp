// Cross-validation is held against fits on copies of each fold's other rows, and its measures
// against their definitions.

#include <numbers>

#include "analysis/fixtures.h"

namespace linkfit::test {
namespace {

const ValidateOptions kThreeFolds{.folds = 3, .predictions = true};

/// The sample's rows that are in the fold, or all the others.
Table fold_rows(const Result& result, double fold, bool inside) {
  const Numbers folds = column(result, "rows", "fold");
  std::vector<int> pick;
  for (int i = 0; i < kRows; ++i) {
    if ((folds[i] == fold) == inside) pick.push_back(i);
  }
  return sample(pick);
}

Numbers fold_fits(const Result& result, double fold) {
  const Numbers folds = column(result, "rows", "fold");
  const Numbers all = column(result, "rows", "fit");
  Numbers fits;
  for (int i = 0; i < kRows; ++i) {
    if (folds[i] == fold) fits.push_back(all[i]);
  }
  return fits;
}

Numbers sample_column(const Table& rows, const std::string& name) {
  return cells(fit({.formula = "real ~ 1"}, sample()).predict(rows, {.keep = {name}}), name);
}

TEST(Validate, EachFoldIsPredictedAsIfItsRowsHadNeverBeenThere) {
  for (const std::string terms : {"ns(x, df = 3) + scale(z):g + cut(t, 2)", "pool(site, min = 3)",
                                  "I(x > median(x)) + (1 | g)"}) {
    const Spec spec{.formula = "count ~ " + terms, .family = "negbin", .exposure = "t"};
    const Result result = validate(spec, sample(), kThreeFolds);
    for (const double fold : {1, 2, 3}) {
      const Result alone = fit(spec, fold_rows(result, fold, false))
                               .predict(fold_rows(result, fold, true), {.unseen = "pooled"});
      EXPECT_TRUE(agree(fold_fits(result, fold), cells(alone, "fit"))) << terms;
    }
  }
}

TEST(Validate, InSampleItHasTheFitsOwnMeasures) {
  for (Spec spec : every_model("x")) {
    spec.ml = spec.ml || (spec.family == "gaussian" && !spec.dispersion.empty());
    if (spec.family == "tweedie") spec.power = 1.5;
    const Estimates whole = fit(spec, sample()).estimates();
    const Result result = validate(spec, sample(), {.folds = 2});
    const Numbers own = column(result, "measures", "in_sample");
    double weight = spec.weights.empty() ? kRows : 2 * kRows;
    if (spec.formula.starts_with("cbind")) weight = 5 * kRows;
    const double deviance = std::isnan(whole.deviance) ? -2 * whole.log_lik : whole.deviance;
    EXPECT_TRUE(agree({own[0] * weight}, {deviance})) << title(spec);
    if (whole.dispersion == 1) {
      EXPECT_TRUE(agree({-own[1] * kRows}, {whole.log_lik})) << title(spec);
    }
    EXPECT_TRUE(std::isfinite(value_of(result, "deviance"))) << title(spec);
  }
}

TEST(Validate, LeavingOneOutGivesPress) {
  const Spec spec{.formula = "real ~ x + g"};
  const Result rows = residuals(spec, sample());
  const Numbers hat = cells(rows, "hat");
  const Numbers errors = cells(rows, "response");
  double press = 0;
  for (int i = 0; i < kRows; ++i) press += std::pow(errors[i] / (1 - hat[i]), 2) / kRows;
  const Result result = validate(spec, sample(), {.folds = kRows});
  EXPECT_TRUE(
      agree({value_of(result, "mse"), value_of(result, "deviance")}, {press, press}, 1e-10));
}

TEST(Validate, ChancesAreScoredByDefinition) {
  const Result result =
      validate({.formula = "yes ~ I(x > 0) + g", .family = "binomial"}, sample(), kThreeFolds);
  const Numbers p = fold_fits(result, 2);
  const Numbers y = sample_column(fold_rows(result, 2, true), "yes");
  double loss = 0;
  double squares = 0;
  double wins = 0;
  double pairs = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    loss -= std::log(y[i] == 1 ? p[i] : 1 - p[i]) / 40;
    squares += std::pow(y[i] - p[i], 2) / 40;
    for (std::size_t j = 0; j < y.size(); ++j) {
      pairs += y[i] * (1 - y[j]);
      wins += y[i] * (1 - y[j]) * ((p[i] > p[j] ? 0.5 : 0) + (p[i] >= p[j] ? 0.5 : 0));
    }
  }
  const auto second = [&](const std::string& key) { return column(result, "by_fold", key)[1]; };
  EXPECT_TRUE(agree({second("deviance"), second("log_loss"), second("brier"), second("auc")},
                    {2 * loss, loss, squares, wins / pairs}, 1e-10));
  const Numbers each = column(result, "by_fold", "auc");
  const double mean = (each[0] + each[1] + each[2]) / 3;
  EXPECT_TRUE(
      agree({value_of(result, "auc"), column(result, "measures", "std_error")[3]},
            {mean, std::hypot(each[0] - mean, each[1] - mean, each[2] - mean) / std::sqrt(6)}));
}

TEST(Validate, GiniRanksRatesAndWeighsByExposure) {
  // The rates are 1, 2 and 5 on exposures of 0.9, 0.9 and 0.2, so the Lorenz curve has its corners
  // at (0.45, 0.9 / 3.7) and (0.9, 2.7 / 3.7).
  Table data;
  data.add("t", Numbers{0.3, 0.6, 0.7, 0.2, 0.1, 0.1})
      .add("y", Numbers{0.8, 0.1, 0.3, 1.5, 0.9, 0.1})
      .add_text("g", {"a", "a", "b", "b", "c", "c"});
  const Result result =
      validate({.formula = "y ~ g", .family = "quasipoisson", .exposure = "t"}, data);
  const double area = ((0.45 * 0.9) + (0.45 * 3.6) + (0.1 * 6.4)) / 2 / 3.7;
  EXPECT_NEAR(column(result, "measures", "in_sample").back(), 1 - (2 * area), 1e-12);
  EXPECT_TRUE(has_note(result, "ranked_together"));
}

TEST(Validate, ClassesAreScoredByTheirShares) {
  const Result result = validate({.formula = "g ~ 1", .family = "multinomial"}, sample());
  EXPECT_TRUE(agree(column(result, "measures", "in_sample"),
                    {4 * std::numbers::ln2, 2 * std::numbers::ln2, 0.75, 0.25}));
}

TEST(Validate, GroupsStayTogetherAndClustersAreGroups) {
  const Result result = validate({.formula = "real ~ x", .cluster = "site"}, sample(), kThreeFolds);
  const Numbers folds = column(result, "rows", "fold");
  for (int i = 40; i < kRows; ++i) EXPECT_EQ(folds[i], folds[i - 40]);
  const Result mixed = validate({.formula = "real ~ x + (1 | g)"}, sample(), {.group = "g"});
  EXPECT_EQ(column(mixed, "by_fold", "nobs"), Numbers(4, 30));
  EXPECT_TRUE(has_note(mixed, "new_groups"));
}

TEST(Validate, TheCopiesOfARowAreDealtApart) {
  Table cells;
  cells.add("y", Numbers{0, 1, 0, 1})
      .add("x", Numbers{0, 0, 1, 1})
      .add("n", Numbers{3e3, 1e3, 1e3, 3e3});
  for (const std::string formula : {"y ~ x", "y ~ ."}) {
    const Result result = validate({.formula = formula, .family = "binomial", .freq = "n"}, cells);
    EXPECT_NEAR(value_of(result, "brier"), 3.0 / 16, 1e-3);
    EXPECT_NEAR(value_of(result, "auc"), 0.75, 1e-2);
    const Numbers nobs = column(result, "by_fold", "nobs");
    EXPECT_EQ(nobs[0] + nobs[1] + nobs[2] + nobs[3], 8000);
  }
}

TEST(Validate, OnlyTheFittedRowsTakePart) {
  const Spec spec{.formula = "real ~ gappy", .weights = "often", .where = "z > 0.2"};
  EXPECT_EQ(column(validate(spec, sample(), kThreeFolds), "rows", "row"),
            cells(residuals(spec, sample()), "row"));
}

TEST(Validate, TheSeedAloneDecides) {
  const Spec spec{.formula = "count ~ x + g", .family = "poisson"};
  const auto run = [&](std::uint64_t seed, int threads) {
    return column(validate(spec, sample(), {.seed = seed}, {.threads = threads}), "measures",
                  "estimate");
  };
  EXPECT_EQ(run(7, 1), run(7, 3));
  EXPECT_NE(run(7, 1), run(8, 1));
}

TEST(Validate, SaysWhatAFoldCannotKnow) {
  const Spec by_group{.formula = "real ~ x + g"};
  EXPECT_TRUE(has_note(validate(by_group, sample(), {.group = "g"}), "unseen_levels"));
  EXPECT_THAT(refusal([&] { validate(by_group, sample(), {.group = "g", .unseen = "error"}); }),
              HasSubstr("With fold 1 of 4 held out: 'g' is"));
  EXPECT_THAT(refusal([&] { validate(by_group, sample(), {.group = "g", .unseen = "missing"}); }),
              HasSubstr("No held-out row"));

  // A level without events does no harm, until its only event is held out.
  const Spec none{.formula = "I(count * live) ~ g", .family = "poisson"};
  EXPECT_TRUE(std::isfinite(value_of(validate(none, sample()), "deviance")));
  const Spec one{.formula = "I(count * live + (site == 3 & w == 1)) ~ g", .family = "poisson"};
  const Result result = validate(one, sample());
  EXPECT_TRUE(std::isinf(value_of(result, "deviance")));
  EXPECT_TRUE(has_note(result, "impossible_rows"));
}

}  // namespace
}  // namespace linkfit::test
