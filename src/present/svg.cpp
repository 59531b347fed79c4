// SVG for a page of HTML. Its text stays text, in the reader's own fonts.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "present/canvas.h"
#include "present/formats.h"

namespace linkfit::present {
namespace {

class Svg final : public Canvas {
 public:
  explicit Svg(std::string id) : id_(std::move(id)) {}

  /// The fonts are unknown, so this is generous.
  double length_of(const std::string& words, double size) override {
    return 0.62 * size * static_cast<double>(display_width(words));
  }

  void write(const Text& text) override {
    if (text.words.empty()) return;
    const char* anchor = text.anchor > 0.5 ? "end" : "middle";
    body += fmt::format(
        R"~(<text transform="translate({:.1f} {:.1f}){}" dy=".35em" font-size="{}" text-anchor="{}" fill="{}">{}</text>)~"
        "\n",
        text.x, text.y, text.upright ? " rotate(-90)" : "", text.size,
        text.anchor < 0.5 ? "start" : anchor, text.colour, html_escaped(text.words));
  }

  void paint(const Layer& layer) override {
    auto out = std::back_inserter(body);
    if (layer.mark == Layer::Mark::points) {
      fmt::format_to(out, R"(<g fill="{}" fill-opacity="{:.2g}">)", layer.colour, layer.opacity);
      for (std::size_t i = 0; i < layer.x.size(); ++i)
        fmt::format_to(out, R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)", layer.x[i],
                       layer.y[i], layer.sizes[i] / 2);
      body += "</g>\n";
      return;
    }
    if (layer.mark == Layer::Mark::areas) {
      fmt::format_to(out, R"(<path fill="{}" opacity="{:.2g}" d=")", layer.colour, layer.opacity);
    } else {
      fmt::format_to(
          out, R"(<path fill="none" stroke="{}" opacity="{:.2g}" stroke-width="{:.2g}"{} d=")",
          layer.colour, layer.opacity, layer.size,
          layer.mark == Layer::Mark::dashes ? R"( stroke-dasharray="4 3")" : "");
    }
    for (std::size_t i = 0; i < layer.x.size(); ++i) {
      if (!std::isnan(layer.x[i]))
        fmt::format_to(out, "{}{:.1f} {:.1f}", i == 0 || std::isnan(layer.x[i - 1]) ? 'M' : 'L',
                       layer.x[i], layer.y[i]);
    }
    body += "\"/>\n";
  }

  void clip(const std::optional<Box>& box) override {
    body +=
        !box
            ? "</g>\n"
            : fmt::format(
                  R"~(<clipPath id="{0}-{1}"><rect x="{2:.1f}" y="{3:.1f}" width="{4:.1f}" height="{5:.1f}"/></clipPath><g clip-path="url(#{0}-{1})">)~",
                  id_, ++clips_, box->left, box->top, box->width, box->height);
  }

  std::string body;

 private:
  std::string id_;
  int clips_ = 0;
};

}  // namespace

std::string svg_of(const Figure& figure, const std::string& id) {
  Svg svg(id);
  draw(figure, svg);
  return fmt::format(
      R"(<svg role="img" aria-label="{}" width="{:.2f}in" viewBox="0 0 {:.1f} {:.1f}" font-family="sans-serif">)"
      "\n{}</svg>\n",
      html_escaped(fmt::to_string(fmt::join(figure.caption, " "))), 1.2 * figure.width,
      figure.width * kPointsInInch, figure.height * kPointsInInch, svg.body);
}

}  // namespace linkfit::present
