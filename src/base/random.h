#pragma once

#include <cstddef>
#include <cstdint>

namespace linkfit {

/// Spreads each bit over all the others (the finaliser of SplitMix64).
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// SplitMix64, which costs nothing to seed.
struct Random {
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return scramble(state += 0x9e3779b97f4a7c15); }

  std::uint64_t state;
};

/// One of a seed's independent streams. Work that takes a stream for each row or draw gives the
/// same result on any number of threads.
inline Random random_stream(std::uint64_t seed, std::uint64_t stream) {
  return {scramble(scramble(seed + 1) + stream)};
}

/// Uniform on (0, 1), ends excluded.
inline double uniform(Random& random) {
  return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
}

/// Uniform on the whole numbers below `count`.
inline std::size_t pick_below(std::size_t count, Random& random) {
  return static_cast<std::size_t>(uniform(random) * static_cast<double>(count));
}

/// A gamma variable of scale 1.
double gamma_draw(double shape, Random& random);
double poisson_draw(double mean, Random& random);
double binomial_draw(double trials, double chance, Random& random);

}  // namespace linkfit
