// Fits, their notes and their refusals. Expected numbers are R 4.5's, from the calls beside them
// with tight tolerances of convergence.

#include <set>

#include "model/sample.h"

namespace linkfit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Numbers gather(const Estimates& estimates, double Coefficient::* member) {
  Numbers all;
  for (const auto* table : {&estimates.coefficients, &estimates.zero_coefficients,
                            &estimates.dispersion_coefficients, &estimates.thresholds}) {
    for (const Coefficient& coefficient : *table) all.push_back(coefficient.*member);
  }
  return all;
}

/// Compares as many numbers as are expected.
void expect_close(const Numbers& found, const Numbers& expected) {
  ASSERT_GE(found.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_THAT(found[i], testing::NanSensitiveDoubleNear(
                              expected[i], 5e-6 * std::fmax(std::abs(expected[i]), 0.01)))
        << "number " << i;
  }
}

Estimates expect_fit(const Spec& spec, const Numbers& estimates, const Numbers& errors,
                     std::optional<double> log_lik = {}) {
  SCOPED_TRACE(title(spec));
  Estimates found = fit(spec, sample()).estimates();
  expect_close(gather(found, &Coefficient::estimate), estimates);
  expect_close(gather(found, &Coefficient::std_error), errors);
  if (log_lik) expect_close({found.log_lik}, {*log_lik});
  return found;
}

double extra(const Estimates& estimates, const std::string& key) {
  for (const NamedValue& named : estimates.extras) {
    if (named.key == key) return std::get<double>(named.value);
  }
  return kUndefined;
}

TEST(Fit, ClassicFamiliesMatchGlm) {
  // glm(real ~ x, weights = w)
  expect_fit({.formula = "real ~ x", .weights = "w"}, {0.91225097, 0.75252956},
             {0.12805917, 0.20765488}, -214.120766);
  // glm(yes ~ x + offset(z), binomial("cloglog"))
  expect_fit({.formula = "yes ~ x", .family = "binomial", .link = "cloglog", .offset = "z"},
             {-1.084693, 0.88202309}, {0.15477243, 0.25025123}, -82.5547792);
  // glm(cbind(hits, 5 - hits) ~ x, binomial, weights = w)
  expect_fit({.formula = "cbind(hits, 5 - hits) ~ x", .family = "binomial", .weights = "w"},
             {-0.013636457, 0.41627671}, {0.058938092, 0.096020294}, -315.702553);
  // glm(cbind(hits, 5 - hits) ~ x, quasibinomial)
  expect_fit({.formula = "cbind(hits, 5 - hits) ~ x", .family = "quasibinomial"},
             {-0.0031781331, 0.47588277}, {0.066463059, 0.11083861}, kUndefined);
  // glm(answer == "no" ~ gappy, binomial, subset = z > 0.2)
  expect_fit(
      {.formula = "answer ~ gappy", .family = "binomial", .success = "no", .where = "z > 0.2"},
      {0.45725496, -0.98783752}, {0.23291775, 0.39269344}, -54.7176266);
  // glm(count ~ x + offset(log(t)), poisson, weights = w)
  expect_fit({.formula = "count ~ x", .family = "poisson", .weights = "w", .exposure = "t"},
             {0.92017104, 0.60896888}, {0.042714681, 0.066300913}, -469.224441);
  // glm(count ~ x, quasipoisson)
  expect_fit({.formula = "count ~ x", .family = "quasipoisson"}, {0.95796143, 0.65794129},
             {0.084412737, 0.1325389}, kUndefined);
  // glm(amount ~ x, Gamma, weights = w), with dgamma at w times MASS::gamma.shape
  expect_fit({.formula = "amount ~ x", .family = "gamma", .weights = "w"},
             {0.33314282, -0.14126334}, {0.024575478, 0.036349183}, -235.896111);
  // glm(amount ~ x, inverse.gaussian("log"))
  expect_fit({.formula = "amount ~ x", .family = "inverse-gaussian", .link = "log"},
             {1.1474852, 0.44000242}, {0.074840092, 0.12561348}, -233.869426);
}

