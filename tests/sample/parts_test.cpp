#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/probability.h"
#include "linkfit/error.h"
#include "sample/mixing.h"
#include "sample/nuts.h"
#include "sample/prior.h"
#include "sample/psis.h"

namespace linkfit {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Given : public Objective {
 public:
  using Function = std::function<double(const Vector&, Vector&)>;
  explicit Given(Function function) : function_(std::move(function)) {}
  double evaluate(const Vector& point, Vector& gradient) override {
    ++gradients;
    return function_(point, gradient);
  }

  int gradients = 0;

 private:
  Function function_;
};

Given normal_of(const Vector& sd) {
  return Given([sd](const Vector& x, Vector& gradient) {
    gradient = -x.cwiseQuotient(sd.cwiseAbs2());
    return x.dot(gradient) / 2;
  });
}

struct Sampled {
  std::vector<Mixing> coordinates;
  int longest_warm_up = 0;
  int divergences = 0;
};

Sampled draw_from(Given& density, Index dimension, Index draws = 1000) {
  constexpr int kChains = 4;
  Sampled posterior;
  Matrix kept(draws * kChains, dimension);
  for (int c = 0; c < kChains; ++c) {
    Chain chain(density, Vector::Constant(dimension, 0.5), random_stream(1, c));
    posterior.longest_warm_up = std::max(posterior.longest_warm_up, chain.warm_up());
    for (Index i = 0; i < draws; ++i) {
      posterior.divergences += chain.step().divergent ? 1 : 0;
      kept.row((c * draws) + i) = chain.position();
    }
  }
  const MixingGauge gauge(draws, kChains);
  for (Index j = 0; j < dimension; ++j) {
    posterior.coordinates.push_back(
        gauge.measure(Eigen::Map<const Matrix>(kept.col(j).data(), draws, kChains)));
  }
  return posterior;
}

void expect_moments(const Mixing& mixing, double mean, double sd) {
  EXPECT_NEAR(mixing.mean, mean, 4.5 * mixing.mcse_mean);
  EXPECT_NEAR(mixing.sd, sd, 4.5 * mixing.mcse_sd);
  EXPECT_LT(mixing.rhat, 1.05);
}

TEST(Nuts, DrawsFromAWhitenedTargetCheaply) {
  Given density = normal_of(Vector::Ones(21));
  const Sampled posterior = draw_from(density, 21);
  EXPECT_EQ(posterior.longest_warm_up, Chain::kShortWarmUp);
  EXPECT_EQ(posterior.divergences, 0);
  for (const Mixing& mixing : posterior.coordinates) {
    expect_moments(mixing, 0, 1);
    EXPECT_GT(std::min(mixing.ess_bulk, mixing.ess_tail), 0.14 * density.gradients);
  }
}

TEST(Nuts, IsExactOnASkewedTarget) {
  Given log_of_exponential([](const Vector& x, Vector& gradient) {
    gradient = 1 - x.array().exp();
    return (x + gradient).sum();
  });
  for (const Mixing& mixing : draw_from(log_of_exponential, 3, 5000).coordinates) {
    expect_moments(mixing, -std::numbers::egamma, std::numbers::pi / std::sqrt(6));
  }
}

TEST(Nuts, LearnsScalesInFewAndInManyDimensions) {
  for (const Index dimension : {1, 5, 120}) {
    const Vector sd = Vector::LinSpaced(dimension, -3, 4).array().exp();
    Given density = normal_of(sd);
    const Sampled posterior = draw_from(density, dimension, 200);
    EXPECT_GT(posterior.longest_warm_up, Chain::kShortWarmUp);
    for (const Index j : {Index{0}, dimension - 1}) {
      expect_moments(posterior.coordinates[j], 0, sd[j]);
      EXPECT_GT(posterior.coordinates[j].ess_bulk, 200);
    }
  }
}

TEST(Nuts, LearnsACorrelation) {
  Given density([](const Vector& x, Vector& gradient) {
    constexpr double kCorrelation = 0.999;
    gradient = ((kCorrelation * x.reverse()) - x) / (1 - (kCorrelation * kCorrelation));
    return x.dot(gradient) / 2;
  });
  for (const Mixing& mixing : draw_from(density, 2).coordinates) {
    expect_moments(mixing, 0, 1);
    EXPECT_GT(mixing.ess_bulk, 0.05 * density.gradients);
  }
}

TEST(Nuts, TakesAnUndefinedValueAsADivergence) {
  Given half_normal([](const Vector& x, Vector& gradient) {
    gradient = -x;
    return x[0] > 0 ? -x.squaredNorm() / 2 : std::nan("");
  });
  const Sampled posterior = draw_from(half_normal, 1);
  EXPECT_GT(posterior.divergences, 0);
  EXPECT_GT(posterior.coordinates[0].quantile(0), 0);
  expect_moments(posterior.coordinates[0], std::sqrt(2 / std::numbers::pi),
                 std::sqrt(1 - (2 / std::numbers::pi)));
  EXPECT_THROW(Chain(half_normal, -Vector::Ones(1), Random{1}), InputError);
}

TEST(Nuts, EndsItsWarmUpOnAnImproperTarget) {
  Given ramp([](const Vector& x, Vector& gradient) {
    gradient = 1 / (1 + x.array().exp());
    return -std::log1p(std::exp(-x[0]));
  });
  Chain chain(ramp, Vector::Zero(1), Random{1});
  EXPECT_LE(chain.warm_up(), Chain::kLongWarmUp);
  EXPECT_LT(chain.step().leapfrogs, 1 << Chain::kMostDepth);
}

TEST(Nuts, WarmsUpAgainToAHigherTarget) {
  Given density = normal_of(Vector::Ones(10));
  Chain chain(density, Vector::Zero(10), Random{1});
  chain.warm_up();
  int ticks = 0;
  EXPECT_EQ(chain.warm_up(300, 0.95, [&] { ++ticks; }), 300);
  EXPECT_EQ(ticks, 300);
  double acceptance = 0;
  for (int i = 0; i < 500; ++i) acceptance += chain.step().acceptance / 500;
  EXPECT_NEAR(acceptance, 0.95, 0.025);
  const Transition last = chain.step();
  EXPECT_NEAR(last.log_density, -chain.position().squaredNorm() / 2, 1e-12);
  EXPECT_THROW(chain.warm_up(100, {}, [] { throw std::runtime_error("stop"); }),
               std::runtime_error);
}

Matrix autoregression(Index draws, Index chains, double memory) {
  Random random{1};
  Matrix x(draws, chains);
  for (Index c = 0; c < chains; ++c) {
    double value = 0;
    for (double& draw : x.col(c)) draw = value = (memory * value) + uniform(random) - 0.5;
  }
  return x;
}

Mixing mixing_of(const Matrix& draws) {
  return MixingGauge(draws.rows(), draws.cols()).measure(draws);
}

/// From ArviZ 0.23.4: rhat, ess (bulk and tail) and mcse (mean and sd).
void expect_diagnostics(const Matrix& draws, const std::array<double, 5>& expected) {
  const Mixing m = mixing_of(draws);
  const std::array found{m.rhat, m.ess_bulk, m.ess_tail, m.mcse_mean, m.mcse_sd};
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i] / expected[i], 1, 1e-8) << i;
}

