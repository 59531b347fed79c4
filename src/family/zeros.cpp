// Extra zeros around any suitable family, whose density is f. The last predictor is a logit.
//
//   zero-inflated   with chance p a row is 0 whatever f says:  P(0) = p + (1 - p) f(0)
//   hurdle          with chance p a row is above 0, and then follows f cut off at 0
//
// The inner family's value at y = 0 must be its whole log-probability. Weights repeat rows.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/simd.h"
#include "family/positive_rows.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/zeros.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "family/tails-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// Room for an inner family's row terms.
template <int K>
struct InnerTerms {
  alignas(64) double values[(1 + K + (K * (K + 1) / 2)) * kFamilyRows];

  RowTerms view() {
    return {values, values + kFamilyRows, values + ((1 + K) * kFamilyRows), kFamilyRows};
  }

  HWY_INLINE auto at(std::size_t i) {
    constexpr unsigned kOn = (1U << K) - 1;
    const RowTerms terms = view();
    Jet<kOn> jet(load(terms.value + i));
    each_derivative<kOn>([&](int k) LINKFIT_INLINE_LAMBDA { jet.d[k] = load(terms.score(k) + i); },
                         [&](int k, int l) LINKFIT_INLINE_LAMBDA {
                           jet.dd[k][l] = -load(terms.information(k, l) + i);
                         });
    return jet;
  }
};

/// What the two kinds share.
class WithZeros : public Family {
 public:
  [[nodiscard]] Taylor constant(const Responses& rows, double /*log_dispersion*/) const override {
    return inner_->constant(PositiveRows(rows, true).rows(), 0);
  }

  [[nodiscard]] Guess guess(double mu) const override { return inner_->guess(mu); }

  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override {
    const std::size_t last = inner_->size();
    inner_->to_limit(drift.first(last), tie, eta.first(last));
    if (std::abs(drift[last]) > tie) eta[last] = std::copysign(Link::Traits{}.far, drift[last]);
  }

  [[nodiscard]] double mean(const Row& row) const override {
    return share(row) * inner_->mean(inner(row));
  }

  [[nodiscard]] double variance(const Row& row) const override {
    const double mu = inner_->mean(inner(row));
    return (share(row) * (inner_->variance(inner(row)) + (mu * mu))) - (mean(row) * mean(row));
  }

  [[nodiscard]] std::vector<Quantity> quantities() const override {
    std::vector<Quantity> all = Family::quantities();
    all.push_back({"count", "the mean before zeros are added or taken away", false,
                   [this](const Row& row, double) { return inner_->mean(inner(row)); }});
    return all;
  }

 protected:
  WithZeros(const FamilyOptions& options, std::string event, bool ignores_zeros)
      : Family(traits_of(*options.inner, std::move(event), ignores_zeros), options.link),
        inner_(options.inner) {}

  /// Above zero, the density is this multiple of the inner one.
  [[nodiscard]] virtual double share(const Row& row) const = 0;

  [[nodiscard]] const Family& inner() const { return *inner_; }
  [[nodiscard]] Row inner(const Row& row) const { return {row.eta.first(inner_->size())}; }
  static double logistic(double eta) { return 1 / (1 + std::exp(-eta)); }

  /// The inner family's start from the rows above zero.
  [[nodiscard]] Start inner_start(ResponseSummary response) const {
    const double positive = response.weight - response.zero_weight;
    const double squares =
        response.sum_of_squares + (response.weight * response.mean * response.mean);
    response.mean *= response.weight / positive;
    response.sum_of_squares = std::max(squares - (positive * response.mean * response.mean), 0.0);
    response.count = response.weight = positive;
    Start start = inner_->start(response);
    start.alternatives.clear();
    return start;
  }

 private:
  static Traits traits_of(const Family& inner, std::string event, bool ignores_zeros) {
    Traits traits{.name = inner.traits().name,
                  .support = {.type = inner.traits().support.type, .lower = 0},
                  .predictors = inner.traits().predictors,
                  .reports_observed = true,
                  .link_gives_mean = false};
    for (Predictor& predictor : traits.predictors) predictor.ignores_zeros = ignores_zeros;
    traits.predictors.push_back(
        {.role = Predictor::Role::zero, .label = "log-odds of " + std::move(event)});
    return traits;
  }

