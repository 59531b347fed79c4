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

// Highway's functions leave the ends of their range undefined. These give the infinities and NaN
// of <cmath>, by which a step out of a model's domain is known.

constexpr double kLargestExponent = 706;

HWY_INLINE Real exp_of_negative(Real x) { return hn::Exp(Doubles{}, max(x, -800.0).lanes); }

HWY_INLINE Real exp(Real x) {
  return select(x <= kLargestExponent, exp_of_negative(min(x, kLargestExponent)), x * kInfinity);
}

HWY_INLINE Real expm1(Real x) {
  const Real inside = max(min(x, kLargestExponent), -40.0);
  return select(x <= kLargestExponent, hn::Expm1(Doubles{}, inside.lanes), x * kInfinity);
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

/// Coefficients run from the highest power down.
template <std::size_t N>
HWY_INLINE Real polynomial(Real x, const std::array<double, N>& coefficients) {
  Real sum = coefficients[0];
#pragma GCC unroll 32
  for (std::size_t i = 1; i < N; ++i) sum = mul_add(sum, x, coefficients[i]);
  return sum;
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
