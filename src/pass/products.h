#pragma once

#include <cstddef>
#include <vector>

#include "pass/block.h"
#include "pass/evaluator.h"

namespace linkfit {

/// The totals, score and information of one kind of pass, laid out in one flat array of doubles:
/// blocks add to it, tasks merge it, and it is sorted into `Sums` once, at the end.
class Products {
 public:
  Products(const Plan& plan, Ask ask);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool with_information() const { return with_information_; }

  /// Sets the block's predictors, packing its columns on the way if the information is wanted.
  void predict(Block& block, const std::vector<Combination>& coefficients, double* sums) const;
  /// Adds what the block's row terms give.
  void add(const Block& block, bool with_pearson, double* sums) const;
  void merge(const double* from, double* to) const;
  [[nodiscard]] Sums sort(const double* sums) const;

 private:
  /// Where one predictor's own sums lie.
  struct Own {
    std::size_t totals;
    std::size_t dense_score;
    std::size_t dense_extents;
    std::size_t sparse_extents;
    /// For each sparse group, a sum for each cell: the score if there is no information, and
    /// otherwise the information of a group with values.
    std::vector<std::size_t> by_cell;
  };
  /// The sparse groups of one predictor against the dense columns of another, or of the same. In
  /// that case each row of a table ends with the sums of the information and of the score.
  struct Side {
    std::size_t sparse_of;
    std::size_t dense_of;
    std::size_t width;
    std::vector<std::size_t> tables;
  };
  /// Group g of predictor k against the first `tables.size()` groups of predictor l.
  struct Pairs {
    std::size_t g;
    std::vector<std::size_t> tables;
  };
  /// The block (k, l) of the information, for l <= k.
  struct Cross {
    std::size_t k;
    std::size_t l;
    std::size_t dense;
    std::vector<Side> sides;
    std::vector<Pairs> pairs;
  };

  std::size_t reserve(std::size_t count);
  [[nodiscard]] std::size_t cells(std::size_t k, std::size_t g) const;
  [[nodiscard]] bool has_values(std::size_t k, std::size_t g) const;
  [[nodiscard]] Panel panel(const Block& block, std::size_t k) const;
  Cross lay_out_cross(std::size_t k, std::size_t l);
  void add_own(const Block& block, std::size_t k, double* sums) const;
  void add_cross(const Block& block, const Cross& cross, double* sums) const;
  void sort_own(std::size_t k, const double* sums, Sums& out) const;
  void sort_cross(const Cross& cross, const double* sums, Sums& out) const;

  const Plan& plan_;
  const Kernels& kernels_;
  bool with_score_;
  bool with_information_;
  bool single_;
  std::size_t size_ = 0;
  std::size_t first_extent_ = 0;  ///< from here on, merging takes the larger and not the sum
  std::vector<Own> own_;
  std::vector<Cross> crosses_;
};

}  // namespace linkfit
