#pragma once

// Intervals for the variances of a mixed model.

#include <vector>

#include "analysis/bootstrap.h"

namespace linkfit {

/// The standard deviations and correlations of the random effects, and then a gaussian's own
/// deviation.
class Spreads {
 public:
  /// There are none if the study has no random effects.
  explicit Spreads(const Study& study);

  [[nodiscard]] std::size_t size() const { return spreads_.size() + (with_sigma_ ? 1 : 0); }
  [[nodiscard]] std::string name(std::size_t index) const;
  [[nodiscard]] double value(std::size_t index, const mixed::Parameters& parameters) const;

  void profile(double level, std::span<Interval> intervals) const;
  /// Refits to new effects and responses from the model: a row for each draw, with the parameters
  /// and then the spreads. A draw without a fit is NaN.
  [[nodiscard]] Matrix draw(const std::vector<Parameter>& parameters, int draws,
                            std::uint64_t seed) const;
  [[nodiscard]] ResultTable table(std::span<const Interval> intervals, double level) const;

 private:
  [[nodiscard]] const mixed::Spread* spread(std::size_t index) const {
    return index < spreads_.size() ? &spreads_[index] : nullptr;
  }
  [[nodiscard]] bool is_correlation(std::size_t index) const {
    return spread(index) != nullptr && spread(index)->is_correlation();
  }
  [[nodiscard]] double unit(std::size_t index, double estimate) const;
  [[nodiscard]] double limit(std::size_t index, double side, double multiple,
                             Workers& workers) const;

  const Study& study_;
  std::vector<mixed::Spread> spreads_;
  bool with_sigma_ = false;
};

}  // namespace linkfit
