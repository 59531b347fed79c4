// What must hold for every family. Registering one enrols it here.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/targets.h"
#include "family/cases.h"

namespace linkfit::testing {
namespace {

using Values = std::vector<double>;

void for_every_kernel(void (*check)(const Subject&)) {
  on_every_target([&] { for_every_family(check); });
}

std::string describe(const Observation& row, const Values& eta) {
  return fmt::format("y {}{}, weight {}, eta {}", row.y, row.censored ? "+" : "", row.weight, eta);
}

::testing::AssertionResult close(double actual, double expected, double tolerance) {
  if (std::abs(actual - expected) <= tolerance * (1 + std::abs(expected))) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << fmt::format("{} should be {}", actual, expected);
}

constexpr double kStep = 1e-5;
double slope_between(double below, double above) { return (above - below) / (2 * kStep); }

TEST(EveryFamily, DerivativesMatchFiniteDifferences) {
  for_every_kernel([](const Subject& s) {
    for (const Observation& observation : s.observations()) {
      const OneRow row(s.family, observation);
      const TermsOfRows here = row.terms(s.eta);
      for (std::size_t k = 0; k < s.eta.size(); ++k) {
        Values eta = s.eta;
        eta[k] = s.eta[k] - kStep;
        const TermsOfRows below = row.terms(eta);
        eta[k] = s.eta[k] + kStep;
        const TermsOfRows above = row.terms(eta);
        ASSERT_TRUE(close(here.score(k), slope_between(below.value(), above.value()), 1e-6))
            << "score " << k << " at " << describe(observation, s.eta);
        for (std::size_t l = 0; l < s.eta.size(); ++l) {
          ASSERT_TRUE(
              close(here.information(k, l), -slope_between(below.score(l), above.score(l)), 1e-6))
              << "information " << k << l << " at " << describe(observation, s.eta);
        }
      }
    }
  });
}

TEST(EveryFamily, TheConstantsDerivativesMatchFiniteDifferences) {
  for_every_kernel([](const Subject& s) {
    if (!s.traits().has_likelihood) return;
    for (const Observation& observation : s.observations()) {
      const OneRow row(s.family, observation);
      for (const double at : {0.0, 2.0}) {
        const Taylor below = row.constant(at - kStep);
        const Taylor above = row.constant(at + kStep);
        SCOPED_TRACE(describe(observation, {at}));
        ASSERT_TRUE(close(row.constant(at).slope, slope_between(below.value, above.value), 1e-5));
        ASSERT_TRUE(close(row.constant(at).bend, slope_between(below.slope, above.slope), 1e-5));
      }
    }
  });
}

/// Kernels take short cuts where all the lanes of a vector agree, so here they disagree.
TEST(EveryFamily, ABlockIsItsRowsTimesTheirFrequencies) {
  for_every_kernel([](const Subject& s) {
    constexpr std::size_t kRows = 48;
    const std::vector<Observation> choices = s.observations();
    Random random = random_stream(1, 0);
    Values y(kRows);
    Values weight(kRows);
    Values event(kRows);
    Values freq(kRows);
    Values etas(s.eta.size() * kRows);
    std::vector<Values> alone;
    double constant = 0;
    for (std::size_t i = 0; i < kRows; ++i) {
      const Observation& row = choices[random() % choices.size()];
      y[i] = row.y;
      weight[i] = row.weight;
      event[i] = row.censored ? 0 : 1;
      freq[i] = static_cast<double>(i % 4);
      Values eta = s.eta;
      for (std::size_t k = 0; k < eta.size(); ++k) {
        etas[(k * kRows) + i] = eta[k] *= 1 + (0.1 * uniform(random));
      }
      alone.push_back(OneRow(s.family, row).terms(eta).all());
      constant += freq[i] * OneRow(s.family, row).constant(0.3).value;
    }
    const Responses rows{kRows, y.data(), s.traits().takes_censoring ? event.data() : nullptr,
                         weight.data(), freq.data()};
    const TermsOfRows block(s.family, rows, etas, Curvature::observed);
    for (std::size_t i = 0; i < kRows; ++i) {
      const Values together = block.all(i);
      for (std::size_t j = 0; j < together.size(); ++j) {
        ASSERT_TRUE(close(together[j], freq[i] * alone[i][j], 1e-11)) << "y " << y[i];
      }
    }
    if (!s.traits().has_likelihood) return;
    EXPECT_TRUE(close(s.family.constant(rows, 0.3).value, constant, 1e-11));
  });
}

/// A point of a rule that sums or integrates over the support.
struct Node {
  double y;
  double width;
  double covered = kUndefined;  ///< if given, the nodes so far span the support up to here
};

std::vector<Node> nodes_of(const Subject& s) {
  using enum Support::Type;
  const Support& support = s.support();
  std::vector<Node> nodes;
  if (support.type != continuous) {
    const double unit = support.type == proportion ? 1 / s.weight : 1;
    const double last = support.type == classes ? static_cast<double>(s.family.size())
                                                : std::min(support.upper / unit, 100.0);
    for (int i = 0; i <= last; ++i) nodes.push_back({i * unit, 1, i * unit});
    return nodes;
  }
  if (support.lower == 0 && !support.open) nodes.push_back({0, 1, 0});
  // Gauss's three points on each of many steps in u, where sinh(u) is y, its log or its logit.
  const auto node_at = [&, sd = std::sqrt(s.family.variance(s.row()))](double u) -> Node {
    if (support.lower < 0) return {s.usual_mean + (sd * std::sinh(u)), sd * std::cosh(u)};
    const double odds = s.usual_mean * std::exp(std::sinh(u) / 4);
    const double shrink = support.upper == 1 ? 1 / (1 + odds) : 1;
    return {odds * shrink, odds * shrink * shrink * std::cosh(u) / 4};
  };
  constexpr int kSteps = 200;
  constexpr double kWidth = 10.0 / kSteps;
  for (int step = -kSteps / 2; step < kSteps / 2; ++step) {
    for (const int side : {-1, 0, 1}) {
      nodes.push_back(node_at((step + 0.5 + (side * std::sqrt(0.15))) * kWidth));
      nodes.back().width *= kWidth * (side == 0 ? 8 : 5) / 18;
    }
    if (step % 20 == 10) nodes.back().covered = node_at((step + 1) * kWidth).y;
  }
  return nodes;
}

TEST(EveryFamily, TheDensityAddsUpToOneAndGivesTheMomentsAndTheDistributionFunction) {
  for_every_kernel([](const Subject& s) {
    if (!s.traits().has_likelihood) return;
    const double mean = s.family.mean(s.row());
    double total = 0;
    double shift = 0;
    double variance = 0;
    for (const auto [y, width, covered] : nodes_of(s)) {
      const double mass =
          width * std::exp(OneRow(s.family, {y, s.weight}).log_density(s.eta, s.dispersion));
      total += mass;
      shift += mass * (y - mean);
      variance += mass * (y - mean) * (y - mean);
      if (std::isnan(covered)) continue;
      ASSERT_NEAR(s.family.cdf(covered, s.row()), total, 1e-7) << "at " << covered;
      if (!s.traits().takes_censoring) continue;
      ASSERT_NEAR(std::exp(OneRow(s.family, {covered, 1, true}).log_density(s.eta)), 1 - total,
                  1e-7);
    }
    EXPECT_NEAR(total, 1, 1e-7);
    EXPECT_NEAR(shift, 0, 1e-7);
    EXPECT_NEAR(variance / s.family.variance(s.row()), 1, 1e-7);
  });
}

TEST(EveryFamily, TheReportedInformationIsTheObservedOneOrHasItsMean) {
  for_every_kernel([](const Subject& s) {
    if (s.traits().reports_observed) {
      for (const Observation& observation : s.observations()) {
        const OneRow row(s.family, observation);
        const Values observed = row.terms(s.eta).all();
        const Values reported = row.terms(s.eta, Curvature::reported).all();
        for (std::size_t j = 0; j < observed.size(); ++j) {
          ASSERT_TRUE(close(reported[j], observed[j], 1e-11)) << describe(observation, s.eta);
        }
      }
      return;
    }
    // Even without a likelihood, that mean is (d mu / d eta)^2 / variance.
    if (s.family.size() == 1) {
      const double slope = s.family.link().at(s.eta[0]).slope;
      for (const Observation& row : s.observations()) {
        ASSERT_TRUE(close(OneRow(s.family, row).terms(s.eta, Curvature::reported).information(0, 0),
                          slope * slope / s.family.variance({s.eta, row.weight}), 1e-12));
      }
    }
    if (!s.traits().has_likelihood) return;
    Values observed(OneRow(s.family, {}).terms(s.eta).all().size());
    Values reported = observed;
    for (const Node& node : nodes_of(s)) {
      const OneRow row(s.family, {node.y, s.weight});
      const double mass = node.width * std::exp(row.log_density(s.eta, s.dispersion));
      const Values own = row.terms(s.eta).all();
      const Values other = row.terms(s.eta, Curvature::reported).all();
      for (std::size_t j = 0; j < own.size(); ++j) {
        observed[j] += mass * own[j];
        reported[j] += mass * other[j];
      }
    }
    for (std::size_t j = 0; j < observed.size(); ++j) {
      EXPECT_TRUE(close(reported[j], observed[j], 1e-6)) << "term " << j;
    }
  });
}

TEST(EveryFamily, DrawsFollowTheDistributionFunction) {
  for_every_family([](const Subject& s) {
    if (!s.traits().has_likelihood) return;
    constexpr int kDraws = 6000;
    Random random = random_stream(2, 0);
    Values draws(kDraws);
    for (double& y : draws) y = s.family.draw(s.row(), random);
    ASSERT_TRUE(std::ranges::all_of(draws, [&](double y) { return s.support().holds(y); }));
    std::ranges::sort(draws);
    for (int i = kDraws / 40; i < kDraws; i += kDraws / 20) {
      const auto below = std::ranges::upper_bound(draws, draws[i]) - draws.begin();
      const double p = s.family.cdf(draws[i], s.row());
      const double noise = std::sqrt(std::max(p * (1 - p), 0.0) / kDraws);
      ASSERT_NEAR(static_cast<double>(below) / kDraws, p, (4.5 * noise) + 1e-12) << draws[i];
    }
  });
}

/// Whether the link gives a mean that the family can have, or the limit of such means.
bool in_domain(const Subject& s, double eta) {
  const Link& link = s.family.link();
  if (link.traits().unit_free && (link.traits().probability || std::isinf(s.support().upper)))
    return true;
  const double mu = link.at(eta).mean;
  return mu > s.support().lower && mu < s.support().upper;
}

/// The value may be minus infinity, which turns a step back, and then nothing else is read.
TEST(EveryFamily, ExtremePredictorsGiveNoNaN) {
  for_every_kernel([](const Subject& s) {
    const std::vector<Observation> observations = s.observations();
    for (std::size_t k = 0; k < s.eta.size(); ++k) {
      if (s.traits().predictors[k].role == Predictor::Role::threshold)
        continue;  // they are ordered
      const double far = k == 0 ? s.family.link().traits().far : Link::Traits{}.far;
      for (const double extreme : {-far, -1e4, -700.0, -40.0, 1e-9, 40.0, 700.0, 1e4, far}) {
        if (k == 0 && !in_domain(s, extreme)) continue;
        Values eta = s.eta;
        eta[k] = extreme;
        for (const Observation& observation : observations) {
          for (const Curvature curvature : {Curvature::observed, Curvature::reported}) {
            const Values terms = OneRow(s.family, observation).terms(eta, curvature).all();
            if (std::isinf(terms[0]) && terms[0] < 0) continue;
            ASSERT_TRUE(std::isfinite(terms[0]) &&
                        std::ranges::none_of(terms, [](double x) { return std::isnan(x); }))
                << fmt::format("{} gives {}", describe(observation, eta), terms);
          }
        }
        if (std::abs(extreme) > far) continue;
        EXPECT_FALSE(std::isnan(s.family.mean({eta}))) << describe({}, eta);
        for (const Quantity& quantity : s.family.quantities()) {
          EXPECT_FALSE(std::isnan(quantity.value({eta}, 0.5)))
              << quantity.type << describe({}, eta);
        }
      }
    }
  });
}

/// Rows drawn with each predictor that has a formula linear in x.
struct Simulation {
  Simulation(const Subject& s, int rows) : spec(s.spec), slopes(s.eta.size()) {
    using enum Predictor::Role;
    spec.formula = s.traits().takes_censoring ? "Surv(y, event) ~ x" : "y ~ x";
    if (s.weight != 1) spec.weights = "w";
    slopes[0] =
        s.family.link().predictor(1.3 * s.usual_mean) - s.family.link().predictor(s.usual_mean);
    for (std::size_t k = 1; k < slopes.size(); ++k) {
      const Predictor::Role role = s.traits().predictors[k].role;
      slopes[k] = role == constant || role == threshold ? 0 : 0.3;
    }
    Random random = random_stream(3, 0);
    Values eta = s.eta;
    for (int i = 0; i < rows; ++i) {
      const double x = (2 * uniform(random)) - 1;
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = s.eta[k] + (slopes[k] * x);
      const Row row{eta, s.weight == 1 ? 1 : s.weight + (i % 3), s.dispersion};
      const double y = s.traits().has_likelihood ? s.family.draw(row, random)
                                                 : s.family.mean(row) * (0.5 + uniform(random));
      const double end = s.traits().takes_censoring ? 1.3 * s.family.draw(row, random) : y;
      records.push_back({x, std::min(y, end), y <= end ? 1.0 : 0.0, row.weight, 1.0 + (i % 4)});
    }
  }

