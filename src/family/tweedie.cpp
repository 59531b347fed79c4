// V(mu) = mu^p for any power p >= 1. Between 1 and 2 the response is a Poisson sum of gamma
// amounts, so it can be exactly zero; only there is the likelihood computed.

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/positive_rows.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/tweedie.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// (e^(a x) - 1) / a, with its limit at a = 0.
HWY_INLINE Real box_cox(double a, Real x) { return a == 0 ? x : expm1(a * x) * (1 / a); }

/// The density of y at mean y, times y. With lambda claims expected, each of shape alpha, it is the
/// sum over the number j of claims of exp(height(j) + (1 + alpha) (j log lambda - lambda)).
class Peak {
 public:
  explicit Peak(double alpha)
      : alpha_(alpha), log_many_(std::log(std::max(3e4 / std::sqrt(alpha), 10 * (1 + alpha)))) {
    for (std::size_t j = 1; j <= kTabulated; ++j)
      heights_.push_back(first_lane(height(static_cast<double>(j))));
  }

  /// Its log, as a function of log lambda.
  [[nodiscard]] HWY_INLINE Curve at(Real log_lambda) const {
    constexpr double kNothing = 1e-17;
    const double rate = 1 + alpha_;
    const Real u = min(log_lambda, log_many_);
    const Real lambda = exp(u);
    const Real mode = max(round(lambda), 1.0);
    const Real top = mul_add(rate * mode, u, height(mode));
    // The terms are a smooth bump, so every few of them give the sum to rounding.
    const bool tabulated = all(lambda < kTabulated / 4.0);
    const Real spread = sqrt(lambda / rate);
    const Real stride = tabulated ? 1.0 : max(round((spread / 1.6) - 0.5), 1.0);
    Real j = tabulated ? 1.0 : max(mode - round(9.0 * spread) - 1.0, 1.0);
    Real sum = 0.0;
    Real first = 0.0;
    Real second = 0.0;
    for (std::size_t index = 0;; ++index, j += stride) {
      const Real own = tabulated && index < kTabulated ? Real(heights_[index]) : height(j);
      const Real term = exp(mul_add(rate * j, u, own) - top);
      sum += term;
      first += term * (j - mode);
      second += term * square(j - mode);
      if (!any((j <= mode) | (term > kNothing))) break;
    }
    const Real shift = first / sum;
    const Curve series{top + log(sum * stride) - (rate * lambda), rate * (mode - lambda + shift),
                       rate * ((rate * ((second / sum) - square(shift))) - lambda)};
    const Truth many = log_lambda > log_many_;
    if (!any(many)) return series;
    return curve_of(select(many, laplace(log_lambda), along<0>(series)));
  }

 private:
  static constexpr std::size_t kTabulated = 256;

  /// Laplace's approximation to the sum, with its term in 1 / lambda.
  [[nodiscard]] HWY_INLINE Jet<1> laplace(Real log_lambda) const {
    const auto u = variable<0>(log_lambda);
    const double correction = (1 + (1 / alpha_) + (0.5 / (1 + alpha_))) / 12;
    return (0.5 * (u - std::log1p(1 / alpha_))) - kLogRootTwoPi - (correction * exp(-u));
  }

  /// j alpha log alpha - lgamma(j + 1) - lgamma(j alpha).
  [[nodiscard]] HWY_NOINLINE Real height(Real j) const {
    return (0.5 * std::log(alpha_)) - (2 * kLogRootTwoPi) - stirling_error(j).value -
           stirling_error(alpha_ * j).value - ((1 + alpha_) * j * (log(j) - 1.0));
  }

  double alpha_;
  /// Beyond this log lambda, the sum loses more to rounding than `laplace` leaves out.
  double log_many_;
  std::vector<double> heights_;
};

