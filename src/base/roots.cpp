#include "base/roots.h"

#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <utility>

namespace linkfit {

double root_between(const std::function<double(double)>& f, double a, double b) {
  constexpr int kBits = 38;
  if (a > b) std::swap(a, b);
  const double at_a = f(a);
  const double at_b = f(b);
  if (!(a < b && ((at_a <= 0 && at_b >= 0) || (at_a >= 0 && at_b <= 0)))) return std::nan("");
  std::uintmax_t most_steps = 200;
  const auto [low, high] = boost::math::tools::toms748_solve(
      std::cref(f), a, b, at_a, at_b, boost::math::tools::eps_tolerance<double>(kBits), most_steps);
  return (low + high) / 2;
}

double least_between(const std::function<double(double)>& f, double low, double high, int bits) {
  return boost::math::tools::brent_find_minima(std::cref(f), low, high, bits).first;
}

}  // namespace linkfit
