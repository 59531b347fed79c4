#pragma once

// The standard deviations and correlations of random effects, as they are reported.

#include <string>
#include <vector>

#include "pass/effects.h"

namespace linkfit::mixed {

struct Spread {
  Predictor::Role role;  ///< of its formula
  std::string group;
  std::string term;
  std::string other;     ///< the second term of a correlation; empty for a standard deviation
  std::size_t grouping;  ///< among the effects
  Index first;
  Index second;

  [[nodiscard]] bool is_correlation() const { return first != second; }
  /// The correlation, or the variance.
  [[nodiscard]] double smooth(const Matrix& coding, const Matrix& root, double dispersion) const;
  /// The correlation, or the standard deviation.
  [[nodiscard]] double value(const Effects& effects, double dispersion) const;
};

/// Each term's deviations and then its correlations. The terms with most levels come first, as in
/// lme4.
std::vector<Spread> spreads_of(const Shape& shape, const Family& family, const Effects& effects);

}  // namespace linkfit::mixed
