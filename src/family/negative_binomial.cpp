// Poisson counts whose mean is itself gamma with shape theta, so that the variance is
// mu + mu^2 / theta. In `negbin` theta is a parameter. In `negbin1` it is mu / (phi - 1), which
// makes the variance phi mu.

#include <algorithm>
#include <cmath>

#include "base/probability.h"
#include "base/simd.h"
#include "family/exponential.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/negative_binomial.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

constexpr double kMostLogMean = 300;

/// log(a / b), given a / b and a / b - 1, of which one or the other has the digits.
HWY_INLINE Real log_ratio(Real ratio, Real excess) {
  const Truth near = abs(excess) < 0.5;
  const Real rounded = select(near, 1.0 + excess, ratio);
  return log(rounded) + select(near, (excess - (rounded - 1.0)) / rounded, 0.0);
}

/// Minus half the unit deviance, y log(mu / y) + (theta + y) log((theta + y) / (theta + mu)), as a
/// function of log mu and log theta. It is arranged so that nothing cancels when theta or mu is
/// huge.
HWY_INLINE Surface fit_of(Real y, Real log_mu, Real mu, Real theta) {
  const Real inverse = 1.0 / (theta + mu);
  const Real gap = (y - mu) * inverse;
  const Real ratio = (theta + y) * inverse;
  // The parts of log mu that `mu` doesn't show.
  const Real tiny = min(log_mu + kMostLogMean, 0.0);
  const Real huge = max(log_mu - kMostLogMean, 0.0);
  const Real logarithm = log_ratio(ratio, gap) - huge;
  const Real per_count = 1.0 / select(y > 0.0, y, 1.0);
  const Real counted = y * (log_ratio(mu * ratio * per_count, -theta * gap * per_count) + tiny);
  const Real by_theta = theta * (logarithm - gap);
  return {mul_add(theta, logarithm, select(y > 0.0, counted, 0.0)),
          theta * gap,
          by_theta,
          -theta * mu * ratio * inverse,
          theta * gap * mu * inverse,
          by_theta + (square(theta * gap) / (theta + y))};
}

/// The log-probability of y at mean y, less the Poisson one, as a function of log theta.
HWY_INLINE Curve peak_of(Real y, Real theta) {
  const Real share = theta / (theta + y);
  const Real rest = y / (theta + y);
  const auto log_sum =
      along<0>({log1p(y / theta), share, share * rest});  // of theta + y, less a constant
  return curve_of(stirling_error(theta + y, log_sum) - along<0>(stirling_error(theta)) +
                  along<0>({-0.5 * log_sum.value, 0.5 * rest, -0.5 * share * rest}));
}

/// The mean is held where its square stays in range. NaN passes through.
HWY_INLINE Real mean_of(Real log_mu) {
  const Real floored = select(log_mu < -kMostLogMean, -kMostLogMean, log_mu);
  return exp_of_negative(select(log_mu > kMostLogMean, kMostLogMean, floored));
}

double cdf_of(double y, double mu, double theta) {
  constexpr double kPoisson = 1e15;
  if (y < 0) return 0;
  if (mu == 0) return 1;
  if (theta > kPoisson) return gamma_upper_tail(mu, std::floor(y) + 1);
  return theta < mu ? beta_cdf(theta / (theta + mu), theta, std::floor(y) + 1)
                    : beta_upper_tail(mu / (theta + mu), std::floor(y) + 1, theta);
}

double draw_of(double mu, double theta, Random& random) {
  return mu > 0 ? poisson_draw(mu * gamma_draw(theta, random) / theta, random) : 0;
}

/// The family at a known theta, which is exponential with V(mu) = mu + mu^2 / theta.
class KnownTheta final : public ExponentialFamily {
 public:
  KnownTheta(const FamilyOptions& options, double theta)
      : ExponentialFamily(usual(options, Support::counts(), Dispersion::fixed, ""), options.link),
        theta_(theta) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows, out, [&](std::size_t i) {
      const auto log_mu = load(log_means, i);
      const Real mu = mean_of(log_mu.value);
      const Surface fit = fit_of(load(rows.y + i), log_mu.value, mu, theta_);
      auto term = chain({fit.value, fit.a, fit.aa}, log_mu);
      if (curvature == Curvature::reported)
        term.dd[0][0] = -theta_ * mu / (theta_ + mu) * square(log_mu.d[0]);
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return sum_over(rows, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      return Jet<1>(load_or_one(rows.weight, i) * (poisson_peak(y) + peak_of(y, theta_).value));
    });
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return cdf_of(y, mean(row), theta_);
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return draw_of(mean(row), theta_, random);
  }

 private:
  [[nodiscard]] double unit_variance(double mu) const override { return mu + (mu * mu / theta_); }

  double theta_;
};

