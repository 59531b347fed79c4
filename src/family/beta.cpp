// Proportions strictly between 0 and 1, with mean mu and precision phi: the shapes are mu phi and
// (1 - mu) phi. The second predictor is log phi.

#include <algorithm>
#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/beta.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// One shape's part of the log-density, written with Stirling's error so that a huge phi keeps its
/// digits: shape * log(y / mu) + log(shape) / 2 - error(shape).
struct Side {
  Jet<3> term;
  Jet<3> shape;
  Real shortfall;  ///< log mu + digamma(shape) - log shape - log y

  static HWY_INLINE Side of(Real log_y, const Jet<1>& log_mu, const Jet<2>& log_phi) {
    const auto log_shape = log_mu + log_phi;
    const auto shape = exp(bounded(log_shape));
    const Curve error = stirling_error(shape.value);
    const auto term = (shape * (log_y - log_mu)) + (0.5 * log_shape) - chain(error, log_shape);
    constexpr double kVanishing = -100;  // below this log shape, 1 / gamma(shape) is the shape
    return {select(log_shape.value < kVanishing, log_shape + kLogRootTwoPi, term), shape,
            log_mu.value + ((error.slope - 0.5) / shape.value) - log_y};
  }
};

class Beta final : public Family {
 public:
  explicit Beta(const FamilyOptions& options)
      : Family({.name = options.name,
                .support = {.lower = 0, .upper = 1, .open = true},
                .predictors = {options.mean(), options.log_of("phi")}},
               options.link) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves lower;
    Curves upper;
    link().log_tails(rows.count, eta[0], lower, upper);
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto log_phi = bounded(variable<1>(load(eta[1] + i)));
      const Real phi = exp(log_phi.value);
      const Curve error = stirling_error(phi);
      const Side a = Side::of(log_of_positive(y), load(lower, i), log_phi);
      const Side b = Side::of(log1p(-y), load(upper, i), log_phi);
      auto term = a.term + b.term - (0.5 * log_phi) + chain(error, log_phi);
      if (curvature == Curvature::reported) {
        // The density is linear in log y and log(1 - y), whose means are digamma differences.
        const Real of_phi = (error.slope - 0.5) / phi;
        const auto change = ((a.shortfall - of_phi) * a.shape) + ((b.shortfall - of_phi) * b.shape);
        each_derivative<3>([](int) {},
                           [&](int k, int l)
                               LINKFIT_INLINE_LAMBDA { term.dd[k][l] += change.dd[k][l]; });
      }
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return sum_over(rows, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      return Jet<1>(-load_or_one(rows.weight, i) * (log(y * (1.0 - y)) + kLogRootTwoPi));
    });
  }

  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    const double phi = (response.mean * (1 - response.mean) / response.variance()) - 1;
    return {{link().predictor(response.mean), std::log(std::clamp(1.5 * phi, 0.1, 1e12))},
            response.mean,
            0.9};
  }

  [[nodiscard]] Guess guess(double mu) const override {
    const double eta = link().predictor(mu);
    const double slope = link().at(eta).slope;
    return {eta, slope * slope / (mu * (1 - mu))};
  }

  [[nodiscard]] double variance(const Row& row) const override {
    const double mu = mean(row);
    return mu * (1 - mu) / (1 + std::exp(row.eta[1]));
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    const double phi = std::exp(row.eta[1]);
    return beta_cdf(std::clamp(y, 0.0, 1.0), mean(row) * phi, (1 - mean(row)) * phi);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    const double phi = std::exp(row.eta[1]);
    const double a = gamma_draw(mean(row) * phi, random);
    const double b = gamma_draw((1 - mean(row)) * phi, random);
    return std::clamp(a / (a + b), 0x1p-1022, 1 - 0x1p-53);  // rounding must not reach the ends
  }
};

}  // namespace

FamilyPtr make_beta_for_target(const FamilyOptions& options) {
  return std::make_shared<Beta>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_beta)
#endif
