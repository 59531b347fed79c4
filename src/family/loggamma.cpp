// Prentice's generalized gamma lifetimes. With shape Q and a = 1 / Q^2, a e^(Q w) is gamma with
// shape a, where w is the error. Q = 0 is the lognormal, Q = 1 the Weibull and Q = scale the gamma.
//
// The log-density of w is -log sqrt(2 pi) - stirling_error(a) - w^2 h(Q w), with
// h(x) = (e^x - 1 - x) / x^2, which is smooth through Q = 0.

#include <array>
#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/loggamma.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "family/lifetime-inl.h"
#include "family/tails-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

HWY_INLINE Curve h_of(Real argument) {
  constexpr int kTerms = 15;
  constexpr double kLargest = 200;  // the density is nothing long before, and squares stay in range
  const Real x = min(argument, kLargest);
  Curve series{};
  double factorial = 20922789888000;  // (kTerms + 1)!
#pragma GCC unroll 15
  for (int k = kTerms + 1; k >= 2; --k) {
    series = {mul_add(series.value, x, 1 / factorial), mul_add(series.slope, x, series.value),
              mul_add(series.bend, x, 2.0 * series.slope)};
    factorial /= k;
  }
  const Real inverse = 1.0 / x;
  const Real excess = expm1(x);
  const Real value = (excess - x) * square(inverse);
  const Real slope = ((excess * inverse) - (2.0 * value)) * inverse;
  const Real bend = (((excess + 1.0 - (2.0 * value)) * inverse) - (4.0 * slope)) * inverse;
  return select(abs(x) < 0.4, series, Curve{value, slope, bend});
}

/// w^2 h(Q w) as a function of Q.
HWY_INLINE Curve decline(Real w, Real q) {
  const Curve h = h_of(q * w);
  const Real squared = square(w);
  return {squared * h.value, squared * w * h.slope, square(squared) * h.bend};
}

HWY_INLINE Jet<4> log_height(const Jet<4>& q) {
  const auto squared = square(q);
  const auto small =
      squared * ((square(squared) * (((1.0 / 1260) * square(squared)) - (1.0 / 360))) + (1.0 / 12));
  const Truth is_small = squared.value < 1e-3;
  const auto log_a = -log(select(is_small, Jet<4>(1.0), squared));
  return -select(is_small, small, stirling_error(exp(log_a.value), log_a)) - kLogRootTwoPi;
}

/// Nodes and weights for an integral over t > 0 of a function that falls off on a scale of about 1:
/// the trapezoid rule in x, where t = exp(x - exp(-x)).
struct Quadrature {
  static constexpr std::size_t kNodes = 144;
  std::array<double, kNodes> nodes;
  std::array<double, kNodes> weights;
};

const Quadrature& quadrature() {
  static const Quadrature kRule = [] {
    constexpr double kStep = 0.06;
    Quadrature rule{};
    for (std::size_t i = 0; i < Quadrature::kNodes; ++i) {
      const double x = -3.4 + (kStep * static_cast<double>(i));
      rule.nodes[i] = std::exp(x - std::exp(-x));
      rule.weights[i] = kStep * rule.nodes[i] * (1 + std::exp(-x));
    }
    return rule;
  }();
  return kRule;
}

/// The log of the integral of exp(-decline) from w away from the mode at 0, as a function of w and
/// Q. Series for the incomplete gamma function need ever more terms as Q nears 0; this doesn't.
HWY_NOINLINE Surface log_tail(Real w, Real q) {
  const Real side = select(w < 0.0, -1.0, 1.0);
  const Curve here = decline(w, q);
  // This is (e^(Q w) - 1) / Q. The second form holds at Q = 0, but cancels far below it.
  const Real steepness = select(q * w < -1.0, expm1(q * w) / q, w + (q * here.value));
  const Real reach = 1.0 / (abs(steepness) + sqrt(exp(min(q * w, 200.0))));
  Real sum = 0.0;
  Real first = 0.0;
  Real second = 0.0;
  const Quadrature& rule = quadrature();
  // Every other node is enough, except where the tail ends in the cliff exp(-e^(Q w)).
  const std::size_t stride = any(side * q > 0.5) ? 1 : 2;
  for (std::size_t i = 0; i < Quadrature::kNodes; i += stride) {
    const Curve there = decline(mul_add(side * reach, rule.nodes[i], w), q);
    const Real height = exp_of_negative(min(here.value - there.value, 0.0));
    const Real weight = height * (static_cast<double>(stride) * rule.weights[i]);
    const Real change = there.slope - here.slope;
    sum += weight;
    first += weight * change;
    second += select(height > 0.0, weight * (square(change) - there.bend), 0.0);
    if (all(height < 1e-19)) break;
  }
  const Real mean_change = first / sum;
  const Real by_w = -side / (reach * sum);
  return {log(reach * sum) - here.value,
          by_w,
          -here.slope - mean_change,
          -by_w * (steepness + by_w),
          by_w * mean_change,
          (second / sum) - square(mean_change)};
}

struct GeneralizedErrors {
  static constexpr bool kHasShape = true;

  static HWY_INLINE Jet<7> log_density(const Jet<3>& error, const Jet<4>& shape) {
    const auto x = error * shape;
    return log_height(shape) - (square(error) * chain(h_of(x.value), x));
  }

  static HWY_INLINE Jet<7> log_survival(const Jet<3>& error, const Jet<4>& shape) {
    const auto tail = chain(log_tail(error.value, shape.value), error, shape) + log_height(shape);
    const auto rest = select(tail.value < -kLargestExponent, Jet<7>(0.0), log1m_exp(tail));
    return select(error.value < 0.0, rest, tail);
  }

  static double quantile(double p, double q) {
    if (std::abs(q) < 1e-4) {  // Cornish and Fisher's expansion about the normal
      const double z = normal_quantile(p);
      return z - (q * ((z * z) + 2) / 6);
    }
    const double a = 1 / (q * q);
    return std::log(gamma_quantile(q > 0 ? p : 1 - p, a) / a) / q;
  }

  /// log[gamma(a + t / Q) / (gamma(a) a^(t / Q))], by Stirling's formula.
  static double cumulant(double t, double q) {
    const double r = t * q;
    if (r <= -1) return kInfinity;
    const double growth = std::abs(r) < 1e-4 ? 0.5 - (r / 6) + (r * r / 12)
                                             : (((1 + r) * std::log1p(r)) - r) / (r * r);
    const double a = 1 / std::max(q * q, 1e-100);
    return (t * t * growth) - (std::log1p(r) / 2) +
           first_lane(stirling_error(a * (1 + r)).value - stirling_error(a).value);
  }
};

}  // namespace

FamilyPtr make_loggamma_for_target(const FamilyOptions& options) {
  return std::make_shared<LifetimeOf<GeneralizedErrors>>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_loggamma)
#endif
