#pragma once

// Figures as layers of data. Every choice is made here, so a front end only has to put marks down.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "linkfit/analysis.h"
#include "linkfit/path.h"
#include "linkfit/posterior.h"

namespace linkfit {

struct Layer {
  /// In the last three, a NaN ends one line or polygon and starts the next.
  enum class Mark : std::uint8_t { points, crosses, labels, lines, dashes, areas };

  Mark mark;
  std::string colour;  ///< `#rrggbb`
  double opacity = 1;
  double size = 1;  ///< in points: a line's width, a mark's breadth or a label's height
  std::vector<double> x{};
  std::vector<double> y{};
  std::vector<double> sizes{};       ///< of each point, if they differ
  std::vector<std::string> texts{};  ///< of labels, which are centred on their places
};

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  std::vector<double> ticks{};
  std::vector<std::string> tick_labels{};
  bool upright = false;  ///< the labels of a horizontal axis are too long to lie along it
};

/// Marks beyond the axes are cut off.
struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Layer> layers{};
};

struct Key {
  std::string label;
  std::string colour;
};

struct Figure {
  std::vector<Chart> panels{};  ///< row by row
  int columns = 1;
  double width = 6.5;  ///< in inches
  double height = 4.2;
  std::string legend{};  ///< the title of the keys
  std::vector<Key> keys{};
  std::vector<std::string> caption{};  ///< lines that fit the width
  std::vector<Note> notes{};
};

struct PlotOptions {
  /// `fit`, `diagnostics`, `observed`, `coefficients`, `effects`, `rootogram`, `profile`,
  /// `surface`, `groups`, `calibration` or `lift`.
  std::string kind = "fit";
  std::string x{};  ///< fit and effects: the column along the axis
  /// fit and effects: the column that gets the colours. calibration and lift: as in `validate`.
  std::string group{};
  std::vector<std::string> terms{};  ///< coefficients, profile and surface: which coefficients
  std::vector<GridAxis> grid{};      ///< profile and surface: over which values
  double level = 0.95;
  std::uint64_t seed = 1;      ///< of jitter, thinning, randomised residuals and folds
  std::optional<int> folds{};  ///< calibration and lift: as in `validate`
};

/// However many rows there are, a panel has a few thousand points at most.
Figure plot(const Spec& spec, const Source& data, const PlotOptions& options = {},
            const Control& control = {});

/// The kinds are `posterior`, `trace`, and `predictive`, which takes the data that were sampled
/// from.
Figure plot(const Posterior& posterior, const Source& data,
            const PlotOptions& options = {.kind = "posterior"}, const Control& control = {});
bool is_posterior_plot(const std::string& kind);

/// The coefficients against lambda, and beside them the held-out deviance if there are folds. The
/// kind `path` draws the same for a spec's default path.
Figure plot(const Path& path);

/// The figure as the tables `panels`, `ticks`, `layers`, `marks` and `keys`. Each refers to the
/// rows of another by their numbers, from 0.
Result tabulate(const Figure& figure);

}  // namespace linkfit
