#include "table/read.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace linkfit {
namespace {

template <class Out, class Map>
void pick(const Column& column, Rows rows, Out* __restrict out, Map map) {
  with_values(column, [=](const auto* __restrict values) {
    if (const std::size_t stride = column.stride; stride != 1) {
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = map(values[rows[i] * stride]);
      return;
    }
    values += rows.first;
    if (rows.picks == nullptr) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = map(values[i]);
      return;
    }
    // Picks mostly come in runs, and a run is copied in vectors.
    constexpr std::size_t kRun = 8;
    std::size_t i = 0;
    for (; i + kRun <= rows.count; i += kRun) {
      const std::uint32_t* picks = rows.picks + i;
      if (picks[kRun - 1] - picks[0] == kRun - 1) {
        const auto* run = values + picks[0];
        for (std::size_t j = 0; j < kRun; ++j) out[i + j] = map(run[j]);
      } else {
        for (std::size_t j = 0; j < kRun; ++j) out[i + j] = map(values[picks[j]]);
      }
    }
    for (; i < rows.count; ++i) out[i] = map(values[rows.picks[i]]);
  });
}

template <class Out>
void convert(const Column& column, Rows rows, Out missing, Out* out) {
  pick(column, rows, out, [](auto value) { return static_cast<Out>(+value); });
  if (column.validity == nullptr) return;
  for (std::size_t i = 0; i < rows.count; ++i) {
    const std::size_t bit = column.validity_offset + rows[i];
    if (((column.validity[bit / 8] >> (bit % 8)) & 1) == 0) out[i] = missing;
  }
}

void write_out(const Column& column, Rows rows, double* out) {
  std::fill_n(out, rows.count, 0.0);
  if (rows.count == 0) return;
  const std::span at(column.entry_rows, column.entries);
  with_values(column, [=](const auto* values) {
    std::size_t i = 0;
    for (std::size_t k =
             std::ranges::lower_bound(at, static_cast<std::int64_t>(rows[0])) - at.begin();
         k < at.size() && std::cmp_less_equal(at[k], rows[rows.count - 1]); ++k) {
      const auto row = static_cast<std::size_t>(at[k]);
      if (rows.picks == nullptr) i = row - rows.first;
      while (rows[i] < row) ++i;
      if (rows[i] == row) out[i] = static_cast<double>(values[k]);
    }
  });
}

}  // namespace

bool is_sparse_and_finite(const Column& column) {
  return column.entry_rows != nullptr && with_values(column, [&](const auto* values) {
           return std::all_of(values, values + column.entries,
                              [](auto value) { return std::isfinite(static_cast<double>(value)); });
         });
}

const double* read_numbers(const Column& column, Rows rows, double* buffer) {
  if (column.entry_rows != nullptr) {
    write_out(column, rows, buffer);
    return buffer;
  }
  if (holds_plain_doubles(column) && column.validity == nullptr && rows.picks == nullptr) {
    return static_cast<const double*>(column.values) + rows.first;
  }
  convert(column, rows, std::numeric_limits<double>::quiet_NaN(), buffer);
  return buffer;
}

void read_codes(const Column& column, Rows rows, std::int32_t* codes) {
  convert(column, rows, -1, codes);
}

void count_levels(const Column& column, std::int32_t first, Rows rows, std::int32_t* levels) {
  pick(column, rows, levels, [=](auto code) { return static_cast<std::int32_t>(+code) - first; });
}

void look_up_levels(const Column& column, const std::int32_t* level_of_code, Rows rows,
                    std::int32_t* levels) {
  pick(column, rows, levels,
       [=](auto code) { return level_of_code[static_cast<std::size_t>(+code)]; });
}

void prefetch(const Column& column, Rows rows) {
  if (column.entry_rows != nullptr) return;
  with_values(column, [=](const auto* values) {
    for (std::size_t i = 0; i < rows.count; i += 8)
      __builtin_prefetch(values + (rows[i] * column.stride));
  });
}

}  // namespace linkfit
