#include "sample/constants.h"

#include <cmath>
#include <limits>

namespace linkfit {
namespace {
constexpr double kGap = 1.0 / 16;
}

const Taylor& Constants::knot(double index) {
  const auto [place, is_new] = knots_.try_emplace(index);
  if (is_new) place->second = exact_(index * kGap);
  return place->second;
}

Taylor Constants::at(double log_dispersion) {
  if (!(std::abs(log_dispersion) < 700)) return {std::numeric_limits<double>::quiet_NaN()};
  const double index = std::floor(log_dispersion / kGap);
  const double t = (log_dispersion / kGap) - index;
  const Taylor& low = knot(index);
  const Taylor& high = knot(index + 1);
  const double a1 = kGap * low.slope;
  const double a2 = kGap * kGap * low.bend / 2;
  // What the parabola from the lower knot misses at the upper.
  const double value = high.value - low.value - a1 - a2;
  const double slope = (kGap * high.slope) - a1 - (2 * a2);
  const double bend = (kGap * kGap * high.bend / 2) - a2;
  const double a3 = (10 * value) - (4 * slope) + bend;
  const double a4 = (-15 * value) + (7 * slope) - (2 * bend);
  const double a5 = (6 * value) - (3 * slope) + bend;
  return {low.value + (t * (a1 + (t * (a2 + (t * (a3 + (t * (a4 + (t * a5))))))))),
          (a1 + (t * ((2 * a2) + (t * ((3 * a3) + (t * ((4 * a4) + (t * 5 * a5)))))))) / kGap};
}

}  // namespace linkfit
