#pragma once

// A source as one table for each level of a column.

#include <span>

#include "base/workers.h"
#include "linkfit/table.h"

namespace linkfit {

/// Each row's place among the `levels` of column `by`, or -1. Refuses more than `most` levels.
std::vector<std::int32_t> levels_of_rows(const Source& data, std::size_t by, std::size_t most,
                                         Labels& levels);

struct Split {
  /// Copies the fields at the indices `columns`. Rows keep their order within a level.
  Split(const Source& data, std::size_t by, std::span<const std::size_t> columns, Workers& workers);

  Labels levels;  ///< in the order that a factor would have
  std::vector<Table> tables;
  std::size_t missing = 0;  ///< rows without a level
};

}  // namespace linkfit