TEST(Fit, NegativeBinomialsAndTweedieMatchTheirPeers) {
  // MASS::glm.nb(some ~ x + offset(log(t)), weights = w)
  const Estimates negbin =
      expect_fit({.formula = "some ~ x", .family = "negbin", .weights = "w", .exposure = "t"},
                 {0.58971062, 0.6775539}, {0.068338149, 0.10925477}, -442.950671);
  expect_close({extra(negbin, "theta"), negbin.deviance, negbin.null_deviance},
               {2.1589211, 270.333752, 310.161736});
  // glmmTMB(some ~ x, family = nbinom1, weights = w)
  expect_fit({.formula = "some ~ x", .family = "negbin1", .weights = "w"}, {0.68051548, 0.48137053},
             {0.074044903, 0.11038449}, -462.944202);
  // glm(cost ~ x, statmod::tweedie(1.5, 0), weights = w)
  expect_fit({.formula = "cost ~ x", .family = "tweedie", .weights = "w", .power = 1.5},
             {0.75307681, 0.58950916}, {0.082073347, 0.13058125});
  // glmmTMB(cost ~ x, family = tweedie)
  const Estimates tweedie = expect_fit({.formula = "cost ~ x", .family = "tweedie"},
                                       {0.74441574, 0.71635001}, {}, -232.313166);
  expect_close({extra(tweedie, "power"), tweedie.aic}, {1.132035, 8 + (2 * 232.313166)});
}

TEST(Fit, ZerosMatchPsclAndGlmmTmb) {
  // pscl::zeroinfl(some ~ x + offset(log(t)) | z, weights = w)
  expect_fit({.formula = "some ~ x",
              .family = "poisson",
              .weights = "w",
              .exposure = "t",
              .zero_inflated = "~ z"},
             {0.8435229, 0.74820228, -2.2307824, 1.9571081},
             {0.055114493, 0.083320374, 0.41849107, 0.67092995}, -425.47353);
  // pscl::hurdle(some ~ x + offset(log(t)) | z, weights = w, dist = "negbin")
  expect_fit(
      {.formula = "some ~ x", .family = "negbin", .weights = "w", .exposure = "t", .hurdle = "~ z"},
      {0.77139317, 0.80739428, 1.5547248, -1.5134088},
      {0.071585574, 0.10658638, 0.28243438, 0.49503536}, -424.336733);
  // glmmTMB(some ~ x, family = nbinom1, ziformula = ~ z)
  expect_fit({.formula = "some ~ x", .family = "negbin1", .zero_inflated = "~ z"},
             {0.84269152, 0.74587424, -2.9496799, 2.6817702},
             {0.10766099, 0.16239755, 1.0853421, 1.4812415}, -228.648455);
  // glmmTMB(cost ~ x, family = ziGamma("log"), ziformula = ~ z, weights = w), whose zeros have the
  // opposite sign
  expect_fit(
      {.formula = "cost ~ x", .family = "gamma", .link = "log", .weights = "w", .hurdle = "~ z"},
      {1.0817237, 0.57377319, 1.7782697, -1.7492994},
      {0.034516452, 0.056373485, 0.29688873, 0.51061179}, -427.720458);
  // survreg(Surv(cost) ~ x, subset = cost > 0, dist = "lognormal") and glm(cost > 0 ~ z, binomial)
  expect_fit({.formula = "cost ~ x", .family = "lognormal", .hurdle = "~ z"},
             {0.97948391, 0.62686453, 1.80689, -1.8792968},
             {0.054409342, 0.089893816, 0.43164803, 0.72906136}, -219.250973);
}

TEST(Fit, DispersionModelsMatchTheirPeers) {
  // nlme::gls(real ~ x, weights = varComb(varExp(form = ~ z), varFixed(~ v))) with v = 1 / w, by
  // REML and by ML
  expect_fit({.formula = "real ~ x", .weights = "w", .dispersion = "~ z"},
             {0.94751487, 0.84390468, 0.286689467, 0.735816978}, {0.11647077, 0.18852756},
             -210.246564);
  expect_fit({.formula = "real ~ x", .weights = "w", .dispersion = "~ z", .ml = true},
             {0.94802382, 0.84518136, 0.272531119, 0.748364966}, {0.11629752, 0.18825241},
             -208.234501);
  // glmmTMB(some ~ x, family = nbinom2, dispformula = ~ z, weights = w)
  expect_fit({.formula = "some ~ x", .family = "negbin", .weights = "w", .dispersion = "~ z"},
             {0.66311076, 0.65389373, 1.2545582, -1.7738438}, {}, -454.217529);
  // glmmTMB(amount ~ x, family = Gamma("log"), dispformula = ~ z), which models 1 / phi
  expect_fit({.formula = "amount ~ x", .family = "gamma", .link = "log", .dispersion = "~ z"},
             {1.132037, 0.53499146, -1.9319349, 1.5916434}, {}, -226.981985);
  // betareg(share ~ x | z, link = "probit") and betareg(share ~ x, weights = w)
  expect_fit({.formula = "share ~ x", .family = "beta", .link = "probit", .dispersion = "~ z"},
             {-0.010294986, 0.27161696, 3.3115724, -1.3880097},
             {0.028765823, 0.047418778, 0.23517429, 0.42830579}, 79.1957394);
  expect_fit({.formula = "share ~ x", .family = "beta", .weights = "w"}, {-0.033439376, 0.37419255},
             {0.033643934, 0.054773379}, 155.359006);
}

