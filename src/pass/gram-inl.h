// Weighted cross-products of two panels: the one loop that is bound by arithmetic. Vectors run down
// the rows, so nothing is transposed, and a tile of sums stays in registers for a whole block.
// Included once for each instruction set.

#if defined(LINKFIT_PASS_GRAM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LINKFIT_PASS_GRAM_INL_H
#undef LINKFIT_PASS_GRAM_INL_H
#else
#define LINKFIT_PASS_GRAM_INL_H
#endif

#include <algorithm>
#include <type_traits>

#include "family/real-inl.h"
#include "pass/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {

/// A tile is `kStripColumns` by this: 24 of 32 registers, or 12 of 16.
constexpr std::size_t kTileDepth = HWY_ARCH_X86 && kLanes < 8 ? 2 : 4;

template <class T>
HWY_INLINE void store_as(Real x, T* to) {
  if constexpr (std::is_same_v<T, double>) {
    store(x, to);
  } else {
    const hn::Rebind<float, Doubles> floats;
    hn::StoreU(hn::DemoteTo(floats, x.lanes), floats, to);
  }
}

/// out[i] = the sum of the lanes of vectors[i]; `out` has room for whole vectors. Each round adds
/// neighbouring lanes and puts two vectors into one.
template <std::size_t Count, std::size_t Width, class D>
HWY_INLINE void sum_each(D d, const hn::Vec<D>* vectors, hn::TFromD<D>* out) {
  if constexpr (Width == 1) {
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Count; ++i) hn::StoreU(vectors[i], d, out + (i * hn::MaxLanes(d)));
  } else {
    hn::Vec<D> halved[(Count + 1) / 2];
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Count; i += 2) {
      const auto low = vectors[i];
      const auto high = vectors[i + 1 < Count ? i + 1 : i];
      halved[i / 2] = hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
    }
    sum_each<(Count + 1) / 2, Width / 2>(d, halved, out);
  }
}

template <class T>
struct Tile {
  const T* strip;   ///< weighted columns, which stay in the first-level cache
  const T* stream;  ///< plain columns, which pass through it
  std::size_t stride;
  std::size_t rows;
  double* out;
  std::size_t out_stride;
  const double* upcoming[2];
};

template <std::size_t Wide, std::size_t Deep, class T>
HWY_NOINLINE void multiply(const Tile<T>& tile) {
  using D = hn::ScalableTag<T>;
  constexpr D d;
  constexpr std::size_t kStep = hn::MaxLanes(d);
  hn::Vec<D> sums[Wide * Deep];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  const std::size_t stride = tile.stride;
  for (std::size_t row = 0; row < tile.rows; row += kStep) {
    for (const double* column : tile.upcoming) {
      for (std::size_t line = 0; line < kStep; line += 8)
        __builtin_prefetch(column + row + line, 0, 2);
    }
    hn::Vec<D> streamed[Deep];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Deep; ++i)
      streamed[i] = hn::Load(d, tile.stream + (i * stride) + row);
#pragma GCC unroll 6
    for (std::size_t j = 0; j < Wide; ++j) {
      const auto held = hn::Load(d, tile.strip + (j * stride) + row);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Deep; ++i) {
        sums[(j * Deep) + i] = hn::MulAdd(held, streamed[i], sums[(j * Deep) + i]);
      }
    }
  }
  T totals[(Wide * Deep) + kStep];
  sum_each<Wide * Deep, kStep>(d, sums, totals);
  double* const out = tile.out;
  const std::size_t out_stride = tile.out_stride;
#pragma GCC unroll 6
  for (std::size_t j = 0; j < Wide; ++j) {
    for (std::size_t i = 0; i < Deep; ++i) out[(j * out_stride) + i] += totals[(j * Deep) + i];
  }
}

template <std::size_t Deep, class T>
HWY_INLINE void multiply_strip(std::size_t wide, const Tile<T>& tile) {
  if (wide == 2) return multiply<2, Deep>(tile);
  if (wide == 4) return multiply<4, Deep>(tile);
  multiply<kStripColumns, Deep>(tile);
}

template <class T>
void cross_products(const Panel& a, const Panel& b, const double* w, std::size_t rows, double* out,
                    T* scratch, std::span<const double* const> upcoming) {
  constexpr hn::ScalableTag<T> d;
  constexpr std::size_t kChunkBytes = std::size_t{400} << 10;  // of b, for the second-level cache
  const std::size_t stride = a.stride;
  const std::size_t chunk = std::max<std::size_t>(kChunkBytes / (stride * sizeof(T)) / 12, 1) * 12;
  const bool symmetric = a.values == b.values;
  T* const weights = scratch + (kStripColumns * stride);
  for (std::size_t row = 0; row < rows; row += kLanes) store_as(load(w + row), weights + row);

  // Prefetching is spread evenly over the tiles. One with nothing to fetch touches `w`.
  const std::size_t tiles =
      a.columns * b.columns / (kStripColumns * kTileDepth * (symmetric ? 2 : 1));
  const std::size_t wanted = upcoming.size();
  std::size_t credit = 0;
  const auto next_upcoming = [&]() -> const double* {
    credit += wanted;
    if (upcoming.empty() || credit < 2 * tiles) return w;
    credit -= 2 * tiles;
    const double* column = upcoming.front();
    upcoming = upcoming.subspan(1);
    return column;
  };

  for (std::size_t from = 0; from < b.columns; from += chunk) {
    for (std::size_t j = symmetric ? from : 0; j < a.columns; j += kStripColumns) {
      const std::size_t wide = std::min(kStripColumns, a.columns - j);
      const T* strip = static_cast<const T*>(a.values) + (j * stride);
      for (std::size_t row = 0; row < rows; row += hn::MaxLanes(d)) {
        const auto weight = hn::Load(d, weights + row);
        for (std::size_t at = row; at < wide * stride; at += stride) {
          hn::Store(hn::Mul(weight, hn::Load(d, strip + at)), d, scratch + at);
        }
      }
      const std::size_t to = std::min(from + chunk, symmetric ? j + wide : b.columns);
      for (std::size_t i = from; i < to; i += kTileDepth) {
        const Tile<T> tile{scratch,
                           static_cast<const T*>(b.values) + (i * stride),
                           stride,
                           rows,
                           out + (j * b.columns) + i,
                           b.columns,
                           {next_upcoming(), next_upcoming()}};
        if (to - i >= kTileDepth) {
          multiply_strip<kTileDepth>(wide, tile);
        } else {
          multiply_strip<2>(wide, tile);
        }
      }
    }
  }
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
