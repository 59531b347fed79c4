#pragma once

// A source as one table for each level of a column.

#include <span>

#include "base/workers.h"
#include "linkfit/table.h"

namespace linkfit {

struct Split {
  /// Copies the fields at the indices `columns`. Rows keep their order within a level.
  Split(const Source& data, std::size_t by, std::span<const std::size_t> columns, Workers& workers);

  Labels levels;  ///< in the order that a factor would have
  std::vector<Table> tables;
  std::size_t missing = 0;  ///< rows without a level
};

}  // namespace linkfit
