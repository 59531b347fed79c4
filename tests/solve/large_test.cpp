// Large data takes another road to the maximum: samples, single precision, stale information, bent
// steps and a diagonal block. It must arrive where the plain road does.

#include <gtest/gtest.h>

#include <cstdlib>

#include "solve/awkward.h"
#include "table/read.h"

namespace linkfit::testing {
namespace {

/// Each row `times` times in a run, as in sorted data.
Table repeated(const Table& table, std::size_t times) {
  Table result;
  const Batch& batch = table.resident()->front();
  for (std::size_t j = 0; j < batch.columns.size(); ++j) {
    const Column& column = batch.columns[j];
    std::vector<double> buffer(batch.rows);
    const double* values = read_numbers(column, {0, batch.rows}, buffer.data());
    std::vector<double> numbers;
    std::vector<std::optional<std::string>> texts;
    for (std::size_t i = 0; i < batch.rows; ++i) {
      if (column.labels) {
        texts.insert(texts.end(), times, (*column.labels)[static_cast<std::size_t>(values[i])]);
      } else {
        numbers.insert(numbers.end(), times, values[i]);
      }
    }
    column.labels ? result.add_text(table.fields()[j].name, texts)
                  : result.add(table.fields()[j].name, numbers);
  }
  return result;
}

void expect_same(const Estimates& found, const Estimates& wanted, double tolerance = 1e-6) {
  EXPECT_NEAR(found.log_lik, wanted.log_lik, 1e-9 * std::abs(wanted.log_lik) + 1e-6);
  for (std::size_t j = 0; j < wanted.coefficients.size(); ++j) {
    const Coefficient& a = found.coefficients[j];
    const Coefficient& b = wanted.coefficients[j];
    if (!std::isfinite(b.estimate)) {
      EXPECT_EQ(std::to_string(a.estimate), std::to_string(b.estimate)) << b.term;
      continue;
    }
    EXPECT_NEAR(a.estimate, b.estimate, tolerance * b.std_error + 1e-9 * std::abs(b.estimate))
        << b.term;
    EXPECT_NEAR(a.std_error, b.std_error, tolerance * b.std_error) << b.term;
  }
}

TEST(Large, SortedRepeatsOfAwkwardDataGiveTheFitOfTheirFrequencies) {
  const std::vector<Spec> specs{{.family = "binomial"},
                                {.family = "binomial", .link = "cloglog"},
                                {.family = "poisson"},
                                {.family = "negbin"},
                                {.family = "gamma", .link = "log"}};
  const char* asked = std::getenv("LINKFIT_CASES");
  for (int index = 0; index < (asked != nullptr ? std::stoi(asked) : 40); ++index) {
    Awkward data(index);
    Spec spec = specs[index % specs.size()];
    for (const double eta : data.signal) {
      const double amount = std::exp(std::clamp(eta, -3.0, 3.0)) * gamma_draw(2, data.random) / 2;
      const double count = poisson_draw(amount, data.random);
      data.y.push_back(spec.family == "gamma"
                           ? amount
                           : (spec.family == "binomial" ? std::min(count, 1.0) : count));
    }
    data.y[0] = 1;
    if (std::ssize(data.matrix[0]) >= data.rows) continue;  // an exact fit has no dispersion
    SCOPED_TRACE(std::to_string(index) + " " + spec.family + ": " + data.text());
    const std::size_t times = 30'000 / data.rows;
    data.table.add("times", std::vector<double>(data.rows, static_cast<double>(times)));
    spec.freq = "times";
    const Model small = data.fit(spec);
    spec = small.spec();
    spec.freq.clear();
    expect_same(fit(spec, repeated(data.table, times)).estimates(), small.estimates());
  }
}

/// Counts by 300 levels, of which every tenth has none, with a coarser factor that they nest in.
Table many_levels(std::size_t rows) {
  Random random = random_stream(1, 0);
  std::vector<double> y, x, level, coarse;
  for (std::size_t i = 0; i < rows; ++i) {
    const auto own = static_cast<double>(i < 300 ? i : std::min(random() % 300, random() % 300));
    x.push_back(normal_quantile(uniform(random)));
    level.push_back(own);
    coarse.push_back(std::floor(own / 60));
    const double count = poisson_draw(std::exp((0.3 * x.back()) + std::sin(own)), random);
    y.push_back(std::fmod(own, 10) == 5 ? 0 : count + (i < 300 ? 1 : 0));
  }
  Table table;
  table.add("y", y).add("x", x).add("level", level).add("coarse", coarse);
  return table;
}

TEST(Large, ALargeFactorsEmptyLevelsAreSeparatedAndItsLaterColumnsAliased) {
  const Table data = many_levels(60'000);
  const Model model =
      fit({.formula = "y ~ factor(coarse) + x + factor(level)", .family = "poisson"}, data);
  const std::vector<Coefficient>& fitted = model.estimates().coefficients;
  for (int level = 1; level < 300; ++level) {
    const double estimate = fitted[5 + level].estimate;
    // The last level in each coarse class but the first is spanned by what comes before it.
    const bool aliased = level % 60 == 59 && level > 60;
    EXPECT_EQ(std::isnan(estimate), aliased) << level;
    EXPECT_EQ(estimate == -HUGE_VAL, level % 10 == 5) << level;
  }
  const Model without = fit(
      {.formula = "y ~ x + factor(level)", .family = "poisson", .where = "level %% 10 != 5"}, data);
  EXPECT_NEAR(fitted[5].estimate, without.estimates().coefficients[1].estimate, 1e-11);
  EXPECT_NEAR(fitted[5].std_error / without.estimates().coefficients[1].std_error, 1, 1e-6);
  EXPECT_NEAR(model.estimates().deviance, without.estimates().deviance, 1e-6);
}

/// With one level to each mean, the estimates are log means and the variances 1 / total.
TEST(Large, ErrorsOfRareLevelsAreExact) {
  const Table data = many_levels(200'000);
  const Model model = fit({.formula = "y ~ factor(level)", .family = "poisson"}, data);
  const Batch& batch = data.resident()->front();
  std::vector<double> total(300);
  std::vector<double> rows(300);
  for (std::size_t i = 0; i < batch.rows; ++i) {
    const auto level =
        static_cast<std::size_t>(static_cast<const double*>(batch.columns[2].values)[i]);
    total[level] += static_cast<const double*>(batch.columns[0].values)[i];
    ++rows[level];
  }
  for (std::size_t level = 1; level < 300; ++level) {
    if (total[level] == 0) continue;
    const Coefficient& fitted = model.estimates().coefficients[level];
    EXPECT_NEAR(fitted.estimate, std::log(total[level] / rows[level] * rows[0] / total[0]), 1e-11);
    EXPECT_NEAR(fitted.std_error / std::sqrt((1 / total[level]) + (1 / total[0])), 1, 5e-7);
  }
}

/// A cubic in timestamps is the same model as a cubic in their offsets from the middle.
TEST(Large, NearlyCollinearColumnsKeepTheirDigits) {
  Random random = random_stream(2, 0);
  std::vector<double> y, year;
  for (int i = 0; i < 50'000; ++i) {
    year.push_back(1990 + std::floor(i * 30.0 / 50'000));
    y.push_back(uniform(random) < 0.3 + (std::pow(year.back() - 2005, 3) / 2e4) ? 1 : 0);
  }
  Table data;
  data.add("y", y).add("year", year);
  const Model raw =
      fit({.formula = "y ~ year + I(year^2) + I(year^3)", .family = "binomial"}, data);
  const Model centred =
      fit({.formula = "y ~ I(year - 2005) + I((year - 2005)^2) + I((year - 2005)^3)",
           .family = "binomial"},
          data);
  const Coefficient& wanted = centred.estimates().coefficients[3];
  EXPECT_NEAR(raw.estimates().coefficients[3].estimate / wanted.estimate, 1, 1e-8);
  EXPECT_NEAR(raw.estimates().coefficients[3].std_error / wanted.std_error, 1, 1e-6);
}

}  // namespace
}  // namespace linkfit::testing
