#include "model/observation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/errors.h"
#include "base/probability.h"
#include "base/roots.h"

namespace linkfit {
namespace {

struct Node {
  double z;
  double weight;
};

/// A rule for the mean over a standard normal z, of a function that changes over 1 / `sharpness`.
std::vector<Node> normal_rule(double sharpness) {
  constexpr double kReach = 5;
  constexpr double kMostNodes = 200;  // on each side
  if (sharpness < 0.1) return {{-std::numbers::sqrt3, 1}, {0, 4}, {std::numbers::sqrt3, 1}};
  const int count =
      static_cast<int>(std::ceil(std::min(kReach * std::hypot(1, sharpness), kMostNodes)));
  std::vector<Node> nodes;
  for (int node = -count; node <= count; ++node) {
    const double z = kReach * node / count;
    nodes.push_back({z, std::exp(-z * z / 2)});
  }
  return nodes;
}

/// The least y with cdf(y) >= p. A discrete response takes multiples of `unit`, which is otherwise
/// 0.
double quantile(const std::function<double(double)>& cdf, double p, const Support& support,
                double unit, double guess, double spread) {
  constexpr int kMostDoublings = 1100;
  if (support.holds(support.lower) && std::isfinite(support.lower) && cdf(support.lower) >= p)
    return support.lower;
  const auto inside = [&](double y) {
    return std::clamp(unit > 0 ? unit * std::round(y / unit) : y, support.lower, support.upper);
  };
  const auto below = [&](double y) {
    return y <= support.lower || (y < support.upper && cdf(y) < p);
  };
  double low = inside(guess);
  double high = low;
  const bool upwards = below(low);
  double step = std::max(spread / 4, unit);
  for (int turn = 0;; ++turn, step *= 2) {
    if (turn == kMostDoublings || !std::isfinite(low + high)) return kUndefined;
    if (upwards) {
      low = std::exchange(high, inside(high + step));
      if (!below(high)) break;
    } else {
      high = std::exchange(low, inside(low - step));
      if (below(low)) break;
    }
  }
  if (unit == 0) return root_between([&](double y) { return cdf(y) - p; }, low, high);
  while (true) {
    const double middle = inside((low + high) / 2);
    if (!(middle > low && middle < high)) return high;
    (below(middle) ? low : high) = middle;
  }
}

}  // namespace

ObservationInterval::ObservationInterval(const ModelState& model, double level) : model_(model) {
  const Family::Traits& traits = model.family->traits();
  if (!traits.has_likelihood) {
    refuse(
        "This {} model states a mean and a variance but no distribution, so it has no interval for "
        "a new observation. Fit a family with a likelihood, such as negbin for counts.",
        traits.name);
  }
  if (traits.support.type == Support::Type::classes) {
    refuse("A class has no interval. Leave out --interval, and read the chance of each class.");
  }
  if (traits.support.type != Support::Type::continuous) {
    multiple_ = interval_multiple(level, std::numeric_limits<double>::infinity());
    return;
  }
  const Estimates& fit = model.estimates;
  const auto aliased = [](const Coefficient& coefficient) {
    return std::isnan(coefficient.estimate);
  };
  const double df =
      fit.nobs - static_cast<double>(std::ssize(fit.coefficients) -
                                     std::ranges::count_if(fit.coefficients, aliased));
  multiple_ = interval_multiple(level, df);
  // A spread found by maximum likelihood is too small by the share of rows that the mean uses up.
  if (!traits.has_t_tests()) multiple_ *= std::sqrt(fit.nobs / df);
}

std::pair<double, double> ObservationInterval::of(std::span<double> eta, double error,
                                                  double weight) const {
  const Family& family = *model_.family;
  const Family::Traits& traits = family.traits();
  const Row row{eta, weight, model_.estimates.dispersion};
  const auto [centre, slope] = family.link().at(eta[0]);
  const double noise = std::sqrt(family.variance(row));
  const double doubt = std::abs(slope) * error;
  if (traits.has_t_tests() && std::isinf(traits.support.lower) &&
      family.link().name() == "identity") {
    const double half = multiple_ * std::hypot(noise, doubt);
    return {centre - half, centre + half};
  }
  if (std::isnan(centre + error + multiple_)) return {kUndefined, kUndefined};

  const double own = eta[0];
  const bool has_spread = noise > 0 && std::isfinite(noise);
  const double scale = has_spread ? noise : std::abs(centre);
  const std::vector<Node> nodes =
      normal_rule(std::max(doubt / scale, traits.predictors[0].unit_free ? error : 0));
  const auto cdf = [&](double y) {
    double sum = 0;
    double total = 0;
    for (const Node& node : nodes) {
      eta[0] = own + (node.z * error);
      const double chance = family.cdf(y, row);
      if (!(chance >= 0 && chance <= 1)) continue;  // beyond a bound of the link
      sum += node.weight * chance;
      total += node.weight;
    }
    eta[0] = own;
    return sum / total;
  };
  double unit = traits.support.type == Support::Type::count ? 1 : 0;
  if (traits.support.type == Support::Type::proportion) unit = 1 / weight;
  const double spread = std::hypot(scale, doubt);
  const auto limit = [&](double side) {
    const double z = side * multiple_;
    return quantile(cdf, normal_cdf(z), traits.support, unit, centre + (z * spread), spread);
  };
  return {limit(-1), limit(1)};
}

}  // namespace linkfit
