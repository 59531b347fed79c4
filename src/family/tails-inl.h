// Standard distributions on the line, as log F and log(1 - F) with their derivatives. They are the
// links of probabilities and the errors of survival times. Neither tail is ever found by
// subtraction, so both keep their digits where F rounds to 0 or 1. Included once for each
// instruction set.

#if defined(LINKFIT_FAMILY_TAILS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_FAMILY_TAILS_INL_H
#undef LINKFIT_FAMILY_TAILS_INL_H
#else
#define LINKFIT_FAMILY_TAILS_INL_H
#endif

#include <cmath>
#include <numbers>

#include "base/probability.h"
#include "family/special-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

struct Tails {
  Curve lower;  ///< log F
  Curve upper;  ///< log(1 - F)
};

HWY_INLINE Curve mirrored(Curve f) { return {f.value, -f.slope, f.bend}; }

/// The tails of -Z at -z.
HWY_INLINE Tails mirrored(const Tails& tails) {
  return {mirrored(tails.upper), mirrored(tails.lower)};
}

HWY_INLINE Curve select(Truth when, Curve yes, Curve no) {
  return curve_of(select(when, along<0>(yes), along<0>(no)));
}

/// The tails of a symmetric distribution at z, from those at |z|.
HWY_INLINE Tails by_symmetry(Real z, const Tails& right) {
  const Tails left = mirrored(right);
  return {select(z < 0.0, left.lower, right.lower), select(z < 0.0, left.upper, right.upper)};
}

struct Logistic {
  static HWY_INLINE Real odds_at(Real z) { return exp_of_negative(-abs(z)); }
  static HWY_INLINE Tails tails(Real z) { return tails_given(z, odds_at(z)); }
  static HWY_INLINE Tails tails_given(Real z, Real odds) {
    // log(1 + e) = 2 atanh(s) with s = e / (2 + e). This is the Chebyshev interpolant of
    // (2 atanh(s) - 2s) / s^3 in s^2 <= 1/9, within 2e-16 of it.
    constexpr std::array kSeries{0.1616404561194353,  0.08800738486144674, 0.12001072809590713,
                                 0.13314144209654935, 0.15385570064958623, 0.18181789436132859,
                                 0.22222222717427864, 0.2857142856710876,  0.40000000000014585,
                                 0.6666666666666666};

    const Real inverse = 1.0 / ((1.0 + odds) * (2.0 + odds));
    const Real larger = inverse * (2.0 + odds);
    const Real smaller = odds * larger;
    const Real s = inverse * mul_add(odds, odds, odds);
    const Real log_sum = s * mul_add(square(s), polynomial(square(s), kSeries), 2.0);
    const Real bend = -larger * smaller;
    return {{min(z, 0.0) - log_sum, select(z < 0.0, larger, smaller), bend},
            {-max(z, 0.0) - log_sum, -select(z < 0.0, smaller, larger), bend}};
  }
  static double quantile(double p) { return std::log(p / (1 - p)); }
};

struct Normal {
  static HWY_INLINE Tails tails(Real z) {
    // Mills' ratio M = (1 - F) / F'. This is the Chebyshev interpolant of (a + 5) M(a) in
    // t = (a - 5) / (a + 5), which is within 5e-17 of it for all a >= 0.
    constexpr std::array kMills{
        -3.5573872689803867e-10, -1.9658975117262993e-09, 3.314020668482012e-09,
        2.3233082810126316e-08,  -1.7716963082651302e-08, -1.6895078588786814e-07,
        9.714014063729512e-08,   1.0865133209531299e-06,  -8.364769829555506e-07,
        -6.940506858753588e-06,  9.975019887056722e-06,   4.1812674011026156e-05,
        -0.00012473575030704642, -0.00014883252059344195, 0.0013658591836822514,
        -0.001999962068763271,   -0.007503282824110726,   0.05212550242204108,
        -0.17325473408686237,    0.4136447157321585,      -0.7859110755465564,
        1.2415470615738775,      -1.66786659518896,       1.9280810471531575};
    const Real a = abs(z);
    const Real inverse = 1.0 / (a + 5.0);
    const Real mills = polynomial((a - 5.0) * inverse, kMills) * inverse;
    const Real log_density = (-0.5 * square(a)) - kLogRootTwoPi;
    const Real density = exp_of_negative(log_density);
    const Real tail = mills * density;
    const Real rise = density / (1.0 - tail);
    const Real hazard = 1.0 / mills;
    // Far out, hazard - a is all rounding, and the bend is -1 + 1 / a^2 to 1e-11.
    const Real bend = select(a < 1e3, -hazard * (hazard - a), square(mills) - 1.0);
    return by_symmetry(z, {{log1p(-tail), rise, -rise * (rise + a)},
                           {log_of_positive(mills) + log_density, -hazard, bend}});
  }
  static double quantile(double p) { return normal_quantile(p); }
};

/// The log of an exponential variable: F = 1 - exp(-e^z).
struct SmallestExtreme {
  static HWY_INLINE Tails tails(Real z) {
    constexpr double kTiny = -600;  // below this, F is e^z
    const Real t = exp(max(min(z, -kTiny), kTiny));
    const Real survival = exp_of_negative(-t);
    const Real cdf = -expm1(-t);
    const Real log_cdf = select(survival < 0.5, log1p(-survival), log_of_positive(cdf));
    const Real rise = t * survival / cdf;
    return {{select(z < kTiny, z, log_cdf), rise, rise * (1.0 - t - rise)}, {-t, -t, -t}};
  }
  static double quantile(double p) { return std::log(-std::log1p(-p)); }
};

struct LargestExtreme {
  static HWY_INLINE Tails tails(Real z) { return mirrored(SmallestExtreme::tails(-z)); }
  static double quantile(double p) { return -std::log(-std::log(p)); }
};

struct Cauchy {
  static HWY_INLINE Tails tails(Real z) {
    const Real a = abs(z);
    const Real angle = std::numbers::inv_pi * atan(min(a, 1.0 / a));
    const Real tail = select(a > 1.0, angle, 0.5 - angle);
    const Real kernel = 1.0 / mul_add(a, a, 1.0);
    const Real density = std::numbers::inv_pi * kernel;
    const Real fall = 2.0 * a * kernel;  // -F'' / F'
    const Real rise = density / (1.0 - tail);
    const Real hazard = density / tail;
    return by_symmetry(z, {{log1p(-tail), rise, -rise * (rise + fall)},
                           {log(tail), -hazard, hazard * (fall - hazard)}});
  }
  static double quantile(double p) { return -1 / std::tan(std::numbers::pi * p); }
};

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
