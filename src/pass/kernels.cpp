#include "pass/kernels.h"

#include <algorithm>
#include <cmath>

#include "base/rounding.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pass/kernels.cpp"
#include <hwy/foreach_target.h>

#include "family/kernel-inl.h"
#include "pass/gram-inl.h"

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

/// Columns are taken this many at a time, so that the array they meet is loaded less often.
constexpr std::size_t kBundle = 4;

/// Calls `work<N>(first)` for bundles of N columns that cover `count`.
template <class Work>
HWY_INLINE void in_bundles(std::size_t count, Work work) {
  std::size_t first = 0;
  for (; first + kBundle <= count; first += kBundle) work.template operator()<kBundle>(first);
  if (count - first == 3) work.template operator()<3>(first);
  if (count - first == 2) work.template operator()<2>(first);
  if (count - first == 1) work.template operator()<1>(first);
}

/// `T` is the panel's type, or void for no panel.
template <class T>
void combine(std::span<const DenseColumn> columns, const double* weights, std::size_t rows,
             double* sum, T* panel, double* extents) {
  in_bundles(columns.size(), [=]<std::size_t N>(std::size_t first) LINKFIT_INLINE_LAMBDA {
    const double* values[N];
    Real centre[N];
    Real scale[N];
    Real weight[N];
    Real extent[N]{};
    for (std::size_t j = 0; j < N; ++j) {
      const DenseColumn& column = columns[first + j];
      values[j] = column.values;
      centre[j] = column.centre;
      scale[j] = column.scale;
      weight[j] = weights[first + j] * column.scale;
    }
    for (std::size_t row = 0; row < rows; row += kLanes) {
      Real total = load(sum + row);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < N; ++j) {
        const Real centred = load(values[j] + row) - centre[j];
        total = mul_add(centred, weight[j], total);
        if constexpr (!std::is_void_v<T>) {
          const Real scaled = centred * scale[j];
          store_as(scaled, panel + ((first + j) * kBlockStride) + row);
          extent[j] = max(extent[j], abs(scaled));
        }
      }
      store(total, sum + row);
    }
    if constexpr (!std::is_void_v<T>) {
      for (std::size_t j = 0; j < N; ++j) {
        double* kept = extents + ((first + j) * kLanes);
        store(max(load(kept), extent[j]), kept);
      }
    }
  });
}

/// Turns vectors that run down the rows into vectors that run across the columns.
template <class D>
HWY_INLINE void transpose(D d, hn::Vec<D> (&square)[kLanes]) {
  if constexpr (hn::MaxLanes(D{}) > 1) {
#pragma GCC unroll 4
    for (std::size_t round = 1; round < kLanes; round *= 2) {
      hn::Vec<D> dealt[kLanes];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kLanes / 2; ++i) {
        dealt[i] = ConcatEven(d, square[(2 * i) + 1], square[2 * i]);
        dealt[(kLanes / 2) + i] = ConcatOdd(d, square[(2 * i) + 1], square[2 * i]);
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kLanes; ++i) square[i] = dealt[i];
    }
  }
}

/// `scatter_rows` for `Vectors` vectors of each table's row, from column `first`.
template <std::size_t Vectors>
void scatter_lines(std::span<const DenseColumn> columns, const double* w,
                   std::span<const double* const> extras, std::size_t rows,
                   std::span<const SparseTarget> targets, std::size_t first, std::size_t width) {
  for (std::size_t row = 0; row < rows; row += kLanes) {
    const Real weight = load(w + row);
    hn::Vec<Doubles> squares[Vectors][kLanes];
#pragma GCC unroll 8
    for (std::size_t j = 0; j < Vectors * kLanes; ++j) {
      Real values = 0.0;
      if (first + j < columns.size()) {
        const DenseColumn& column = columns[first + j];
        values = (load(column.values + row) - column.centre) * column.scale * weight;
      } else if (first + j - columns.size() < extras.size()) {
        values = load(extras[first + j - columns.size()] + row);
      }
      squares[j / kLanes][j % kLanes] = values.lanes;
    }
#pragma GCC unroll 2
    for (auto& square : squares) transpose(Doubles{}, square);
    for (const SparseTarget& target : targets) {
      const auto [cells, values] = target.columns;
      double* const table = target.table + first;
      const auto add = [&](auto scaled) LINKFIT_INLINE_LAMBDA {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kLanes; ++i) {
          double* sums = table + (static_cast<std::uint32_t>(cells[row + i]) * width);
#pragma GCC unroll 2
          for (std::size_t v = 0; v < Vectors; ++v, sums += kLanes)
            store(load(sums) + scaled(Real(squares[v][i]), i), sums);
        }
      };
      if (values == nullptr) {
        add([](Real x, std::size_t) LINKFIT_INLINE_LAMBDA { return x; });
      } else {
        add([&](Real x, std::size_t i) LINKFIT_INLINE_LAMBDA { return x * values[row + i]; });
      }
    }
  }
}

class TargetKernels final : public Kernels {
 public:
  [[nodiscard]] std::size_t lanes() const override { return kLanes; }

  void combine(std::span<const DenseColumn> columns, const double* weights, std::size_t rows,
               double* sum) const override {
    HWY_NAMESPACE::combine<void>(columns, weights, rows, sum, nullptr, nullptr);
  }

  void combine_and_pack(std::span<const DenseColumn> columns, const double* weights,
                        std::size_t rows, double* sum, const Panel& panel,
                        double* extents) const override {
    const auto pack = [&]<class T>(T* values) {
      HWY_NAMESPACE::combine(columns, weights, rows, sum, values, extents);
      if (columns.size() < panel.columns)
        std::fill_n(values + (columns.size() * kBlockStride), rows, 0);
    };
    panel.single ? pack(static_cast<float*>(panel.values))
                 : pack(static_cast<double*>(panel.values));
  }

