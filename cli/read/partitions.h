#pragma once

// Columns that the paths of a folder's files hold, as in year=2024/region=north/part-0.parquet.

#include <vector>

#include "read/input.h"
#include "read/read.h"

namespace linkfit::cli {

class Partitions {
 public:
  /// Refuses files whose paths have different keys.
  Partitions(const std::vector<Input>& inputs, const ReadOptions& options);

  /// A file's own names, then the keys that are not among them.
  [[nodiscard]] std::vector<std::string> after(std::vector<std::string> names) const;
  /// Adds a key's column to the rows of one of the inputs.
  void add(const std::string& key, std::size_t input, std::vector<Field>& fields,
           std::vector<Batch>& batches) const;

 private:
  std::vector<std::string> keys_;
  Table values_;  ///< a row for each input
};

}  // namespace linkfit::cli
