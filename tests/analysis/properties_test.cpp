// What holds for any data, whatever the numbers are.

#include <array>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

#include "analysis/simulated.h"

namespace linkfit::test::simulated {
namespace {

using Terms = std::vector<std::string>;

struct Question {
  std::string name;
  std::function<Result(Spec, const Source&, const Control&)> ask;
  bool draws_by_row = false;  ///< so that a row with a frequency is unlike its repeats
};

template <class Options>
auto asking(Result (*analysis)(const Spec&, const Source&, const Options&, const Control&),
            const Options& options) {
  return [=](const Spec& spec, const Source& data, const Control& control) {
    return analysis(spec, data, options, control);
  };
}

template <class Ask>
auto robustly(const std::string& vcov, const std::string& cluster, const Ask& ask) {
  return [=](Spec spec, const Source& data, const Control& control) {
    spec.vcov = vcov;
    spec.cluster = cluster;
    return ask(spec, data, control);
  };
}

Result against_less(const Spec& spec, const Source& data, const Control& control) {
  Spec less = spec;
  less.formula += " - g";
  return compare(std::array{less, spec}, data, control);
}

/// Every analysis, for a model with the terms x and g.
std::vector<Question> questions(const Spec& spec) {
  std::vector<Question> all{
      {"anova", asking(anova, {})},
      {"score tests", asking(anova, {3, "rao"})},
      {"robust tests", robustly("HC3", "", asking(anova, {2, "wald"}))},
      {"profile", asking(confint, {})},
      {"clustered errors", robustly("", "site", asking(confint, {}))},
      {"bootstrap", asking(confint, {.interval = "bca", .draws = 60}), true},
      {"parametric bootstrap", asking(confint, {.resample = "parametric", .draws = 60})},
      {"cluster bootstrap",
       robustly("", "site", asking(confint, {.interval = "bca", .draws = 60}))},
      {"permute", asking(permute, {.draws = 120})},
      {"residuals", asking(residuals, {}), true},
      {"compare", against_less},
      {"select", asking(linkfit::select, {})},
      {"stepwise", asking(linkfit::select, {.method = "stepwise", .criterion = "bic"})},
      {"surface", asking(surface, {.grid = {{"x", 0, 1, 0.025}}})},
      {"means", asking(effects, {.means = "g", .pairs = true, .adjust = "holm"})},
      {"slopes", asking(effects, {.slopes = true})}};
  if (spec.family.empty()) all.push_back({"boxcox", asking(boxcox, {})});
  return all;
}

const std::vector<Spec> kSpecs{
    {"amount ~ x + g"},
    {"yes ~ x * g", "binomial"},
    {.formula = "some ~ x + g", .family = "negbin", .exposure = "t"},
    {.formula = "some ~ x + g", .family = "poisson", .zero_inflated = "~ z"}};

void expect_alike(const Result& one, const Result& other) {
  ASSERT_EQ(one.tables.size(), other.tables.size());
  for (const ResultTable& table : one.tables) {
    for (const ResultColumn& column : table.columns) {
      const auto* numbers = std::get_if<Numbers>(&column.cells);
      if (numbers == nullptr) continue;
      const Numbers others = column_of(other, table.key, column.key);
      ASSERT_EQ(numbers->size(), others.size());
      for (std::size_t i = 0; i < others.size(); ++i) {
        EXPECT_THAT((*numbers)[i], testing::NanSensitiveDoubleNear(
                                       others[i], std::max(1e-6, 1e-6 * std::abs(others[i]))))
            << column.key << " in row " << i;
      }
    }
  }
}

std::vector<int> rows_between(int first, int end) {
  std::vector<int> rows(end - first);
  for (int row = first; row < end; ++row) rows[row - first] = row % kRows;
  return rows;
}

/// The sample in three batches, each with its own labels.
class Batches final : public Source {
 public:
  explicit Batches(bool resident) : resident_(resident) {
    for (const auto& [first, end] : {std::pair(0, 1), std::pair(1, 50), std::pair(50, kRows)})
      batches_.push_back(sample(rows_between(first, end)).resident()->at(0));
  }
  [[nodiscard]] const std::vector<Field>& fields() const override { return sample().fields(); }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    for (const Batch& batch : batches_) visit(batch);
  }
  [[nodiscard]] const std::vector<Batch>* resident() const override {
    return resident_ ? &batches_ : nullptr;
  }

