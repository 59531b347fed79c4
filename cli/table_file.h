#pragma once

#include <cstdint>
#include <string>

#include "linkfit/result.h"

namespace linkfit::cli {

enum class TableFormat : std::uint8_t { csv, parquet };

/// From the ending of a file's name. Refuses others.
TableFormat table_format(const std::string& path);

/// The bytes of a file that holds the result's one table, of numbers.
std::string table_file(const Result& result, TableFormat format);

}  // namespace linkfit::cli
