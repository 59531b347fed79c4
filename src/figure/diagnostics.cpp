// The four classic panels of residuals.

#include <algorithm>
#include <numeric>

#include "analysis/row_residuals.h"
#include "base/errors.h"
#include "base/probability.h"
#include "figure/kinds.h"

namespace linkfit::figure {
namespace {

using Numbers = std::vector<double>;

Chart scatter(const std::string& title, const std::string& x_label, const Numbers& x,
              const std::string& y_label, const Numbers& y, Random& random) {
  return {title,
          number_axis(x_label, range_of(x)),
          number_axis(y_label, range_of(y), 0.09),
          {cloud(x, y, thinned(x, y, random))}};
}

/// Writes their numbers above the three rows of the greatest `size`, where there is room.
void name_rows(const Numbers& x, const Numbers& y, const Numbers& size, const Numbers& numbers,
               Chart& panel) {
  std::array<std::size_t, 3> worst{};
  const auto rank = [&](std::size_t row) {
    return std::isnan(size[row]) ? -1 : std::abs(size[row]);
  };
  std::vector<std::size_t> all(x.size());
  std::ranges::iota(all, 0);
  const auto end = std::ranges::partial_sort_copy(all, worst, std::greater(), rank, rank).out;
  Layer labels{Mark::labels, "#000000", 1, 7};
  const double across = panel.x.high - panel.x.low;
  const double up = panel.y.high - panel.y.low;
  for (const std::size_t row : std::span(worst.begin(), end)) {
    const std::string text = fmt::format("{:.0f}", numbers[row]);
    const double half = 0.013 * across * static_cast<double>(text.size() + 1);
    const double place = std::clamp(x[row], panel.x.low + half, panel.x.high - half);
    const double height = y[row] + (0.04 * up);
    bool clear = std::isfinite(x[row] + height);
    for (std::size_t i = 0; i < labels.x.size(); ++i)
      clear &= labels.texts[i] != text && (std::abs(labels.x[i] - place) > 2.5 * half ||
                                           std::abs(labels.y[i] - height) > 0.06 * up);
    if (!clear) continue;
    labels.x.push_back(place);
    labels.y.push_back(height);
    labels.texts.push_back(text);
  }
  panel.layers.push_back(std::move(labels));
}

Chart normal_plot(const Numbers& residuals, const std::string& label) {
  constexpr std::size_t kEvery = 500;
  Numbers sorted;
  std::ranges::copy_if(residuals, std::back_inserter(sorted),
                       [](double z) { return std::isfinite(z); });
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  const double shift = count <= 10 ? 0.375 : 0.5;  // R's plotting positions
  Layer points{Mark::points, kInk, 0.55, count > 600 ? 2.6 : 3.8};
  // The steps shrink towards the tails, where every row is drawn.
  for (std::size_t i = 0; i < sorted.size();
       i += 1 + (sorted.size() > kEvery ? std::min(i, sorted.size() - i) / 50 : 0)) {
    points.x.push_back(
        normal_quantile((static_cast<double>(i + 1) - shift) / (count + 1 - (2 * shift))));
    points.y.push_back(sorted[i]);
  }
  Chart panel{"Normal Q-Q", number_axis("Normal quantile", range_of(points.x)),
              number_axis(label, range_of(points.y), 0.09)};
  panel.layers = {guide(panel.x.low, panel.x.low, panel.x.high, panel.x.high), points};
  return panel;
}

/// Puts each row of the residuals down as often as it was seen, with a quantile residual for each
/// copy. Very many copies are thinned at random.
void repeat_rows(const Study& study, Random& random, ResultTable& table) {
  const double share =
      std::min(std::max(2e5, study.problem().rows) / study.problem().response.count, 1.0);
  std::vector<std::pair<double, Place>> seen(study.fitting().learnt.frames.kept().size());
  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    block.load_response();
    Numbers eta(study.family().size());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      seen[block.source_row(i)] = {
          block.freq(i), place_of(study.family(), block, i, eta, study.estimates().dispersion)};
    }
  });
  const ResultTable once = table;
  for (ResultColumn& column : table.columns) column.cells = Numbers();
  const Numbers& rows = std::get<0>(once.columns[0].cells);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& [freq, place] = seen[static_cast<std::size_t>(rows[i]) - 1];
    for (auto copies = static_cast<std::size_t>((freq * share) + uniform(random)); copies > 0;
         --copies) {
      for (std::size_t j = 0; j < once.columns.size(); ++j) {
        const bool redrawn = once.columns[j].key == "quantile" && place.high - place.low > 1e-9;
        std::get<0>(table.columns[j].cells)
            .push_back(redrawn ? place.residual(uniform(random))
                               : std::get<0>(once.columns[j].cells)[i]);
      }
    }
  }
}

}  // namespace

std::string draw_diagnostics(const Study& study, const PlotOptions& options, Figure& figure) {
  const Study glm = study.as_glm();
  Result result = residuals_of(glm, {.seed = options.seed});
  Random random = random_stream(options.seed, ~std::uint64_t{0});
  if (!study.model().spec.freq.empty()) repeat_rows(glm, random, result.tables[0]);
  const auto column = [&](std::string_view key) -> const Numbers& {
    return std::get<0>(std::ranges::find(result.tables[0].columns, key, &ResultColumn::key)->cells);
  };
  const auto is_nan = [](double x) { return std::isnan(x); };
  const bool by_quantile =
      !study.family().traits().quadratic && std::ranges::none_of(column("quantile"), is_nan);
  const Numbers& residuals = column(by_quantile ? "quantile" : "standardized");
  if (std::ranges::all_of(residuals, is_nan))
    refuse(
        "The model fits every row exactly, so it has no residuals to draw. Use more rows, or fewer "
        "terms.");
  const std::string label = by_quantile ? "Quantile residual" : "Standardized residual";
  const std::string fitted =
      study.family().link().name() == "identity" ? "Fitted value" : "Linear predictor";
  const Numbers& eta = column("linear_predictor");
  const Numbers& hat = column("hat");
  Numbers roots(residuals.size());
  std::ranges::transform(residuals, roots.begin(), [](double z) { return std::sqrt(std::abs(z)); });

  Chart level = scatter("Residuals against fit", fitted, eta, label, residuals, random);
  Chart spread = scatter("Spread against fit", fitted, eta, "Root of |residual|", roots, random);
  Chart pull = scatter("Residuals against leverage", "Leverage", hat, label, residuals, random);
  pull.x = number_axis("Leverage", range_of(hat).add(0));
  const std::size_t drawn = level.layers[0].x.size();
  level.layers.insert(level.layers.end(),
                      {guide(level.x.low, 0, level.x.high, 0), trend(eta, residuals)});
  spread.layers.push_back(trend(eta, roots));
  pull.layers.push_back(guide(pull.x.low, 0, pull.x.high, 0));
  name_rows(eta, residuals, residuals, column("row"), level);
  name_rows(hat, residuals, column("cooks_distance"), column("row"), pull);
  figure.panels = {std::move(level), normal_plot(residuals, label), std::move(spread),
                   std::move(pull)};
  return "If the model is right, the trends are flat and the Q-Q points follow the dashed line. "
         "Numbered rows have the largest residuals (first panel) and Cook's distances (last)." +
         thinning_note(drawn, residuals.size());
}

}  // namespace linkfit::figure
