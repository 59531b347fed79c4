// `Real`: a SIMD vector of doubles that is written like one double. Included once for each
// instruction set.

#if defined(LINKFIT_FAMILY_REAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_REAL_INL_H
#undef LINKFIT_FAMILY_REAL_INL_H
#else
#define LINKFIT_FAMILY_REAL_INL_H
#endif

#include "base/simd.h"

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <limits>
#include <numbers>

#define LINKFIT_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
constexpr std::size_t kLanes = hn::MaxLanes(Doubles{});
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Real {
  hn::Vec<Doubles> lanes;

  Real() = default;
  HWY_INLINE Real(hn::Vec<Doubles> vector) : lanes(vector) {}
  HWY_INLINE Real(double constant) : lanes(hn::Set(Doubles{}, constant)) {}
};

/// A truth for each lane.
struct Truth {
  hn::Mask<Doubles> lanes;
};

HWY_INLINE Real load(const double* from) { return hn::LoadU(Doubles{}, from); }
HWY_INLINE void store(Real x, double* to) { hn::StoreU(x.lanes, Doubles{}, to); }
HWY_INLINE double first_lane(Real x) { return hn::GetLane(x.lanes); }
HWY_INLINE double sum_of_lanes(Real x) { return hn::GetLane(hn::SumOfLanes(Doubles{}, x.lanes)); }
HWY_INLINE double max_of_lanes(Real x) { return hn::GetLane(hn::MaxOfLanes(Doubles{}, x.lanes)); }

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a) { return hn::Neg(a.lanes); }
HWY_INLINE Real& operator+=(Real& a, Real b) { return a = a + b; }
HWY_INLINE Real mul_add(Real a, Real b, Real c) { return hn::MulAdd(a.lanes, b.lanes, c.lanes); }

HWY_INLINE Truth operator<(Real a, Real b) { return {hn::Lt(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator<=(Real a, Real b) { return {hn::Le(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator>(Real a, Real b) { return b < a; }
HWY_INLINE Truth operator>=(Real a, Real b) { return b <= a; }
HWY_INLINE Truth equal(Real a, Real b) { return {hn::Eq(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator&(Truth a, Truth b) { return {hn::And(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator|(Truth a, Truth b) { return {hn::Or(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator!(Truth a) { return {hn::Not(a.lanes)}; }
HWY_INLINE bool all(Truth a) { return hn::AllTrue(Doubles{}, a.lanes); }
HWY_INLINE bool any(Truth a) { return !hn::AllFalse(Doubles{}, a.lanes); }
/// Both sides are computed, and what is not chosen may be NaN.
HWY_INLINE Real select(Truth when, Real yes, Real no) {
  return hn::IfThenElse(when.lanes, yes.lanes, no.lanes);
}

HWY_INLINE Real min(Real a, Real b) { return hn::Min(a.lanes, b.lanes); }
HWY_INLINE Real max(Real a, Real b) { return hn::Max(a.lanes, b.lanes); }
HWY_INLINE Real abs(Real x) { return hn::Abs(x.lanes); }
HWY_INLINE Real round(Real x) { return hn::Round(x.lanes); }
HWY_INLINE Real sqrt(Real x) { return hn::Sqrt(x.lanes); }
HWY_INLINE Real atan(Real x) { return hn::Atan(Doubles{}, x.lanes); }
HWY_INLINE Real square(Real x) { return x * x; }

/// Coefficients run from the highest power down. Even and odd powers are summed apart, which halves
/// the chain of dependent operations.
template <std::size_t N>
HWY_INLINE Real polynomial(Real x, const std::array<double, N>& coefficients) {
  const Real squared = square(x);
  Real sums[2] = {coefficients[0], coefficients[1]};
#pragma GCC unroll 32
  for (std::size_t i = 2; i < N; ++i) sums[i % 2] = mul_add(sums[i % 2], squared, coefficients[i]);
  return mul_add(sums[N % 2], x, sums[(N + 1) % 2]);
}

// The functions below give the infinities and NaN of <cmath>, by which a step out of a model's
// domain is known. Highway's leave the ends of their range undefined.

constexpr double kLargestExponent = 708;

/// e^x = power (1 + excess), with `power` a power of two, for |x| <= `kLargestExponent`. One
/// reduction serves exp and expm1, in half the operations of Highway's.
struct Exponential {
  Real power;
  Real excess;
};

HWY_INLINE Exponential exponential(Real x) {
  // The Chebyshev interpolant of (e^r - 1 - r) / r^2 for |r| <= log(2) / 2, within 2e-18 of it.
  constexpr std::array kSeries{2.0914686968086876e-09,
                               2.5105217004720745e-08,
                               2.75572736431103e-07,
                               2.7557255400206422e-06,
                               2.4801587325547743e-05,
                               0.00019841269874820627,
                               0.0013888888888883748,
                               0.008333333333326136,
                               0.04166666666666667,
                               0.1666666666666667,
                               0.5};
  constexpr double kRounder = 0x1.8p52 + 1023;  // leaves the biased exponent in the low bits
  const Real shifted = mul_add(x, std::numbers::log2e, kRounder);
  const Real k = shifted - kRounder;
  const Real r = mul_add(k, -1.90821492927058770002e-10, mul_add(k, -0.693147180369123816490, x));
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Doubles>{}, shifted.lanes);
  return {hn::BitCast(Doubles{}, hn::ShiftLeft<52>(bits)),
          mul_add(square(r), polynomial(r, kSeries), r)};
}

/// For x that is at most `kLargestExponent`.
HWY_INLINE Real exp_of_negative(Real x) {
  const auto [power, excess] = exponential(x);
  return select(x < -kLargestExponent, 0.0, mul_add(power, excess, power));
}

HWY_INLINE Real exp(Real x) { return select(x > kLargestExponent, kInfinity, exp_of_negative(x)); }

HWY_INLINE Real expm1(Real x) {
  const auto [power, excess] = exponential(x);
  const Real inside = select(x < -kLargestExponent, -1.0, mul_add(power, excess, power - 1.0));
  return select(x > kLargestExponent, kInfinity, inside);
}

HWY_INLINE Real log_of_positive(Real x) { return hn::Log(Doubles{}, x.lanes); }

HWY_INLINE Real log(Real x) {
  const Real inside = select(x < kInfinity, log_of_positive(x), x);
  return select(x > 0.0, inside, select(equal(x, 0.0), -kInfinity, kNaN));
}

/// The second term restores what rounding 1 + x lost.
HWY_INLINE Real log1p(Real x) {
  const Real sum = 1.0 + x;
  return log(sum) + select(abs(x) < 1.0, (x - (sum - 1.0)) / sum, 0.0);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
