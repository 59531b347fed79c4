#include "advice/normality.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace linkfit {
namespace {

/// The sample skewness of n normals as a z (D'Agostino).
double skewness_z(double skewness, double n) {
  const double y = skewness * std::sqrt((n + 1) * (n + 3) / (6 * (n - 2)));
  // Its kurtosis less 3, which is about 36 / n.
  const double excess =
      36 * (n - 7) * ((n * n) + (2 * n) - 5) / ((n - 2) * (n + 5) * (n + 7) * (n + 9));
  const double w = excess / (std::sqrt(1 + (excess / 2)) + 1);  // W^2 - 1
  return std::asinh(y * std::sqrt(w / 2)) / std::sqrt(std::log1p(w) / 2);
}

/// The same for the kurtosis (Anscombe and Glynn).
double kurtosis_z(double kurtosis, double n) {
  const double x = (kurtosis - (3 * (n - 1) / (n + 1))) /
                   std::sqrt(24 * n * (n - 2) * (n - 3) / ((n + 1) * (n + 1) * (n + 3) * (n + 5)));
  const double skew = 6 * ((n * n) - (5 * n) + 2) / ((n + 7) * (n + 9)) *
                      std::sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)));
  const double a = 6 + (8 / skew * ((2 / skew) + std::hypot(1, 2 / skew)));
  const double ratio = (1 - (2 / a)) / std::max(1 + (x * std::sqrt(2 / (a - 4))), 0.05);
  return (1 - (2 / (9 * a)) - std::cbrt(ratio)) / std::sqrt(2 / (9 * a));
}

}  // namespace

std::pair<double, std::string> departure_from_normal(const Eigen::Array4d& sums, double n) {
  const Eigen::Array4d raw = sums / n;
  const double mean = raw[0];
  const double variance = raw[1] - (mean * mean);
  const double skewness =
      (raw[2] - (3 * mean * raw[1]) + (2 * std::pow(mean, 3))) / std::pow(variance, 1.5);
  const double kurtosis =
      (raw[3] - (4 * mean * raw[2]) + (6 * mean * mean * raw[1]) - (3 * std::pow(mean, 4))) /
      (variance * variance);
  const double by_skewness = std::abs(skewness_z(skewness, n));
  const double by_kurtosis = std::abs(kurtosis_z(kurtosis, n));
  const double z = std::max(by_skewness, by_kurtosis);
  const std::string shape = by_skewness > by_kurtosis
                                ? fmt::format("a longer tail {} (skewness {:.2g})",
                                              skewness > 0 ? "upwards" : "downwards", skewness)
                                : fmt::format("{} tails (kurtosis {:.3g}, against 3)",
                                              kurtosis > 3 ? "heavier" : "lighter", kurtosis);
  return {z, shape};
}

}  // namespace linkfit
