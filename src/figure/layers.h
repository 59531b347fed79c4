#pragma once

// The layers that several kinds of figure use.

#include <array>
#include <span>
#include <vector>

#include "base/random.h"
#include "figure/axes.h"

namespace linkfit::figure {

using Mark = Layer::Mark;

/// Okabe and Ito's colours, which stay apart for colour-blind readers. Their yellow is too pale.
inline constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                     "#e69f00", "#56b4e9", "#000000", "#888888"};
inline constexpr const char* kInk = "#444444";

/// Adds a line or a polygon to a layer.
void append(Layer& layer, std::initializer_list<std::pair<double, double>> corners);

Layer guide(double from_x, double from_y, double to_x, double to_y);

/// Moves whole numbers a little, if they take so few values that they would hide each other.
/// Returns whether it did.
bool jitter(std::vector<double>& values, double share_of_gap, Random& random);

/// The rows to draw: all of a few, or else a sample with one more for any part of the plane that it
/// misses. So no outlier is lost.
std::vector<std::size_t> thinned(std::span<const double> x, std::span<const double> y,
                                 Random& random);

/// Points whose areas follow their weights, if those are given.
Layer cloud(std::span<const double> x, std::span<const double> y, std::span<const std::size_t> rows,
            std::span<const double> weights = {});

/// A local linear regression of y on x, over all the rows. It is empty where they are too few.
Layer trend(std::span<const double> x, std::span<const double> y);

/// "" if all the rows are drawn.
std::string thinning_note(std::size_t drawn, std::size_t rows);

}  // namespace linkfit::figure
