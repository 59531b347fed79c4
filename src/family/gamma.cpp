// Positive amounts with a constant coefficient of variation: V(mu) = mu^2, and half the unit
// deviance is y / mu - 1 - log(y / mu). The shape is weight / dispersion.

#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/joint_dispersion.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/gamma.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// Minus half the unit deviance.
HWY_INLINE Jet<1> fit_of(Real y, const Jet<1>& log_mu) {
  const Real log_ratio = log_of_positive(y) - log_mu.value;
  const Real excess = expm1(log_ratio);
  return chain({log_ratio - excess, excess, -1.0 - excess}, log_mu);
}

/// The log-density of y / mu at 1.
template <unsigned On>
HWY_INLINE Jet<On> peak(const Jet<On>& log_shape) {
  return (0.5 * log_shape) - stirling_error(exp(log_shape.value), log_shape) - kLogRootTwoPi;
}

class Gamma final : public ExponentialFamily {
 public:
  explicit Gamma(const FamilyOptions& options)
      : ExponentialFamily(usual(options, Support::positive(), Dispersion::pearson, "inverse"),
                          options.link) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows, out, [&](std::size_t i) {
      const auto log_mu = load(log_means, i);
      auto term = fit_of(load(rows.y + i), log_mu);
      if (curvature == Curvature::reported) term.dd[0][0] = -square(log_mu.d[0]);
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double log_dispersion) const override {
    const auto log_shape = -variable<0>(log_dispersion);
    const auto unweighted = peak(log_shape);
    return sum_over(rows, [&](std::size_t i) {
      const Real log_y = log_of_positive(load(rows.y + i));
      if (rows.weight == nullptr) return unweighted - log_y;
      return peak(log_shape + log(load(rows.weight + i))) - log_y;
    });
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    const double shape = row.weight / row.dispersion;
    return y <= 0 ? 0 : gamma_cdf(y * shape / mean(row), shape);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    const double shape = row.weight / row.dispersion;
    return mean(row) * gamma_draw(shape, random) / shape;
  }

 private:
  [[nodiscard]] double unit_variance(double mu) const override { return mu * mu; }
};

/// The second predictor is the log of the dispersion.
class JointGamma final : public JointDispersion {
 public:
  explicit JointGamma(const FamilyOptions& options)
      : JointDispersion(std::make_shared<Gamma>(options), options, "phi", 1, false) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows.unweighted(), out, [&](std::size_t i) {
      const auto log_mu = load(log_means, i);
      auto log_shape = -bounded(variable<1>(load(eta[1] + i)));
      if (rows.weight != nullptr) log_shape = log_shape + log(load(rows.weight + i));
      const auto shape = exp(log_shape);
      const auto height = peak(log_shape);
      auto term = (shape * fit_of(load(rows.y + i), log_mu)) + height;
      if (curvature == Curvature::reported) {
        term.dd[0][0] = -shape.value * square(log_mu.d[0]);
        term.dd[1][0] = 0.0;
        term.dd[1][1] = height.dd[1][1] + height.d[1];  // since the score has mean zero
      }
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return sum_over(rows, [&](std::size_t i) { return Jet<1>(-log(load(rows.y + i))); });
  }
};

}  // namespace

FamilyPtr make_gamma_for_target(const FamilyOptions& options) {
  if (options.dispersion_formula || options.joint_dispersion)
    return std::make_shared<JointGamma>(options);
  return std::make_shared<Gamma>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_gamma)
#endif
