// Each group's effect in order of size, with its interval.

#include <algorithm>
#include <numeric>

#include "figure/kinds.h"
#include "model/random_effects.h"
#include "model/summary.h"

namespace linkfit::figure {

std::string draw_groups(const Study& study, const PlotOptions& options, Figure& figure) {
  constexpr std::size_t kMostPanels = 6;
  constexpr std::size_t kMostNamed = 30;
  constexpr std::size_t kMostDrawn = 300;
  const ResultTable table = group_table(study.model());
  const auto& labels = std::get<1>(table.columns[3].cells);
  const auto& estimates = std::get<0>(table.columns[4].cells);
  const auto& errors = std::get<0>(table.columns[5].cells);
  const double multiple = interval_multiple(options.level, std::numeric_limits<double>::infinity());
  const std::vector<RandomEffect>& terms = study.estimates().random_effects;
  std::size_t first = 0;

  bool thinned = false;
  for (const RandomEffect& term : std::span(terms).first(std::min(terms.size(), kMostPanels))) {
    std::vector<std::size_t> order(static_cast<std::size_t>(term.levels));
    std::ranges::iota(order, std::exchange(first, first + order.size()));
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return estimates[row]; });
    const bool named = order.size() <= kMostNamed;
    const std::size_t drawn = std::min(order.size(), kMostDrawn);
    Layer bars{Mark::lines, kColours[0], named ? 1 : 0.35, named ? 1.4 : 0.8};
    Layer points{Mark::points, kColours[0], 1, named ? 4.5 : 2};
    for (std::size_t i = 0; i < drawn; ++i) {
      const std::size_t rank = i * (order.size() - 1) / (drawn - 1);
      const double estimate = estimates[order[rank]];
      const double half = multiple * errors[order[rank]];
      const auto y = static_cast<double>(named ? rank : rank + 1);
      append(bars, {{estimate - half, y}, {estimate + half, y}});
      points.x.push_back(estimate);
      points.y.push_back(y);
    }
    Chart panel{term.part.empty() ? term.term : fmt::format("{} ({})", term.term, term.part),
                number_axis("Effect", range_of(bars.x).add(0)),
                named ? level_axis(term.group,
                                   cells_of(order, [&](std::size_t row) { return labels[row]; }))
                      : number_axis("Rank of " + term.group, range_of(points.y))};
    panel.layers = {guide(0, panel.y.low, 0, panel.y.high), bars, points};
    figure.panels.push_back(std::move(panel));

    thinned |= drawn < order.size();
  }

  return fmt::format(
      "How far each group lies from the typical one on the scale of the link, with {:g}% "
      "intervals.{}{}",
      100 * options.level, thinned ? " Of many groups, evenly spaced ranks are drawn." : "",
      terms.size() > kMostPanels
          ? fmt::format(" These are the first {} of {} effects.", kMostPanels, terms.size())
          : "");
}

}  // namespace linkfit::figure