class Tweedie final : public ExponentialFamily {
 public:
  explicit Tweedie(const FamilyOptions& options)
      : ExponentialFamily(traits_of(options), options.link),
        power_(options.power),
        shape_(traits().has_likelihood ? (2 - power_) / (power_ - 1) : 1),
        peak_(shape_) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    const double a = 2 - power_;
    const double b = 1 - power_;
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto log_mu = load(log_means, i);
      // With t = log(mu / y), half the unit deviance is y^a [(e^(at) - 1) / a - (e^(bt) - 1) / b].
      const Real log_y = log_of_positive(select(y > 0.0, y, 1.0));
      const Real t = log_mu.value - log_y;
      const Real size = exp(a * log_y);
      const Real expected = exp(a * log_mu.value);
      const Real fall = box_cox(b, t);
      const Real observed = select(y > 0.0, size * mul_add(b, fall, 1.0), 0.0);
      const Real gap = select(equal(fall, -kInfinity), kInfinity, box_cox(a, t) - fall);
      const Real half_deviance = select(y > 0.0, size * gap, expected * (1 / a));
      auto term =
          chain({-half_deviance, observed - expected, (b * observed) - (a * expected)}, log_mu);
      if (curvature == Curvature::reported) term.dd[0][0] = -expected * square(log_mu.d[0]);
      return term;
    });
  }

  /// Zeros have no constant, and are often most of the rows.
  [[nodiscard]] Taylor constant(const Responses& rows, double log_dispersion) const override {
    const PositiveRows positive(rows, false);
    const Responses& own = positive.rows();
    return sum_over(own, [&](std::size_t i) {
      const Real log_y = log_of_positive(load(own.y + i));
      const Real log_weight = rows.weight != nullptr ? log(load(own.weight + i)) : Real(0.0);
      const auto log_lambda = (((2 - power_) * log_y) + log_weight - std::log(2 - power_)) -
                              variable<0>(log_dispersion);
      return chain(peak_.at(log_lambda.value), log_lambda) - log_y;
    });
  }

  /// A zero's deviance is mu^(2 - p), which nears its limit slowly when p is near 2.
  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override {
    Family::to_limit(drift, tie, eta);
    if (drift[0] < -tie && power_ < 2) eta[0] /= 2 - power_;
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    const auto [claims, scale] = compound(row);
    if (y <= 0) return y < 0 ? 0 : std::exp(-claims);
    const double reach = (10 * std::sqrt(claims)) + 30;
    double sum = std::exp(-claims);
    for (auto count = std::llround(std::max(claims - reach, 1.0));
         count < std::llround(claims + reach); ++count) {
      const auto j = static_cast<double>(count);
      sum += std::exp((j * std::log(claims)) - claims - log_gamma(j + 1)) *
             gamma_cdf(y / scale, j * shape_);
    }
    return std::min(sum, 1.0);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    const auto [claims, scale] = compound(row);
    const double count = poisson_draw(claims, random);
    return count > 0 ? scale * gamma_draw(count * shape_, random) : count;
  }

 private:
  static Traits traits_of(const FamilyOptions& options) {
    Traits traits =
        usual(options, {.lower = 0, .open = options.power >= 2}, Dispersion::pearson, "");
    traits.has_likelihood = options.power > 1 && options.power < 2;
    return traits;
  }

  [[nodiscard]] double unit_variance(double mu) const override { return std::pow(mu, power_); }

  /// The expected number of claims, and the scale of each.
  [[nodiscard]] std::pair<double, double> compound(const Row& row) const {
    const double phi = row.dispersion / row.weight;
    const double mu = mean(row);
    return {std::pow(mu, 2 - power_) / (phi * (2 - power_)),
            phi * (power_ - 1) * std::pow(mu, power_ - 1)};
  }

  double power_;
  double shape_;
  Peak peak_;
};

}  // namespace

FamilyPtr make_tweedie_for_target(const FamilyOptions& options) {
  return std::make_shared<Tweedie>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_tweedie)
#endif
