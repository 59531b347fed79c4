#include "table/read.h"

#include <limits>

namespace linkfit {
namespace {

template <class Out, class Map>
void pick(const Column& column, Rows rows, Out* __restrict out, Map map) {
  with_values(column, [=](const auto* values) {
    values += rows.first;
    if (rows.picks == nullptr) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = map(values[i]);
    } else {
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = map(values[rows.picks[i]]);
    }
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

}  // namespace

const double* read_numbers(const Column& column, Rows rows, double* buffer) {
  if (column.storage == Storage::float64 && column.validity == nullptr && rows.picks == nullptr) {
    return static_cast<const double*>(column.values) + rows.first;
  }
  convert(column, rows, std::numeric_limits<double>::quiet_NaN(), buffer);
  return buffer;
}

void read_codes(const Column& column, Rows rows, std::int32_t* codes) {
  convert(column, rows, -1, codes);
}

void read_levels(const Column& column, const std::int32_t* level_of_code, Rows rows,
                 std::int32_t* levels) {
  pick(column, rows, levels,
       [=](auto code) { return level_of_code[static_cast<std::size_t>(+code)]; });
}

}  // namespace linkfit
