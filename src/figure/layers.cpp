#include "figure/layers.h"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <set>

namespace linkfit::figure {

void append(Layer& layer, std::initializer_list<std::pair<double, double>> corners) {
  for (const auto& [x, y] : corners) {
    layer.x.push_back(x);
    layer.y.push_back(y);
  }
  layer.x.push_back(kUndefined);
  layer.y.push_back(kUndefined);
}

Layer guide(double from_x, double from_y, double to_x, double to_y) {
  return {Mark::dashes, kInk, 1, 0.7, {from_x, to_x}, {from_y, to_y}};
}

bool jitter(std::vector<double>& values, double share_of_gap, Random& random) {
  constexpr std::size_t kFewValues = 25;
  constexpr std::size_t kRowsForEach = 4;
  std::set<double> distinct;
  for (const double value : values) {
    if (std::isfinite(value)) distinct.insert(value);
    if (distinct.size() > kFewValues || value > std::floor(value)) return false;
  }
  if (distinct.empty() || values.size() < kRowsForEach * distinct.size()) return false;
  double gap = std::max(*distinct.rbegin() - *distinct.begin(), 1.0);
  for (auto next = std::next(distinct.begin()); next != distinct.end(); ++next)
    gap = std::min(gap, *next - *std::prev(next));
  for (double& value : values) value += share_of_gap * gap * ((2 * uniform(random)) - 1);
  return true;
}

std::vector<std::size_t> thinned(std::span<const double> x, std::span<const double> y,
                                 Random& random) {
  constexpr double kSample = 2000;
  constexpr std::size_t kParts = 32;
  const Range across = range_of(x);
  const Range up = range_of(y);
  const double share = kSample / static_cast<double>(x.size());
  std::vector<std::size_t> rows;
  std::vector<std::size_t> spare(kParts * kParts, x.size());
  std::vector<bool> covered(spare.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row] + y[row])) continue;
    const std::size_t part = (across.part(x[row], kParts) * kParts) + up.part(y[row], kParts);
    spare[part] = row;
    if (uniform(random) >= share) continue;
    rows.push_back(row);
    covered[part] = true;
  }
  for (std::size_t part = 0; part < spare.size(); ++part) {
    if (!covered[part] && spare[part] < x.size()) rows.push_back(spare[part]);
  }
  return rows;
}

Layer cloud(std::span<const double> x, std::span<const double> y, std::span<const std::size_t> rows,
            std::span<const double> weights) {
  const bool crowded = x.size() > 600;
  Layer layer{Mark::points, kInk, crowded ? 0.3 : 0.55, crowded ? 2.6 : 3.8};
  const Range range = range_of(weights);
  for (const std::size_t row : rows) {
    layer.x.push_back(x[row]);
    layer.y.push_back(y[row]);
    if (range.span() > 0)
      layer.sizes.push_back(std::max(2.6 * layer.size * std::sqrt(weights[row] / range.high), 1.6));
  }
  return layer;
}

Layer trend(std::span<const double> x, std::span<const double> y) {
  constexpr std::size_t kBins = 60;
  constexpr double kReach = 9;   // the deviation of the kernel, in bins
  constexpr double kFewest = 8;  // rows under it
  const Range range = range_of(x);
  Layer layer{Mark::lines, kColours[1], 1, 1.3};
  if (range.span() == 0) return layer;
  Eigen::Array3Xd bins = Eigen::Array3Xd::Zero(3, kBins);  // sums of 1, x from 0 to 1, and y
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (std::isfinite(x[row] + y[row]))
      bins.col(static_cast<Eigen::Index>(range.part(x[row], kBins))) +=
          Eigen::Array3d(1, (x[row] - range.low) / range.span(), y[row]);
  }
  const Eigen::ArrayXd counts = bins.row(0);
  const Eigen::ArrayXd places = bins.row(1).transpose() / counts.max(1);
  const Eigen::ArrayXd means = bins.row(2).transpose() / counts.max(1);
  for (Eigen::Index bin = 0; bin < counts.size(); ++bin) {
    const Eigen::ArrayXd away = places - places[bin];
    const Eigen::ArrayXd weights = counts * (-(away * (kBins / kReach)).square() / 2).exp();
    const double total = weights.sum();
    if (counts[bin] == 0 || total < kFewest) continue;
    const double centre = (weights * away).sum() / total;
    const double slope = (weights * (away - centre) * means).sum() /
                         ((weights * (away - centre).square()).sum() + (1e-4 * total));
    layer.x.push_back(range.low + (places[bin] * range.span()));
    layer.y.push_back(((weights * means).sum() / total) - (slope * centre));
  }
  return layer;
}

std::string thinning_note(std::size_t drawn, std::size_t rows) {
  return rows > 2000 && drawn < rows
             ? fmt::format(" Of {} rows, a sample and the outlying ones are drawn.", rows)
             : "";
}

}  // namespace linkfit::figure
