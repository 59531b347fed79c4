#pragma once

// Judges separation by linear programs, apart from the solver.

#include <gtest/gtest.h>

#include "solve/awkward.h"

namespace linkfit::testing {

inline constexpr long double kPositive = 1e-8;

inline Numbers times(long double factor, Numbers values) {
  for (long double& value : values) value *= factor;
  return values;
}

/// The directions in which no row's likelihood falls, over `parts` copies of the model's columns.
class Recession {
 public:
  Recession(const Awkward& data, std::size_t parts)
      : data_(data), width_(data.matrix[0].size()), size_(parts * width_) {
    // A column that earlier ones span has no coefficient.
    std::vector<Numbers> kept;
    for (std::size_t j = 0; j < width_; ++j) {
      Numbers column;
      for (const Numbers& row : data.matrix) column.push_back(row[j]);
      for (const Numbers& unit : kept) {
        const long double share =
            std::inner_product(unit.begin(), unit.end(), column.begin(), 0.0L);
        for (std::size_t i = 0; i < column.size(); ++i) column[i] -= share * unit[i];
      }
      const long double norm =
          std::sqrt(std::inner_product(column.begin(), column.end(), column.begin(), 0.0L));
      aliased_.push_back(norm < 1e-10);
      if (!aliased_.back()) kept.push_back(times(1 / norm, column));
      for (std::size_t part = 0; part < parts && aliased_.back(); ++part) pin(unit(part, j));
    }
  }

  [[nodiscard]] Numbers unit(std::size_t part, std::size_t j) const {
    Numbers values(size_);
    values[(part * width_) + j] = 1;
    return values;
  }

  /// Row i's predictor `rising` less its predictor `falling`; -1 is none.
  [[nodiscard]] Numbers margin(int i, int rising, int falling = -1) const {
    Numbers values(size_);
    for (std::size_t j = 0; j < width_; ++j) {
      if (rising >= 0) values[(rising * width_) + j] += data_.matrix[i][j];
      if (falling >= 0) values[(falling * width_) + j] -= data_.matrix[i][j];
    }
    return values;
  }

  void open(const Numbers& margin) { constraints_.push_back(margin); }
  void pin(const Numbers& margin) {
    open(margin);
    open(times(-1, margin));
  }
  [[nodiscard]] long double greatest(const Numbers& values) const {
    return greatest_over_cone(values, constraints_);
  }
  [[nodiscard]] bool can_rise(const Numbers& values) const { return greatest(values) > kPositive; }

  /// Whether the estimate runs off as it must. True if it is finite.
  bool expect_fate(const Coefficient& fitted, const Numbers& values) const {
    const bool up = can_rise(values);
    const bool down = can_rise(times(-1, values));
    const double estimate = fitted.estimate;
    const bool right =
        up && down ? std::isnan(estimate)
                   : (up || down ? estimate == (up ? 1 : -1) * HUGE_VAL : std::isfinite(estimate));
    EXPECT_TRUE(right) << fitted.term << " is " << estimate << "; can rise " << up << ", fall "
                       << down;
    return !up && !down;
  }

  /// The model's own coefficient j, scaled: the intercept makes up for the columns' shifts.
  [[nodiscard]] Numbers coefficient(std::size_t part, std::size_t j) const {
    Numbers values = unit(part, j);
    for (std::size_t other = 1; j == 0 && other < width_; ++other)
      values[(part * width_) + other] = -data_.shifts[other];
    return values;
  }

  /// The same for a part's coefficients from `first` on. True if none runs off.
  bool expect_fates(std::span<const Coefficient> fitted, std::size_t part,
                    std::size_t first = 0) const {
    bool finite = true;
    for (std::size_t j = first; j < width_; ++j) {
      if (aliased_[j]) {
        EXPECT_TRUE(std::isnan(fitted[j - first].estimate))
            << fitted[j - first].term << " is aliased";
      } else {
        finite &= expect_fate(fitted[j - first], coefficient(part, j));
      }
    }
    return finite;
  }

 private:
  const Awkward& data_;
  std::size_t width_;
  std::size_t size_;
  std::vector<bool> aliased_;
  std::vector<Numbers> constraints_;
};

}  // namespace linkfit::testing
