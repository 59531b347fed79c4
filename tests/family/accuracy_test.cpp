// The links and the special functions against long double, each through the kernel that uses it.

#include <fmt/format.h>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <numbers>

#include "base/targets.h"
#include "family/one_row.h"
#include "family/registry.h"

namespace linkfit::testing {
namespace {

using Long = long double;
constexpr Long kPi = std::numbers::pi_v<Long>;
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// Below 1e-300 a result may be flushed to zero.
::testing::AssertionResult within(double actual, Long expected, Long error) {
  if (std::abs(actual - expected) <= error + 1e-300L) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << fmt::format("{} should be {}", actual, expected);
}

::testing::AssertionResult relatively(double actual, Long expected, Long tolerance) {
  return within(actual, expected, tolerance * std::abs(expected));
}

/// From 1e-12 to `most` on both sides, evenly in the log.
std::vector<double> both_ways(double most) {
  std::vector<double> points{0};
  for (int i = 0; i <= 1500; ++i) {
    const double size = most * std::pow(1e-12 / most, i / 1500.0);
    points.insert(points.end(), {-size, size});
  }
  return points;
}

struct LogTails {
  LogTails(const Link& link, double eta) {
    std::array<double, kRowMultiple> copies;
    copies.fill(eta);
    link.log_tails(kRowMultiple, copies.data(), lower, upper);
  }
  Curves lower;
  Curves upper;
};

TEST(Accuracy, ExpAndExpm1) {
  on_every_target([] {
    const LinkPtr link = make_link("log");
    for (const double x : both_ways(707)) {
      const Long exact = std::exp(Long{x});
      ASSERT_TRUE(relatively(link->at(x).mean, exact, 1.5 * kEpsilon)) << x;
      if (x >= 0) continue;
      const LogTails tails(*link, x);
      const Long rest = -std::expm1(Long{x});
      ASSERT_TRUE(relatively(tails.upper.slope[0], -exact / rest, 4 * kEpsilon)) << x;
      ASSERT_TRUE(relatively(tails.upper.value[0], x < -1 ? std::log1p(-exact) : std::log(rest),
                             4 * kEpsilon))
          << x;
    }
    EXPECT_EQ(link->at(-1e300).mean, 0);
    EXPECT_EQ(link->at(1e300).mean, std::numeric_limits<double>::infinity());
    EXPECT_TRUE(std::isnan(link->at(kUndefined).mean));
  });
}

struct Exact {
  Long cdf;
  Long survival;
  Long density;
  Long log_density_slope;
};

Exact exact_at(std::string_view link, Long z) {
  if (link == "logit") {
    const Long cdf = 1 / (1 + std::exp(-z));
    const Long survival = 1 / (1 + std::exp(z));
    return {cdf, survival, cdf * survival, survival - cdf};
  }
  if (link == "probit") {
    const Long x = z / std::numbers::sqrt2_v<Long>;
    return {std::erfc(-x) / 2, std::erfc(x) / 2, std::exp(-x * x) / std::sqrt(2 * kPi), -z};
  }
  if (link == "cauchit") {
    return {std::atan2(1.0L, -z) / kPi, std::atan2(1.0L, z) / kPi, 1 / (kPi * (1 + (z * z))),
            -2 * z / (1 + (z * z))};
  }
  const Long t = std::exp(link == "cloglog" ? z : -z);
  if (link == "cloglog") return {-std::expm1(-t), std::exp(-t), t * std::exp(-t), 1 - t};
  return {std::exp(-t), -std::expm1(-t), t * std::exp(-t), t - 1};
}

TEST(Accuracy, BothTailsOfTheLinksOfProbabilities) {
  on_every_target([] {
    for (const std::string name : {"logit", "probit", "cloglog", "loglog", "cauchit"}) {
      const LinkPtr link = make_link(name);
      for (const double z : both_ways(name == "cauchit" ? 1e30 : 590)) {
        const Exact exact = exact_at(name, z);
        if (!std::isnormal(exact.cdf * exact.survival)) continue;
        // Rounding the log of the density costs this much.
        const Long tolerance = 2 * kEpsilon * (4 - std::log(exact.density));
        const auto check = [&](const Curves& found, Long tail, Long other, Long density) {
          const Long slope = density / tail;
          const Long change = exact.log_density_slope;
          EXPECT_TRUE(relatively(found.value[0], tail < 0.5 ? std::log(tail) : std::log1p(-other),
                                 tolerance));
          EXPECT_TRUE(relatively(found.slope[0], slope, tolerance));
          EXPECT_TRUE(within(found.bend[0], slope * (change - slope),
                             tolerance * std::abs(slope) * (std::abs(change) + std::abs(slope))));
        };
        const LogTails tails(*link, z);
        check(tails.lower, exact.cdf, exact.survival, exact.density);
        check(tails.upper, exact.survival, exact.cdf, -exact.density);
        ASSERT_FALSE(HasFailure()) << name << " at " << z;
      }
    }
  });
}

TEST(Accuracy, TheNormalTailBeyondTheRangeOfLongDouble) {
  on_every_target([] {
    for (const Long z : {200.0L, 999.0L, 1001.0L, 1e5L, 1e20L}) {
      const Long u = 1 / (z * z);
      const Long mills = (1 - (u * (1 - (3 * u * (1 - (5 * u)))))) / z;
      const LogTails tails(*make_link("probit"), static_cast<double>(z));
      EXPECT_TRUE(relatively(tails.upper.value[0],
                             std::log(mills / std::sqrt(2 * kPi)) - (z * z / 2), 4 * kEpsilon));
      EXPECT_TRUE(relatively(tails.upper.slope[0], -1 / mills, 8 * kEpsilon));
      EXPECT_TRUE(relatively(tails.upper.bend[0], -1 + (u * (1 - (6 * u))), 1e-9));
    }
  });
}

TEST(Accuracy, EachLinkInvertsItsMean) {
  for (const std::string& name : link_names()) {
    const LinkPtr link = make_link(name);
    for (const double mu : {1e-100, 1e-9, 0.2, 0.5, 0.9, 1 - 1e-9}) {
      EXPECT_TRUE(relatively(link->at(link->predictor(mu)).mean, mu, 1e-12)) << name;
    }
  }
}

TEST(Accuracy, ALinkFromTheNormalDistributionIsTheProbit) {
  const auto part = [](Long Exact::* which) {
    return [which](double z) { return static_cast<double>(exact_at("probit", z).*which); };
  };
  const Distribution normal{"normal", part(&Exact::cdf), part(&Exact::density),
                            part(&Exact::survival)};
  Table data;
  data.add("x", {-30, -2, -1, -0.5, 0, 0.5, 1, 2, 3, 30}).add("y", {0, 0, 1, 0, 0, 1, 0, 1, 1, 1});
  on_every_target([&] {
    const LinkPtr custom = make_link(normal);
    const LinkPtr probit = make_link("probit");
    for (const double z : {-30.0, -6.0, -0.7, 0.0, 2.0, 9.0, 30.0}) {
      const LogTails a(*custom, z);
      const LogTails b(*probit, z);
      for (const auto tail : {&LogTails::lower, &LogTails::upper}) {
        EXPECT_TRUE(within((a.*tail).value[0], (b.*tail).value[0], 1e-12)) << z;
        EXPECT_TRUE(relatively((a.*tail).slope[0], (b.*tail).slope[0], 1e-12)) << z;
        if (std::abs(z) > 10) continue;  // the bend is a finite difference
        EXPECT_TRUE(relatively((a.*tail).bend[0], (b.*tail).bend[0], 1e-4)) << z;
      }
    }
    EXPECT_NEAR(custom->predictor(0.975), 1.959963984540054, 1e-14);

    Spec spec{.formula = "y ~ x", .family = "binomial", .link_distribution = normal};
    const Estimates a = fit(spec, data).estimates();
    const Estimates b = fit({spec.formula, spec.family, "probit"}, data).estimates();
    EXPECT_NEAR(a.deviance, b.deviance, 1e-10);
    EXPECT_NEAR(a.coefficients[1].estimate, b.coefficients[1].estimate, 1e-8);
    EXPECT_NEAR(a.coefficients[1].std_error, b.coefficients[1].std_error, 1e-8);
  });
}

/// At y = 1, gamma's constant is a log a - a - lgamma(a), where the shape a is 1 / dispersion.
TEST(Accuracy, StirlingsErrorAndItsDerivatives) {
  on_every_target([] {
    const FamilyPtr gamma = make_family({.family = "gamma"});
    for (int i = -600; i <= 240; ++i) {
      const double log_shape = i / 20.0;
      const Long a = std::exp(Long{log_shape});
      const Long slope = a * (log_shape - boost::math::digamma(a));
      const Taylor found = OneRow(*gamma, {1}).constant(-log_shape);
      const Long error = 2e-14 + (4e-19 * (a + 1e4) * std::abs(log_shape));  // and the reference's
      ASSERT_TRUE(within(found.value, (a * (log_shape - 1.0L)) - std::lgamma(a), error)) << a;
      ASSERT_TRUE(within(found.slope, -slope, error)) << a;
      ASSERT_TRUE(within(found.bend, slope + a - (a * a * boost::math::trigamma(a)), error)) << a;
    }
  });
}

TEST(Accuracy, TheDensitiesOfCountsLargeAndSmall) {
  on_every_target([] {
    const FamilyPtr poisson = make_family({.family = "poisson"});
    const FamilyPtr negbin = make_family({.family = "negbin"});
    for (const double y : {0.0, 1.0, 2.0, 7.0, 8.0, 150.0, 1e6}) {
      for (const double eta : {-650.0, -200.0, -3.0, 0.5, 5.0, std::log(1.001e6), 40.0, 650.0}) {
        const Long mu = std::exp(Long{eta});
        const Long common = (y * Long{eta}) - std::lgamma(y + 1.0L);
        EXPECT_TRUE(within(OneRow(*poisson, {y}).log_density({{eta}}), common - mu,
                           1e-11 * (1 + std::abs(common - mu))));
        for (const double log_theta : {-20.0, -1.0, 2.0, 12.0}) {
          const Long theta = std::exp(Long{log_theta});
          const Long exact = common + (std::lgamma(y + theta) - std::lgamma(theta)) -
                             (y * std::log(theta + mu)) - (theta * std::log1p(mu / theta));
          EXPECT_TRUE(within(OneRow(*negbin, {y}).log_density({{eta, log_theta}}), exact,
                             1e-11 * (1 + std::abs(exact))))
              << fmt::format("y {}, eta {}, log theta {}", y, eta, log_theta);
        }
      }
    }
  });
}

/// As the mean vanishes, a count above zero has the chance mu^(y - 1) / y!.
TEST(Accuracy, AHurdleAroundAVanishingMean) {
  on_every_target([] {
    const FamilyPtr family = make_family({.family = "poisson", .hurdle = "~ 1"});
    for (const double eta : {-50.0, -400.0, -1e4}) {
      for (const double y : {1.0, 3.0}) {
        EXPECT_NEAR(OneRow(*family, {y}).log_density({{eta, 0}}),
                    ((y - 1) * eta) - std::lgamma(y + 1) - std::numbers::ln2, 1e-10);
      }
    }
  });
}

/// log P(error > w) at shape q.
Long loggamma_tail(Long w, Long q) {
  Long above = exact_at("probit", w).survival;
  Long below = exact_at("probit", w).cdf;
  if (q != 0) {
    const Long a = 1 / (q * q);
    above = boost::math::gamma_q(a, a * std::exp(q * w));
    below = boost::math::gamma_p(a, a * std::exp(q * w));
    if (q < 0) std::swap(above, below);
  }
  return above < 0.5 ? std::log(above) : std::log1p(-below);
}

TEST(Accuracy, TheTailOfTheLoggamma) {
  on_every_target([] {
    const FamilyPtr family = make_family({.family = "loggamma"});
    const OneRow censored(*family, {1, 1, true});
    for (const double size : {0.0, 0.03, 0.1, 0.5, 0.7, 1.0, 1.7, 2.4, 3.0}) {
      for (const double q : {-size, size}) {
        for (const double w : {-60., -20., -6., -2., -0.5, -1e-3, 0., 0.1, 1., 2.5, 8., 25., 60.}) {
          const Long exact = loggamma_tail(w, q);
          if (!std::isfinite(exact)) continue;
          EXPECT_TRUE(relatively(censored.terms({{-w, 0, q}}).value(), exact, 1e-10))
              << "w " << w << ", shape " << q;
        }
      }
    }
  });
}

/// The sum over the number of claims of a Poisson chance times a gamma density.
Long tweedie_log_density(Long y, Long mu, Long phi, Long power) {
  const Long claims = std::pow(mu, 2 - power) / (phi * (2 - power));
  const Long shape = (2 - power) / (power - 1);
  const Long x = y / (phi * (power - 1) * std::pow(mu, power - 1));
  const auto term = [&](Long j) {
    return (j * std::log(claims)) - std::lgamma(j + 1) + (j * shape * std::log(x)) -
           std::lgamma(j * shape);
  };
  const Long mode = std::ceil(std::pow(y, 2 - power) / (phi * (2 - power)));
  const Long top = term(mode);
  const auto reach = std::llround((10 * std::sqrt(mode)) + 30);
  Long sum = 0;
  for (auto j = -reach; j <= reach; ++j) sum += mode + j > 0 ? std::exp(term(mode + j) - top) : 0;
  return top + std::log(sum) - claims - x - std::log(y);
}

TEST(Accuracy, TheTweedieSeries) {
  for (const double power : {1.01, 1.2, 1.5, 1.8, 1.99}) {
    for (const double y : {1e-6, 0.7, 3.0, 400.0}) {
      for (const double phi : {1e-6, 1e-4, 1e-3, 0.04, 1.0, 50.0}) {
        const double eta = std::log(y) + 1e-3;
        const Long exact = tweedie_log_density(y, std::exp(Long{eta}), phi, power);
        on_every_target([&] {
          const FamilyPtr family = make_family({.family = "tweedie", .power = power});
          EXPECT_TRUE(within(OneRow(*family, {y}).log_density({{eta}}, phi), exact,
                             1e-8 * (1 + std::abs(exact))))
              << fmt::format("power {}, y {}, phi {}", power, y, phi);
        });
      }
    }
  }
}

}  // namespace
}  // namespace linkfit::testing
