#include "table/read.h"

#include <limits>

namespace linkfit {
namespace {

template <class Out>
void convert(const Column& column, Rows rows, Out missing, Out* __restrict out) {
  with_values(column, [&](const auto* values) {
    values += rows.first;
    if (rows.picks == nullptr) {
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = static_cast<Out>(+values[i]);
    } else {
      for (std::size_t i = 0; i < rows.count; ++i) out[i] = static_cast<Out>(+values[rows.picks[i]]);
    }
  });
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

}  // namespace linkfit