TEST(Fit, LifetimesMatchSurvregAndFlexsurv) {
  // survreg(Surv(amount, event) ~ x + offset(z), weights = w, dist = ...)
  const auto spec = [](const char* family, const char* offset) {
    return Spec{
        .formula = "Surv(amount, event) ~ x", .family = family, .weights = "w", .offset = offset};
  };
  expect_fit(spec("lognormal", "z"), {0.6552567, 0.57762701}, {0.044867111, 0.072196357},
             -415.395448);
  expect_fit(spec("weibull", "z"), {0.97546981, 0.52823847}, {0.046728656, 0.071199985},
             -437.138897);
  expect_fit(spec("loglogistic", "z"), {0.64948526, 0.60380862}, {0.04375261, 0.073604356},
             -415.080601);
  // flexsurvreg(Surv(amount, event) ~ x, weights = w, dist = "gengamma")
  expect_fit(spec("loggamma", ""), {0.93571419, 0.55348257}, {0.054375712, 0.057251071},
             -375.569548);
}

TEST(Fit, ClassesMatchMultinomAndPolr) {
  // nnet::multinom(grade ~ x, weights = w)
  expect_fit({.formula = "grade ~ x", .family = "multinomial", .weights = "w"},
             {0.34019309, 0.59539297, -0.43009221, 1.5529813},
             {0.1541847, 0.25826707, 0.19976672, 0.32491078}, -244.672437);
  // MASS::polr(factor(grade) ~ x + offset(z), weights = w, method = "probit")
  expect_fit({.formula = "grade ~ x",
              .family = "ordinal",
              .link = "probit",
              .weights = "w",
              .offset = "z"},
             {0.67558404, -0.0112133, 1.2145323}, {0.12212976, 0.086830029, 0.09279619},
             -254.618737);
}

// The roots of X'(y - mu + h a) = 0, found by scoring in R, where h is the leverage and a is
// 1/2 - mu for the logit and 1/2 for Poisson.
TEST(Fit, FirthIsFiniteUnderSeparation) {
  expect_fit({.formula = "I(yes * live) ~ g", .family = "binomial", .firth = true},
             {0, -0.52806743, 0.2595112, -4.1108739},
             {0.36514837, 0.52552817, 0.51857898, 1.4946169}, -61.5253902);
  expect_fit({.formula = "x > 0 ~ x", .family = "binomial", .firth = true}, {0.25327656, 44.046503},
             {0.95178119, 20.795689}, -1.73828831);
  expect_fit({.formula = "I(some * live) ~ g", .family = "poisson", .firth = true},
             {0.81093022, -0.16034265, 0.2006707, -4.9052748},
             {0.12171612, 0.17946063, 0.16412199, 1.4194417}, -225.121726);
}

TEST(Fit, SeparationLeavesTheFitOfTheOtherRows) {
  // glm(yes ~ x, binomial, subset = g != "d")
  const Estimates partial =
      expect_fit({.formula = "I(yes * live) ~ x + I(g == 'd')", .family = "binomial"},
                 {-0.22927994, 1.0654818}, {0.22855947, 0.38106361, kUndefined}, -58.0291602);
  EXPECT_EQ(partial.coefficients[2].estimate, -INFINITY);
  const Estimates complete = fit({"x > 0 ~ x", "binomial"}, sample()).estimates();
  EXPECT_EQ(complete.deviance, 0);
  EXPECT_EQ(complete.log_lik, 0);
}

