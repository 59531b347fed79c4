#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pass/effects.h"
#include "pass/kernels.h"
#include "pass/plan.h"
#include "pass/scatter.h"
#include "table/read.h"

namespace linkfit {

/// A few hundred rows of a frame as the kernels want them: a plan's columns, the response, and room
/// for what is computed from them. Columns of doubles are viewed where they lie.
///
/// Rows are padded to a multiple of `kRowMultiple` with copies of the first, of frequency 0.
class Block {
 public:
  struct Part {
    std::vector<DenseColumn> dense;
    std::vector<SparseColumns> sparse;
    double* panel = nullptr;  ///< room for the dense columns in use
  };

  /// `value_of_level` gives the y of each level of a response that is a factor.
  Block(const Plan& plan, std::span<const double> value_of_level);

  /// Moves to other rows. Nothing is read until it is asked for.
  void move_to(const Frame& frame, Rows rows);
  void load_response();
  void load_columns();
  /// The product of some of the frame's numbers, in `buffer` unless it can be viewed.
  const double* product(const std::vector<int>& numbers, double* buffer);
  /// Each row's combination of the factors' levels, the first varying fastest.
  void read_cells(const std::vector<int>& factors, std::int32_t* cells);

  /// Sets `sum` to predictor k's offsets.
  void set_to_offsets(std::size_t k, double* sum);
  void add(std::size_t k, const Combination& combination, double* sum);
  void add_tables(std::size_t k, const Combination& combination, double* sum);
  /// Moves `eta()` to the plan's limit, if it has one. `drift()` then holds the direction's effect.
  void move_to_limit(const Family& family);
  /// Appends row i of predictor k's scaled columns, times `factor`. The plan has no blends.
  void append_row(std::size_t k, std::size_t i, double factor, SparseVector& scaled) const;

  /// Shows the position and the value of each column of predictor k that row i may have.
  template <class Visit>
  void for_each_position(std::size_t k, std::size_t i, Visit visit) const {
    const Plan::Part& planned = plan_.parts[k];
    for (std::size_t j = 0; j < planned.dense_used; ++j) {
      const auto [values, centre, scale] = parts_[k].dense[j];
      visit(planned.dense[j].position, (values[i] - centre) * scale);
    }
    for (std::size_t g = 0; g < planned.sparse_used; ++g) {
      const auto [cells, values] = parts_[k].sparse[g];
      const int position = planned.sparse[g].position_of_cell[cells[i]];
      if (position >= 0) visit(position, values != nullptr ? values[i] : 1);
    }
  }

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] std::size_t rows() const { return rows_.count; }
  [[nodiscard]] std::size_t padded() const { return padded_; }
  [[nodiscard]] std::size_t source_row(std::size_t i) const { return frame_->first_row + rows_[i]; }
  [[nodiscard]] const Part& part(std::size_t k) const { return parts_[k]; }
  /// The response of the padded rows from `first`, at most `kFamilyRows` of them.
  [[nodiscard]] Responses responses(std::size_t first) const;
  [[nodiscard]] const Responses& responses() const { return responses_; }
  [[nodiscard]] double freq(std::size_t i) const {
    return responses_.freq != nullptr ? responses_.freq[i] : 1;
  }
  [[nodiscard]] double weight(std::size_t i) const {
    return responses_.weight != nullptr ? responses_.weight[i] : 1;
  }
  /// Where the next block's values lie, for the columns that are viewed in place.
  [[nodiscard]] std::span<const double* const> upcoming() const { return upcoming_; }

  [[nodiscard]] PerPredictor<double> eta() const { return {eta_, kBlockStride}; }
  [[nodiscard]] PerPredictor<double> drift() const { return {drift_, kBlockStride}; }
  [[nodiscard]] RowTerms terms(std::size_t first = 0) const;
  /// Room for `kStripColumns + 1` columns, which any call may overwrite.
  [[nodiscard]] double* scratch() const { return scratch_; }

  std::vector<RowEffects> groups;  ///< empty unless the predictors have random effects in them

 private:
  void read_levels(int factor, std::int32_t* levels) const;
  const double* number(int index, double* buffer);
  const double* read_indicator(const Plan::Dense& column, double* buffer);
  template <class T>
  void pad(T* values) const;

  const Plan& plan_;
  const Kernels& kernels_;
  std::span<const double> value_of_level_;
  std::shared_ptr<double> memory_;
  double* eta_;
  double* drift_;
  double* terms_;
  double* scratch_;
  double* ones_;
  double* response_buffers_;
  double* column_buffers_;
  std::int32_t* codes_;
  std::int32_t* indicator_cells_;
  int indicator_group_ = -1;  ///< whose cells those are

  const Frame* frame_ = nullptr;
  std::size_t frame_start_ = 0;
  /// For each of its factors, the code of level 0 if the codes count the levels, and otherwise -1.
  std::vector<int> first_codes_;
  Rows rows_;
  std::size_t padded_ = 0;
  std::vector<Part> parts_;
  Responses responses_;
  std::vector<const double*> upcoming_;
  std::vector<DenseColumn> chosen_;
  std::vector<SparseSource> sources_;
};

}  // namespace linkfit
