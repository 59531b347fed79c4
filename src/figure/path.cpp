// The coefficients along a path, and the held-out deviance if there are folds.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/errors.h"
#include "figure/layers.h"
#include "model/path_state.h"

namespace linkfit {
namespace figure {
namespace {

/// The steps that a log scale can show, from the smallest lambda up.
std::vector<std::size_t> steps_to_draw(const Path& path) {
  std::vector<std::size_t> order;
  for (std::size_t step = 0; step < path.steps().size(); ++step) {
    if (path.steps()[step].lambda > 0) order.push_back(step);
  }
  if (order.size() < 2)
    refuse("A path is drawn over two lambdas above 0 at least. Give more, or leave them out.");
  std::ranges::sort(order, {}, [&](std::size_t step) { return path.steps()[step].lambda; });
  return order;
}

/// Returns what the caption must add.
std::string draw_traces(const Path& path, const std::vector<std::size_t>& order,
                        const std::vector<double>& x, Figure& figure) {
  constexpr std::size_t kMostNamed = kColours.size() - 1;
  constexpr std::size_t kMostDrawn = 100;
  const PathState& state = path.state();
  const bool intercept = state.blank.shape.predictors[0].layout->intercept;
  std::map<int, std::vector<double>> by_column;
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const auto [column, value] : state.minimum(order[i]).coefficients) {
      if (column == 0 && intercept) continue;
      by_column.try_emplace(column, order.size()).first->second[i] =
          value * state.trace.deviations[column];
    }
  }
  std::vector<std::pair<double, int>> ranked;
  Range heights = Range().add(0);
  for (const auto& [column, y] : by_column) {
    ranked.emplace_back(-range_of(y).add(0).span(), column);
    heights.add(y);
  }
  std::ranges::sort(ranked);

  Chart& panel = figure.panels.emplace_back(Chart{
      "", ratio_axis("Lambda", range_of(x)), number_axis("Coefficient times deviation", heights)});
  panel.layers = {guide(panel.x.low, 0, panel.x.high, 0), {Mark::lines, kColours.back(), 0.5, 0.7}};
  for (std::size_t rank = 0; rank < std::min(ranked.size(), kMostDrawn); ++rank) {
    const int column = ranked[rank].second;
    if (rank < kMostNamed) {
      panel.layers.push_back({Mark::lines, kColours[rank], 1, 1.6, x, by_column[column]});
      figure.keys.push_back({path.terms()[column], kColours[rank]});
      continue;
    }
    Layer& others = panel.layers[1];
    others.x.append_range(x);
    others.y.insert(others.y.end(), by_column[column].begin(), by_column[column].end());
    others.x.push_back(kUndefined);
    others.y.push_back(kUndefined);
  }
  if (ranked.size() > kMostNamed) figure.keys.push_back({"others", kColours.back()});
  figure.legend = "Term";
  return ranked.size() > kMostDrawn
             ? fmt::format(" These are the {} largest of {}.", kMostDrawn, ranked.size())
             : "";
}

Chart held_out_panel(const Path& path, const std::vector<std::size_t>& order,
                     const std::vector<double>& x) {
  Layer bars{Mark::lines, kColours.back(), 0.6, 0.7};
  Layer points{Mark::points, kInk, 1, 3};
  for (std::size_t i = 0; i < order.size(); ++i) {
    const PathStep& step = path.steps()[order[i]];
    if (!std::isfinite(step.cv_deviance)) continue;
    append(bars, {{x[i], step.cv_deviance - step.cv_std_error},
                  {x[i], step.cv_deviance + step.cv_std_error}});
    points.x.push_back(x[i]);
    points.y.push_back(step.cv_deviance);
  }
  return {"",
          ratio_axis("Lambda", range_of(x)),
          number_axis("Mean held-out deviance", range_of(bars.y)),
          {bars, points}};
}

}  // namespace
}  // namespace figure

Figure plot(const Path& path) {
  using namespace figure;
  const std::vector<std::size_t> order = steps_to_draw(path);
  const auto place_of = [&](std::size_t step) { return std::log(path.steps()[step].lambda); };
  std::vector<double> x;
  std::ranges::transform(order, std::back_inserter(x), place_of);

  Figure drawn{.notes = path.notes()};
  std::string caption =
      "Each line is what one standard deviation of a column adds to the linear predictor.";
  caption += draw_traces(path, order, x, drawn);
  if (const auto& choice = path.state().choice) {
    drawn.panels.push_back(held_out_panel(path, order, x));
    for (Chart& panel : drawn.panels) {
      for (const double at : {place_of(choice->least), place_of(choice->within_error)}) {
        if (std::isfinite(at)) panel.layers.push_back(guide(at, panel.y.low, at, panel.y.high));
      }
    }
    caption +=
        " Bars are one standard error. The upright lines mark the least held-out deviance, and the "
        "largest lambda within a standard error of it.";
  }
  arrange(drawn, caption);
  return drawn;
}

}  // namespace linkfit