TEST(Mixing, MatchesArviZ) {
  expect_diagnostics(autoregression(1000, 4, 0.3),
                     {0.99992364112, 2052.930153, 2819.7025354, 0.0065787214047, 0.0026283293002});
}

TEST(Mixing, MatchesOnAntitheticChainsOfOddLength) {
  expect_diagnostics(autoregression(333, 3, -0.9),
                     {1.0213333314, 2986.2663011, 496.39471059, 0.010758807987, 0.024289229458});
}

TEST(Mixing, MatchesOnStickyChains) {
  expect_diagnostics(autoregression(1000, 4, 0.995),
                     {1.3988413241, 9.1260831786, 34.705262766, 0.80729054456, 0.24005808365});
}

TEST(Mixing, MatchesWithTies) {
  expect_diagnostics((4 * autoregression(101, 4, 0.5)).array().floor(),
                     {1.0195502868, 165.37120645, 202.55026578, 0.10509964306, 0.041887320101});
}

TEST(Mixing, SeesChainsThatDifferOnlyInScale) {
  Matrix draws = autoregression(200, 2, 0);
  draws.col(0) *= 3;
  expect_diagnostics(draws,
                     {1.2834620242, 369.64017242, 152.99085104, 0.033516433417, 0.18735623479});
}

TEST(Mixing, HasNoVerdictOnConstantShortOrUndefinedDraws) {
  const Mixing constant = mixing_of(Matrix::Constant(50, 4, 0.1));
  EXPECT_EQ(constant.mean, 0.1);
  EXPECT_EQ(constant.sd, 0);
  Matrix undefined = autoregression(50, 4, 0);
  undefined(7, 1) = std::nan("");
  for (const Mixing& m : {constant, mixing_of(undefined), mixing_of(autoregression(1, 4, 0))}) {
    for (const double value : {m.rhat, m.ess_bulk, m.ess_tail, m.mcse_mean, m.mcse_sd}) {
      EXPECT_TRUE(std::isnan(value));
    }
  }
}

