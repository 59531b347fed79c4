#pragma once

#include <vector>

#include "read/input.h"
#include "read/read.h"

namespace linkfit::cli {

/// Reads Parquet and Arrow IPC files, whose columns have types of their own.
Data read_columnar(const std::vector<Input>& inputs, const PickColumns& pick,
                   const ReadOptions& options);

}  // namespace linkfit::cli
