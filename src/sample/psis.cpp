#include "sample/psis.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include "base/probability.h"

namespace linkfit {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The generalised Pareto distribution: P(X > x) = (1 + shape x / scale)^(-1 / shape).
struct Pareto {
  double shape;
  double scale;

  [[nodiscard]] double quantile(double p) const {
    const double exponential = -std::log1p(-p);
    return scale * (shape == 0 ? exponential : std::expm1(shape * exponential) / shape);
  }
};

/// The likeliest shape for a given slope = shape / scale: the mean of log(1 + slope x). Factors are
/// multiplied while that is safe, which saves nearly all the logarithms.
double shape_at(double slope, std::span<const double> values) {
  double sum = 0;
  double product = 1;
  for (const double x : values) {
    product *= 1 + (slope * x);
    if (product > 1e50 || product < 1e-50) {
      sum += std::log(product);
      product = 1;
    }
  }
  return (sum + std::log(product)) / values.size();
}

/// Zhang and Stephens (2009): the slope is the mean of a grid, weighted by the profile likelihood.
/// The shape is then pulled towards 0.5 by a prior worth ten values.
Pareto fit_pareto(std::span<const double> sorted) {
  const double count = sorted.size();
  const int points = 30 + static_cast<int>(std::sqrt(count));
  const double quartile = sorted[((sorted.size() + 2) / 4) - 1];
  double peak = -kInfinity;
  double total = 0;
  double mean = 0;
  for (int j = 0; j < points; ++j) {
    const double slope =
        ((std::sqrt(points / (j + 0.5)) - 1) / (3 * quartile)) - (1 / sorted.back());
    const double shape = shape_at(slope, sorted);
    if (shape == 0) continue;
    const double profile = count * (std::log(slope / shape) - shape - 1);
    if (profile > peak) {
      total *= std::exp(peak - profile);
      peak = profile;
    }
    const double weight = std::exp(profile - peak);
    total += weight;
    mean += (slope - mean) * weight / total;
  }
  const double shape = shape_at(mean, sorted);
  return {((count * shape) + 5) / (count + 10), shape / mean};
}

/// Moves the largest ratios to the end in rising order, and returns the greatest of the others.
double gather_tail(std::vector<double>& ratios) {
  const double count = ratios.size();
  const double length = std::min(std::ceil(std::min(count / 5, 3 * std::sqrt(count))), count - 1);
  const auto edge = ratios.end() - static_cast<std::ptrdiff_t>(length) - 1;
  std::nth_element(ratios.begin(), edge, ratios.end());
  std::sort(edge + 1, ratios.end());
  return std::max(*edge, std::numeric_limits<double>::min());
}

}  // namespace

LeftOut ParetoSmoother::leave_out(std::span<const double> log_likelihoods) {
  const Eigen::Map<const Eigen::ArrayXd> logs(log_likelihoods.data(), std::ssize(log_likelihoods));
  if (logs.size() == 0 || !(logs < kInfinity).all()) return {kNaN, kNaN, kNaN};
  const double least = logs.minCoeff();
  const double most = logs.maxCoeff();
  if (least == most) return {least, least, 0};
  const double lpd = most + std::log((logs - most).exp().mean());
  if (least == -kInfinity) return {least, lpd, kInfinity};

  // Importance ratios are 1 / likelihood, in units of the largest.
  ratios_.resize(logs.size());
  Eigen::Map<Eigen::ArrayXd>(ratios_.data(), logs.size()) = (least - logs).exp();
  const double cutoff = gather_tail(ratios_);
  const auto tail = std::ranges::partition_point(ratios_, [&](double r) { return r <= cutoff; });
  excesses_.assign(tail, ratios_.end());
  for (double& excess : excesses_) excess -= cutoff;
  const Pareto pareto = excesses_.size() > 4 ? fit_pareto(excesses_) : Pareto{kNaN, kNaN};
  const bool fitted = std::isfinite(pareto.shape) && pareto.scale > 0;

  // A weight times its likelihood is weight / ratio, which is 1 unless the weight was smoothed.
  double weights = std::reduce(ratios_.begin(), tail);
  double weighted = tail - ratios_.begin();
  for (auto ratio = tail; ratio != ratios_.end(); ++ratio) {
    const double p = (ratio - tail + 0.5) / excesses_.size();
    const double weight = fitted ? std::min(cutoff + pareto.quantile(p), 1.0) : *ratio;
    weights += weight;
    weighted += weight / *ratio;
  }
  return {least + std::log(weighted / weights), lpd, fitted ? pareto.shape : kInfinity};
}

}  // namespace linkfit