TEST(Mixing, InterpolatesQuantiles) {
  const Mixing mixing = mixing_of(Matrix{{8}, {1}, {16}, {4}, {2}});
  EXPECT_EQ(mixing.quantile(0), 1);
  EXPECT_EQ(mixing.quantile(0.5), 4);
  EXPECT_EQ(mixing.quantile(0.875), 12);
  EXPECT_EQ(mixing.quantile(1), 16);
}

/// Its importance ratios have a Pareto tail of this shape.
std::vector<double> log_likelihoods(std::size_t draws, double shape) {
  Random random{2};
  std::vector<double> logs(draws);
  for (double& value : logs) value = shape * std::log(uniform(random));
  return logs;
}

TEST(Psis, MatchesArviZ) {
  ParetoSmoother smoother;
  const auto expect = [&](std::size_t draws, double shape, LeftOut expected) {
    const LeftOut found = smoother.leave_out(log_likelihoods(draws, shape));
    EXPECT_NEAR(found.elpd_loo, expected.elpd_loo, 1e-8);
    EXPECT_NEAR(found.lpd, expected.lpd, 1e-8);
    EXPECT_NEAR(found.pareto_k, expected.pareto_k, 1e-8);
  };
  expect(4000, 0.3, {-0.36043588232, -0.26219061718, 0.35885941348});
  expect(1000, 0.9, {-1.924562541, -0.6330547038, 0.94019155986});
  expect(100, -0.5, {0.40054072606, 0.66822620263, -0.54738010571});
}

TEST(Psis, LeavesAShortTailUnsmoothed) {
  const LeftOut found = ParetoSmoother().leave_out(std::array{-2000.0, -2000 + std::log(3)});
  EXPECT_NEAR(found.elpd_loo, -2000 + std::log(1.5), 1e-10);  // the harmonic mean
  EXPECT_NEAR(found.lpd, -2000 + std::log(2), 1e-10);
  EXPECT_EQ(found.pareto_k, kInfinity);
}

TEST(Psis, TakesConstantImpossibleAndUndefinedLikelihoods) {
  ParetoSmoother smoother;
  std::vector<double> logs(100, -2);
  EXPECT_EQ(smoother.leave_out(logs).elpd_loo, -2);
  EXPECT_EQ(smoother.leave_out(logs).pareto_k, 0);
  logs[3] = -kInfinity;
  EXPECT_EQ(smoother.leave_out(logs).elpd_loo, -kInfinity);
  EXPECT_NEAR(smoother.leave_out(logs).lpd, -2 + std::log(0.99), 1e-12);
  logs[3] = std::nan("");
  EXPECT_TRUE(std::isnan(smoother.leave_out(logs).elpd_loo));
}

