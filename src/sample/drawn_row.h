#pragma once

#include <functional>

#include "pass/block.h"
#include "sample/state.h"

namespace linkfit {

/// One row's predictors under each draw. It refers to the posterior and the block.
class DrawnRow {
 public:
  /// The seed is for the effects of new groups.
  DrawnRow(const PosteriorState& posterior, const Block& block, std::uint64_t seed);

  void move_to(std::size_t i);
  /// Until the next call.
  std::span<double> predictors(Index draw);
  [[nodiscard]] double dispersion(Index draw) const { return layout_.dispersion(&draws_(0, draw)); }
  /// One of `count` draws that are spread evenly over the chains.
  [[nodiscard]] Index spaced(std::size_t number, std::size_t count) const {
    return static_cast<Index>(((2 * number) + 1) * static_cast<std::size_t>(draws_.cols()) /
                              (2 * count));
  }

 private:
  const Matrix& draws_;
  DrawLayout layout_;
  const Block& block_;
  std::uint64_t seed_;
  std::size_t row_ = 0;
  std::vector<SparseVector> functions_;  ///< of a draw, for each predictor
  std::vector<double> eta_;
};

/// Shows each block of the rows that were sampled from, with its response and from several threads.
/// Refuses other data.
void each_own_block(const PosteriorState& posterior, const Source& data, const Control& control,
                    const std::function<void(const Block&)>& use);

}  // namespace linkfit
