#pragma once

// A fitted model on new rows: what prediction and simulation share.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/state.h"
#include "pass/block.h"

namespace linkfit {

std::size_t count_rows(const Source& data);

/// Columns of the data to show beside a result. `taken` are the result's own keys.
std::vector<ResultColumn> kept_columns(const Source& data, const std::vector<std::string>& names,
                                       const std::vector<ResultColumn>& taken);

/// A block of rows with their predictors.
class ModelRows {
 public:
  ModelRows(const ModelState& model, Block& block, const std::vector<Combination>& unestimable);

  [[nodiscard]] Block& block() const { return block_; }
  /// The predictors of row i, until the next call.
  std::span<double> predictors(std::size_t i);
  /// Each row's weight; for `cbind`, its trials. They are put in the value and first score of the
  /// block's row terms.
  [[nodiscard]] const double* weights() const;
  /// The data that were fitted say something about the row.
  [[nodiscard]] bool estimable(std::size_t i) const { return estimable_[i] != 0; }
  /// Separation has taken predictor k of the row to a limit.
  [[nodiscard]] bool at_limit(std::size_t k, std::size_t i) const;
  [[nodiscard]] bool at_limit(std::size_t i) const;

 private:
  const ModelState& model_;
  Block& block_;
  std::vector<double> eta_;
  std::vector<std::uint8_t> estimable_;
};

/// Shows the complete rows of `data`, from several threads at once, and gives the notes on those
/// that are incomplete, not estimable or at a limit.
std::vector<Note> visit_rows(const ModelState& model, const Source& data, Use purpose,
                             std::size_t rows, const Control& control,
                             const std::function<void(ModelRows&)>& use);

}  // namespace linkfit
