#pragma once

// From cells to typed columns. A column is read as numbers until one of its cells is not one, and
// is then read again as text.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "linkfit/spill.h"
#include "linkfit/table.h"
#include "read/cells.h"
#include "read/read.h"

namespace linkfit::cli {

/// The places among `names` of the picked columns, in the file's order. Refuses a name that is
/// absent or repeated. `source` names the file.
std::vector<std::size_t> find_columns(const std::vector<std::string>& names,
                                      const std::vector<std::string>& picked,
                                      const std::string& source);

/// The places among another file's `names` of the columns at `places` in the first file.
std::vector<std::size_t> match_columns(const std::vector<std::string>& first_names,
                                       const std::vector<std::size_t>& places,
                                       const std::vector<std::string>& names,
                                       const std::string& source);

/// Converts cells straight into the memory of one batch.
class BatchBuilder {
 public:
  /// There is room for `capacity` rows. `is_text` has an entry for each column.
  BatchBuilder(std::size_t capacity, const std::vector<bool>& is_text, const CellRules& rules);

  /// Writes a column's next cells, which `each_cell` passes to the function that it is given.
  /// False if a column of numbers met text.
  template <class EachCell>
  bool write(std::size_t column, EachCell each_cell) {
    Target& target = targets_[column];
    if (target.text) {
      auto* code = static_cast<std::int32_t*>(target.values) + rows_;
      each_cell([&](std::string_view cell) { *code++ = encode(*target.text, cell); });
      return true;
    }
    auto* number = static_cast<double*>(target.values) + rows_;
    bool all_numbers = true;
    each_cell([&](std::string_view cell) {
      double value = 0;
      if (!rules_.read_number(cell, value)) all_numbers = false;
      *number++ = value;
    });
    return all_numbers;
  }
  /// Moves past the rows that every column has been given.
  void advance(std::size_t rows) { rows_ += rows; }

  Batch finish() &&;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  struct Dictionary {
    std::unordered_map<std::string, std::int32_t, Hash, std::equal_to<>> code_of;
    Labels labels;
  };
  struct Target {
    void* values;
    std::unique_ptr<Dictionary> text;
  };
  std::int32_t encode(Dictionary& dictionary, std::string_view cell) const;

  const CellRules& rules_;
  std::shared_ptr<char> memory_;
  std::vector<Target> targets_;
  std::size_t rows_ = 0;
};

/// The rows that came from one file, or from none if `source` is empty.
struct Part {
  std::string source{};
  char decimal = '.';
  std::vector<Batch> batches{};
};

/// Joins parts that a `BatchBuilder` made, and settles what each text column is: logical values,
/// categories, or something doubtful.
Table settle_columns(const std::vector<std::string>& names, std::vector<Part> parts,
                     const ReadOptions& options, Spill* spill = nullptr);

/// Joins parts whose fields are known.
Table join(std::vector<Field> fields, std::vector<Part> parts);

bool wanted_as_text(const std::string& name, const ReadOptions& options);

}  // namespace linkfit::cli
