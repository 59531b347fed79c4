#include "base/simd.h"
#include "pass/coupling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pass/coupling_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace linkfit::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// With `Pair` there are two factors, and the inner loops fall away.
template <std::size_t Width, bool Pair>
void sweep_rows(const Coupling& coupling, const Sweep& sweep, std::size_t first, std::size_t end) {
  const hn::CappedTag<double, Width> d;
  const std::size_t others = Pair ? 1 : coupling.crossing->factors() - 1;
  const std::int32_t* const cells = coupling.crossing->minor_cells.get();
  const double* const w = coupling.weights.get();
  for (std::size_t cell = first; cell < end; ++cell) {
    const std::size_t from = coupling.crossing->starts[cell];
    const std::size_t to = coupling.crossing->starts[cell + 1];
    for (std::size_t lane = 0; lane < Width; lane += hn::Lanes(d)) {
      const double* const values = sweep.values + lane;
      double* const minor_sums = sweep.minor_sums + lane;
      const auto at = [&](std::size_t row, std::size_t k) {
        return Width * static_cast<std::size_t>(cells[(row * others) + k]);
      };
      const auto of_row = [&](std::size_t row) {
        auto u = hn::LoadU(d, values + at(row, 0));
        for (std::size_t k = 1; k < others; ++k) u = hn::Add(u, hn::LoadU(d, values + at(row, k)));
        return u;
      };
      auto even = hn::Zero(d);
      auto odd = hn::Zero(d);
      std::size_t row = from;
      for (; row + 2 <= to; row += 2) {
        even = hn::MulAdd(hn::Set(d, w[row]), of_row(row), even);
        odd = hn::MulAdd(hn::Set(d, w[row + 1]), of_row(row + 1), odd);
      }
      if (row < to) even = hn::MulAdd(hn::Set(d, w[row]), of_row(row), even);
      const auto sum = hn::Add(even, odd);
      const std::size_t own = (Width * cell) + lane;
      hn::StoreU(sum, d, sweep.major_sums + own);
      const auto base = sweep.base != nullptr ? hn::LoadU(d, sweep.base + own) : hn::Zero(d);
      const auto t = hn::NegMulAdd(hn::Set(d, sweep.scale[cell]), sum, base);
      for (row = from; row < to; ++row) {
        const auto all = Pair ? t : hn::Add(t, of_row(row));
        for (std::size_t k = 0; k < others; ++k) {
          double* const target = minor_sums + at(row, k);
          const auto rest = Pair ? t : hn::Sub(all, hn::LoadU(d, values + at(row, k)));
          hn::StoreU(hn::MulAdd(hn::Set(d, w[row]), rest, hn::LoadU(d, target)), d, target);
        }
      }
    }
  }
}

}  // namespace

void sweep_cells_for_target(const Coupling& coupling, const Sweep& sweep, int first, int end) {
  const bool pair = coupling.crossing->factors() == 2;
  if (sweep.width == 1)
    return (pair ? sweep_rows<1, true> : sweep_rows<1, false>)(coupling, sweep, first, end);
  (pair ? sweep_rows<kSweepWidth, true> : sweep_rows<kSweepWidth, false>)(coupling, sweep, first,
                                                                          end);
}

}  // namespace linkfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit {
LINKFIT_DISPATCH(void, sweep_cells,
                 (const Coupling& coupling, const Sweep& sweep, int first, int end),
                 (coupling, sweep, first, end))
}  // namespace linkfit
#endif
