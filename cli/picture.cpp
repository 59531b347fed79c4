#include "picture.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <numbers>
#include <stdexcept>

#include "base/errors.h"
#include "present/canvas.h"

namespace linkfit::cli {
namespace {

using Mark = Layer::Mark;

class CairoCanvas final : public present::Canvas {
 public:
  CairoCanvas(cairo_surface_t* surface, double scale) : cairo_(cairo_create(surface)) {
    cairo_scale(cairo_, scale, scale);
    cairo_select_font_face(cairo_, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
  }
  CairoCanvas(const CairoCanvas&) = delete;
  CairoCanvas& operator=(const CairoCanvas&) = delete;
  ~CairoCanvas() override { cairo_destroy(cairo_); }

  [[nodiscard]] cairo_status_t status() const { return cairo_status(cairo_); }

  double length_of(const std::string& words, double size) override {
    cairo_text_extents_t extents;
    cairo_set_font_size(cairo_, size);
    cairo_text_extents(cairo_, words.c_str(), &extents);
    return extents.x_advance;
  }

  void write(const Text& text) override {
    cairo_save(cairo_);
    set_colour(text.colour, 1);
    cairo_translate(cairo_, text.x, text.y);
    if (text.upright) cairo_rotate(cairo_, -std::numbers::pi / 2);
    cairo_move_to(cairo_, -text.anchor * length_of(text.words, text.size), 0.35 * text.size);
    cairo_show_text(cairo_, text.words.c_str());
    cairo_new_path(cairo_);
    cairo_restore(cairo_);
  }

  void paint(const Layer& layer) override {
    constexpr std::array kDashes{4.0, 3.0};
    set_colour(layer.colour, layer.opacity);
    for (std::size_t i = 0; i < layer.x.size(); ++i) {
      if (layer.mark == Mark::points) {
        cairo_arc(cairo_, layer.x[i], layer.y[i], layer.sizes[i] / 2, 0, 2 * std::numbers::pi);
        cairo_fill(cairo_);
      } else if (std::isnan(layer.x[i])) {
        cairo_new_sub_path(cairo_);
      } else {
        cairo_line_to(cairo_, layer.x[i], layer.y[i]);
      }
    }
    cairo_set_line_width(cairo_, layer.size);
    cairo_set_dash(cairo_, kDashes.data(), layer.mark == Mark::dashes ? 2 : 0, 0);
    layer.mark == Mark::areas ? cairo_fill(cairo_) : cairo_stroke(cairo_);
  }

  void clip(const std::optional<present::Box>& box) override {
    cairo_reset_clip(cairo_);
    if (!box) return;
    cairo_rectangle(cairo_, box->left, box->top, box->width, box->height);
    cairo_clip(cairo_);
  }

 private:
  void set_colour(const std::string& colour, double opacity) {
    const auto part = [&](std::size_t at) {
      return std::stoi(colour.substr(at, 2), nullptr, 16) / 255.0;
    };
    cairo_set_source_rgba(cairo_, part(1), part(3), part(5), opacity);
  }

  cairo_t* cairo_;
};

cairo_status_t append_to(void* text, const unsigned char* bytes, unsigned length) {
  static_cast<std::string*>(text)->append(bytes, bytes + length);
  return CAIRO_STATUS_SUCCESS;
}

}  // namespace

PictureFormat picture_format(const std::string& path) {
  std::string ending = std::filesystem::path(path).extension();
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  if (ending == ".svg") return PictureFormat::svg;
  if (ending == ".png") return PictureFormat::png;
  if (ending != ".pdf")
    refuse("A figure can't be written to '{}'. End its name with .svg, .png or .pdf.", path);
  return PictureFormat::pdf;
}

std::string picture_of(const Figure& figure, PictureFormat format) {
  constexpr double kDotsInInch = 300;
  const bool dots = format == PictureFormat::png;
  const double scale = dots ? kDotsInInch : present::kPointsInInch;
  const double width = figure.width * scale;
  const double height = figure.height * scale;
  std::string contents;
  const auto create = format == PictureFormat::svg ? cairo_svg_surface_create_for_stream
                                                   : cairo_pdf_surface_create_for_stream;
  const std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)> surface(
      dots ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width),
                                        static_cast<int>(height))
           : create(append_to, &contents, width, height),
      cairo_surface_destroy);
  if (format == PictureFormat::svg)
    cairo_svg_surface_set_document_unit(surface.get(), CAIRO_SVG_UNIT_PT);
  CairoCanvas canvas(surface.get(), scale / present::kPointsInInch);
  present::draw(figure, canvas);
  cairo_status_t status = canvas.status();
  if (dots && status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_write_to_png_stream(surface.get(), append_to, &contents);
  cairo_surface_finish(surface.get());
  if (status == CAIRO_STATUS_SUCCESS) status = cairo_surface_status(surface.get());
  if (status != CAIRO_STATUS_SUCCESS)
    throw std::runtime_error(
        fmt::format("The figure could not be drawn: {}.", cairo_status_to_string(status)));
  return contents;
}

}  // namespace linkfit::cli
