#include "path/loops.h"

#include <algorithm>
#include <cmath>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "path/loops.cpp"
#include <hwy/foreach_target.h>

#include "pass/gram-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

using net::Abreast;
using net::kAbreast;
using net::Triangle;

constexpr bool kManyRegisters = kTileDepth > 2;

/// The sum of (x - centre) r, in four chains so that no addition waits for another.
HWY_INLINE double centred_dot(const double* x, double centre, const double* r, std::size_t rows) {
  Real sums[4] = {0.0, 0.0, 0.0, 0.0};
  std::size_t row = 0;
  for (; row + (4 * kLanes) <= rows; row += 4 * kLanes) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      const std::size_t at = row + (k * kLanes);
      sums[k] = mul_add(load(x + at) - centre, load(r + at), sums[k]);
    }
  }
  for (; row + kLanes <= rows; row += kLanes)
    sums[0] = mul_add(load(x + row) - centre, load(r + row), sums[0]);
  double sum = sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; row < rows; ++row) sum += (x[row] - centre) * r[row];
  return sum;
}

HWY_INLINE void add_centred(const double* x, double centre, double times, std::size_t rows,
                            double* sum) {
  std::size_t row = 0;
#pragma GCC unroll 4
  for (; row + kLanes <= rows; row += kLanes)
    store(mul_add(load(x + row) - centre, times, load(sum + row)), sum + row);
  for (; row < rows; ++row) sum[row] += (x[row] - centre) * times;
}

/// A tile of `project` is this many columns by this many vectors: 24 of 32 registers, or 8 of 16.
constexpr std::size_t kTileColumns = kManyRegisters ? 3 : 2;
constexpr std::size_t kTileVectors = kManyRegisters ? kAbreast : kAbreast / 2;

/// `N` columns against `kTileVectors` vectors, with the sums in registers.
template <std::size_t N>
HWY_NOINLINE void project_tile(const DenseColumn* columns, Abreast r, std::size_t rows, double* out,
                               std::span<const double* const> upcoming) {
  hn::Vec<Doubles> sums[N * kTileVectors];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(Doubles{});
  const double* ahead[N];
  for (std::size_t j = 0; j < N; ++j)
    ahead[j] = j < upcoming.size() ? upcoming[j] : columns[j].values;
  std::size_t line = 0;
  for (; line + kLineRows <= rows; line += kLineRows) {
#pragma GCC unroll 3
    for (std::size_t j = 0; j < N; ++j) __builtin_prefetch(ahead[j] + line, 0, 1);
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < kLineRows; lane += kLanes) {
      Real centred[N];
#pragma GCC unroll 3
      for (std::size_t j = 0; j < N; ++j)
        centred[j] = load(columns[j].values + line + lane) - columns[j].centre;
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kTileVectors; ++k) {
        const Real own = load(r[k] + line + lane);
#pragma GCC unroll 3
        for (std::size_t j = 0; j < N; ++j) {
          auto& sum = sums[(j * kTileVectors) + k];
          sum = mul_add(centred[j], own, sum).lanes;
        }
      }
    }
  }
  double totals[(N * kTileVectors) + kLanes];
  sum_each<N * kTileVectors, kLanes>(Doubles{}, sums, totals);
  for (std::size_t j = 0; j < N; ++j) {
    for (std::size_t k = 0; k < kTileVectors; ++k) {
      double total = totals[(j * kTileVectors) + k];
      for (std::size_t i = line; i < rows; ++i)
        total += (columns[j].values[i] - columns[j].centre) * r[k][i];
      out[(j * kAbreast) + k] += total * columns[j].scale;
    }
  }
}

class TargetLoops final : public net::Loops {
 public:
  [[nodiscard]] double dot(DenseColumn z, const double* r, std::size_t rows) const override {
    return z.scale * centred_dot(z.values, z.centre, r, rows);
  }

  void add(DenseColumn z, double times, const double* w, std::size_t rows,
           double* sum) const override {
    times *= z.scale;
    if (w == nullptr) return add_centred(z.values, z.centre, times, rows, sum);
    std::size_t row = 0;
    for (; row + kLanes <= rows; row += kLanes) {
      const Real centred = load(z.values + row) - z.centre;
      store(mul_add(centred, load(w + row) * times, load(sum + row)), sum + row);
    }
    for (; row < rows; ++row) sum[row] += (z.values[row] - z.centre) * w[row] * times;
  }

  [[nodiscard]] net::PowerSums powers(DenseColumn z, const double* w,
                                      std::size_t rows) const override {
    Real firsts = 0.0;
    Real seconds = 0.0;
    std::size_t row = 0;
    for (; row + kLanes <= rows; row += kLanes) {
      const Real own = (load(z.values + row) - z.centre) * z.scale;
      const Real weighted = own * load(w + row);
      firsts += weighted;
      seconds = mul_add(weighted, own, seconds);
    }
    net::PowerSums sums{sum_of_lanes(firsts), sum_of_lanes(seconds)};
    for (; row < rows; ++row) {
      const double own = (z.values[row] - z.centre) * z.scale;
      sums.first += own * w[row];
      sums.second += own * w[row] * own;
    }
    return sums;
  }

