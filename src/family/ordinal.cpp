// Ordered classes, with P(y <= c) = F(threshold c - x'beta). The first predictor is x'beta less the
// first threshold, which is its intercept; predictor c > 0 is how far threshold c lies above the
// first.

#include <algorithm>
#include <cmath>

#include "base/simd.h"
#include "family/categorical.h"
#include "family/registry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "family/ordinal.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

class Ordinal final : public Categorical {
 public:
  explicit Ordinal(const FamilyOptions& options)
      : Categorical(options, predictors_of(options), true) {}

  void terms(const Responses& rows, Predictors eta, Curvature /*curvature*/,
             const RowTerms& out) const override {
    // Each row's class lies between two cuts. One that the class lacks is left at a harmless value.
    const std::size_t count = size();
    alignas(64) double cuts[2][kFamilyRows];
    for (std::size_t i = 0; i < rows.count; i += kLanes) {
      const Real y = load(rows.y + i);
      Real above = 0.0;
      Real below = 0.0;
      for (std::size_t c = 1; c < count; ++c) {
        above = select(equal(y, static_cast<double>(c)), load(eta[c] + i), above);
        below = select(equal(y, static_cast<double>(c + 1)), load(eta[c] + i), below);
      }
      store(above - load(eta[0] + i), cuts[0] + i);
      store(below - load(eta[0] + i), cuts[1] + i);
    }
    Curves lower[2];
    Curves upper[2];
    for (int side = 0; side < 2; ++side)
      link().log_tails(rows.count, cuts[side], lower[side], upper[side]);

    for (std::size_t i = 0; i < rows.count; i += kLanes) {
      const Real y = load(rows.y + i);
      // F(above) - F(below), from whichever tail is the smaller.
      const Truth top = equal(y, static_cast<double>(count));
      const Truth end = top | equal(y, 0.0);
      const Truth from_right = top | ((!end) & (load(cuts[1] + i) > 0.0));
      const auto whole = select(from_right, load<1>(upper[1], i), load<0>(lower[0], i));
      const auto part = select(from_right, load<0>(upper[0], i), load<1>(lower[1], i));
      const Real times = load_or_one(rows.weight, i) * load_or_one(rows.freq, i);
      const auto term = times * select(end, whole, whole + log1m_exp(part - whole));

      const Real with_above = term.dd[0][0] + term.dd[1][0];
      const Real with_below = term.dd[1][1] + term.dd[1][0];
      store(term.value, out.value + i);
      store(-term.d[0] - term.d[1], out.score(0) + i);
      store(-with_above - with_below, out.information(0, 0) + i);
      for (std::size_t c = 1; c < count; ++c) {
        const Truth is_above = equal(y, static_cast<double>(c));
        const Truth is_below = equal(y, static_cast<double>(c + 1));
        const auto pick = [&](Real above, Real below) LINKFIT_INLINE_LAMBDA {
          return select(is_above, above, select(is_below, below, 0.0));
        };
        store(pick(term.d[0], term.d[1]), out.score(c) + i);
        store(pick(with_above, with_below), out.information(c, 0) + i);
        store(-pick(term.dd[0][0], term.dd[1][1]), out.information(c, c) + i);
        for (std::size_t l = 1; l < c; ++l) {
          store(l + 1 == c ? pick(-term.dd[1][0], 0.0) : Real(0.0), out.information(c, l) + i);
        }
      }
    }
  }

  [[nodiscard]] Start start(const ResponseSummary& response) const override {
    Start start{{}, response.mean, 0};
    double below = 0;
    for (std::size_t c = 0; c < size(); ++c) {
      below += response.class_weights[c];
      const double threshold = link().predictor(below / response.weight);
      start.predictors.push_back(c == 0 ? -threshold : threshold + start.predictors[0]);
    }
    return start;
  }

  /// A row gains from pushing the cut above it up, and the cut below it down.
  void margins(double y, double /*second*/, std::span<const double> eta,
               std::vector<Margin>& out) const override {
    const auto offset_of = [](int c) { return c == 0 ? -1 : c; };
    const int c = static_cast<int>(y);
    if (c < std::ssize(eta)) out.push_back({offset_of(c), 0, Margin::State::open});
    if (c > 0) out.push_back({0, offset_of(c - 1), Margin::State::open});
  }

  void to_limit(std::span<const double> drift, double tie, std::span<double> eta) const override {
    const double far = std::min(link().traits().far, 1e7);  // cuts are differences, and keep digits
    const auto limit_of = [&](std::size_t c) {
      const double speed = cut(c, drift);
      // The small steps keep the cuts in order.
      return std::abs(speed) > tie ? std::copysign(far, speed) + (0.01 * static_cast<double>(c))
                                   : cut(c, eta);
    };
    const double first = limit_of(0);
    for (std::size_t c = 1; c < eta.size(); ++c) eta[c] = limit_of(c) - first;
    eta[0] = -first;
  }

 private:
  static double cut(std::size_t c, std::span<const double> eta) {
    return (c == 0 ? 0 : eta[c]) - eta[0];
  }

  static std::vector<Predictor> predictors_of(const FamilyOptions& options) {
    std::vector<Predictor> predictors;
    for (std::size_t c = 0; c + 1 < options.classes.size(); ++c) {
      predictors.push_back({.role = c == 0 ? Predictor::Role::main : Predictor::Role::threshold,
                            .label = options.classes[c] + "|" + options.classes[c + 1]});
    }
    return predictors;
  }

  [[nodiscard]] double chance(std::size_t c, const Row& row) const override {
    const double above = c == size() ? 1 : link().at(cut(c, row.eta)).mean;
    return above - (c == 0 ? 0 : link().at(cut(c - 1, row.eta)).mean);
  }
};

}  // namespace

FamilyPtr make_ordinal_for_target(const FamilyOptions& options) {
  return std::make_shared<Ordinal>(options);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
LINKFIT_FAMILY(make_ordinal)
#endif
