#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "linkfit/figure.h"

namespace linkfit::figure {

/// The least and the greatest of the finite numbers that it is shown.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  Range& add(double value) {
    if (std::isfinite(value))
      std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
    return *this;
  }
  Range& add(std::span<const double> values) {
    for (const double value : values) add(value);
    return *this;
  }
  [[nodiscard]] double span() const { return high > low ? high - low : 0; }
  /// Which of `count` equal parts holds a finite value.
  [[nodiscard]] std::size_t part(double value, std::size_t count) const {
    return span() > 0
               ? std::min(
                     static_cast<std::size_t>((value - low) / span() * static_cast<double>(count)),
                     count - 1)
               : 0;
  }
};

Range range_of(std::span<const double> values);

/// With round ticks, and a share of the range as a margin at each end.
Axis number_axis(const std::string& label, Range range, double margin = 0.05);
/// The positions are logs, and the ticks show the ratios.
Axis ratio_axis(const std::string& label, Range logs);
/// The levels lie at 0, 1, 2...
Axis level_axis(const std::string& label, const std::vector<std::string>& levels);

/// Cut in the middle to at most so many characters, with no control characters.
std::string shortened(const std::string& text, std::size_t most);

/// Sets the figure's shape from its panels, fits their labels to it, and adds the caption.
void arrange(Figure& figure, const std::string& caption);

}  // namespace linkfit::figure
