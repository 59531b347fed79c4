#include "read/totals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"

namespace linkfit::cli {
namespace {

bool is_total_label(const std::string& cell) {
  constexpr std::array<std::string_view, 12> kLabels{
      "total", "totals", "grand total", "subtotal", "sum",    "overall total",
      "summe", "gesamt", "totale",      "totaal",   "totalt", "suma"};
  std::string label = lower(cell);
  if (label.ends_with(':')) label.pop_back();
  return std::ranges::find(kLabels, label) != kLabels.end();
}

struct Sum {
  double value = 0;
  std::size_t terms = 0;  ///< that are neither zero nor missing
};

/// Of the rows from `first` up to `last` in a column of numbers.
Sum sum_of(const Part& part, std::size_t column, std::size_t first, std::size_t last) {
  Sum sum;
  std::size_t start = 0;
  for (const Batch& batch : part.batches) {
    const auto* values = static_cast<const double*>(batch.columns[column].values);
    for (std::size_t row = std::max(first, start); row < std::min(last, start + batch.rows);
         ++row) {
      const double value = values[row - start];
      sum.value += std::isnan(value) ? 0 : value;
      sum.terms += static_cast<std::size_t>(std::abs(value) > 0);
    }
    if (batch.release) batch.release();
    start += batch.rows;
  }
  return sum;
}

/// Whether a row is the sum of those below it (if it is the first) or above it. With a label, one
/// column that agrees to rounding shows it; without, all must agree, over too many terms for
/// chance.
bool sums_the_others(const Part& part, std::size_t row, std::size_t rows, bool labelled) {
  constexpr std::size_t kBeyondChance = 10;
  const std::vector<Column>& columns = part.batches.front().columns;
  std::size_t terms = 0;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].labels) continue;
    const Sum own = sum_of(part, column, row, row + 1);
    if (own.terms == 0) continue;
    const Sum others = row == 0 ? sum_of(part, column, 1, rows) : sum_of(part, column, 0, row);
    const bool agrees = std::abs((others.value / own.value) - 1) <= (labelled ? 1e-3 : 1e-9);
    if (!agrees && !labelled) return false;
    if (agrees && others.terms > 1) terms += others.terms;
  }
  return terms >= (labelled ? 2 : kBeyondChance);
}

void check_row(const Part& part, const Layout& layout, const Record& record, std::size_t row,
               std::size_t rows, std::vector<Note>& notes) {
  const auto label = std::ranges::find_if(record.cells, is_total_label);
  const std::size_t place = label - record.cells.begin();
  // What the column holds in the other sampled rows.
  std::size_t alike = 0;
  std::size_t numbers = 0;
  for (std::size_t other = 0; other < layout.sample.size(); ++other) {
    const std::vector<std::string>& cells = layout.sample[other].cells;
    if (other == row || label == record.cells.end() || place >= cells.size()) continue;
    alike += cells[place] == *label ? 1 : 0;
    numbers += is_number(cells[place], part.decimal) ? 1 : 0;
  }
  // A word that other rows have too is a level, as in "total" and "partial".
  const bool labelled = label != record.cells.end() && alike == 0;
  if (2 * numbers > layout.sample.size() || sums_the_others(part, row, rows, labelled)) {
    refuse("Row {} of {} is a totals row{}, not an observation. Remove it from the file.", row + 1,
           part.source, labelled ? fmt::format(" ({})", shown(*label)) : " (it sums the others)");
  }
  if (labelled) {
    notes.push_back({"totals_row", fmt::format("Row {} of {} says {} and was read as data. Remove "
                                               "it if it is a totals row.",
                                               row + 1, part.source, shown(*label))});
  }
}

}  // namespace

void check_totals(const Part& part, const Layout& layout, const std::vector<Record>& ending,
                  std::vector<Note>& notes) {
  std::size_t rows = 0;
  for (const Batch& batch : part.batches) rows += batch.rows;
  if (rows < 3 || layout.sample.empty()) return;
  check_row(part, layout, layout.sample.front(), 0, rows, notes);
  const std::size_t count = std::min(ending.size(), rows - 1);
  const std::size_t noted = notes.size();
  for (std::size_t back = count; back > 0; --back) {
    check_row(part, layout, ending[ending.size() - back], rows - back, rows, notes);
  }
  if (notes.size() > noted + 1) notes.resize(noted);  // the last level of sorted data
}

}  // namespace linkfit::cli
