#include "base/random.h"

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>

// Boost's generators, unlike the standard library's, give the same draws everywhere.

namespace linkfit {

double gamma_draw(double shape, Random& random) {
  if (!(shape > 0) || std::isinf(shape)) return shape;
  return boost::random::gamma_distribution<double>(shape)(random);
}

double poisson_draw(double mean, Random& random) {
  constexpr double kWhole = 1e15;  // beyond this a double cannot show the variation
  if (mean < 0) return std::nan("");
  if (!(mean > 0 && mean < kWhole)) return std::round(mean);
  return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(mean)(random));
}

double binomial_draw(double trials, double chance, Random& random) {
  constexpr double kWhole = 1e15;
  if (!(chance >= 0 && chance <= 1 && trials < kWhole)) return std::nan("");
  return static_cast<double>(
      boost::random::binomial_distribution<std::int64_t>(std::llround(trials), chance)(random));
}

}  // namespace linkfit
