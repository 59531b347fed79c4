#pragma once

// The rows that the model tests share. In R:
//
//   s <- 20
//   U <- function() replicate(120, (s <<- (s * 48271) %% 2147483647) / 2147483647)
//   i <- 0:119; x <- 2 * U() - 1; z <- U(); t <- 0.5 + U(); e <- qlogis(U()); u <- U()
//
// and the other columns as below.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <sstream>

#include "linkfit/linkfit.h"

namespace linkfit::test {

using Numbers = std::vector<double>;

inline constexpr int kRows = 120;

/// `pick` says which of the 120 rows to take, and how often.
inline Table sample(const std::vector<int>& pick) {
  std::minstd_rand generator(20);  // NOLINT(bugprone-random-generator-seed)
  Numbers uniform(std::size_t{5} * kRows);
  for (double& value : uniform) value = static_cast<double>(generator()) / 2147483647;
  std::map<std::string, Numbers> columns;
  std::vector<std::optional<std::string>> groups;
  std::vector<std::optional<std::string>> answers;
  for (const int i : pick) {
    const auto draw = [&](int column) { return uniform[(column * kRows) + i]; };
    const double x = (2 * draw(0)) - 1;
    const double z = draw(1);
    const double t = 0.5 + draw(2);
    const double e = std::log(draw(3) / (1 - draw(3)));
    const double u = draw(4);
    const double noise = e * (0.2 + (0.3 * z));
    const double amount = std::exp(1 + (0.6 * x) + noise);
    const double share = 1 / (1 + std::exp(-((0.5 * x) + noise)));
    const bool kept = u >= 0.15 + (0.4 * z);
    const std::map<std::string, double> row{
        {"x", x},
        {"z", z},
        {"t", t},
        {"w", 1 + (i % 3)},
        {"often", i % 3},
        {"gappy", i % 17 == 0 ? kUndefined : x},
        {"real", 1 + x + (e * std::exp(z) / 2)},
        {"amount", amount},
        {"count", std::floor(amount * t)},
        {"some", kept ? std::floor(amount * t) : 0},
        {"cost", kept ? amount : 0},
        {"yes", x + e > 0},
        {"share", share},
        {"hits", std::floor(6 * share)},
        {"event", u > 0.25},
        {"grade", 1 + (x + e > -0.7 ? 1 : 0) + (x + e > 0.9 ? 1 : 0)},
        {"live", i % 4 != 3},  // a response times this is separated by level d of g
        {"site", i % 40}};
    for (const auto& [name, value] : row) columns[name].push_back(value);
    groups.emplace_back(std::string(1, "abcd"[i % 4]));
    answers.emplace_back(x + e > 0 ? "yes" : "no");
  }
  Table table;
  for (const auto& [name, values] : columns) table.add(name, values);
  table.add_text("g", groups).add_text("answer", answers);
  return table;
}

inline const Table& sample() {
  static const Table kAll = [] {
    std::vector<int> all(kRows);
    for (int i = 0; i < kRows; ++i) all[i] = i;
    return sample(all);
  }();
  return kAll;
}

/// Every family and wrapper, with a response that suits it and `terms` on the right.
inline std::vector<Spec> every_model(const std::string& terms) {
  std::vector<Spec> specs{
      {.formula = "real", .family = "gaussian"},
      {.formula = "real", .family = "gaussian", .dispersion = "~ z"},
      {.formula = "real", .family = "gaussian", .dispersion = "~ z", .ml = true},
      {.formula = "answer", .family = "binomial", .success = "no"},
      {.formula = "yes", .family = "binomial", .firth = true},
      {.formula = "cbind(hits, 5 - hits)", .family = "binomial", .link = "probit"},
      {.formula = "share", .family = "quasibinomial"},
      {.formula = "count", .family = "poisson", .exposure = "t"},
      {.formula = "some", .family = "poisson", .zero_inflated = "~ z"},
      {.formula = "some", .family = "poisson", .hurdle = "~ z"},
      {.formula = "count", .family = "quasipoisson"},
      {.formula = "some", .family = "negbin"},
      {.formula = "some", .family = "negbin", .hurdle = "~ z"},
      {.formula = "some", .family = "negbin1", .dispersion = "~ z"},
      {.formula = "amount", .family = "gamma", .link = "log", .weights = "w"},
      {.formula = "cost", .family = "gamma", .link = "log", .hurdle = "~ z"},
      {.formula = "amount", .family = "inverse-gaussian", .link = "log"},
      {.formula = "cost", .family = "tweedie"},
      {.formula = "share", .family = "beta", .dispersion = "~ z"},
      {.formula = "cost", .family = "lognormal", .hurdle = "~ z"},
      {.formula = "amount", .family = "loggamma"},
      {.formula = "Surv(amount, event)", .family = "weibull", .dispersion = "~ z"},
      {.formula = "Surv(amount, event)", .family = "loglogistic"},
      {.formula = "grade", .family = "multinomial"},
      {.formula = "grade", .family = "ordinal"}};
  for (Spec& spec : specs) spec.formula += " ~ " + terms;
  return specs;
}

inline std::string title(const Spec& spec) {
  return spec.family + ": " + spec.formula + spec.zero_inflated + spec.hurdle + spec.dispersion;
}

inline std::string written(const Result& result, Format format = Format::json) {
  std::ostringstream out;
  write(out, result, format);
  return out.str();
}

template <class Cell = double>
std::vector<Cell> cells(const Result& result, const std::string& key) {
  for (const ResultColumn& column : result.tables.at(0).columns) {
    if (column.key == key) return std::get<std::vector<Cell>>(column.cells);
  }
  throw std::out_of_range("no column " + key);
}

/// The message of the `InputError` that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "not refused";
}

}  // namespace linkfit::test
