// First-passage times: V(mu) = mu^3, and the unit deviance is (y / mu - 1)^2 / y.

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/inverse_gaussian.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "family/tails-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

class InverseGaussian final : public ExponentialFamily {
 public:
  explicit InverseGaussian(const FamilyOptions& options)
      : ExponentialFamily(
            usual(options, Support::positive(), Dispersion::pearson, "inverse-squared"),
            options.link) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto log_mu = load(log_means, i);
      const auto inverse = exp(-log_mu);
      auto term = (-0.5 / y) * square((y * inverse) - 1.0);
      if (curvature == Curvature::reported) term.dd[0][0] = -inverse.value * square(log_mu.d[0]);
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double log_dispersion) const override {
    return sum_over(rows, [&](std::size_t i) {
      return peak_height(rows, i, log_dispersion) - (1.5 * log(load(rows.y + i)));
    });
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    if (y <= 0) return 0;
    const double mu = mean(row);
    const double lambda = row.weight / row.dispersion;
    const double root = std::sqrt(lambda / y);
    const double log_tail = first_lane(Normal::tails(root * ((y / mu) + 1)).upper.value);
    return normal_cdf(root * ((y / mu) - 1)) + std::exp((2 * lambda / mu) + log_tail);
  }

  /// The deviance is chi-square; one of its two roots is then chosen (Michael, Schucany and Haas).
  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    const double mu = mean(row);
    const double z = normal_quantile(uniform(random));
    const double half = mu * z * z * row.dispersion / (2 * row.weight);
    const double ratio = 1 + half + std::sqrt(half * (half + 2));
    return uniform(random) * (1 + ratio) < ratio ? mu / ratio : mu * ratio;
  }

 private:
  [[nodiscard]] double unit_variance(double mu) const override { return mu * mu * mu; }
};

}  // namespace

FamilyPtr make_inverse_gaussian_for_target(const FamilyOptions& options) {
  return std::make_shared<InverseGaussian>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_inverse_gaussian)
#endif
