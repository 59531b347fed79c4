#pragma once

// The scale that people think of one linear predictor on.

#include <string>

#include "model/state.h"

namespace linkfit {

struct Scale {
  Scale(const ModelState& model, std::size_t predictor);

  std::string quantity;  ///< as in "the odds that Survived is 1"
  /// The predictor is its log, so that a coefficient multiplies it. Otherwise a coefficient adds to
  /// it.
  bool multiplies = true;
  double sign = 1;  ///< -1 where a coefficient takes from it, as in P(y <= k) = F(threshold - eta)

  /// "multiplies the odds by 2.1" or "lowers the mean by 3".
  [[nodiscard]] std::string change_by(double coefficient) const;
  [[nodiscard]] double shown(double coefficient) const;
};

/// "the mean of cost" or "the chance that Alive is 1", with any offset at 0.
std::string mean_in_words(const ModelState& model);

/// Three digits.
std::string roughly(double value);

}  // namespace linkfit
