#pragma once

#include <array>

#include "family/family.h"

namespace linkfit {

/// A copy of the rows whose y is above zero, padded with rows of frequency 0.
class PositiveRows {
 public:
  /// With `weights_repeat`, a weight counts as a frequency.
  PositiveRows(const Responses& rows, bool weights_repeat) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      const double weight = rows.weight != nullptr ? rows.weight[i] : 1;
      y_[count] = rows.y[i];
      weight_[count] = weights_repeat ? 1 : weight;
      freq_[count] = (rows.freq != nullptr ? rows.freq[i] : 1) * (weights_repeat ? weight : 1);
      count += rows.y[i] > 0 ? 1 : 0;
    }
    for (; count % kRowMultiple != 0; ++count) {
      y_[count] = y_[0];
      weight_[count] = weight_[0];
      freq_[count] = 0;
    }
    rows_ = {count, y_.data(), nullptr, weight_.data(), freq_.data()};
  }
  PositiveRows(const PositiveRows&) = delete;
  PositiveRows& operator=(const PositiveRows&) = delete;

  [[nodiscard]] const Responses& rows() const { return rows_; }

 private:
  std::array<double, kFamilyRows> y_;
  std::array<double, kFamilyRows> weight_;
  std::array<double, kFamilyRows> freq_;
  Responses rows_;
};

}  // namespace linkfit
