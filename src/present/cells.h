#pragma once

// Cells as people read them, for every form but JSON and CSV.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "linkfit/result.h"

namespace linkfit::present {

/// The text on one line, with control characters spelt out so that none reaches a terminal.
std::string printable(std::string_view text);

/// Terms as the right-hand side of a formula.
std::string sum_of(const std::vector<std::string>& terms);

/// How many columns of a terminal the text fills.
std::size_t display_width(std::string_view text);

/// A column's cells, with numbers rounded by its style. They are made on demand, so that a long
/// table costs no memory.
class Cells {
 public:
  explicit Cells(const ResultColumn& column);

  [[nodiscard]] bool numeric() const {
    return numbers_ != nullptr && column_->style != ResultColumn::Style::verdict;
  }
  [[nodiscard]] std::string label() const;
  /// A number is like `-0.25`, `1.5e-08`, `<1e-300`, `Inf` or `NA`.
  [[nodiscard]] std::string operator[](std::size_t row) const;

 private:
  const ResultColumn* column_;
  const std::vector<double>* numbers_;
  int decimals_ = 0;  ///< shared by a column of estimates
};

/// Of the columns that people see in the table.
std::vector<Cells> cells_of(const ResultTable& table);

/// What its prose says, row by row.
std::vector<Line> prose_of(const ResultTable& table);

}  // namespace linkfit::present
