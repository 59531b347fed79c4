#pragma once

#include <functional>
#include <string>
#include <vector>

#include "linkfit/result.h"
#include "linkfit/table.h"

namespace linkfit::cli {

/// What an ambiguous file doesn't say. An empty string or -1 leaves it to the file.
struct ReadOptions {
  std::string encoding{};
  std::string delimiter{};
  std::string decimal{};
  int skip = -1;  ///< lines above the header
  std::string sheet{};
  std::vector<std::string> na{};  ///< further cells that mean "missing"
  /// Columns to read as text whatever they look like, since a model knows them as text.
  std::vector<std::string> as_text{};
  int threads = 0;
  std::string memory{};  ///< see `Spill`
  std::string needs_memory{};
};

/// Picks the columns to read from those that a file has.
using PickColumns = std::function<std::vector<std::string>(const std::vector<std::string>&)>;

struct Data {
  Table table;
  std::vector<Note> notes;  ///< what the reader passed over or assumed
};

/// Reads a file, a glob of files with the same columns, a folder of Parquet files, or standard
/// input for "-".
Data read_data(const std::string& path, const PickColumns& pick, const ReadOptions& options);

/// A table of typed cells, such as `--at` gives: `rows[i][j]` belongs to `names[j]`.
Table table_of_cells(const std::vector<std::string>& names,
                     const std::vector<std::vector<std::string>>& rows, const ReadOptions& options);

}  // namespace linkfit::cli
