#include "pass/scatter.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace linkfit {
namespace {

constexpr std::size_t kBundle = 5;

/// Calls `sweep<Valued>(bundle)` with arrays of groups that cover `groups`. Groups with values are
/// rare, and go alone.
template <class Group, class Sweep>
void in_bundles(std::span<const Group> groups, Sweep sweep) {
  while (!groups.empty()) {
    std::size_t plain = 0;
    while (plain < std::min(groups.size(), kBundle) && groups[plain].columns.values == nullptr) {
      ++plain;
    }
    const auto run = [&]<std::size_t... I>(std::index_sequence<I...>) {
      if (plain == sizeof...(I)) sweep.template operator()<false>(std::array{groups[I]...});
    };
    [&]<std::size_t... N>(std::index_sequence<N...>) {
      (run(std::make_index_sequence<N + 1>()), ...);
    }(std::make_index_sequence<kBundle>());
    if (plain == 0) sweep.template operator()<true>(std::array{groups[0]});
    groups = groups.subspan(std::max<std::size_t>(plain, 1));
  }
}

template <bool Valued>
double times_value(double x, SparseColumns columns, std::size_t i) {
  return Valued ? x * columns.values[i] : x;
}

std::size_t cell(SparseColumns columns, std::size_t i) {
  return static_cast<std::uint32_t>(columns.cells[i]);
}

}  // namespace

void gather(std::span<const SparseSource> sources, std::size_t rows, double* sum) {
  in_bundles(sources, [=]<bool Valued>(const auto bundle) {
    for (std::size_t i = 0; i < rows; ++i) {
      double total = sum[i];
      for (const auto& [columns, table] : bundle) {
        total += times_value<Valued>(table[cell(columns, i)], columns, i);
      }
      sum[i] = total;
    }
  });
}

void scatter(std::span<const SparseTarget> targets, const double* r, std::size_t rows) {
  in_bundles(targets, [=]<bool Valued>(const auto bundle) {
    for (std::size_t i = 0; i < rows; ++i) {
      const double residual = r[i];
      for (const auto& [columns, table] : bundle) {
        table[cell(columns, i)] += times_value<Valued>(residual, columns, i);
      }
    }
  });
}

void scatter_pairs(SparseColumns first, std::size_t width, std::span<const SparseTarget> targets,
                   const double* w, std::size_t rows) {
  in_bundles(targets, [=]<bool Valued>(const auto bundle) {
    for (std::size_t i = 0; i < rows; ++i) {
      const double weight = first.values != nullptr ? w[i] * first.values[i] : w[i];
      const std::size_t column = cell(first, i);
      for (const auto& [columns, table] : bundle) {
        table[(cell(columns, i) * width) + column] += times_value<Valued>(weight, columns, i);
      }
    }
  });
}

}  // namespace linkfit