  [[nodiscard]] Estimates fitted() const {
    Table table;
    std::size_t field = 0;
    for (const char* name : {"x", "y", "event", "w", "n"}) {
      Values column;
      for (const auto& record : records) column.push_back(record[field]);
      table.add(name, column);
      ++field;
    }
    return fit(spec, table, {.threads = 1}).estimates();
  }

  Spec spec;
  Values slopes;
  std::vector<std::array<double, 5>> records;
};

/// Each estimate of a fit, beside the value that the rows were drawn with.
std::vector<std::pair<Coefficient, double>> beside_truth(const Subject& s, const Values& slopes,
                                                         const Estimates& fit) {
  using enum Predictor::Role;
  const auto extra = [&](const std::string& key) {
    for (const auto& [name, value] : fit.extras) {
      if (name == key) return std::get<double>(value);
    }
    return kUndefined;
  };
  std::vector<std::pair<Coefficient, double>> pairs;
  for (std::size_t k = 0; k < s.eta.size(); ++k) {
    const Predictor& predictor = s.traits().predictors[k];
    if (s.traits().ordered) {
      pairs.emplace_back(fit.thresholds.at(k), (k == 0 ? 0 : s.eta[k]) - s.eta[0]);
      if (k == 0) pairs.emplace_back(fit.coefficients.at(0), slopes[0]);
    } else if (predictor.role == constant) {
      using enum Predictor::Transform;
      const double truth = predictor.transform == none ? s.eta[k] : std::exp(s.eta[k]);
      pairs.emplace_back(
          Coefficient{predictor.key, extra(predictor.key), extra(predictor.key + "_std_error")},
          truth + (predictor.transform == one_plus_exp ? 1 : 0));
    } else {
      const auto& others =
          predictor.role == zero ? fit.zero_coefficients : fit.dispersion_coefficients;
      const auto& own = predictor.role == main ? fit.coefficients : others;
      const std::size_t first = predictor.role == main ? 2 * k : 0;
      pairs.emplace_back(own.at(first), s.eta[k]);
      pairs.emplace_back(own.at(first + 1), slopes[k]);
    }
  }
  return pairs;
}

TEST(EveryFamily, AFitRecoversKnownParameters) {
  for_every_family([](const Subject& s) {
    const Simulation simulation(s, 4000);
    for (const auto& [found, truth] : beside_truth(s, simulation.slopes, simulation.fitted())) {
      EXPECT_NEAR(found.estimate, truth, 4 * found.std_error) << found.term;
      EXPECT_LT(found.std_error, 0.3 * (1 + std::abs(truth))) << found.term;
    }
  });
}

TEST(EveryFamily, FrequenciesAreRepeatedRows) {
  for_every_family([](const Subject& s) {
    Simulation counted(s, 1000);
    Simulation repeated = counted;
    counted.spec.freq = "n";
    for (const auto& record : counted.records) {
      repeated.records.insert(repeated.records.end(), static_cast<int>(record.back()) - 1, record);
    }
    const Estimates a = counted.fitted();
    const Estimates b = repeated.fitted();
    EXPECT_EQ(a.nobs, b.nobs);
    if (s.traits().has_likelihood) {
      EXPECT_TRUE(close(a.bic, b.bic, 1e-9));
    }
    const auto expected = beside_truth(s, counted.slopes, b);
    std::size_t j = 0;
    for (const auto& [found, truth] : beside_truth(s, counted.slopes, a)) {
      const Coefficient& other = expected[j++].first;
      EXPECT_TRUE(close(found.estimate, other.estimate, 1e-7)) << found.term;
      EXPECT_NEAR(found.std_error / other.std_error, 1, 1e-6) << found.term;
    }
  });
}

}  // namespace
}  // namespace linkfit::testing