TEST(Fit, FrequenciesAreRepeatedRowsWithGapsAndAliasing) {
  std::vector<int> pick;
  for (int i = 0; i < kRows; ++i) pick.insert(pick.end(), i % 3, i);
  const Table repeated = sample(pick);
  const auto numbers = [](const Estimates& estimates) {
    Numbers all = gather(estimates, &Coefficient::estimate);
    for (const double error : gather(estimates, &Coefficient::std_error)) all.push_back(error);
    all.insert(all.end(), {estimates.nobs, estimates.df_residual, estimates.deviance,
                           estimates.null_deviance, estimates.bic});
    return all;
  };
  std::set<std::string> seen;
  for (Spec spec : every_model("gappy + I(2 * gappy) + g")) {
    SCOPED_TRACE(title(spec));
    seen.insert(spec.family);
    const Estimates expected = fit(spec, repeated).estimates();
    spec.freq = "often";
    expect_close(numbers(fit(spec, sample()).estimates()), numbers(expected));
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAreArray(family_names()));
}

TEST(Summary, RatiosAreNamedForTheModelAndHaveWaldIntervals) {
  const auto text = [](const Spec& spec) {
    return written(fit(spec, sample()).summary({.exponentiate = true}), Format::text);
  };
  EXPECT_THAT(text({"yes ~ x", "binomial"}), HasSubstr("Odds ratio"));
  EXPECT_THAT(text({"Surv(amount, event) ~ x", "weibull"}), HasSubstr("Time ratio"));
  EXPECT_THAT(text({"amount ~ x", "lognormal"}), testing::Not(HasSubstr("Time")));
  EXPECT_THAT(refusal([&] { text({"real ~ x"}); }), HasSubstr("not a ratio"));
  const Result rates =
      fit({.formula = "count ~ x", .family = "poisson", .weights = "w", .exposure = "t"}, sample())
          .summary({.exponentiate = true, .level = 0.9});
  expect_close({cells(rates, "ratio_upper")[1]},
               {std::exp(0.60896888 + (1.6448536 * 0.066300913))});
}

TEST(Notes, NameTheCauseAndTheRemedy) {
  struct Case {
    Spec spec;
    std::string code;
    std::string words;
  };
  const std::vector<Case> cases{
      {{"real ~ gappy"}, "rows_dropped", "8 of 120 rows"},
      {{"real ~ x + I(2 * x)"}, "aliased", "I(2 * x) cannot be estimated"},
      {{"yes ~ x"}, "family_hint", "binomial"},
      {{"I(2 * x) ~ x"}, "perfect_fit", "exactly"},
      {{"some ~ x", "poisson"}, "overdispersion", "negbin"},
      {{"hits ~ x", "poisson"}, "underdispersion", "quasipoisson"},
      {{"amount ~ x", "poisson"}, "non_integer", "--exposure"},
      {{"share ~ x", "binomial"}, "non_integer", "--weights"},
      {{"hits ~ x", "negbin"}, "boundary", "limit of theta"},
      {{"I(yes * live) ~ g", "binomial"}, "separation", "for gd."},
      {{"I(yes * live) ~ g", "binomial"}, "separation", "--firth"},
      {{"I(grade * live + 1 - live) ~ g", "multinomial"}, "separation", "gd (class 2)"},
      {{"I(cost * live) ~ g", "tweedie"}, "separation", "for gd."},
      {{"Surv(amount, event * live) ~ g", "weibull"}, "separation", "only censored"},
      {{.formula = "hits ~ x", .family = "poisson", .zero_inflated = "~ 1"},
       "separation",
       "Leave out --zero-inflated"},
      {{.formula = "amount ~ x", .family = "gamma", .hurdle = "~ 1"}, "separation", "never 0"}};
  for (const auto& [spec, code, words] : cases) {
    SCOPED_TRACE(title(spec));
    const std::vector<Note> notes = fit(spec, sample()).estimates().notes;
    ASSERT_EQ(notes.size(), 1);
    EXPECT_EQ(notes[0].code, code);
    EXPECT_THAT(notes[0].message, HasSubstr(words));
  }
  EXPECT_TRUE(fit({"yes ~ x + g", "binomial"}, sample()).estimates().notes.empty());
}

