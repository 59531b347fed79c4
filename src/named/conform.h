#pragma once

#include <optional>
#include <vector>

#include "linkfit/table.h"

namespace linkfit {

/// The data with the kinds that a model's inputs have, where a column holds the same thing in
/// another way: one program reads the levels 4, 6 and 8 as a factor, and another as numbers.
/// Nothing if no column needs it, or if the data is not in memory.
std::optional<Table> conformed(const Source& data, const std::vector<Field>& inputs);

}  // namespace linkfit
