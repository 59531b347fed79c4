#include "base/probability.h"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace linkfit {
namespace {

namespace math = boost::math;
namespace policies = boost::math::policies;
constexpr policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>
    kQuiet;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_quantile(double p) {
  return std::isnan(p) ? p : -std::numbers::sqrt2 * math::erfc_inv(2 * p, kQuiet);
}

double two_sided_p(double t, double df) {
  return std::isinf(df) ? 2 * normal_cdf(-std::abs(t)) : f_upper_tail(t * t, 1, df);
}

double t_quantile(double p, double df) {
  if (std::isinf(df)) return normal_quantile(p);
  if (std::isnan(p) || !(df > 0)) return kNaN;
  // df / (df + t^2) has the beta(df/2, 1/2) distribution.
  double complement = 0;
  const double x = math::ibeta_inv(df / 2, 0.5, 2 * std::min(p, 1 - p), &complement, kQuiet);
  return std::copysign(std::sqrt(df * complement / x), p - 0.5);
}

double f_upper_tail(double f, double df1, double df2) {
  if (!(f >= 0 && df1 > 0 && df2 > 0)) return kNaN;
  if (std::isinf(f)) return 0;
  if (std::isinf(df2)) return chi_square_upper_tail(df1 * f, df1);
  const double ratio = df1 * f / df2;  // pass on whichever of x and 1 - x is the smaller
  return ratio > 1 ? math::ibeta(df2 / 2, df1 / 2, 1 / (1 + ratio), kQuiet)
                   : math::ibetac(df1 / 2, df2 / 2, ratio / (1 + ratio), kQuiet);
}

double chi_square_upper_tail(double x, double df) {
  if (df == 0) return x > 0 ? 0 : 1;
  return gamma_upper_tail(x / 2, df / 2);
}

double gamma_cdf(double x, double shape) {
  if (std::isnan(x + shape)) return kNaN;
  return std::isinf(x) ? 1 : math::gamma_p(shape, x, kQuiet);
}

double gamma_upper_tail(double x, double shape) {
  if (std::isnan(x + shape)) return kNaN;
  return std::isinf(x) ? 0 : math::gamma_q(shape, x, kQuiet);
}

double gamma_quantile(double p, double shape) {
  return std::isnan(p + shape) ? kNaN : math::gamma_p_inv(shape, p, kQuiet);
}

double beta_cdf(double x, double a, double b) {
  return std::isnan(x + a + b) ? kNaN : math::ibeta(a, b, x, kQuiet);
}

double beta_upper_tail(double x, double a, double b) {
  return std::isnan(x + a + b) ? kNaN : math::ibetac(a, b, x, kQuiet);
}

double log_gamma(double x) { return std::isnan(x) ? x : math::lgamma(x, kQuiet); }

void adjust_for_discoveries(std::vector<double*> p_values) {
  std::ranges::sort(p_values, std::greater(), [](const double* p_value) { return *p_value; });
  double ceiling = 1;
  const auto count = static_cast<double>(p_values.size());
  double rank = count;
  for (double* p_value : p_values)
    ceiling = *p_value = std::min(count / rank-- * *p_value, ceiling);
}

void adjust_by_holm(std::vector<double*> p_values) {
  std::ranges::stable_sort(p_values, {}, [](const double* p_value) { return *p_value; });
  double floor = 0;
  auto left = static_cast<double>(p_values.size());
  for (double* p_value : p_values) floor = *p_value = std::clamp(left-- * *p_value, floor, 1.0);
}

}  // namespace linkfit