TEST(Refusals, NameTheCauseAndTheRemedy) {
  const std::vector<std::pair<Spec, std::string>> cases{
      {{"real ~ x", "poisson"}, "in row 68"},
      {{"real ~ x", "poisson"}, "--family gaussian"},
      {{"cost ~ x", "gamma"}, "--hurdle '~ 1' or --family tweedie"},
      {{"some ~ x", "lognormal"}, "--family poisson"},
      {{"I(hits / 5) ~ x", "beta"}, "--family quasibinomial"},
      {{"I(100 * share) ~ x", "beta"}, "percentages"},
      {{"hits ~ x", "binomial"}, "cbind(successes, failures)"},
      {{"I(2 * yes - 1) ~ x", "binomial"}, "factor()"},
      {{.formula = "cost ~ x", .family = "tweedie", .power = 2.5}, "--power between 1 and 2"},
      {{"Surv(cost, event) ~ x", "weibull"}, "leave the row out"},
      {{"Surv(amount, event) ~ x", "gamma"}, "--family weibull"},
      {{"I(0 * x + 0.5) ~ x", "beta"}, "0.5 in every row"},
      {{"I(0 * z) ~ x", "negbin"}, "0 in every row"},
      {{"g ~ x"}, "multinomial"},
      {{"g ~ x", "binomial"}, "--success"},
      {{"grade ~ 0 + x", "ordinal"}, "thresholds"},
      {{.formula = "answer ~ x", .family = "binomial", .success = "Yes"}, "Did you mean 'yes'?"},
      {{.formula = "some ~ x", .family = "poisson", .hurdle = "z"}, "Write '~ z'"},
      {{.formula = "amount ~ x", .link = "log", .dispersion = "~ z"}, "Add --ml"},
      {{.formula = "real ~ x", .firth = true}, "--firth is for"}};
  for (const auto& [spec, words] : cases) {
    EXPECT_THAT(refusal([&] { fit(spec, sample()); }), HasSubstr(words)) << title(spec);
  }
}

Result predicted(const Spec& spec, const PredictOptions& options = {}) {
  return fit(spec, sample()).predict(sample(), options);
}

void expect_rows(const Result& result, const Numbers& fits, const Numbers& errors = {}) {
  expect_close(cells(result, "fit"), fits);
  expect_close(cells(result, "std_error"), errors);
}

// predict(type = "response", se.fit = TRUE) of the same calls as above.
TEST(Predict, MeansAndErrorsMatchR) {
  const Result linear = predicted({.formula = "real ~ x", .weights = "w"});
  expect_rows(linear, {0.160398, 1.21424}, {0.2604472, 0.1413263});
  expect_close(cells(linear, "upper"), {0.160398 + (1.9802722 * 0.2604472)});  // qt(0.975, 118)
  const Result counts =
      predicted({.formula = "some ~ x", .family = "negbin", .weights = "w", .exposure = "t"});
  expect_rows(counts, {0.4715045, 1.454659}, {0.06957544, 0.09767063});
  expect_close(cells(counts, "lower"), {0.4715045 * std::exp(-1.959964 * 0.06957544 / 0.4715045)});
  expect_rows(predicted({.formula = "amount ~ x", .family = "gamma", .weights = "w"}),
              {2.108463, 3.617237}, {0.2437244, 0.2556728});
  expect_rows(predicted({.formula = "some ~ x", .family = "negbin1", .zero_inflated = "~ z"}),
              {0.7443078, 2.641318}, {0.1876987, 0.2517897});
  expect_rows(predicted({.formula = "cost ~ x", .family = "gamma", .link = "log", .hurdle = "~ z"}),
              {0.9026205, 2.760269}, {0.1579145, 0.228292});
}

TEST(Predict, PartsMatchR) {
  // pscl's types "count", "zero" and the first column of "prob"
  const Spec inflated{.formula = "some ~ x",
                      .family = "poisson",
                      .weights = "w",
                      .exposure = "t",
                      .zero_inflated = "~ z"};
  expect_rows(predicted(inflated, {"count"}), {0.5663182, 1.92887});
  expect_rows(predicted(inflated, {"extra-zero"}), {0.3515762, 0.2133275});
  expect_rows(predicted(inflated, {"zero"}), {0.719629, 0.3276406});
  // survreg's type "quantile", with p = 0.9
  expect_rows(predicted({.formula = "Surv(amount, event) ~ x", .family = "weibull", .weights = "w"},
                        {.type = "quantile", .quantiles = {0.9}}),
              {4.718063, 8.065981}, {0.4291806, 0.4398416});
  // fitted(multinom(grade ~ x, weights = w))[1, ]
  const Spec classes{.formula = "grade ~ x", .family = "multinomial", .weights = "w"};
  expect_rows(predicted(classes, {"probability"}), {0.5227352, 0.4052121, 0.07205271});
  expect_close(cells(predicted(classes), "p_2"), {0.4052121});
  EXPECT_EQ(cells<std::string>(predicted(classes), "fit")[0], "1");
}