  void project(std::span<const DenseColumn> columns, const double* r, std::size_t rows,
               double* out) const override {
    in_bundles(columns.size(), [=]<std::size_t N>(std::size_t first) LINKFIT_INLINE_LAMBDA {
      hn::Vec<Doubles> sums[N];
      for (auto& sum : sums) sum = Real(0.0).lanes;
      for (std::size_t row = 0; row < rows; row += kLanes) {
        const Real residual = load(r + row);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < N; ++j) {
          const DenseColumn& column = columns[first + j];
          sums[j] = mul_add(load(column.values + row) - column.centre, residual, sums[j]).lanes;
        }
      }
      double totals[N + kLanes];
      sum_each<N, kLanes>(Doubles{}, sums, totals);
      for (std::size_t j = 0; j < N; ++j) out[first + j] += totals[j] * columns[first + j].scale;
    });
  }

  void cross_products(const Panel& a, const Panel& b, const double* w, std::size_t rows,
                      double* out, void* scratch,
                      std::span<const double* const> upcoming) const override {
    if (a.single) {
      HWY_NAMESPACE::cross_products(a, b, w, rows, out, static_cast<float*>(scratch), upcoming);
    } else {
      HWY_NAMESPACE::cross_products(a, b, w, rows, out, static_cast<double*>(scratch), upcoming);
    }
  }

  void scatter_rows(std::span<const DenseColumn> columns, const double* w,
                    std::span<const double* const> extras, std::size_t rows,
                    std::span<const SparseTarget> targets) const override {
    const std::size_t width = round_up(columns.size() + extras.size(), kLanes);
    constexpr std::size_t kVectors = kLanes < kLineRows ? 2 : 1;
    std::size_t first = 0;
    for (; first + (kVectors * kLanes) <= width; first += kVectors * kLanes)
      scatter_lines<kVectors>(columns, w, extras, rows, targets, first, width);
    if (first < width) scatter_lines<1>(columns, w, extras, rows, targets, first, width);
  }

  [[nodiscard]] double sum(const double* values, std::size_t rows) const override {
    Real total = 0.0;
    for (std::size_t row = 0; row < rows; row += kLanes) total += load(values + row);
    return sum_of_lanes(total);
  }

  [[nodiscard]] RowTotals totals(const double* eta, const double* w,
                                 std::size_t rows) const override {
    Real weight = 0.0;
    Real magnitude = 0.0;
    Real check = 0.0;
    for (std::size_t row = 0; row < rows; row += kLanes) {
      const Real size = abs(load(w + row));
      const Real predictor = load(eta + row);
      weight += size;
      magnitude += size * square(predictor);
      check += predictor * 0.0;
    }
    return {sum_of_lanes(weight), sum_of_lanes(magnitude), sum_of_lanes(check) == 0};
  }

  [[nodiscard]] double pearson(const double* score, const double* w,
                               std::size_t rows) const override {
    Real total = 0.0;
    for (std::size_t row = 0; row < rows; row += kLanes) {
      const Real squared = square(load(score + row));
      total += select(squared > 0.0, squared / load(w + row), 0.0);
    }
    return sum_of_lanes(total);
  }

  [[nodiscard]] ResponseSummary summarise(const Responses& rows) const override {
    const auto fractional = [](Real x) LINKFIT_INLINE_LAMBDA {
      return abs(x - round(x)) - (1e-9 * abs(x));
    };
    const Real pivot = rows.y[0];
    Real count = 0.0;
    Real weight = 0.0;
    Real zero_weight = 0.0;
    Real shifted = 0.0;
    Real squares = 0.0;
    Real least = pivot;
    Real most = pivot;
    Real fraction = 0.0;
    Real fraction_of_successes = 0.0;
    for (std::size_t i = 0; i < rows.count; i += kLanes) {
      const Real y = load(rows.y + i);
      const Real prior = load_or_one(rows.weight, i);
      const Real w = prior * load_or_one(rows.freq, i);
      count += load_or_one(rows.freq, i);
      weight += w;
      zero_weight += select(equal(y, 0.0), w, 0.0);
      shifted += w * (y - pivot);
      squares += w * square(y - pivot);
      least = min(least, y);
      most = max(most, y);
      fraction = max(fraction, abs(y - round(y)) - (1e-15 * abs(y)));
      const Real trials = rows.second != nullptr ? load(rows.second + i) : prior;
      fraction_of_successes = max(fraction_of_successes, fractional(y * trials));
    }
    const double total = sum_of_lanes(weight);
    const double shift = sum_of_lanes(shifted) / total;
    return {.count = sum_of_lanes(count),
            .weight = total,
            .mean = rows.y[0] + shift,
            .sum_of_squares = std::max(sum_of_lanes(squares) - (total * shift * shift), 0.0),
            .zero_weight = sum_of_lanes(zero_weight),
            .least = -max_of_lanes(-least),
            .most = max_of_lanes(most),
            .fractional = max_of_lanes(fraction) > 0,
            // A proportion typed with three decimals still counts as whole successes.
            .fractional_successes = max_of_lanes(fraction_of_successes) > 1e-3};
  }
};

}  // namespace

const Kernels& kernels_for_target() {
  static const TargetKernels kKernels;
  return kKernels;
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit {
LINKFIT_DISPATCH(const Kernels&, kernels, (), ())
}  // namespace linkfit
#endif
