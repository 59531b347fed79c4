#include "family/link.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "base/errors.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/link.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "family/tails-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

// Each link states the scale that is natural to it (`mean`, `log_mean` or `tails`) and its
// `quantile` g(mu). `LinkOf` derives the other scales.

struct Identity {
  static HWY_INLINE Curve mean(Real eta) { return {eta, 1.0, 0.0}; }
  static double quantile(double mu) { return mu; }
};

struct Log {
  static HWY_INLINE Curve log_mean(Real eta) { return {eta, 1.0, 0.0}; }
  static double quantile(double mu) { return std::log(mu); }
};

struct Inverse {
  static HWY_INLINE Curve mean(Real eta) {
    const Real mu = 1.0 / eta;
    return {mu, -square(mu), 2.0 * mu * square(mu)};
  }
  static double quantile(double mu) { return 1 / mu; }
};

struct InverseSquared {
  static HWY_INLINE Curve log_mean(Real eta) {
    const Real inverse = 1.0 / eta;
    return {-0.5 * log(eta), -0.5 * inverse, 0.5 * square(inverse)};
  }
  static double quantile(double mu) { return mu > 0 ? 1 / (mu * mu) : kNaN; }
};

struct Sqrt {
  static HWY_INLINE Curve mean(Real eta) {
    return {select(eta >= 0.0, square(eta), kNaN), 2.0 * eta, 2.0};
  }
  static double quantile(double mu) { return std::sqrt(mu); }
};

/// A distribution that the caller gave as scalar functions.
struct Custom {
  Distribution given;

  [[nodiscard]] Tails tails(Real eta) const {
    constexpr double kLeast = 1e-300;  // the caller's tails may round to zero
    std::array<std::array<double, kLanes>, 5> table{};
    auto& [etas, cdf, survival, density, rise] = table;
    store(eta, etas.data());
    for (std::size_t i = 0; i < kLanes; ++i) {
      const double z = etas[i];
      const double step = 1e-5 * (1 + std::abs(z));  // F'' steers Newton, and is in no result
      cdf[i] = given.cdf(z);
      survival[i] = given.survival ? given.survival(z) : 1 - cdf[i];
      density[i] = given.density(z);
      rise[i] = (given.density(z + step) - given.density(z - step)) / (2 * step);
    }
    const auto log_tail = [&](const double* tail, double sign) {
      const Truth lost = load(tail) < kLeast;
      const auto curve =
          along<0>({load(tail), sign * load(density.data()), sign * load(rise.data())});
      return select(lost, Curve{std::log(kLeast), 0.0, 0.0}, curve_of(log(curve)));
    };
    return {log_tail(cdf.data(), 1), log_tail(survival.data(), -1)};
  }

  [[nodiscard]] double quantile(double p) const {
    if (!(p > 0 && p < 1)) return kNaN;
    double low = -1;
    double high = 1;
    while (given.cdf(low) > p && std::isfinite(low)) low *= 2;
    while (given.cdf(high) < p && std::isfinite(high)) high *= 2;
    for (int i = 0; i < 60; ++i) {
      const double middle = (low + high) / 2;
      (given.cdf(middle) < p ? low : high) = middle;
    }
    return high;
  }
};

template <class L>
constexpr bool kHasMean = requires { &L::mean; };
template <class L>
constexpr bool kHasTails = requires { &L::tails; };

template <class L>
class LinkOf final : public Link {
 public:
  explicit LinkOf(Traits traits, L link = {}) : Link(std::move(traits)), link_(std::move(link)) {}

  void mean(std::size_t rows, const double* eta, Curves& mu) const override {
    for (std::size_t i = 0; i < rows; i += kLanes) store(mean_at(load(eta + i)), mu, i);
  }

  void log_mean(std::size_t rows, const double* eta, Curves& log_mu) const override {
    for (std::size_t i = 0; i < rows; i += kLanes) store(log_mean_at(load(eta + i)), log_mu, i);
  }