TEST(Predict, ErrorsFollowTheUnitsOfTheResponse) {
  const auto errors = [](const char* formula) {
    return cells(predicted({.formula = formula, .family = "gamma", .hurdle = "~ z"}), "std_error");
  };
  Numbers expected = errors("cost ~ x");
  for (double& error : expected) error *= 1e9;
  expect_close(errors("I(1e9 * cost) ~ x"), expected);
}

TEST(Predict, GivesNothingWhereTheDataSayNothing) {
  // In the fitted rows `live` is constant. Row 0 has a gap, row 1 is like them and row 3 is not.
  const Result result = predicted({.formula = "real ~ gappy + live", .where = "live == 1"});
  const Numbers fits = cells(result, "fit");
  EXPECT_TRUE(std::isnan(fits[0]) && std::isfinite(fits[1]) && std::isnan(fits[3]));
  ASSERT_EQ(result.notes.size(), 2);
  EXPECT_EQ(result.notes[0].code, "rows_dropped");
  EXPECT_EQ(result.notes[1].code, "aliased");
}

TEST(Predict, ALevelThatNeverPassesTheHurdleIsZero) {
  const Model model =
      fit({.formula = "I(some * live) ~ g", .family = "negbin", .hurdle = "~ g"}, sample());
  const auto level_d = [&](const char* type) {
    return cells(model.predict(sample(), {type}), "fit")[3];
  };
  EXPECT_EQ(level_d("response"), 0);
  EXPECT_EQ(level_d("zero"), 1);
  EXPECT_TRUE(std::isnan(level_d("count")) && std::isnan(level_d("link")));
  EXPECT_EQ(cells(model.simulate(sample()), "draw_1")[3], 0);
  EXPECT_THAT(written(model.predict(sample())),
              AllOf(HasSubstr("separation"), HasSubstr("30 rows")));
}

TEST(Notes, NameSlipsThatWouldPassUnseen) {
  const auto said = [](const Spec& spec, const Table& table = sample()) {
    return written(fit(spec, table).summary());
  };
  EXPECT_THAT(said({.formula = "amount ~ x", .family = "gamma", .exposure = "t"}),
              HasSubstr("not in proportion to t"));
  EXPECT_THAT(said({.formula = "count ~ offset(log(t))", .family = "poisson", .exposure = "t"}),
              HasSubstr("t counts twice"));
  EXPECT_THAT(said({.formula = "I(9 * count) ~ x", .family = "poisson", .offset = "t"}),
              HasSubstr("give it as --exposure"));
  EXPECT_THAT(said({.formula = "real ~ x", .where = "g != 'e'"}), HasSubstr("g is never 'e'"));
  EXPECT_THAT(said({"real ~ I(g %in% c('a', 'B'))"}), HasSubstr("g is never 'B'"));
  EXPECT_THAT(said({.formula = "real ~ x", .where = "g != 'a' & answer == 'YES'"}),
              testing::Not(HasSubstr("never")));
  EXPECT_THAT(refusal([&] { said({.formula = "real ~ x", .where = "g == 'e'"}); }),
              HasSubstr("g is never 'e'"));
  EXPECT_THAT(refusal([&] { said({.formula = "real ~ x", .where = "g == b"}); }),
              HasSubstr("write \"b\""));
  std::vector<std::optional<std::string>> ages(kRows, "?");
  for (int i = 1; i < kRows; ++i) ages[i] = std::to_string(20 + (i % 30));
  Table table = sample();
  table.add_text("age", ages);
  EXPECT_THAT(said({"real ~ age"}, table), HasSubstr("'?' is not one"));
  EXPECT_THAT(said({"real ~ factor(age)"}, table), testing::Not(HasSubstr("stray_text")));
}

TEST(Predict, SaysWhenTheMeanIsInfinite) {
  const Result result = predicted({"I(amount^5) ~ x", "loglogistic"});  // the scale is above 1
  EXPECT_EQ(cells(result, "fit")[0], INFINITY);
  EXPECT_EQ(result.notes.at(0).code, "infinite_mean");
}

}  // namespace
}  // namespace linkfit::test
