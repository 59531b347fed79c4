#pragma once

#include <vector>

#include "read/input.h"
#include "read/read.h"

namespace linkfit::cli {

/// Reads delimited text and workbooks, whose cells have no types until all are seen.
Data read_delimited(const std::vector<Input>& inputs, const PickColumns& pick,
                    const ReadOptions& options);

}  // namespace linkfit::cli
