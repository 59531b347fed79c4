// The normal distribution: V(mu) = 1, and the unit deviance is (y - mu)^2.

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/joint_dispersion.h"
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
      : ExponentialFamily(usual(options, {}, Dispersion::pearson, "identity"), options.link) {}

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

/// Generalized least squares: the second predictor is the log of the standard deviation.
class UnequalGaussian final : public JointDispersion {
 public:
  explicit UnequalGaussian(const FamilyOptions& options)
      : JointDispersion(std::make_shared<Gaussian>(options), options, "sigma", 2, true) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves means;
    link().mean(rows.count, eta[0], means);
    write_terms(rows.unweighted(), out, [&](std::size_t i) {
      const auto mu = load(means, i);
      const auto log_sd = bounded(variable<1>(load(eta[1] + i)));
      const auto precision = load_or_one(rows.weight, i) * exp(-2.0 * log_sd);
      auto term = (-0.5 * square(mu - load(rows.y + i)) * precision) - log_sd;
      if (curvature == Curvature::reported) {
        term.dd[0][0] = -precision.value * square(mu.d[0]);
        term.dd[1][0] = 0.0;
        term.dd[1][1] = -2.0;
      }
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return {base().constant(rows, 0).value};
  }

  [[nodiscard]] double information_slope(std::size_t k, double /*eta*/) const override {
    if (!base().traits().quadratic) return kNaN;
    return k == 0 ? 0 : -2;
  }
};

}  // namespace

FamilyPtr make_gaussian_for_target(const FamilyOptions& options) {
  if (options.dispersion_formula) return std::make_shared<UnequalGaussian>(options);
  return std::make_shared<Gaussian>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_gaussian)
#endif
