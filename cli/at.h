#pragma once

#include <string>
#include <vector>

namespace linkfit::cli {

/// Rows of typed cells: `rows[i][j]` belongs to `names[j]`.
struct Points {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;
};

/// The rows that the values of `--at` stand for.
///
///     Time=6,Sex=male                    one row
///     Time=2,6,Sex=male,female           every combination: four rows
///     Time=2,Sex=male  Time=6,Sex=female  the same columns again add rows: two
///     Time=2  Time=6  Sex=male           other columns are crossed with them: two
///     City="Paris, TX"                   double quotes protect commas and equals signs
Points points_at(const std::vector<std::string>& words);

}  // namespace linkfit::cli