  FamilyPtr inner_;
};

/// `K` is the inner family's number of predictors.
template <int K>
class ZeroInflated final : public WithZeros {
 public:
  explicit ZeroInflated(const FamilyOptions& options)
      : WithZeros(options, "an extra zero", false) {}

  void terms(const Responses& rows, Predictors eta, Curvature /*curvature*/,
             const RowTerms& out) const override {
    InnerTerms<K> densities;
    inner().terms({rows.count, rows.y}, eta, Curvature::observed, densities.view());
    write_terms(rows, out, [&](std::size_t i) {
      const Tails extra = Logistic::tails(load(eta[K] + i));
      const auto counted = densities.at(i) + along<K>(extra.upper);
      const auto inflated = along<K>(extra.lower);
      // Where f(0) is nothing its derivatives may be infinite, and must not be multiplied by zero.
      const Truth only_extra = counted.value < inflated.value - kLargestExponent;
      return select(load(rows.y + i) > 0.0, counted,
                    select(only_extra, inflated, log_sum_exp(counted, inflated)));
    });
  }

  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start = inner_start(response);
    start.trust = 0;
    const double expected = inner().cdf(0, {start.predictors});
    const double extra = ((response.zero_weight / response.weight) - expected) / (1 - expected);
    start.predictors.push_back(Logistic::quantile(std::clamp(extra, 0.1, 0.9)));
    // With next to no extra zeros, the climb passes through the inner family's own fit.
    start.alternatives = {start};
    start.alternatives[0].predictors.back() = -kSpent;
    return start;
  }

  /// A zero is explained by either part. Once one part explains it alone, the other is free; and
  /// where no zero needs the extra part, that may vanish though there are zeros.
  void margins(double y, double second, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    using enum Margin::State;
    const Row counts{eta.first(K)};
    if (y == 0 && inner().mean(counts) > kSpent && inner().cdf(0, counts) < std::exp(-kSpent)) {
      out.push_back(Margin::of(0, 1, spent));
    } else if (y > 0 || eta[K] < kSpent) {
      inner().margins(y, second, counts.eta, out);
    }
    if (y > 0) {
      out.push_back(Margin::of(K, -1, open));
    } else if (eta[K] > kSpent || inner().mean(counts) > std::exp(-kSpent)) {
      out.push_back(eta[K] < -kSpent ? Margin::of(K, -1, spent) : Margin::of(K, 1, open));
    }
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    return y < 0 ? 0 : logistic(row.eta[K]) + (share(row) * inner().cdf(y, inner(row)));
  }

  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    return uniform(random) < share(row) ? inner().draw(inner(row), random) : 0;
  }

  [[nodiscard]] std::vector<Quantity> quantities() const override {
    std::vector<Quantity> all = WithZeros::quantities();
    all.push_back({"extra-zero", "the chance of an extra zero", true,
                   [](const Row& row, double) { return logistic(row.eta[K]); }});
    return all;
  }

 private:
  [[nodiscard]] double share(const Row& row) const override { return logistic(-row.eta[K]); }
};

template <int K>
class Hurdle final : public WithZeros {
 public:
  explicit Hurdle(const FamilyOptions& options)
      : WithZeros(options, "a response above zero", true),
        truncates_(!inner().traits().support.open) {}

