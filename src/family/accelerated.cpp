// The lifetimes whose error has no parameter: lognormal (normal errors), Weibull (the log of an
// exponential variable) and loglogistic.

#include <cmath>
#include <numbers>

#include "base/probability.h"
#include "base/simd.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/accelerated.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "family/lifetime-inl.h"
#include "family/tails-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// The errors of a distribution in tails-inl.h, less the density and the cumulant.
template <class Standard>
struct Plain {
  static constexpr bool kHasShape = false;
  static HWY_INLINE Jet<3> log_survival(const Jet<3>& error, const Jet<4>& /*shape*/) {
    return chain(Standard::tails(error.value).upper, error);
  }
  static double quantile(double p, double /*shape*/) { return Standard::quantile(p); }
};

struct NormalErrors : Plain<Normal> {
  static HWY_INLINE Jet<3> log_density(const Jet<3>& error, const Jet<4>& /*shape*/) {
    return (-0.5 * square(error)) - kLogRootTwoPi;
  }
  static double cumulant(double t, double /*shape*/) { return t * t / 2; }
};

struct ExtremeErrors : Plain<SmallestExtreme> {
  static HWY_INLINE Jet<3> log_density(const Jet<3>& error, const Jet<4>& shape) {
    return error + log_survival(error, shape);
  }
  static double cumulant(double t, double /*shape*/) { return log_gamma(1 + t); }
};

struct LogisticErrors : Plain<Logistic> {
  static HWY_INLINE Jet<3> log_density(const Jet<3>& error, const Jet<4>& /*shape*/) {
    const Tails tails = Logistic::tails(error.value);
    return chain(curve_of(along<0>(tails.lower) + along<0>(tails.upper)), error);
  }
  static double cumulant(double t, double /*shape*/) {
    return t < 1 ? std::log(std::numbers::pi * t / std::sin(std::numbers::pi * t)) : kInfinity;
  }
};

}  // namespace

FamilyPtr make_lognormal_for_target(const FamilyOptions& options) {
  return std::make_shared<LifetimeOf<NormalErrors>>(options);
}

FamilyPtr make_weibull_for_target(const FamilyOptions& options) {
  return std::make_shared<LifetimeOf<ExtremeErrors>>(options);
}

FamilyPtr make_loglogistic_for_target(const FamilyOptions& options) {
  return std::make_shared<LifetimeOf<LogisticErrors>>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_lognormal)
LINKFIT_FAMILY(make_weibull)
LINKFIT_FAMILY(make_loglogistic)
#endif