TEST(Prior, ReadsLooseSpellingsAndPrintsOne) {
  for (const auto& [typed, printed] : {std::pair{" Normal( -1 , +2.50 ) ", "normal(-1, 2.5)"},
                                       {"t(3,0,1.234567)", "student_t(3, 0, 1.235)"},
                                       {"Half-Student t (4, 1e-1)", "half_student_t(4, 0.1)"},
                                       {"HalfCauchy(5)", "half_cauchy(5)"},
                                       {"exponential(4)", "exponential(4)"},
                                       {"flat()", "flat"},
                                       {"LKJ(2)", "lkj(2)"}}) {
    EXPECT_EQ(Prior::parse(typed).text(), printed);
  }
  EXPECT_EQ(Prior::parse("lkj(2)").shape, 2);
}

TEST(Prior, HasTheDensityOfItsName) {
  // The density at 3 over that at 1.
  for (const auto& [text, ratio] : {std::pair{"normal(1, 2)", std::exp(-0.5)},
                                    {"student_t(3, 1, 2)", 9.0 / 16},
                                    {"cauchy(1, 2)", 0.5},
                                    {"half_normal(2)", std::exp(-1)},
                                    {"half_student_t(3, 1)", 1.0 / 9},
                                    {"half_cauchy(1)", 0.2},
                                    {"exponential(2)", std::exp(-4)},
                                    {"flat", 1}}) {
    const Prior prior = Prior::parse(text);
    EXPECT_NEAR(prior.at(3).value - prior.at(1).value, std::log(ratio), 1e-12) << text;
    const double slope = (prior.at(2 + 1e-5).value - prior.at(2 - 1e-5).value) / 2e-5;
    EXPECT_NEAR(prior.at(2).slope, slope, 1e-8) << text;
  }
  EXPECT_EQ(Prior::parse("half_normal(1)").at(-1).value, -kInfinity);
  EXPECT_EQ(Prior::parse("cauchy(0, 2)").curvature(), 0.25);
  EXPECT_EQ(Prior().curvature(), 0);
}

TEST(Prior, SplitsATermAtTheLastEqualsSign) {
  const TermPrior found = parse_term_prior("ns(age, df=3) = normal(0, 1)");
  EXPECT_EQ(found.term, "ns(age, df=3)");
  EXPECT_EQ(found.prior, Prior::parse("normal(0, 1)"));
  EXPECT_EQ(parse_term_prior("flat").term, "");
}

TEST(Prior, RefusesWithTheCauseAndTheRemedy) {
  for (const auto& refusal : {std::pair{"nromal(0, 1)", "Did you mean 'normal'?"},
                              {"", "The choices are normal"},
                              {"normal", "too few numbers. Write normal(location, scale)"},
                              {"half_normal(0, 1)", "too many numbers. Write half_normal(scale)"},
                              {"flat(1)", "Write flat alone"},
                              {"normal(0, 1", "does not end with ')'"},
                              {"normal(0,)", "a finite number for its scale"},
                              {"normal(inf, 1)", "a finite number for its location"},
                              {"t(0, 0, 1)", "a positive number for its df, not '0'"},
                              {"normal(0, 1e-200)", "between 1e-100 and 1e100"},
                              {"x=", "nothing after its '='"},
                              {"=flat", "nothing before its '='"},
                              {"normal(0, sd=1)", "numbers that have no names"}}) {
    EXPECT_THAT([&] { parse_term_prior(refusal.first); },
                ThrowsMessage<InputError>(HasSubstr(refusal.second)));
  }
}

}  // namespace
}  // namespace linkfit
