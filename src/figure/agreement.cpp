// The data against what the model expects: `observed` and `rootogram`.

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "figure/kinds.h"

namespace linkfit::figure {
namespace {

/// The fitted rows, by their means.
std::vector<std::size_t> in_order(const Observations& rows) {
  std::vector<std::pair<double, std::size_t>> keyed;
  for (std::size_t row = 0; row < rows.y.size(); ++row) {
    if (rows.count[row] > 0 && !std::isnan(rows.mean[row])) keyed.emplace_back(rows.mean[row], row);
  }
  std::ranges::sort(keyed);
  std::vector<std::size_t> order(keyed.size());
  std::ranges::transform(keyed, order.begin(), [](const auto& own) { return own.second; });
  return order;
}

/// The averages of runs of rows of about equal weight. Equal means stay together.
Layer averages(const Observations& rows) {
  const std::vector<std::size_t> order = in_order(rows);
  const double total = std::reduce(rows.count.begin(), rows.count.end());
  const double enough =
      total / std::clamp(std::floor(static_cast<double>(order.size()) / 40), 3.0, 12.0);
  Layer layer{Mark::points, kColours[1], 1, 6};
  Eigen::Array3d sums = Eigen::Array3d::Zero();
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t row = order[i];
    sums += rows.count[row] * Eigen::Array3d(1, rows.mean[row], rows.y[row]);
    if (i + 1 < order.size() && (sums[0] < enough || rows.mean[order[i + 1]] == rows.mean[row]))
      continue;
    if (sums[0] > enough / 3) {
      layer.x.push_back(sums[1] / sums[0]);
      layer.y.push_back(sums[2] / sums[0]);
    }
    sums.setZero();
  }
  return layer;
}

/// How many rows the model expects in each bar of `width` counts. Among many rows, a run with
/// nearly one mean is stood for by its middle.
std::vector<double> expected_counts(const Study& study, const Observations& rows, std::size_t bars,
                                    double width) {
  constexpr std::size_t kRuns = 2000;
  const std::vector<std::size_t> order = in_order(rows);
  const std::size_t size = study.family().size();
  std::vector<double> expected(bars);
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    double count = 0;
    do {
      count += rows.count[order[end++]];
    } while (end < order.size() && end - first < order.size() / kRuns &&
             rows.mean[order[end]] <= 1.01 * rows.mean[order[first]]);
    const Row row{std::span(rows.eta).subspan(order[(first + end) / 2] * size, size)};
    double below = 0;
    for (std::size_t bar = 0; bar < bars && below < 1 - 1e-12; ++bar) {
      const double up_to = study.family().cdf((static_cast<double>(bar + 1) * width) - 1, row);
      expected[bar] += count * std::max(up_to - std::exchange(below, up_to), 0.0);
    }
  }
  return expected;
}

}  // namespace

std::string draw_observed(const Study& study, const PlotOptions& options, Figure& figure) {
  constexpr std::size_t kEnoughToAverage = 100;
  if (study.family().traits().support.type == Support::Type::classes)
    refuse("A class has no size to set against a fitted one. Use --kind fit or diagnostics.");
  Observations rows(study);
  const bool any_censored = std::ranges::contains(rows.censored, true);
  Layer grouped =
      rows.fitted >= kEnoughToAverage && !any_censored ? averages(rows) : Layer{Mark::points, kInk};
  Random random = random_stream(options.seed, 0);
  const bool jittered = jitter(rows.y, range_of(rows.y).span() > 2 ? 0.15 : 0.04, random);
  std::vector<std::size_t> drawn = thinned(rows.mean, rows.y, random);
  const auto censored =
      std::ranges::partition(drawn, [&](std::size_t row) { return !rows.censored[row]; });
  Chart panel{"", number_axis("Fitted mean", range_of(rows.mean)),
              number_axis("Observed " + rows.name, range_of(rows.y).add(rows.mean))};
  std::ranges::replace(rows.count, 0.0, kUndefined);
  panel.layers = {guide(panel.x.low, panel.x.low, panel.x.high, panel.x.high),
                  cloud(rows.mean, rows.y, {drawn.begin(), censored.begin()}, rows.count),
                  cloud(rows.mean, rows.y, {censored.begin(), censored.end()}, rows.count),
                  grouped};
  panel.layers[2].mark = Mark::crosses;
  figure.panels = {std::move(panel)};
  if (!grouped.x.empty())
    figure.keys = {{jittered ? "Rows, jittered" : "Rows", kInk}, {"Averages", kColours[1]}};
  return fmt::format("If the model is right, the data lie about the dashed line on average.{}{}",
                     any_censored ? " Crosses are censored: their times are higher still." : "",
                     thinning_note(drawn.size(), rows.fitted));
}