/// The second predictor is log theta, or log(phi - 1) if the variance is `Linear` in the mean.
template <bool Linear>
class NegativeBinomial final : public Family {
 public:
  explicit NegativeBinomial(const FamilyOptions& options)
      : Family({.name = options.name,
                .support = Support::counts(),
                .predictors = {options.mean(), spread(options)},
                .reports_observed = Linear},
               options.link),
        poisson_(options, kHugeTheta) {}

  void terms(const Responses& rows, Predictors eta, Curvature curvature,
             const RowTerms& out) const override {
    Curves log_means;
    link().log_mean(rows.count, eta[0], log_means);
    write_terms(rows, out, [&](std::size_t i) {
      const Real y = load(rows.y + i);
      const auto log_mu = load(log_means, i);
      const auto log_theta = [&]() LINKFIT_INLINE_LAMBDA {
        const auto second = variable<1>(load(eta[1] + i));
        if constexpr (Linear) {
          return bounded(log_mu - second);
        } else {
          return bounded(second);
        }
      }();
      const Real mu = mean_of(log_mu.value);
      const Real theta = exp(log_theta.value);
      auto term = chain(fit_of(y, log_mu.value, mu, theta), log_mu, log_theta) +
                  chain(peak_of(y, theta), log_theta);
      if (!Linear && curvature == Curvature::reported) {
        // As in glm.nb, the errors of the mean hold theta fixed, and theta's hold the mean fixed.
        term.dd[0][0] = -theta * mu / (theta + mu) * square(log_mu.d[0]);
        term.dd[1][0] = 0.0;
      }
      return term;
    });
  }

  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return poisson_peaks(rows);
  }

  /// Half the variance beyond Poisson's is put down to theta, and half to the predictors.
  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start = poisson_.start(response);
    start.trust = std::min(start.trust, 0.5);
    start.alternatives.clear();
    const double excess = std::max((response.variance() / start.mean) - 1, 0.2) / 2;
    start.predictors.push_back(std::log(Linear ? excess : start.mean / excess));
    return start;
  }

  [[nodiscard]] Guess guess(double mu) const override { return poisson_.guess(mu); }

  [[nodiscard]] FamilyPtr given(std::span<const double> constants) const override {
    if (Linear) return nullptr;
    return std::make_shared<KnownTheta>(FamilyOptions{traits().name, shared_link()},
                                        std::min(std::exp(constants[0]), kHugeTheta));
  }

  /// Towards Poisson's variance the likelihood levels off, and may rise all the way. Cut off at
  /// zero it also does as theta and mu vanish together, where only their ratio is left: the counts
  /// then follow the logarithmic series.
  void margins(double y, double /*second*/, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    using enum Margin::State;
    const double mu = mean({eta});
    if (theta({eta}) < std::exp(-kSpent) && link().traits().unit_free && (y > 0 || !Linear)) {
      out.push_back(Margin::of(Linear ? 0 : 1, -1, spent));
      out.push_back(Linear ? Margin::of(1) : Margin{1, 0, y == 0 ? open : pinned});
      return;
    }
    out.push_back(margin_of_mean(link(), y));
    if (y == 0 && mu < kNoMean) return;
    const double distance = Linear ? -eta[1] : eta[1] - std::log(mu + 1);
    out.push_back(Margin::of(1, Linear ? -1 : 1, distance > kSpent ? spent : pinned));
  }

  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override {
    if (Linear || drift[1] >= -tie) return Family::to_limit(drift, tie, eta);
    const double far = 0.6 * link().traits().far;
    const double gap = drift[0] - drift[1];
    eta[0] = (std::abs(gap) > tie ? std::copysign(far, gap) : eta[0] - eta[1]) - far;
    eta[1] = -far;
  }

  [[nodiscard]] double variance(const Row& row) const override {
    const double mu = mean(row);
    return mu + (mu * mu / theta(row));
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return cdf_of(y, mean(row), theta(row));
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return draw_of(mean(row), theta(row), random);
  }

 private:
  static constexpr double kHugeTheta = 1e40;
  static constexpr double kNoMean = 1e-3;

  static Predictor spread(const FamilyOptions& options) {
    if (!Linear) return options.log_of("theta");
    Predictor predictor = options.log_of("phi");
    predictor.label += " - 1";
    predictor.transform = Predictor::Transform::one_plus_exp;
    return predictor;
  }

  [[nodiscard]] double theta(const Row& row) const {
    return Linear ? mean(row) * std::exp(-row.eta[1]) : std::exp(row.eta[1]);
  }

  KnownTheta poisson_;
};

}  // namespace

FamilyPtr make_negbin_for_target(const FamilyOptions& options) {
  return std::make_shared<NegativeBinomial<false>>(options);
}

FamilyPtr make_negbin1_for_target(const FamilyOptions& options) {
  return std::make_shared<NegativeBinomial<true>>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_negbin)
LINKFIT_FAMILY(make_negbin1)
#endif