  void combine(std::span<const DenseColumn> columns, const double* weights, std::size_t rows,
               Abreast sums) const override {
    constexpr std::size_t kStreams = 8;  // columns that are read side by side
    constexpr std::size_t kDeep = kManyRegisters ? 2 : 1;
    for (std::size_t first = 0; first < columns.size(); first += kStreams) {
      const std::size_t count = std::min(kStreams, columns.size() - first);
      const DenseColumn* own = &columns[first];
      double scaled[kStreams * kAbreast];
      for (std::size_t i = 0; i < count * kAbreast; ++i)
        scaled[i] = weights[(first * kAbreast) + i] * own[i / kAbreast].scale;
      for (std::size_t row = 0; row < rows; row += kDeep * kLanes) {
        Real totals[kAbreast * kDeep];
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kAbreast * kDeep; ++i)
          totals[i] = load(sums[i / kDeep] + row + (i % kDeep * kLanes));
        for (std::size_t j = 0; j < count; ++j) {
          Real centred[kDeep];
#pragma GCC unroll 2
          for (std::size_t d = 0; d < kDeep; ++d)
            centred[d] = load(own[j].values + row + (d * kLanes)) - own[j].centre;
#pragma GCC unroll 16
          for (std::size_t i = 0; i < kAbreast * kDeep; ++i)
            totals[i] =
                mul_add(centred[i % kDeep], scaled[(j * kAbreast) + (i / kDeep)], totals[i]);
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kAbreast * kDeep; ++i)
          store(totals[i], sums[i / kDeep] + row + (i % kDeep * kLanes));
      }
    }
  }

  void project(std::span<const DenseColumn> columns, Abreast r, std::size_t rows, double* out,
               std::span<const double* const> upcoming) const override {
    constexpr std::size_t kCached = 8 * kTileColumns;  // columns that wait for the other vectors
    for (std::size_t first = 0; first < columns.size(); first += kCached) {
      const std::size_t end = std::min(first + kCached, columns.size());
      for (std::size_t k = 0; k < kAbreast; k += kTileVectors) {
        const auto tile = [&]<std::size_t N>(std::size_t j) {
          // The first vectors wait for these columns, so the last ones fetch the next.
          const bool fetches = k + kTileVectors == kAbreast && j < upcoming.size();
          project_tile<N>(&columns[j], {r[k], r.stride}, rows, out + (j * kAbreast) + k,
                          upcoming.subspan(fetches ? j : upcoming.size()));
        };
        std::size_t j = first;
        for (; j + kTileColumns <= end; j += kTileColumns)
          tile.template operator()<kTileColumns>(j);
        for (; j < end; ++j) tile.template operator()<1>(j);
      }
    }
  }

  void solve_lower(Triangle lower, Abreast vectors, std::size_t count) const override {
    for (std::size_t j = 0; j < lower.size; ++j) {
      const double* column = lower.column(j) + j;
      const double inverse = 1 / *column;
      for (std::size_t k = 0; k < count; ++k) {
        double* const v = vectors[k] + j;
        *v *= inverse;
        add_centred(column + 1, 0, -*v, lower.size - j - 1, v + 1);
      }
    }
  }

  void solve_upper(Triangle lower, double* v) const override {
    for (std::size_t j = lower.size; j-- > 0;) {
      const double* column = lower.column(j) + j;
      v[j] = (v[j] - centred_dot(column + 1, 0, v + j + 1, lower.size - j - 1)) / *column;
    }
  }

  void absorb(Triangle lower, std::size_t first, double* v) const override {
    for (std::size_t j = first; j < lower.size; ++j) {
      if (v[j] == 0) continue;
      // A Givens rotation of column j and v, which clears v[j].
      double* const column = lower.column(j);
      const double length = std::sqrt((column[j] * column[j]) + (v[j] * v[j]));
      const double cosine = column[j] / length;
      const double sine = v[j] / length;
      column[j] = length;
      std::size_t i = j + 1;
      for (; i + kLanes <= lower.size; i += kLanes) {
        const Real a = load(column + i);
        const Real b = load(v + i);
        store(mul_add(a, cosine, b * sine), column + i);
        store(mul_add(a, -sine, b * cosine), v + i);
      }
      for (; i < lower.size; ++i) {
        const double a = column[i];
        column[i] = (a * cosine) + (v[i] * sine);
        v[i] = (v[i] * cosine) - (a * sine);
      }
    }
  }
};

}  // namespace

const net::Loops& net_loops_for_target() {
  static const TargetLoops kLoops;
  return kLoops;
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit {
LINKFIT_DISPATCH(const net::Loops&, net_loops, (), ())
const net::Loops& net::loops() { return net_loops(); }
}  // namespace linkfit
#endif