std::string draw_rootogram(const Study& study, const PlotOptions& /*options*/, Figure& figure) {
  constexpr double kMostBars = 50;
  const Family::Traits& traits = study.family().traits();
  if (traits.support.type != Support::Type::count || study.problem().response.fractional)
    refuse(
        "A rootogram is for whole counts, in a family such as poisson or negbin. Use --kind "
        "diagnostics.");
  require_likelihood(study.family(), "a rootogram", "Use negbin, or --kind diagnostics");
  const Observations rows(study);
  std::vector<double> sorted;
  std::ranges::copy_if(rows.y, std::back_inserter(sorted), [](double y) { return !std::isnan(y); });
  const auto high =
      sorted.begin() + static_cast<std::ptrdiff_t>(0.995 * static_cast<double>(sorted.size()));
  std::ranges::nth_element(sorted, high);
  const double most = std::min(study.problem().response.most, (1.5 * *high) + 5) + 1;
  const double width = std::ceil((most + 1) / kMostBars);
  std::vector<double> observed(static_cast<std::size_t>(most / width) + 1);
  double beyond = 0;
  for (std::size_t row = 0; row < rows.y.size(); ++row) {
    if (rows.count[row] == 0) continue;
    const double bar = std::floor(rows.y[row] / width);
    (bar < static_cast<double>(observed.size()) ? observed[static_cast<std::size_t>(bar)]
                                                : beyond) += rows.count[row];
  }
  const std::vector<double> expected = expected_counts(study, rows, observed.size(), width);

  Layer bars{Mark::areas, "#b0b0b0"};
  Layer curve{Mark::lines, kColours[1], 1, 1.4};
  for (std::size_t bar = 0; bar < observed.size(); ++bar) {
    const double x = (static_cast<double>(bar) * width) + ((width - 1) / 2);
    const double top = std::sqrt(expected[bar]);
    const double foot = top - std::sqrt(observed[bar]);
    const double half = 0.42 * width;
    if (observed[bar] > 0)
      append(bars, {{x - half, foot}, {x + half, foot}, {x + half, top}, {x - half, top}});
    curve.x.push_back(x);
    curve.y.push_back(top);
  }
  Chart panel{
      "", number_axis(rows.name, range_of(bars.x).add(curve.x), 0.03),
      number_axis("Square root of the number of rows", range_of(bars.y).add(curve.y).add(0))};
  if (most < 4) panel.x = level_axis(rows.name, std::vector<std::string>{"0", "1", "2", "3"});
  panel.layers = {bars,
                  guide(panel.x.low, 0, panel.x.high, 0),
                  curve,
                  {Mark::points, kColours[1], 1, 4, curve.x, curve.y}};
  figure.panels = {std::move(panel)};
  figure.keys = {{"Observed", bars.colour}, {"Expected", curve.colour}};
  return "Each bar hangs from the expected count. One that ends below 0 has more rows than the "
         "model expects, and one that ends above has fewer." +
         (beyond > 0 ? fmt::format(" Higher counts are left out: {:g} in all.", beyond) : "");
}

}  // namespace linkfit::figure
