#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace linkfit {

/// Spreads each bit over all the others (the finaliser of SplitMix64).
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

using Random = std::mt19937_64;

/// One of a seed's independent streams. Work that takes a stream for each piece of the data gives
/// the same draws on any number of threads.
inline Random random_stream(std::uint64_t seed, std::uint64_t stream) {
  return Random(scramble(scramble(seed) + stream));
}

/// Uniform on (0, 1), ends excluded.
inline double uniform(Random& random) {
  return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
}

/// A gamma variable of scale 1.
inline double gamma_draw(double shape, Random& random) {
  return std::gamma_distribution<double>(shape)(random);
}

inline double poisson_draw(double mean, Random& random) {
  constexpr double kWhole = 1e15;  // beyond this a double cannot show the variation
  if (!(mean > 0 && mean < kWhole)) return std::round(mean);
  return static_cast<double>(std::poisson_distribution<std::int64_t>(mean)(random));
}

}  // namespace linkfit
