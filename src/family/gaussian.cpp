// The normal distribution: V(mu) = 1, and the unit deviance is (y - mu)^2.

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

class Gaussian final : public ExponentialFamily {
 public:
  explicit Gaussian(const FamilyOptions& options)
      : ExponentialFamily(options, {}, Dispersion::pearson, "identity") {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves means;
    link().mean(rows.count, eta[0], means);
    write_terms(rows, out, [&](std::size_t i) {
      const auto mu = load(means, i);
      auto term = -0.5 * square(mu - load(rows.y + i));
      if (curvature == Curvature::reported) term.dd[0][0] = -square(mu.d[0]);
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double log_dispersion) const override {
    return sum_over(rows, [&](std::size_t i) { return peak_height(rows, i, log_dispersion); });
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return normal_cdf((y - mean(row)) / std::sqrt(variance(row)));
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return mean(row) + (std::sqrt(variance(row)) * normal_quantile(uniform(random)));
  }

 private:
  [[nodiscard]] double unit_variance(double /*mu*/) const override { return 1; }
};

}  // namespace

FamilyPtr make_gaussian_for_target(const FamilyOptions& options) {
  return std::make_shared<Gaussian>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_gaussian)
#endif
