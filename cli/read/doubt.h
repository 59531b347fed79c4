#pragma once

#include <string>
#include <vector>

#include "read/columns.h"

namespace linkfit::cli {

/// Why a text column is probably not a set of categories, as a whole message; or nothing.
std::string find_doubt(const std::string& name, const std::vector<Part>& parts, std::size_t column);

/// The same for a column that its file stores as text, where options cannot change the reading.
std::string find_stored_doubt(const std::string& name, const std::vector<Part>& parts,
                              std::size_t column);

}  // namespace linkfit::cli
