// Both integrands are smooth and die away fast, so the trapezoid rule converges exponentially.

#include "base/tukey.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/probability.h"
#include "base/roots.h"

namespace linkfit {
namespace {

/// P(range > w) for k standard normals: the greatest is at z, and not all the others are within w
/// of it. Nothing is subtracted from 1, so a far tail keeps its digits.
double range_upper_tail(double w, double k) {
  constexpr double kStep = 0.2;
  constexpr int kNodes = 36;  // on each side of the peak
  const double peak = std::max(w / 2, std::sqrt(std::log(k)));
  double sum = 0;
  for (int node = -kNodes; node <= kNodes; ++node) {
    const double z = peak + (node * kStep);
    const double below = normal_cdf(z);
    sum -= std::exp(((k - 1) * std::log(below)) - (z * z / 2)) *
           std::expm1((k - 1) * std::log1p(-std::min(normal_cdf(z - w) / below, 1.0)));
  }
  return k * kStep * sum / std::sqrt(2 * std::numbers::pi);
}

}  // namespace

double tukey_upper_tail(double t, double means, double df) {
  constexpr double kNormalDf = 1e9;
  const double pair = two_sided_p(t, df);
  if (means <= 2 || !(pair > 0 && pair < 1)) return pair;
  const double w = std::abs(t) * std::numbers::sqrt2;
  if (df > kNormalDf) return std::min(range_upper_tail(w, means), 1.0);

  // Over u, the log of the estimated deviation, outwards from where the integrand is greatest.
  const double half = df / 2;
  const double log_constant = std::log(2) + (half * (std::log(half) - 1)) - log_gamma(half);
  const double step = 0.7 / std::sqrt((2 * df) + 25 + (30 * std::log(means)));
  const double peak = -std::log1p(t * t / df) / 2;
  double sum = 0;
  for (const int side : {-1, 1}) {
    for (int node = side < 0 ? 0 : 1;; ++node) {
      const double u = peak + (side * node * step);
      const double term = std::exp(log_constant + (half * ((2 * u) - std::expm1(2 * u)))) *
                          range_upper_tail(w * std::exp(u), means);
      sum += term;
      if (!(term > 1e-11 * sum)) break;
    }
  }
  return std::clamp(sum * step, pair, 1.0);
}

double tukey_multiple(double tail, double means, double df) {
  const double one_pair = -t_quantile(tail / 2, df);
  if (means <= 2 || std::isnan(one_pair)) return one_pair;
  const double bonferroni = -t_quantile(tail / (means * (means - 1)), df);
  return root_between([&](double t) { return std::log(tukey_upper_tail(t, means, df) / tail); },
                      one_pair, bonferroni);
}

}  // namespace linkfit
