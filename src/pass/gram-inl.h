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
/// The doubles in a cache line.
constexpr std::size_t kLineRows = 8;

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
  T* strip;         ///< weighted columns, which stay in the first-level cache
  const T* stream;  ///< plain columns, which pass through it
  std::size_t rows;
  double* out;
  std::size_t out_stride;
  const double* upcoming[2];
};

/// Calls `work(row)` for each vector of the tile's rows, and prefetches each upcoming line once.
template <class T, class Work>
HWY_INLINE void down_rows(const Tile<T>& tile, Work work) {
  constexpr std::size_t kStep = hn::MaxLanes(hn::ScalableTag<T>{});
  constexpr std::size_t kTurn = std::max(kStep, kLineRows);
  for (std::size_t row = 0; row < tile.rows; row += kTurn) {
    for (const double* column : tile.upcoming) {
      for (std::size_t line = 0; line < kTurn; line += kLineRows)
        __builtin_prefetch(column + row + line, 0, 2);
    }
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < kTurn; lane += kStep) work(row + lane);
  }
}

/// The strip against `Deep` columns of the stream.
template <std::size_t Wide, std::size_t Deep, class T>
HWY_NOINLINE void multiply(const Tile<T> tile) {
  using D = hn::ScalableTag<T>;
  constexpr D d;
  constexpr std::size_t kStep = hn::MaxLanes(d);
  hn::Vec<D> sums[Wide * Deep];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  down_rows(tile, [&](std::size_t row) LINKFIT_INLINE_LAMBDA {
    hn::Vec<D> streamed[Deep];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Deep; ++i)
      streamed[i] = hn::Load(d, tile.stream + (i * kBlockStride) + row);
#pragma GCC unroll 6
    for (std::size_t j = 0; j < Wide; ++j) {
      const auto held = hn::Load(d, tile.strip + (j * kBlockStride) + row);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Deep; ++i) {
        sums[(j * Deep) + i] = hn::MulAdd(held, streamed[i], sums[(j * Deep) + i]);
      }
    }
  });
  T totals[(Wide * Deep) + kStep];
  sum_each<Wide * Deep, kStep>(d, sums, totals);
#pragma GCC unroll 6
  for (std::size_t j = 0; j < Wide; ++j) {
    for (std::size_t i = 0; i < Deep; ++i)
      tile.out[(j * tile.out_stride) + i] += totals[(j * Deep) + i];
  }
}

/// Writes the strip, which is `Wide` columns of the stream times the weights. On the `Diagonal` it
/// also multiplies the two, which is only a triangle; the strip is then kept only if asked.
template <std::size_t Wide, bool Diagonal, class T>
HWY_NOINLINE void weigh(const Tile<T> tile, const T* weights, bool keep) {
  using D = hn::ScalableTag<T>;
  constexpr D d;
  constexpr std::size_t kCount = Wide * (Wide + 1) / 2;
  hn::Vec<D> sums[kCount];
#pragma GCC unroll 21
  for (auto& sum : sums) sum = hn::Zero(d);
  down_rows(tile, [&](std::size_t row) LINKFIT_INLINE_LAMBDA {
    const auto weight = hn::Load(d, weights + row);
    hn::Vec<D> plain[Wide];
#pragma GCC unroll 6
    for (std::size_t j = 0; j < Wide; ++j) {
      plain[j] = hn::Load(d, tile.stream + (j * kBlockStride) + row);
      const auto weighted = hn::Mul(weight, plain[j]);
      if (keep) hn::Store(weighted, d, tile.strip + (j * kBlockStride) + row);
#pragma GCC unroll 6
      for (std::size_t i = 0; i < Wide; ++i) {
        if (!Diagonal || i > j) continue;
        auto& sum = sums[(j * (j + 1) / 2) + i];
        sum = hn::MulAdd(weighted, plain[i], sum);
      }
    }
  });
  if constexpr (Diagonal) {
    T totals[kCount + hn::MaxLanes(d)];
    sum_each<kCount, hn::MaxLanes(d)>(d, sums, totals);
    const T* total = totals;
#pragma GCC unroll 6
    for (std::size_t j = 0; j < Wide; ++j) {
      for (std::size_t i = 0; i <= j; ++i) tile.out[(j * tile.out_stride) + i] += *total++;
    }
  }
}

/// Deals the columns to prefetch evenly over the tiles. A tile with none touches `idle`.
struct Upcoming {
  std::span<const double* const> columns;
  std::size_t places;
  const double* idle;
  std::size_t dealt = 0;
  std::size_t asked = 0;

  HWY_INLINE const double* next() {
    const bool due = dealt < columns.size() && dealt * places <= asked++ * columns.size();
    return due ? columns[dealt++] : idle;
  }
};

template <class T>
void cross_products(const Panel& a, const Panel& b, const double* w, std::size_t rows, double* out,
                    T* scratch, std::span<const double* const> columns) {
  constexpr std::size_t kChunkBytes = std::size_t{400} << 10;  // of b, for the second-level cache
  const std::size_t chunk =
      std::max<std::size_t>(kChunkBytes / (kBlockStride * sizeof(T)) / 12, 1) * 12;
  const bool symmetric = a.values == b.values;
  const T* weights = nullptr;
  if constexpr (std::is_same_v<T, double>) {
    weights = w;
  } else {
    T* const narrow = scratch + (kStripColumns * kBlockStride);
    for (std::size_t row = 0; row < rows; row += kLanes) store_as(load(w + row), narrow + row);
    weights = narrow;
  }
  const std::size_t tiles =
      a.columns * b.columns / (kStripColumns * kTileDepth * (symmetric ? 2 : 1));
  Upcoming upcoming{columns, 2 * tiles, w};

  const auto do_strip = [&]<std::size_t Wide>(std::size_t j, std::size_t from) {
    const auto tile = [&](const Panel& panel, std::size_t i) {
      return Tile<T>{scratch,   static_cast<const T*>(panel.values) + (i * kBlockStride),
                     rows,      out + (j * b.columns) + i,
                     b.columns, {upcoming.next(), upcoming.next()}};
    };
    if (symmetric && j < from + chunk) {
      weigh<Wide, true>(tile(a, j), weights, j > from);
    } else {
      weigh<Wide, false>(tile(a, j), weights, true);
    }
    const std::size_t to = std::min(from + chunk, symmetric ? j : b.columns);
    std::size_t i = from;
    for (; i + kTileDepth <= to; i += kTileDepth) multiply<Wide, kTileDepth>(tile(b, i));
    if (i < to) multiply<Wide, 2>(tile(b, i));
  };
  for (std::size_t from = 0; from < b.columns; from += chunk) {
    std::size_t j = symmetric ? from : 0;
    for (; j + kStripColumns <= a.columns; j += kStripColumns)
      do_strip.template operator()<kStripColumns>(j, from);
    if (a.columns - j == 4) do_strip.template operator()<4>(j, from);
    if (a.columns - j == 2) do_strip.template operator()<2>(j, from);
  }
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
