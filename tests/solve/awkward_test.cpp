// Thousands of awkward fits, each judged by mathematics alone: the conditions for a maximum, and a
// linear program for each verdict on separation.

#include "solve/awkward.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <numbers>
#include <numeric>

#include "solve/recession.h"

namespace linkfit::testing {
namespace {

/// LINKFIT_CASES makes a longer run, and LINKFIT_ONLY picks one data set of it.
int cases(int usual) {
  const char* asked = std::getenv("LINKFIT_CASES");
  return asked != nullptr ? std::stoi(asked) : usual;
}

/// Runs `check` on each data set, and stops at the first few failures.
void for_each_data_set(int count, std::uint64_t stream,
                       const std::function<void(Awkward&)>& check) {
  const auto failures = [] {
    return ::testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
  };
  for (int index = 0; index < cases(count) && failures() < 20; ++index) {
    if (const char* only = std::getenv("LINKFIT_ONLY"); only != nullptr && std::stoi(only) != index)
      continue;
    Awkward data((stream << 32) + index);
    const int before = failures();
    try {
      check(data);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
    if (failures() > before) ADD_FAILURE() << "data set " << index << ": " << data.text();
  }
}

// ---- Families of one predictor

struct Point {
  long double mu;
  long double rest;  ///< 1 - mu
  long double slope;
};

Point inverse_link(const std::string& link, long double eta) {
  constexpr long double kPi = std::numbers::pi_v<long double>;
  const long double e = std::exp(eta);
  if (link == "logit") return {1 / (1 + (1 / e)), 1 / (1 + e), 1 / (2 + e + (1 / e))};
  if (link == "probit") {
    const long double z = eta / std::sqrt(2.0L);
    return {std::erfc(-z) / 2, std::erfc(z) / 2, std::exp(-z * z) / std::sqrt(2 * kPi)};
  }
  if (link == "cloglog") return {-std::expm1(-e), std::exp(-e), std::exp(eta - e)};
  if (link == "cauchit")
    return {std::atan2(1.0L, -eta) / kPi, std::atan2(1.0L, eta) / kPi,
            1 / (kPi * (1 + (eta * eta)))};
  if (link == "log") return {e, -std::expm1(eta), e};
  if (link == "sqrt") return {eta * eta, 0, 2 * eta};
  if (link == "inverse") return {1 / eta, 0, -1 / (eta * eta)};
  if (link == "inverse-squared") return {1 / std::sqrt(eta), 0, -0.5L / (eta * std::sqrt(eta))};
  return {eta, 1 - eta, 1};
}

/// The derivative of a row's log-likelihood in its predictor.
long double row_score(const std::string& family, long double y, const Point& at) {
  if (at.slope == 0) return 0;
  const long double of_mean = y == 0 ? 0 : y / at.mu;
  if (family == "binomial") return at.slope * (of_mean - (y == 1 ? 0 : (1 - y) / at.rest));
  if (family == "poisson") return at.slope * (of_mean - 1);
  return at.slope * (of_mean - 1) / std::pow(at.mu, family == "gamma" ? 1 : 2);
}

void draw_response(const std::string& family, Awkward& data) {
  const double shape = data.below(2) == 0 ? 0.5 : 5;
  for (const double eta : data.signal) {
    const double mu = std::exp(std::clamp(eta, -4.0, 4.0));
    if (family == "binomial") {
      data.y.push_back(uniform(data.random) < 1 / (1 + std::exp(-eta)) ? 1 : 0);
    } else if (family == "poisson") {
      data.y.push_back(poisson_draw(mu / 2, data.random));
    } else {
      data.y.push_back(mu * gamma_draw(shape, data.random));
    }
  }
}

void check_single(const std::string& family, const std::string& link, Awkward& data) {
  draw_response(family, data);
  const Model model = data.fit({.family = family, .link = link});
  const bool binomial = family == "binomial";
  const bool open_below = link != "identity" && link != "sqrt" && (binomial || family == "poisson");
  const bool open_above = binomial && open_below && link != "log";

  Recession cone(data, 1);
  for (int i = 0; i < data.rows; ++i) {
    if (data.y[i] == 0 && open_below) {
      cone.open(cone.margin(i, -1, 0));
    } else if (data.y[i] == 1 && open_above) {
      cone.open(cone.margin(i, 0));
    } else {
      cone.pin(cone.margin(i, 0));
    }
  }
  EXPECT_EQ(has_note(model, "separation"), !cone.expect_fates(model.estimates().coefficients, 0));

  // Just the separated rows are at their limit. The others' score has no direction of ascent, but
  // for one that would take a mean out of its range.
  const std::vector<double> eta = predicted(model, data.table, "link");
  Recession allowed(data, 1);
  Numbers score(data.matrix[0].size());
  long double size = 1e-3;
  bool on_edge = false;
  // A predictor is a sum of terms as large as any row's, and is no better than their last bit.
  double last_bit = 0;
  for (const double own : eta)
    last_bit = std::max(last_bit, std::isinf(own) ? 0 : std::abs(own) * 0x1p-53);
  long double rounding = 0;
  for (int i = 0; i < data.rows; ++i) {
    const Numbers outward = times(data.y[i] > 0 ? 1 : -1, cone.margin(i, 0));
    ASSERT_EQ(std::isinf(eta[i]), has_note(model, "separation") && cone.can_rise(outward))
        << "row " << i;
    if (std::isinf(eta[i])) continue;
    const Point at = inverse_link(link, eta[i]);
    const bool at_zero = !open_below && data.y[i] == 0 && eta[i] < 1e-5;
    const bool at_one = binomial && !open_above && data.y[i] == 1 && at.rest < 1e-5;
    if (at_zero || at_one) allowed.open(times(-1, outward));
    on_edge |= at_zero || at_one;
    const long double own = row_score(family, data.y[i], at);
    if (!at_zero && !at_one)
      rounding +=
          std::abs(row_score(family, data.y[i], inverse_link(link, eta[i] + last_bit)) - own);
    for (std::size_t j = 0; j < score.size(); ++j) score[j] += own * data.matrix[i][j];
    size += std::abs(own) + std::abs(row_score(family, 0.5, at)) * (binomial ? 0 : 1e-3);
  }
  EXPECT_LE(allowed.greatest(times(1 / size, score)), (on_edge ? 1e-4 : 1e-7) + (rounding / size));
  for (const auto& [code, message] : model.estimates().notes) {
    if (code != "boundary" || on_edge) continue;
    // Then the maximum must be one of many: rows whose log-likelihood is linear don't hold it.
    EXPECT_TRUE(message.contains("equally well")) << message;
    Recession level(data, 1);
    for (int i = 0; i < data.rows; ++i) {
      const bool linear =
          binomial ? link == "log" && data.y[i] == 1 : link == "identity" && data.y[i] == 0;
      if (!linear && !std::isinf(eta[i])) level.pin(level.margin(i, 0));
    }
    bool can_move = false;
    for (int i = 0; i < data.rows; ++i)
      can_move |= !std::isinf(eta[i]) && level.can_rise(level.margin(i, 0));
    EXPECT_TRUE(can_move);
  }
}

class OnePredictor : public ::testing::TestWithParam<std::pair<std::string, std::string>> {};

TEST_P(OnePredictor, ReachesTheMaximumOrItsLimit) {
  const auto& [family, link] = GetParam();
  for_each_data_set(300, family.size() + (16 * link.size()),
                    [&](Awkward& data) { check_single(family, link, data); });
}

INSTANTIATE_TEST_SUITE_P(Awkward, OnePredictor,
                         ::testing::ValuesIn(std::vector<std::pair<std::string, std::string>>{
                             {"binomial", "logit"},
                             {"binomial", "probit"},
                             {"binomial", "cloglog"},
                             {"binomial", "cauchit"},
                             {"binomial", "log"},
                             {"binomial", "identity"},
                             {"poisson", "log"},
                             {"poisson", "identity"},
                             {"poisson", "sqrt"},
                             {"gamma", "log"},
                             {"gamma", "inverse"},
                             {"gamma", "identity"},
                             {"inverse-gaussian", "inverse-squared"},
                             {"inverse-gaussian", "log"}}));

// ---- Families of several

/// The sum over rows of `residual(i)` times the row must vanish.
void expect_level(const Awkward& data, const std::function<double(int)>& residual) {
  for (std::size_t j = 0; j < data.matrix[0].size(); ++j) {
    long double score = 0;
    for (int i = 0; i < data.rows; ++i) score += residual(i) * data.matrix[i][j];
    EXPECT_NEAR(score, 0, 1e-6) << "column " << j;
  }
}

/// Three classes, each of which occurs.
void draw_classes(Awkward& data) {
  for (int i = 0; i < data.rows; ++i) {
    const double latent = data.signal[i] + data.normal();
    data.y.push_back(i >= data.rows - 3 ? i % 3 : (latent > -0.5 ? 1 : 0) + (latent > 0.5 ? 1 : 0));
  }
}

TEST(Awkward, Multinomial) {
  for_each_data_set(200, 1, [](Awkward& data) {
    draw_classes(data);
    const Model model = data.fit({.family = "multinomial"});
    Recession cone(data, 2);
    for (int i = 0; i < data.rows; ++i) {
      for (int other = 0; other < 3; ++other)
        cone.open(cone.margin(i, static_cast<int>(data.y[i]) - 1, other - 1));
    }
    const std::span fitted(model.estimates().coefficients);
    const bool first = cone.expect_fates(fitted, 0);
    const bool second = cone.expect_fates(fitted.subspan(fitted.size() / 2), 1);
    EXPECT_EQ(has_note(model, "separation"), !first || !second);
    const std::vector<double> chance = predicted(model, data.table, "probability");
    for (int c = 1; c < 3; ++c)
      expect_level(data, [&](int i) { return (data.y[i] == c ? 1 : 0) - chance[(3 * i) + c]; });
  });
}

TEST(Awkward, Ordinal) {
  for_each_data_set(200, 2, [](Awkward& data) {
    draw_classes(data);
    const Model model = data.fit({.family = "ordinal"});
    // The first cut is minus the first part. The second adds the second part's intercept.
    Recession cone(data, 2);
    for (std::size_t j = 1; j < data.matrix[0].size(); ++j) cone.pin(cone.unit(1, j));
    for (int i = 0; i < data.rows; ++i) {
      const Numbers cuts[] = {cone.margin(i, -1, 0), cone.margin(i, 1, 0)};
      const int c = static_cast<int>(data.y[i]);
      if (c < 2) cone.open(cuts[c]);
      if (c > 0) cone.open(times(-1, cuts[c - 1]));
    }
    bool finite = cone.expect_fates(model.estimates().coefficients, 0, 1);
    Numbers threshold = times(-1, cone.coefficient(0, 0));
    finite &= cone.expect_fate(model.estimates().thresholds[0], threshold);
    threshold[data.matrix[0].size()] = 1;
    finite &= cone.expect_fate(model.estimates().thresholds[1], threshold);
    EXPECT_EQ(has_note(model, "separation"), !finite);
    // With the logit, a row's score is the chance of a lower class less that of a higher one.
    const std::vector<double> chance = predicted(model, data.table, "probability");
    expect_level(data, [&](int i) {
      double score = 0;
      for (int c = 0; c < 3; ++c)
        score += chance[(3 * i) + c] * ((c < data.y[i] ? 1 : 0) - (c > data.y[i] ? 1 : 0));
      return score;
    });
  });
}

void draw_counts(Awkward& data) {
  const double theta = std::pow(10, data.below(3)) / 2;
  for (const double eta : data.signal) {
    const double mu = std::exp(std::clamp(eta, -3.0, 3.0)) * gamma_draw(theta, data.random) / theta;
    data.y.push_back(poisson_draw(mu, data.random));
  }
  data.y[0] += 1;
}

TEST(Awkward, NegativeBinomial) {
  for_each_data_set(300, 3, [](Awkward& data) {
    draw_counts(data);
    const Model model = data.fit({.family = "negbin"});
    Recession cone(data, 1);
    for (int i = 0; i < data.rows; ++i)
      data.y[i] == 0 ? cone.open(cone.margin(i, -1, 0)) : cone.pin(cone.margin(i, 0));
    EXPECT_EQ(has_note(model, "separation"), !cone.expect_fates(model.estimates().coefficients, 0));

    const double theta = std::get<double>(model.estimates().extras[0].value);
    const std::vector<double> mu = predicted(model, data.table, "response");
    expect_level(data, [&](int i) { return (data.y[i] - mu[i]) / (1 + (mu[i] / theta)); });
    // The score in 1 / theta: zero, or not positive where that is zero.
    long double score = 0;
    for (int i = 0; i < data.rows; ++i) {
      const long double y = data.y[i];
      if (std::isinf(theta)) {
        score += (((y - mu[i]) * (y - mu[i])) - y) / 2;
        continue;
      }
      for (int j = 0; j < y; ++j) score -= theta / (theta + static_cast<long double>(j));
      score += theta * (std::log1p(mu[i] / static_cast<long double>(theta)) +
                        ((y - mu[i]) / (theta + mu[i])));
    }
    EXPECT_LE(std::isinf(theta) ? score : std::abs(score), 1e-5);
    EXPECT_EQ(has_note(model, "boundary"), std::isinf(theta));
  });
}

TEST(Awkward, Hurdle) {
  for_each_data_set(200, 4, [](Awkward& data) {
    draw_counts(data);
    const Model model = data.fit({.family = "poisson", .hurdle = "~ " + data.terms});
    Recession zeros(data, 1);
    for (int i = 0; i < data.rows; ++i)
      zeros.open(times(data.y[i] > 0 ? 1 : -1, zeros.margin(i, 0)));
    zeros.expect_fates(model.estimates().zero_coefficients, 0);

    // The counts are a model of the rows above zero, in which a count of 1 is the least.
    Awkward above = data;
    above.matrix.clear();
    std::vector<double> counts;
    for (int i = 0; i < data.rows; ++i) {
      if (data.y[i] == 0) continue;
      above.matrix.push_back(data.matrix[i]);
      counts.push_back(data.y[i]);
    }
    Recession cone(above, 1);
    for (int i = 0; i < std::ssize(counts); ++i)
      counts[i] == 1 ? cone.open(cone.margin(i, -1, 0)) : cone.pin(cone.margin(i, 0));
    cone.expect_fates(model.estimates().coefficients, 0);
    const std::vector<double> mu = predicted(model, data.table, "count");
    expect_level(data, [&](int i) {
      return data.y[i] == 0 ? 0 : data.y[i] - (mu[i] == 0 ? 1 : mu[i] / -std::expm1(-mu[i]));
    });
  });
}

/// The likelihood is not concave, but it nests the plain Poisson's and its score must vanish.
TEST(Awkward, ZeroInflated) {
  for_each_data_set(300, 5, [](Awkward& data) {
    draw_counts(data);
    for (int i = 1; i < data.rows; ++i) data.y[i] *= data.below(4) == 0 ? 0 : 1;
    const bool by_level = data.terms.ends_with("g") && data.below(2) == 0;
    const Model model = data.fit({.family = "poisson", .zero_inflated = by_level ? "~ g" : "~ 1"});
    const Model plain = fit({.formula = model.spec().formula, .family = "poisson"}, data.table);
    EXPECT_GE(model.estimates().log_lik, plain.estimates().log_lik - 1e-7);
    const std::vector<double> mu = predicted(model, data.table, "count");
    const std::vector<double> extra = predicted(model, data.table, "extra-zero");
    expect_level(data, [&](int i) {
      if (extra[i] == 1 || std::isinf(mu[i])) return 0.0;
      const double chance = (1 - extra[i]) * std::exp(-mu[i]);
      return data.y[i] > 0 ? data.y[i] - mu[i] : -mu[i] * chance / (extra[i] + chance);
    });
  });
}

TEST(Awkward, CensoredTimes) {
  for_each_data_set(200, 6, [](Awkward& data) {
    std::vector<double> event;
    for (const double eta : data.signal) {
      const double time = std::exp(std::clamp(eta, -8.0, 8.0) + data.normal());
      event.push_back(time < 2 ? 1 : 0);
      data.y.push_back(std::min(time, 2.0));
    }
    // With fewer events the fit can be exact, and then the likelihood has no bound.
    if (std::ranges::count(event, 1) <= std::ssize(data.matrix[0])) return;
    data.table.add("event", event);
    const Model model = data.fit({.family = "weibull"}, "Surv(y, event)");
    Recession cone(data, 1);
    for (int i = 0; i < data.rows; ++i)
      event[i] == 0 ? cone.open(cone.margin(i, 0)) : cone.pin(cone.margin(i, 0));
    EXPECT_EQ(has_note(model, "separation"), !cone.expect_fates(model.estimates().coefficients, 0));
    const double scale = std::get<double>(model.estimates().extras[0].value);
    const std::vector<double> eta = predicted(model, data.table, "link");
    expect_level(
        data, [&](int i) { return std::exp((std::log(data.y[i]) - eta[i]) / scale) - event[i]; });
  });
}

/// Firth's score is the ordinary one with half of each row's leverage added to both outcomes.
TEST(Awkward, FirthIsAlwaysFinite) {
  for_each_data_set(300, 7, [](Awkward& data) {
    draw_response("binomial", data);
    const Model model = data.fit({.family = "binomial", .firth = true});
    const Result result = model.predict(data.table, {.type = "link"});
    const auto& eta = std::get<std::vector<double>>(result.tables[0].columns[0].cells);
    const auto& error = std::get<std::vector<double>>(result.tables[0].columns[1].cells);
    expect_level(data, [&](int i) {
      const double mu = 1 / (1 + std::exp(-eta[i]));
      return data.y[i] - mu + (mu * (1 - mu) * error[i] * error[i] * (0.5 - mu));
    });
  });
}

}  // namespace
}  // namespace linkfit::testing
