#include "present/canvas.h"

#include <algorithm>
#include <cmath>
#include "base/rounding.h"

namespace linkfit::present {
namespace {

using Mark = Layer::Mark;

constexpr double kSmall = 8;
constexpr double kLarge = 9.5;
constexpr double kLine = 11.5;
constexpr double kPad = 8;

double longest(const std::vector<std::string>& texts, Canvas& canvas) {
  double most = 0;
  for (const std::string& text : texts) most = std::max(most, canvas.length_of(text, kSmall));
  return most;
}

void segment(Layer& layer, double from_x, double from_y, double to_x, double to_y) {
  layer.x.insert(layer.x.end(), {from_x, to_x, kUndefined});
  layer.y.insert(layer.y.end(), {from_y, to_y, kUndefined});
}

double room_below(const Axis& axis, Canvas& canvas) {
  return (axis.upright ? longest(axis.tick_labels, canvas) : kSmall) + kPad + 20;
}

Layer rectangle(const Box& box, const std::string& colour) {
  return {Mark::areas,
          colour,
          1,
          1,
          {box.left, box.left + box.width, box.left + box.width, box.left},
          {box.top, box.top, box.top + box.height, box.top + box.height}};
}

class Plotter {
 public:
  Plotter(const Chart& panel, const Box& box, Canvas& canvas)
      : panel_(panel), box_(box), canvas_(canvas) {}

  void draw(double left_margin) {
    const double bottom = box_.top + box_.height;
    const double right = box_.left + box_.width;
    Layer grid{Mark::lines, "#ebebeb", 1, 0.5};
    Layer frame{Mark::lines,
                "#444444",
                1,
                0.7,
                {box_.left, box_.left, right, kUndefined},
                {box_.top, bottom, bottom, kUndefined}};
    for (std::size_t i = 0; i < panel_.x.ticks.size(); ++i) {
      const double x = across(panel_.x.ticks[i]);
      segment(grid, x, box_.top, x, bottom);
      segment(frame, x, bottom, x, bottom + 3);
      canvas_.write({panel_.x.tick_labels[i], x, bottom + (panel_.x.upright ? 5 : 10), kSmall,
                     panel_.x.upright ? 1 : 0.5, panel_.x.upright});
    }
    for (std::size_t i = 0; i < panel_.y.ticks.size(); ++i) {
      const double y = down(panel_.y.ticks[i]);
      segment(grid, box_.left, y, right, y);
      segment(frame, box_.left - 3, y, box_.left, y);
      canvas_.write({panel_.y.tick_labels[i], box_.left - 5, y, kSmall, 1});
    }
    canvas_.paint(grid);
    canvas_.clip(box_);
    for (const Layer& layer : panel_.layers) paint(layer);
    canvas_.clip(std::nullopt);
    canvas_.paint(frame);
    canvas_.write({panel_.title, box_.left, box_.top - 9, kLarge, 0});
    canvas_.write({panel_.x.label, box_.left + (box_.width / 2),
                   bottom + room_below(panel_.x, canvas_) - kPad - 3, kLarge});
    canvas_.write({panel_.y.label, box_.left - left_margin + kPad + 2, box_.top + (box_.height / 2),
                   kLarge, 0.5, true});
  }

 private:
  /// Far places are brought nearer, as Cairo's own overflow.
  static double share(const Axis& axis, double value) {
    return std::isfinite(value) ? std::clamp((value - axis.low) / (axis.high - axis.low), -1e3, 1e3)
                                : kUndefined;
  }
  [[nodiscard]] double across(double x) const {
    return box_.left + (box_.width * share(panel_.x, x));
  }
  [[nodiscard]] double down(double y) const {
    return box_.top + (box_.height * (1 - share(panel_.y, y)));
  }

  void paint(const Layer& layer) {
    const bool crosses = layer.mark == Mark::crosses;
    Layer placed{crosses ? Mark::lines : layer.mark, layer.colour, layer.opacity,
                 crosses ? layer.size / 5 : layer.size};
    for (std::size_t i = 0; i < layer.x.size(); ++i) {
      const double x = across(layer.x[i]);
      const double y = down(layer.y[i]);
      const double size = layer.sizes.empty() ? layer.size : layer.sizes[i];
      if (std::isnan(x + y) && layer.mark < Mark::lines) continue;
      if (layer.mark == Mark::labels) {
        canvas_.write({layer.texts[i], x, y, size, 0.5, false, layer.colour});
      } else if (crosses) {
        segment(placed, x - (size / 2), y - (size / 2), x + (size / 2), y + (size / 2));
        segment(placed, x - (size / 2), y + (size / 2), x + (size / 2), y - (size / 2));
      } else {
        placed.x.push_back(std::isnan(y) ? y : x);
        placed.y.push_back(y);
        placed.sizes.push_back(size);
      }
    }
    if (!placed.x.empty()) canvas_.paint(placed);
  }

  const Chart& panel_;
  Box box_;
  Canvas& canvas_;
};

/// At the right of the page. Returns its width.
double draw_legend(const Figure& figure, double right, double middle, Canvas& canvas) {
  if (figure.keys.empty()) return 0;
  double width = canvas.length_of(figure.legend, kLarge);
  for (const Key& key : figure.keys)
    width = std::max(width, 14 + canvas.length_of(key.label, kSmall));
  const double left = right - width - kPad;
  double y = middle - (7 * static_cast<double>(figure.keys.size()));
  canvas.write({figure.legend, left, y, kLarge, 0});
  for (const Key& key : figure.keys) {
    y += 14;
    canvas.paint(rectangle({left, y - 4.5, 9, 9}, key.colour));
    canvas.write({key.label, left + 14, y, kSmall, 0});
  }
  return width + kPad;
}

}  // namespace

void draw(const Figure& figure, Canvas& canvas) {
  const double page_width = figure.width * kPointsInInch;
  const double page_height = figure.height * kPointsInInch;
  canvas.paint(rectangle({0, 0, page_width, page_height}, "#ffffff"));
  const double height = page_height - (kLine * static_cast<double>(figure.caption.size())) - 4;
  double y = height - (kLine / 2);
  for (const std::string& line : figure.caption)
    canvas.write({line, kPad, y += kLine, kSmall - 0.5, 0, false, "#444444"});
  const double width = page_width - draw_legend(figure, page_width, (height / 2) - 12, canvas);

  // The panels share their margins, so that they line up.
  double left = 0;
  double bottom = 0;
  double top = kPad;
  for (const Chart& panel : figure.panels) {
    left = std::max(left,
                    longest(panel.y.tick_labels, canvas) + kPad + (panel.y.label.empty() ? 5 : 19));
    bottom = std::max(bottom, room_below(panel.x, canvas));
    if (!panel.title.empty()) top = kPad + 14;
  }
  const auto columns = static_cast<std::size_t>(figure.columns);
  const std::size_t rows = parts_for(figure.panels.size(), columns);
  const double each_width = width / figure.columns;
  const double each_height = height / static_cast<double>(rows);
  for (std::size_t i = 0; i < figure.panels.size(); ++i) {
    const std::size_t row = i / columns;
    const Box box{(each_width * static_cast<double>(i % columns)) + left,
                  (each_height * static_cast<double>(row)) + top, each_width - left - (2 * kPad),
                  each_height - top - bottom};
    Plotter(figure.panels[i], box, canvas).draw(left);
  }
}

}  // namespace linkfit::present
