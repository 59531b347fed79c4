// The share y of successes in n trials: V(mu) = mu (1 - mu), and half the unit deviance is
// y log(y / mu) + (1 - y) log((1 - y) / (1 - mu)).

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/binomial.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

HWY_INLINE bool all_or_none(Real y) { return all(equal(y, 0.0) | equal(y, 1.0)); }

/// y log y + (1 - y) log(1 - y).
HWY_INLINE Real saturated(Real y) {
  if (all_or_none(y)) return 0.0;
  return select(y > 0.0, y * log(y), 0.0) + select(y < 1.0, (1.0 - y) * log1p(-y), 0.0);
}

class Binomial final : public ExponentialFamily {
 public:
  explicit Binomial(const FamilyOptions& options)
      : ExponentialFamily(
            usual(options, {Support::Type::proportion, 0, 1}, Dispersion::fixed, "logit"),
            options.link) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves lower;
    Curves upper;
    link().log_tails(rows.count, eta[0], lower, upper);
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto success = load(lower, i);
      const auto failure = load(upper, i);
      auto term = (y * success) + ((1.0 - y) * failure) - saturated(y);
      if (curvature == Curvature::reported) term.dd[0][0] = success.d[0] * failure.d[0];
      return term;
    });
  }

  /// A binomial count is a Poisson count given the sum of two.
  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return sum_over(rows, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      if (all_or_none(y)) return Jet<1>(0.0);
      const Real weight = load_or_one(rows.weight, i);
      const Real trials = rows.second != nullptr ? load(rows.second + i) : weight;
      const Real peak =
          poisson_peak(y * trials) + poisson_peak((1.0 - y) * trials) - poisson_peak(trials);
      return Jet<1>(weight / trials * peak);
    });
  }

  [[nodiscard]] double information_slope(std::size_t /*k*/, double eta) const override {
    return traits().reports_observed ? -std::tanh(eta / 2) : kNaN;
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    const double successes = std::floor((y * row.weight) + 1e-7);
    if (successes < 0) return 0;
    if (successes >= row.weight) return 1;
    return beta_cdf(1 - mean(row), row.weight - successes, successes + 1);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return binomial_draw(row.weight, mean(row), random) / row.weight;
  }

 private:
  [[nodiscard]] double unit_variance(double mu) const override { return mu * (1 - mu); }
};

}  // namespace

FamilyPtr make_binomial_for_target(const FamilyOptions& options) {
  return std::make_shared<Binomial>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_binomial)
#endif