  void terms(const Responses& rows, Predictors eta, Curvature /*curvature*/,
             const RowTerms& out) const override {
    InnerTerms<K> densities;
    InnerTerms<K> at_zero;
    // Before 1 - f(0) underflows, the cut-off log-density has become a line in the log of the mean.
    const double least = truncates_ && link().traits().unit_free ? kLeastLogMean : -kInfinity;
    alignas(64) double held[K * kFamilyRows];
    for (std::size_t i = 0; i < rows.count; i += kLanes) {
      store(select(load(eta[0] + i) < least, least, load(eta[0] + i)), held + i);
      if constexpr (K > 1) store(load(eta[1] + i), held + kFamilyRows + i);
    }
    const Predictors own{held, kFamilyRows};
    inner().terms({rows.count, rows.y}, own, Curvature::observed, densities.view());
    if (truncates_)
      inner().terms({rows.count, kZeros.data()}, own, Curvature::observed, at_zero.view());
    write_terms(rows, out, [&](std::size_t i) {
      const Tails passes = Logistic::tails(load(eta[K] + i));
      auto above = densities.at(i);
      if (truncates_) above = above - log1m_exp(at_zero.at(i));
      const Real beyond = load(eta[0] + i) - least;
      above.value += select(beyond < 0.0, above.d[0] * beyond, 0.0);
      return select(load(rows.y + i) > 0.0, above + along<K>(passes.lower), along<K>(passes.upper));
    });
  }

  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start = inner_start(response);
    const double positive = response.weight - response.zero_weight;
    start.predictors.push_back(std::log((positive + 0.5) / (response.zero_weight + 0.5)));
    return start;
  }

  /// Cut off at zero, a count of 1 is what 0 was: the least there can be.
  void margins(double y, double second, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    out.push_back(Margin::of(K, y > 0 ? 1 : -1, Margin::State::open));
    if (y > 0) inner().margins(truncates_ && y == 1 ? 0 : y, second, eta.first(K), out);
  }

  [[nodiscard]] double cdf(double y, const Row& row) const override {
    if (y <= 0) return y < 0 ? 0 : logistic(-row.eta[K]);
    return std::max(1 - (share(row) * (1 - inner().cdf(y, inner(row)))), logistic(-row.eta[K]));
  }

  /// Redrawing zeros is quick unless they are most of the inner family; then its mass lies low.
  [[nodiscard]] double draw(const Row& row, Random& random) const override {
    constexpr double kMostlyZero = 0.05;
    if (uniform(random) >= logistic(row.eta[K])) return 0;
    const double above = inner_above_zero(row);
    if (std::isnan(above)) return above;
    if (above > kMostlyZero) {
      for (;;) {
        if (const double y = inner().draw(inner(row), random); y > 0) return y;
      }
    }
    const double target = 1 - (above * uniform(random));
    double low = 0;
    double high = 1;
    while (inner().cdf(high, inner(row)) < target) low = std::exchange(high, 2 * high);
    while (high - low > 1) {
      const double middle = std::floor((low + high) / 2);
      (inner().cdf(middle, inner(row)) < target ? low : high) = middle;
    }
    return high;
  }

 private:
  static constexpr double kLeastLogMean = -150;
  static constexpr std::array<double, kFamilyRows> kZeros{};

  /// 1 - f(0), from the kernel, which keeps its digits when the mean is tiny.
  [[nodiscard]] double inner_above_zero(const Row& row) const {
    if (!truncates_) return 1;
    std::array<double, K * kRowMultiple> eta;
    for (std::size_t k = 0; k < K; ++k)
      std::fill_n(&eta[k * kRowMultiple], kRowMultiple, row.eta[k]);
    InnerTerms<K> at_zero;
    inner().terms({kRowMultiple, kZeros.data()}, {eta.data(), kRowMultiple}, Curvature::observed,
                  at_zero.view());
    return -std::expm1(at_zero.values[0]);
  }

  [[nodiscard]] double share(const Row& row) const override {
    return logistic(row.eta[K]) / inner_above_zero(row);
  }

  bool truncates_;
};

template <template <int> class Kind>
FamilyPtr wrap(const FamilyOptions& options) {
  if (options.inner->size() == 1) return std::make_shared<Kind<1>>(options);
  return std::make_shared<Kind<2>>(options);
}

}  // namespace

FamilyPtr make_zero_inflated_for_target(const FamilyOptions& options) {
  return wrap<ZeroInflated>(options);
}

FamilyPtr make_hurdle_for_target(const FamilyOptions& options) { return wrap<Hurdle>(options); }

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_zero_inflated)
LINKFIT_FAMILY(make_hurdle)
#endif
