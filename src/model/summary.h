#pragma once

// The words of a fit's summary that other results share.

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/state.h"

namespace linkfit {

/// A column of a table: `cell`, a function or a member, of each row.
template <class Row, class Cell>
auto cells_of(const std::vector<Row>& rows, Cell cell) {
  std::vector<std::decay_t<std::invoke_result_t<Cell, const Row&>>> cells;
  cells.reserve(rows.size());
  for (const Row& row : rows) cells.push_back(std::invoke(cell, row));
  return cells;
}

/// "Lower 95%" and "Upper 95%".
std::pair<std::string, std::string> limit_labels(double level);

/// A number for a sentence.
std::string brief(double value, int digits = 5);

/// A whole number, for programs.
NamedValue whole_number(std::string key, double value);

/// Refuses a seed that a result cannot show.
NamedValue seed_value(std::uint64_t seed);

/// The model in a few lines: its formulas, family, options and rows.
std::vector<Line> heading_of(const ModelState& model);

/// What the table of one part of the model is about; empty if the model has only the one.
std::string title_of(const ModelState& model, Predictor::Role role);

/// What exp(coefficient) is in that part; empty for thresholds and plain parameters. Refuses a link
/// under which it is no ratio.
std::string ratio_name(const ModelState& model, Predictor::Role role);

}  // namespace linkfit
