#pragma once

// Dealing rows into the folds of a cross-validation.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "linkfit/table.h"

namespace linkfit {

/// Folds of nearly equal numbers of rows. They depend on the seed, the rows and their groups alone.
struct Folds {
  /// `kept` is 1 for each row of `data` that is to be dealt. Rows with the same value in the column
  /// `group`, if one is named, share a fold. Without `wanted` there are 10 folds, or as many as
  /// there are rows or groups. Refuses a count out of range, and a kept row without a group.
  Folds(const Source& data, std::span<const std::uint8_t> kept, std::optional<int> wanted,
        const std::string& group, std::uint64_t seed);

  int count = 0;
  std::vector<std::int32_t> of_row;  ///< from 0; -1 for a row that is not kept
};

}  // namespace linkfit
