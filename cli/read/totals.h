#pragma once

#include <vector>

#include "read/columns.h"
#include "read/layout.h"

namespace linkfit::cli {

/// Refuses a file whose first row, or one of whose last rows, sums the others. A row that only
/// calls itself a total gets a note. `ending` holds the file's last records.
void check_totals(const Part& part, const Layout& layout, const std::vector<Record>& ending,
                  std::vector<Note>& notes);

}  // namespace linkfit::cli
