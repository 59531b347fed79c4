// The gamma function and its relatives, on SIMD lanes. Included once for each instruction set.

#if defined(LINKFIT_FAMILY_SPECIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_SPECIAL_INL_H
#undef LINKFIT_FAMILY_SPECIAL_INL_H
#else
#define LINKFIT_FAMILY_SPECIAL_INL_H
#endif

#include "family/jet-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

constexpr double kLogRootTwoPi = 0.918938533204672741780;

/// Stirling's error, lgamma(x) - [(x - 1/2) log x - x + log sqrt(2 pi)], for x > 0. Densities
/// written with it keep their digits where differences of lgamma would cancel. The derivatives are
/// with respect to log x.
HWY_INLINE Curve stirling_error(Real x) {
  // From 8 on, the sum of B(2k) / (2k (2k - 1) x^(2k - 1)) is good to 1e-16 in nine terms.
  constexpr int kShift = 8;
  constexpr std::array kTerms{43867.0 / 244188, -3617.0 / 122400, 1.0 / 156,
                              -691.0 / 360360,  1.0 / 1188,       -1.0 / 1680,
                              1.0 / 1260,       -1.0 / 360,       1.0 / 12};
  const Truth small = x < kShift;
  const Real z = select(small, x + kShift, x);
  const Real inverse = 1.0 / z;
  const Real inverse_squared = square(inverse);
  Curve series{};
  double power = (2 * kTerms.size()) - 1;
#pragma GCC unroll 9
  for (const double term : kTerms) {
    series = {mul_add(series.value, inverse_squared, term),
              mul_add(series.slope, inverse_squared, -power * term),
              mul_add(series.bend, inverse_squared, power * power * term)};
    power -= 2;
  }
  series = {series.value * inverse, series.slope * inverse, series.bend * inverse};
  if (!any(small)) return series;

  // Below that, gamma(x) = gamma(x + 8) / (x (x + 1) ... (x + 7)).
  const auto x_jet = along<0>({x, x, x});
  const auto log_x = variable<0>(log(x));
  const auto log_z = log(x_jet + kShift);
  Curve product{x + 1.0, 1.0, 0.0};
#pragma GCC unroll 8
  for (int i = 2; i < kShift; ++i) {
    const Real factor = x + i;
    product = {product.value * factor, mul_add(product.slope, factor, product.value),
               mul_add(product.bend, factor, 2.0 * product.slope)};
  }
  const auto shifted = chain(series, log_z) + ((x_jet + (kShift - 0.5)) * log_z) -
                       ((x_jet + 0.5) * log_x) - log(chain(product, x_jet)) - kShift;
  return curve_of(select(small, shifted, along<0>(series)));
}

/// Stirling's error of e^log_x, where x is that exponential.
template <unsigned On>
HWY_INLINE Jet<On> stirling_error(Real x, const Jet<On>& log_x) {
  return chain(stirling_error(x), log_x);
}

/// The Poisson log-probability of y at mean y, y log y - y - lgamma(y + 1), for any y >= 0.
HWY_INLINE Real poisson_peak(Real y) {
  if (all(equal(y, 0.0) | equal(y, 1.0))) return -y;
  const Real positive = select(y > 0.0, y, 1.0);
  const Real peak = -stirling_error(positive).value - (0.5 * log(positive)) - kLogRootTwoPi;
  return select(y > 0.0, peak, 0.0);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