  void log_tails(std::size_t rows, const double* eta, Curves& lower, Curves& upper) const override {
    // Two short loops let the processor work on more rows at once than one long chain does.
    constexpr bool kInStages = requires { &L::odds_at; };
    if constexpr (kInStages) {
      for (std::size_t i = 0; i < rows; i += kLanes)
        store(L::odds_at(load(eta + i)), upper.value + i);
    }
    for (std::size_t i = 0; i < rows; i += kLanes) {
      Tails tails;
      if constexpr (kInStages) {
        tails = L::tails_given(load(eta + i), load(upper.value + i));
      } else {
        tails = tails_at(load(eta + i));
      }
      store(tails.lower, lower, i);
      store(tails.upper, upper, i);
    }
  }

  [[nodiscard]] Point at(double eta) const override {
    const Curve mu = mean_at(eta);
    return {first_lane(mu.value), first_lane(mu.slope)};
  }

  [[nodiscard]] double predictor(double mu) const override { return link_.quantile(mu); }

 private:
  [[nodiscard]] HWY_INLINE Curve mean_at(Real eta) const {
    if constexpr (kHasMean<L>) {
      return link_.mean(eta);
    } else {
      return curve_of(exp(along<0>(log_mean_at(eta))));
    }
  }

  [[nodiscard]] HWY_INLINE Curve log_mean_at(Real eta) const {
    if constexpr (kHasMean<L>) {
      return curve_of(log(along<0>(link_.mean(eta))));
    } else if constexpr (kHasTails<L>) {
      return link_.tails(eta).lower;
    } else {
      return link_.log_mean(eta);
    }
  }

  [[nodiscard]] HWY_INLINE Tails tails_at(Real eta) const {
    if constexpr (kHasTails<L>) {
      return link_.tails(eta);
    } else {
      const Curve lower = log_mean_at(eta);
      return {lower, curve_of(log1m_exp(along<0>(lower)))};
    }
  }

  L link_;
};

constexpr double kHeavyTailFar = 1e30;

Link::Traits of_probability(const std::string& name, double far = Link::Traits{}.far) {
  return {.name = name, .probability = true, .low_limit = 0, .high_limit = 1, .far = far};
}

template <class L>
LinkPtr make(Link::Traits traits) {
  return std::make_shared<LinkOf<L>>(std::move(traits));
}

}  // namespace

LinkPtr named_link_for_target(const std::string& name) {
  if (name == "logit") return make<Logistic>(of_probability(name));
  if (name == "probit") return make<Normal>(of_probability(name));
  if (name == "cloglog") return make<SmallestExtreme>(of_probability(name));
  if (name == "loglog") return make<LargestExtreme>(of_probability(name));
  if (name == "cauchit") return make<Cauchy>(of_probability(name, kHeavyTailFar));
  if (name == "log") return make<Log>({.name = name, .low_limit = 0});
  const Link::Traits power{.name = name, .unit_free = false};
  if (name == "identity") return make<Identity>(power);
  if (name == "sqrt") return make<Sqrt>(power);
  const Link::Traits falling{.name = name, .unit_free = false, .high_limit = 0, .far = 1e60};
  if (name == "inverse") return make<Inverse>(falling);
  if (name == "inverse-squared") return make<InverseSquared>(falling);
  refuse("There is no link '{}'. {}", name, suggest(name, link_names()));
}

LinkPtr custom_link_for_target(const Distribution& distribution) {
  return std::make_shared<LinkOf<Custom>>(of_probability(distribution.name, kHeavyTailFar),
                                          Custom{distribution});
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit {
namespace {

LINKFIT_DISPATCH(LinkPtr, named_link, (const std::string& name), (name))
LINKFIT_DISPATCH(LinkPtr, custom_link, (const Distribution& distribution), (distribution))

}  // namespace

std::vector<std::string> link_names() {
  return {"identity", "log",     "logit",   "probit",          "cloglog",
          "loglog",   "cauchit", "inverse", "inverse-squared", "sqrt"};
}

LinkPtr make_link(const std::string& name) { return named_link(name); }

LinkPtr make_link(const Distribution& distribution) {
  if (!distribution.cdf || !distribution.density) {
    refuse("The link '{}' lacks a function. Give both its cdf and its density.", distribution.name);
  }
  return custom_link(distribution);
}

}  // namespace linkfit
#endif