 private:
  bool resident_;
  std::vector<Batch> batches_;
};

void expect_the_same_on_any_threads(const Spec& spec, const Table& data) {
  for (const Question& question : questions(spec)) {
    EXPECT_TRUE(written(question.ask(spec, data, {.threads = 1})) ==
                written(question.ask(spec, data, {.threads = 3})))
        << question.name << " of " << title(spec);
  }
}

TEST(AnyAnalysis, IsTheSameToTheBitOnAnyThreads) {
  for (const Spec& spec : kSpecs) expect_the_same_on_any_threads(spec, sample());
}

TEST(AnyAnalysis, IsTheSameToTheBitWhenThreadsShareAPass) {
  expect_the_same_on_any_threads(kSpecs[0], sample(rows_between(0, 40'000)));
}

TEST(AnyAnalysis, TakesAFrequencyAsRepeatedRows) {
  std::vector<int> rows;
  for (int row = 0; row < kRows; ++row) rows.insert(rows.end(), 1 + (row % 3), row);
  const Table repeated = sample(rows);
  for (const Spec& spec : kSpecs) {
    Spec counted = spec;
    counted.freq = "w";
    for (const Question& question : questions(spec)) {
      if (question.draws_by_row) continue;
      SCOPED_TRACE(question.name + " of " + title(spec));
      expect_alike(question.ask(counted, sample(), {}), question.ask(spec, repeated, {}));
    }
    const Result once = residuals(counted, sample());
    const Result each = residuals(spec, repeated);
    for (const std::string key : {"pearson", "deviance", "standardized", "hat", "cooks_distance"}) {
      const Numbers own = cells(once, key);
      Numbers expected;
      for (const int row : rows) expected.push_back(own[row]);
      EXPECT_THAT(cells(each, key), testing::Pointwise(testing::DoubleNear(1e-6), expected))
          << key << " of " << title(spec);
    }
  }
}

TEST(AnyAnalysis, IsTheSameInBatchesAndStreamed) {
  for (const Spec& spec : kSpecs) {
    for (const Question& question : questions(spec)) {
      SCOPED_TRACE(question.name + " of " + title(spec));
      const Result whole = question.ask(spec, sample(), {});
      for (const bool resident : {true, false})
        expect_alike(question.ask(spec, Batches(resident), {}), whole);
    }
  }
}

/// Each subset of the terms of `x * g * z` that has the parts of its interactions, with its fit.
std::map<Terms, Estimates> fit_every_subset(const Spec& spec) {
  // A bit for each variable.
  const std::vector<std::pair<std::string, int>> terms{
      {"x", 1}, {"g", 2}, {"z", 4}, {"x:g", 3}, {"x:z", 5}, {"g:z", 6}, {"x:g:z", 7}};
  std::map<Terms, Estimates> fits;
  for (int chosen = 0; chosen < 1 << terms.size(); ++chosen) {
    Spec own = spec;
    own.formula += " ~ 1";
    Terms names;
    bool whole = true;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      own.formula += " + " + names.emplace_back(terms[i].first);
      for (std::size_t part = 0; part < i; ++part)
        whole &= (terms[part].second & ~terms[i].second) != 0 || (chosen >> part & 1) != 0;
    }
    if (whole) fits[names] = fit(own, sample()).estimates();
  }
  return fits;
}

void expect_the_best(const Spec& spec, const std::map<Terms, Estimates>& fits,
                     const SelectOptions& options) {
  const auto criterion = options.criterion == "aic" ? &Estimates::aic : &Estimates::bic;
  std::map<double, Terms> ranked;
  for (const auto& [terms, estimates] : fits) {
    if (!options.size || std::ssize(terms) == *options.size) ranked[estimates.*criterion] = terms;
  }
  const Result result = select(spec, sample(), options);
  const std::vector<Terms> found = cells<Terms>(result, "terms");
  ASSERT_EQ(std::ssize(found), std::min<std::ptrdiff_t>(options.best, std::ssize(ranked)));
  auto expected = ranked.begin();
  for (std::size_t i = 0; i < found.size(); ++i, ++expected) {
    EXPECT_EQ(found[i], expected->second);
    EXPECT_NEAR(cells(result, options.criterion)[i], expected->first, 1e-6);
  }
}

TEST(AnySelection, IsThatOfFittingEverySubset) {
  for (Spec spec : std::vector<Spec>{
           {"real"}, {"yes", "binomial"}, {"some", "negbin"}, {"amount", "gamma", "log"}}) {
    SCOPED_TRACE(title(spec));
    const std::map<Terms, Estimates> fits = fit_every_subset(spec);
    ASSERT_EQ(fits.size(), 19);  // Dedekind's number for three, less the model without a constant
    spec.formula += " ~ x * g * z";
    for (const std::string criterion : {"aic", "bic"}) {
      for (const int best : {1, 3, 200})
        expect_the_best(spec, fits, {.criterion = criterion, .best = best});
    }
    for (int size = 0; size <= 7; ++size) expect_the_best(spec, fits, {.size = size, .best = 2});
    for (const Terms& terms :
         cells<Terms>(select(spec, sample(), {.method = "stepwise", .best = 200}), "terms"))
      EXPECT_TRUE(fits.contains(terms)) << testing::PrintToString(terms);
  }
}

double sum_of(const Numbers& numbers) { return std::reduce(numbers.begin(), numbers.end()); }

TEST(AnyModel, HasSequentialDeviancesThatAddUp) {
  for (const Spec& spec : every_model("x + g + z")) {
    const Estimates whole = fit(spec, sample()).estimates();
    if (std::isnan(whole.deviance) || spec.firth) continue;
    const Result result = anova(spec, sample());
    EXPECT_NEAR(sum_of(cells(result, "deviance")), whole.null_deviance - whole.deviance, 1e-6)
        << title(spec);
    EXPECT_NEAR(cells(result, "residual_deviance").back(), whole.deviance, 1e-6) << title(spec);
    EXPECT_EQ(sum_of(cells(result, "df")), whole.df_null - whole.df_residual) << title(spec);
  }
}

// That needs a main predictor whose information is apart from that of the other parameters.
TEST(AnyModel, HasLeveragesThatSumToItsRank) {
  constexpr int kRank = 5;
  for (const Spec& spec : every_model("x + g + I(2 * x)")) {
    const bool has_deviance = !std::isnan(fit(spec, sample()).estimates().deviance);
    if (spec.family == "ordinal" || !(has_deviance || spec.family == "gaussian")) continue;
    EXPECT_NEAR(sum_of(cells(residuals(spec, sample()), "hat")),
                spec.family == "multinomial" ? 2 * kRank : kRank, 1e-6)
        << title(spec);
  }
}

TEST(AnyModel, KeepsItsRobustErrorsWhenSaved) {
  for (Spec spec : every_model("x + g")) {
    SCOPED_TRACE(title(spec));
    const PredictOptions link{.type = "link"};
    const Result plain = fit(spec, sample()).predict(sample(), link);
    for (const auto& [vcov, cluster] : {std::pair("HC1", ""), std::pair("", "site")}) {
      spec.vcov = vcov;
      spec.cluster = cluster;
      const Model model = fit(spec, sample());
      const Model loaded = Model::load(model.save());
      EXPECT_EQ(written(loaded.summary()), written(model.summary()));
      EXPECT_TRUE(written(loaded.predict(sample())) == written(model.predict(sample())));
      const Result robust = loaded.predict(sample(), link);
      EXPECT_EQ(cells(robust, "fit"), cells(plain, "fit"));
      EXPECT_NE(cells(robust, "std_error"), cells(plain, "std_error"));
    }
  }
}

TEST(Watch, SeesProgressRiseOnTheCallersThread) {
  constexpr int kDraws = 2'000'000;  // far more than there is time for
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<std::size_t> seen;
  const auto watch = [&](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (progress.work != "Resampling") return true;
    EXPECT_EQ(progress.total, kDraws);
    seen.push_back(progress.done);
    return seen.size() < 4;
  };
  EXPECT_THROW(confint({"yes ~ x", "binomial"}, sample(), {.method = "bootstrap", .draws = kDraws},
                       {3, watch}),
               Interrupted);
  ASSERT_EQ(seen.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_LT(seen.front(), seen.back());
  EXPECT_LT(seen.back(), kDraws);
}

/// Its first reading outlasts the time for which work goes unwatched.
class Slow final : public Source {
 public:
  [[nodiscard]] const std::vector<Field>& fields() const override { return sample().fields(); }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    std::call_once(first_, [] { std::this_thread::sleep_for(std::chrono::milliseconds(60)); });
    sample().scan(visit);
  }

 private:
  mutable std::once_flag first_;
};

TEST(Watch, StopsAnyAnalysis) {
  for (const Question& question : questions(kSpecs[0])) {
    EXPECT_THROW(question.ask(kSpecs[0], Slow(), {3, [](const Progress&) { return false; }}),
                 Interrupted)
        << question.name;
  }
}

}  // namespace
}  // namespace linkfit::test::simulated
