#pragma once

// A figure laid out on a page. Lengths are in points, from the top left corner.

#include <optional>
#include <string>

#include "linkfit/figure.h"

namespace linkfit::present {

inline constexpr double kPointsInInch = 72;

struct Box {
  double left;
  double top;
  double width;
  double height;
};

class Canvas {
 public:
  virtual ~Canvas() = default;

  struct Text {
    std::string words;
    double x;
    double y;  ///< of the middle of its line
    double size;
    double anchor = 0.5;  ///< the share of its length that comes before (x, y): 0, a half or 1
    bool upright = false;
    std::string colour = "#000000";
  };
  [[nodiscard]] virtual double length_of(const std::string& words, double size) = 0;
  virtual void write(const Text& text) = 0;
  /// Of lines, dashes, areas or points with `sizes`. A place is finite, unless it is a NaN that
  /// ends a path.
  virtual void paint(const Layer& layer) = 0;
  /// Until the next call, nothing shows outside the box.
  virtual void clip(const std::optional<Box>& box) = 0;
};

void draw(const Figure& figure, Canvas& canvas);

/// An `svg` element for a page of HTML. `id` sets it apart from the page's others.
std::string svg_of(const Figure& figure, const std::string& id);

}  // namespace linkfit::present
