#pragma once

// Reading a column's values, whatever its storage.

#include <cstddef>
#include <cstdint>

#include "linkfit/table.h"

namespace linkfit {

/// Some rows of a batch: `first + picks[i]`, or `first + i` without picks. Picks rise.
struct Rows {
  std::size_t first = 0;
  std::size_t count = 0;
  const std::uint32_t* picks = nullptr;

  [[nodiscard]] std::size_t operator[](std::size_t i) const {
    return first + (picks != nullptr ? picks[i] : i);
  }
};

/// Calls `use` with the column's values as a pointer of their own type.
template <class Use>
decltype(auto) with_values(const Column& column, Use&& use) {
  const void* values = column.values;
  switch (column.storage) {
    using enum Storage;
    case float32:
      return use(static_cast<const float*>(values));
    case int8:
      return use(static_cast<const std::int8_t*>(values));
    case int16:
      return use(static_cast<const std::int16_t*>(values));
    case int32:
      return use(static_cast<const std::int32_t*>(values));
    case int64:
      return use(static_cast<const std::int64_t*>(values));
    case uint8:
      return use(static_cast<const std::uint8_t*>(values));
    case uint16:
      return use(static_cast<const std::uint16_t*>(values));
    case uint32:
      return use(static_cast<const std::uint32_t*>(values));
    case uint64:
      return use(static_cast<const std::uint64_t*>(values));
    case float64:
      break;
  }
  return use(static_cast<const double*>(values));
}

/// Its values can be viewed where they lie.
inline bool holds_plain_doubles(const Column& column) {
  return column.storage == Storage::float64 && column.stride == 1 && column.entry_rows == nullptr;
}

/// The rows as doubles, NaN where the validity bitmap says so. The result points into the column
/// where it can, and otherwise at `buffer`, which has room for `rows.count` values.
const double* read_numbers(const Column& column, Rows rows, double* buffer);

/// The column is sparse, and none of its entries is missing or infinite.
bool is_sparse_and_finite(const Column& column);

/// The codes of a text or logical column, negative where missing.
void read_codes(const Column& column, Rows rows, std::int32_t* codes);

/// The levels of rows that are known not to be missing: `level_of_code[code]`, or `code - first`.
void look_up_levels(const Column& column, const std::int32_t* level_of_code, Rows rows,
                    std::int32_t* levels);
void count_levels(const Column& column, std::int32_t first, Rows rows, std::int32_t* levels);

/// Asks for picked rows to be brought into cache, since the processor cannot foresee them.
void prefetch(const Column& column, Rows rows);

}  // namespace linkfit
