#pragma once

// Where the table is in delimited text: its delimiter, header row and decimal mark.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "read/read.h"

namespace linkfit::cli {

/// A row that is not blank.
struct Record {
  std::vector<std::string> cells;  ///< trimmed
  bool starts_quoted = false;
  std::size_t end = 0;  ///< the offset just after it
};

/// The first `most` records of the text. One without a line end is left out.
std::vector<Record> parse_records(std::string_view text, char delimiter, std::size_t most);

struct Layout {
  char delimiter = ',';
  std::vector<std::string> names{};  ///< one for each cell of a row; none if there is no header
  std::size_t body = 0;              ///< the offset just after the header
  std::vector<Record> titles{};      ///< what stands above the header, after `--skip`
  std::vector<Record> sample{};      ///< the first rows below it
  bool doubtful_header = false;      ///< it may be data, or have the real one below it
};

/// Finds the layout from the start of UTF-8 text. A wrong header cannot pass unnoticed, as it
/// lacks the names that the model asks for.
Layout find_layout(std::string_view start, const ReadOptions& options);

/// What cells say about the decimal mark. 1,5 speaks for a comma; 1,500 could be either.
struct DecimalVotes {
  void count(std::string_view cell);

  std::size_t points = 0;
  std::size_t commas = 0;
  std::string unsure_point{};  ///< the first cell like 1.500
  std::string unsure_comma{};
};

}  // namespace linkfit::cli
