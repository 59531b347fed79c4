#pragma once

// A fitted model on new rows: what prediction and simulation share.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"
#include "pass/block.h"

namespace linkfit {

std::size_t count_rows(const Source& data);

/// Columns of the data to show beside a result. `taken` are the result's own keys.
std::vector<ResultColumn> kept_columns(const Source& data, const std::vector<std::string>& names,
                                       const std::vector<ResultColumn>& taken);

/// Reads the option `unseen`.
Unseen unseen_of(const std::string& option, Unseen usual);
/// Says what was done with the rows. `model` is the one that lacks their levels.
std::vector<Note> unseen_notes(const UnseenRows& rows, std::string_view model);

/// How far `ModelState::unestimable` may move a row about which the data still speak.
double estimable_tolerance(const ModelState& model);

/// "1 row" or "2 rows".
std::string some_rows(std::size_t count);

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

/// How many of the rows that were shown are of each kind.
struct RowTally {
  std::size_t complete = 0;
  std::size_t unestimable = 0;
  std::size_t at_limit = 0;
  std::size_t strangers = 0;  ///< in a group that the model has not seen
};

/// Shows the kept rows of the frames, from several threads at once. `value_of_level` is for a
/// response that is a factor, if that is to be loaded.
RowTally visit_frames(const ModelState& model, const Frames& frames, Groups groups,
                      std::span<const double> value_of_level, Workers& workers,
                      const std::function<void(ModelRows&)>& use);

/// Shows the complete rows of `data`, from several threads at once, and gives the notes on those
/// that are incomplete, not estimable or at a limit.
std::vector<Note> visit_rows(const ModelState& model, const Source& data, Use purpose,
                             std::size_t rows, const Control& control,
                             const std::function<void(ModelRows&)>& use);

}  // namespace linkfit
