// Goto's method: both operands are packed into strips, and a tile of the sum stays in registers
// while one strip of each goes by.

#include "solve/product.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/rounding.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solve/product.cpp"
#include <hwy/foreach_target.h>

#include "family/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

using Zeros = Operand::Zeros;

constexpr Index kVectors = 3;
constexpr Index kHeight = kVectors * kLanes;
constexpr Index kWidth = HWY_ARCH_X86 && kLanes < 8 ? 4 : 8;  // a tile fills 3/4 of the registers
constexpr Index kDepth = 256;
constexpr Index kBand = 96;  // rows of the sum in one task

/// Writes strips of `Size` lines, which lie `across` apart, with zeros after the last.
template <Index Size>
void pack(const double* from, Index lines, Index across, Index depth, Index along, double* to) {
  for (Index first = 0; first < lines; first += Size, from += Size * across) {
    const Index count = std::min(Size, lines - first);
    for (Index k = 0; k < depth; ++k, to += Size) {
      if (count == Size && across == 1) {
        for (Index i = 0; i < Size; ++i) to[i] = from[i + (k * along)];
      } else {
        for (Index i = 0; i < Size; ++i) to[i] = i < count ? from[(i * across) + (k * along)] : 0;
      }
    }
  }
}

HWY_NOINLINE void add_tile(const double* left, const double* right, Index depth, double factor,
                           double* sum, Index stride) {
  hn::Vec<Doubles> tile[kWidth * kVectors];
#pragma GCC unroll 24
  for (auto& part : tile) part = Real(0.0).lanes;
  for (Index k = 0; k < depth; ++k, left += kHeight, right += kWidth) {
#pragma GCC unroll 24
    for (Index at = 0; at < kWidth * kVectors; ++at)
      tile[at] =
          mul_add(load(left + (at % kVectors * kLanes)), right[at / kVectors], tile[at]).lanes;
  }
#pragma GCC unroll 24
  for (Index at = 0; at < kWidth * kVectors; ++at) {
    double* const to = sum + (at / kVectors * stride) + (at % kVectors * kLanes);
    store(mul_add(tile[at], factor, load(to)), to);
  }
}

/// The part of a product that one stretch of the inner dimension gives.
struct Slice {
  void add_band(Index top) const {
    const Index bottom = std::min(top + kBand, sum.rows());
    if ((left.zeros == Zeros::above && first >= bottom) ||
        (left.zeros == Zeros::below && first + depth <= top))
      return;
    const auto band = allocate<double>(round_up(bottom - top, kHeight) * depth);
    pack<kHeight>(left.data + (top * left.row_stride) + (first * left.column_stride), bottom - top,
                  left.row_stride, depth, left.column_stride, band.get());
    for (Index j = 0; j < sum.cols(); j += kWidth) {
      for (Index i = top; i < bottom; i += kHeight) {
        if (!options.lower || i + kHeight > j) add_at(i, j, band.get() + ((i - top) * depth));
      }
    }
  }

  void add_at(Index i, Index j, const double* strip) const {
    const Index from = std::max({left.zeros == Zeros::below ? i - first : 0,
                                 right.zeros == Zeros::above ? j - first : 0, Index{0}});
    const Index to = std::min(left.zeros == Zeros::above ? i + kHeight - first : depth, depth);
    if (from >= to) return;
    const auto add_to = [&](double* target, Index stride) {
      add_tile(strip + (from * kHeight), packed + (j * depth) + (from * kWidth), to - from,
               options.factor, target, stride);
    };
    if (i + kHeight <= sum.rows() && j + kWidth <= sum.cols() &&
        (!options.lower || i >= j + kWidth))
      return add_to(&sum(i, j), sum.outerStride());
    double whole[kWidth][kHeight]{};
    add_to(whole[0], kHeight);
    for (Index column = j; column < std::min(j + kWidth, sum.cols()); ++column) {
      const Index end = std::min(i + kHeight, sum.rows());
      for (Index row = options.lower ? std::max(i, column) : i; row < end; ++row)
        sum(row, column) += whole[column - j][row - i];
    }
  }

  Eigen::Ref<Matrix>& sum;
  const Operand& left;
  const Operand& right;
  const ProductOptions& options;
  const double* packed;  ///< the right operand
  Index first;
  Index depth;
};

}  // namespace

void product_for_target(Eigen::Ref<Matrix>& sum, const Operand& left, const Operand& right,
                        const ProductOptions& options) {
  constexpr Index kWorthSharing = 2'000'000;
  const Index bands = parts_for(sum.rows(), kBand);
  const auto packed =
      allocate<double>(round_up(sum.cols(), kWidth) * std::min(kDepth, left.columns));
  for (Index first = 0; first < left.columns; first += kDepth) {
    const Slice slice{
        sum, left, right, options, packed.get(), first, std::min(kDepth, left.columns - first)};
    pack<kWidth>(right.data + (first * right.row_stride), sum.cols(), right.column_stride,
                 slice.depth, right.row_stride, packed.get());
    const auto work = [&](std::size_t band) {
      slice.add_band((bands - 1 - static_cast<Index>(band)) * kBand);
    };
    if (options.workers != nullptr && sum.size() * slice.depth > kWorthSharing) {
      options.workers->for_each(bands, work);
    } else {
      for (Index band = 0; band < bands; ++band) work(band);
    }
  }
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit {
namespace {

LINKFIT_DISPATCH(void, product,
                 (Eigen::Ref<Matrix> & sum, const Operand& left, const Operand& right,
                  const ProductOptions& options),
                 (sum, left, right, options))

}  // namespace

void add_product(Eigen::Ref<Matrix> sum, const Operand& left, const Operand& right,
                 const ProductOptions& options) {
  if (sum.size() > 0 && left.columns > 0) product(sum, left, right, options);
}

}  // namespace linkfit
#endif
