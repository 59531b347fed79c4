// Counts: V(mu) = mu, and half the unit deviance is y log(y / mu) - (y - mu).

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/poisson.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// Huge counts keep their digits as y (q - 1 - log q) with q = mu / y.
HWY_INLINE Real half_deviance(Real y, Real mu, Real log_mu) {
  if (all(equal(y, 0.0) | equal(y, 1.0))) return mu - (y * (1.0 + log_mu));
  const Real count = select(y > 0.0, y, 1.0);
  const Real ratio = mu / count;
  const Truth near = (ratio > 0.5) & (ratio < 2.0);
  const Real logarithm = log_of_positive(select(near, ratio, count));
  const Real log_ratio = select(near, logarithm, log_mu - logarithm);
  return select(y > 0.0, y * ((ratio - 1.0) - log_ratio), mu);
}

class Poisson final : public ExponentialFamily {
 public:
  explicit Poisson(const FamilyOptions& options)
      : ExponentialFamily(usual(options, Support::counts(), Dispersion::fixed, "log"),
                          options.link) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto log_mu = load(log_means, i);
      const Real mu = exp(log_mu.value);
      auto term = chain({-half_deviance(y, mu, log_mu.value), y - mu, -mu}, log_mu);
      if (curvature == Curvature::reported) term.dd[0][0] = -mu * square(log_mu.d[0]);
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return poisson_peaks(rows);
  }

  [[nodiscard]] double information_slope(std::size_t /*k*/, double /*eta*/) const override {
    return traits().reports_observed ? 1 : kNaN;
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return y < 0 ? 0 : gamma_upper_tail(mean(row), std::floor(y) + 1);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return poisson_draw(mean(row), random);
  }

 private:
  [[nodiscard]] double unit_variance(double mu) const override { return mu; }
};

}  // namespace

FamilyPtr make_poisson_for_target(const FamilyOptions& options) {
  return std::make_shared<Poisson>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_poisson)
#endif
