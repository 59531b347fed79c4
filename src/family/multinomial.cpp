// Unordered classes. Predictor k is the log-odds of class k + 1 against class 0, so the chances are
// the softmax of (0, eta).

#include <algorithm>
#include <cmath>

#include "base/simd.h"
#include "family/categorical.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/multinomial.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

class Multinomial final : public Categorical {
 public:
  explicit Multinomial(const FamilyOptions& options)
      : Categorical(options, predictors_of(options), false) {}

  void terms(const Responses& rows, Predictors eta, Curvature /*curvature*/,
             const RowTerms& out) const override {
    const std::size_t count = size();
    for (std::size_t i = 0; i < rows.count; i += kLanes) {
      const Real y = load(rows.y + i);
      const Real times = load_or_one(rows.weight, i) * load_or_one(rows.freq, i);
      Real top = 0.0;
      Real top_class = 0.0;
      Real own = 0.0;
      for (std::size_t k = 0; k < count; ++k) {
        const Real predictor = load(eta[k] + i);
        top_class = select(predictor > top, class_of(k), top_class);
        top = max(top, predictor);
        own = select(equal(y, class_of(k)), predictor, own);
      }
      // The likeliest class is left out of the sum, so that 1 less its chance keeps its digits.
      Real others = select(equal(top_class, 0.0), 0.0, exp_of_negative(-top));
      for (std::size_t k = 0; k < count; ++k) {
        const Real odds = exp_of_negative(load(eta[k] + i) - top);
        others += select(equal(top_class, class_of(k)), 0.0, odds);
        store(odds, out.score(k) + i);
      }
      const Real inverse = 1.0 / (1.0 + others);
      store(times * (own - top - log1p(others)), out.value + i);
      for (std::size_t k = count; k-- > 0;) {
        const Real chance = load(out.score(k) + i) * inverse;
        const Real rest = select(equal(top_class, class_of(k)), others * inverse, 1.0 - chance);
        for (std::size_t l = 0; l < k; ++l) {
          store(-times * chance * inverse * load(out.score(l) + i), out.information(k, l) + i);
        }
        store(times * chance * rest, out.information(k, k) + i);
        store(times * select(equal(y, class_of(k)), rest, -chance), out.score(k) + i);
      }
    }
  }

  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start{{}, response.mean, 0};
    for (std::size_t k = 0; k < size(); ++k) {
      start.predictors.push_back(
          std::log(response.class_weights[k + 1] / response.class_weights[0]));
    }
    return start;
  }

  void margins(double y, double /*second*/, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    const int own = static_cast<int>(y) - 1;
    for (int other = -1; other < std::ssize(eta); ++other) {
      if (other != own) out.push_back({own, other, Margin::State::open});
    }
  }

  /// The classes that drift fastest keep their odds among themselves, and the others vanish.
  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override {
    const double fastest = std::max(*std::ranges::max_element(drift), 0.0) - tie;
    const auto [least, most] = std::ranges::minmax(eta);
    const double far = Link::Traits{}.far + std::max(most, 0.0) - std::min(least, 0.0);
    for (std::size_t k = 0; k < eta.size(); ++k) {
      eta[k] += (fastest > 0 ? far : 0) - (drift[k] < fastest ? far : 0);
    }
  }

 private:
  static double class_of(std::size_t k) { return static_cast<double>(k + 1); }

  static std::vector<Predictor> predictors_of(const FamilyOptions& options) {
    std::vector<Predictor> predictors;
    for (const std::string& name : std::span(options.classes).subspan(1))
      predictors.push_back({.label = name});
    return predictors;
  }

  [[nodiscard]] double chance(std::size_t c, const Row& row) const override {
    const double own = c == 0 ? 0 : row.eta[c - 1];
    double sum = std::exp(-own);
    for (const double predictor : row.eta) sum += std::exp(predictor - own);
    return 1 / sum;
  }
};

}  // namespace

FamilyPtr make_multinomial_for_target(const FamilyOptions& options) {
  return std::make_shared<Multinomial>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_multinomial)
#endif
