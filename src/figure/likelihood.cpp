// The log-likelihood over one coefficient or two: `profile` and `surface`.

#include <algorithm>

#include "analysis/surface.h"
#include "base/errors.h"
#include "figure/contours.h"
#include "figure/kinds.h"
#include "model/summary.h"

namespace linkfit::figure {
namespace {

/// The grids that the user gave, those of the named terms, and then others up to `wanted`. With
/// many rows the likelihood is nearly quadratic, and a few points give its shape.
std::vector<GridAxis> grids_of(const Study& study, const PlotOptions& options, std::size_t wanted) {
  constexpr double kManyRows = 20'000;
  require_likelihood(study.family(), "this plot",
                     "Use the family without quasi, whose likelihood has the same shape");
  std::vector<GridAxis> grids = options.grid;
  const auto add = [&](const std::string& term) {
    if (std::ranges::contains(grids, term, &GridAxis::term)) return;
    GridAxis& grid = grids.emplace_back(default_grid(study, term));
    grid.step = (grid.to - grid.from) /
                (study.problem().rows > kManyRows && !study.maximum().separation ? 4 : 20);
  };
  std::ranges::for_each(options.terms, add);
  for (const std::string& term : default_terms(study, wanted)) {
    if (grids.size() < wanted) add(term);
  }
  return grids;
}

Terrain terrain_of(const Surface& surface) {
  const auto values = [&](std::size_t axis) -> Eigen::ArrayXd {
    if (axis >= surface.axes.size()) return Eigen::ArrayXd::Zero(1);
    return Eigen::ArrayXd::Map(surface.axes[axis].values.data(),
                               std::ssize(surface.axes[axis].values));
  };
  Terrain terrain{values(0), values(1), {}};
  terrain.heights =
      Eigen::ArrayXXd::Map(surface.heights.data(), terrain.x.size(), terrain.y.size());
  terrain.refine(60);
  return terrain;
}

}  // namespace

std::string draw_profile(const Study& study, const PlotOptions& options, Figure& figure) {
  constexpr std::size_t kPanels = 6;
  const double fall =
      std::pow(interval_multiple(options.level, std::numeric_limits<double>::infinity()), 2) / 2;
  for (const GridAxis& grid :
       grids_of(study, options, options.terms.empty() && options.grid.empty() ? kPanels : 0)) {
    const Surface surface = surface_of(study, {grid});
    const Terrain terrain = terrain_of(surface);
    const Layer curve{Mark::lines,
                      kColours[0],
                      1,
                      1.6,
                      {terrain.x.begin(), terrain.x.end()},
                      {terrain.heights.data(), terrain.heights.data() + terrain.x.size()}};
    Range heights = range_of(curve.y).add(surface.greatest).add(surface.greatest - fall);
    if (options.grid.empty())
      heights.low = std::max(heights.low, surface.greatest - std::max(12.0, 2 * fall));
    Chart panel{"", number_axis(grid.term, range_of(curve.x)),
                number_axis("Log-likelihood", heights)};
    panel.layers = {
        guide(panel.x.low, surface.greatest - fall, panel.x.high, surface.greatest - fall),
        curve,
        {Mark::points, kColours[1], 1, 5.5, {surface.axes[0].estimate}, {surface.greatest}}};
    figure.panels.push_back(std::move(panel));
  }
  return fmt::format(
      "The other parameters are at their best. The point is the estimate, and the values above the "
      "dashed line are its {:g}% interval by the chi-square rule.",
      100 * options.level);
}

std::string draw_surface(const Study& study, const PlotOptions& options, Figure& figure) {
  // From dark to light along viridis, which keeps its order in grey and for colour-blind readers.
  constexpr std::array kShades{"#440154", "#443983", "#31688e", "#21918c",
                               "#35b779", "#90d743", "#fde725"};
  const std::vector<GridAxis> grids = grids_of(study, options, 2);
  if (grids.size() != 2)
    refuse(
        "A surface is drawn over two coefficients, not {}. Name two with --term, or use --kind "
        "profile.",
        grids.size());
  const Surface surface = surface_of(study, grids);
  const Terrain terrain = terrain_of(surface);
  if (terrain.x.size() < 2 || terrain.y.size() < 2)
    refuse("A grid has only one point. Give it a shorter step.");
  const Range heights = range_of(surface.heights);
  Chart panel{"", number_axis(grids[0].term, range_of(surface.axes[0].values), 0),
              number_axis(grids[1].term, range_of(surface.axes[1].values), 0)};

  // The falls from the maximum that part the shades: round numbers, evenly spread in their logs.
  const double least = std::max(surface.greatest - heights.high, 0.0) + 0.5;
  const double most = std::max(0.6 * (surface.greatest - heights.low), 2 * least);
  Layer lines{Mark::lines, "#ffffff", 1, 0.5};
  double previous = std::numeric_limits<double>::infinity();
  for (std::size_t shade = 0; shade < kShades.size(); ++shade) {
    const double rough =
        least * std::pow(most / least,
                         static_cast<double>(kShades.size() - 1 - shade) / (kShades.size() - 2));
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double fall =
        shade == 0 ? std::numeric_limits<double>::max() : unit * std::round(rough / unit);
    if (fall >= previous) continue;
    panel.layers.push_back({Mark::areas, kShades[shade]});
    terrain.cut(surface.greatest - fall, panel.layers.back(), lines);
    if (figure.keys.size() == 1) figure.keys[0].label = fmt::format("more than {:g}", fall);
    figure.keys.insert(figure.keys.begin(), {fmt::format("within {:g}", fall), kShades[shade]});
    previous = fall;
  }
  panel.layers.insert(
      panel.layers.end(),
      {lines,
       {Mark::crosses, "#000000", 1, 8, {surface.axes[0].estimate}, {surface.axes[1].estimate}}});
  figure.panels = {std::move(panel)};
  figure.legend = "Below the top";
  return fmt::format("The log-likelihood{}. The cross is its maximum of {}, at {} and {}.",
                     study.maximum().rank() > 2 ? ", with the other parameters at their best" : "",
                     brief(surface.greatest, 7), brief(surface.axes[0].estimate),
                     brief(surface.axes[1].estimate));
}

}  // namespace linkfit::figure
