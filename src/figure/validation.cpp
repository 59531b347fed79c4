// Held-out predictions against what happened: `calibration` and `lift`.

#include <algorithm>
#include <numeric>
#include <ranges>

#include "analysis/held_out.h"
#include "base/errors.h"
#include "base/probability.h"
#include "figure/kinds.h"
#include "model/summary.h"

namespace linkfit::figure {
namespace {

/// Forecasts that are neighbours in order.
struct Band {
  explicit Band(std::span<const Forecast> own) : forecasts(own) {
    for (const Forecast& row : own) {
      size += row.size;
      predicted += row.size * row.rate;
      observed += row.amount;
    }
    predicted /= size;
    observed /= size;
  }

  /// Wilson's interval for a share, and otherwise one from the rows' own spread.
  [[nodiscard]] std::pair<double, double> interval(double z, bool is_share) const {
    if (is_share) {
      const double pull = z * z / size;
      const double half = std::sqrt((pull * observed * (1 - observed)) + (pull * pull / 4));
      const double middle = observed + (pull / 2);
      return {(middle - half) / (1 + pull), (middle + half) / (1 + pull)};
    }
    double squares = 0;
    for (const Forecast& row : forecasts)
      squares += std::pow(row.amount - (observed * row.size), 2) / row.times;
    const double half = z * std::sqrt(squares) / size;
    return {observed - half, observed + half};
  }

  std::span<const Forecast> forecasts;
  double size = 0;
  double predicted = 0;
  double observed = 0;
};

/// At most `count` bands of about equal size. Equal rates stay together.
std::vector<Band> bands_of(const Band& whole, double count) {
  const std::span all = whole.forecasts;
  std::vector<Band> bands;
  double passed = 0;
  double next = 1;
  for (std::size_t first = 0, end = 1; end <= all.size(); ++end) {
    passed += all[end - 1].size;
    const double reached = (passed / whole.size * count) + 1e-9;
    if (end < all.size() && (reached < next || all[end].rate == all[end - 1].rate)) continue;
    bands.emplace_back(all.subspan(first, end - first));
    first = end;
    next = std::floor(reached) + 1;
  }
  return bands;
}

struct Validated {
  Validated(const Study& study, const PlotOptions& options, Figure& figure) {
    const ResponseLayout& response = study.shape().layout->response;
    if (response.form == ResponseLayout::Form::survival)
      refuse(
          "A censored time can't be set against its prediction. Use validate, or --kind "
          "diagnostics.");
    const HeldOut held(study,
                       {.folds = options.folds, .group = options.group, .seed = options.seed});
    forecasts = held.forecasts();
    if (forecasts.empty() || !std::isfinite(Band(forecasts).predicted))
      refuse(
          "Some held-out predictions are infinite, and can't be drawn. Use validate, or a simpler "
          "model.");
    figure.notes.append_range(held.notes);
    source = fmt::format(
        "Each row is predicted by a model that was fitted without its fold, one of {}{}.",
        held.folds.size(), held.group.empty() ? "" : " by " + held.group);
    const Support& support = study.family().traits().support;
    is_share = support.type == Support::Type::proportion || support.type == Support::Type::classes;
    is_rate = study.family().link().name() == "log" && support.lower == 0 &&
              !study.shape().predictors[0].layout->offsets.empty();
    name =
        is_share ? "chance of success" : response.name + (is_rate ? " for a unit of exposure" : "");
    if (support.type == Support::Type::classes) name = "chance of the likeliest class";
  }

  std::vector<Forecast> forecasts;
  std::string source;
  std::string name;
  bool is_share;
  bool is_rate;
};

Chart lift_bars(const Band& whole) {
  Layer bars{Mark::areas, "#b0b0b0"};
  Layer curve{Mark::lines, kColours[1], 1, 1.4};
  double left = 0;
  for (const Band& band : bands_of(whole, 10)) {
    const double right = left + (100 * band.size / whole.size);
    const double gap = std::min(0.4, (right - left) / 4);
    const double top = band.observed / whole.observed;
    append(bars, {{left + gap, 0}, {right - gap, 0}, {right - gap, top}, {left + gap, top}});
    curve.x.push_back(std::midpoint(left, right));
    curve.y.push_back(band.predicted / whole.observed);
    left = right;
  }
  return {"Lift",
          number_axis("Percentile of the prediction", {0, 100}, 0.02),
          number_axis("Times the average", range_of(bars.y).add(curve.y).add(1)),
          {bars, guide(0, 1, 100, 1), curve, {Mark::points, kColours[1], 1, 4, curve.x, curve.y}}};
}

Chart gains_curve(const Band& whole, bool is_rate) {
  Layer curve{Mark::lines, kInk, 1, 1.4, {0}, {0}};
  const std::vector<Band> bands = bands_of(whole, 200);
  for (const Band& band : std::views::reverse(bands)) {
    const double share = 100 * band.size / whole.size;
    curve.x.push_back(curve.x.back() + share);
    curve.y.push_back(curve.y.back() + (share * band.observed / whole.observed));
  }
  return {"Gains",
          number_axis(fmt::format("% of the {}, highest first", is_rate ? "exposure" : "rows"),
                      {0, 100}, 0.02),
          number_axis("% of the response", {0, 100}, 0.02),
          {guide(0, 0, 100, 100), curve}};
}

}  // namespace

std::string draw_calibration(const Study& study, const PlotOptions& options, Figure& figure) {
  constexpr double kRowsInBand = 30;
  const double z = interval_multiple(options.level, kInfinity);
  const Validated rows(study, options, figure);
  const double count = std::clamp(std::floor(study.estimates().nobs / kRowsInBand), 3.0, 10.0);
  Layer points{Mark::points, kColours[0], 1, 6};
  Layer bars{Mark::lines, kColours[0], 1, 1};
  for (const Band& band : bands_of(Band(rows.forecasts), count)) {
    const auto [lower, upper] = band.interval(z, rows.is_share);
    points.x.push_back(band.predicted);
    points.y.push_back(band.observed);
    append(bars, {{band.predicted, std::max(lower, study.family().traits().support.lower)},
                  {band.predicted, upper}});
  }
  Chart panel{"", number_axis("Predicted " + rows.name, range_of(points.x)),
              number_axis("Observed", range_of(bars.y).add(points.x))};
  panel.layers = {guide(panel.x.low, panel.x.low, panel.x.high, panel.x.high), bars, points};
  figure.panels = {std::move(panel)};
  return fmt::format(
      "{} A point is the average of rows with like predictions, with its {:g}% interval. Those "
      "of a well-calibrated model lie about the dashed line.",
      rows.source, 100 * options.level);
}

std::string draw_lift(const Study& study, const PlotOptions& options, Figure& figure) {
  const ResponseSummary& response = study.problem().response;
  if (study.family().traits().support.type == Support::Type::classes || response.least < 0 ||
      response.most <= 0)
    refuse(
        "Lift is for a yes/no response, or amounts that are not negative. Use --kind calibration.");
  const Validated rows(study, options, figure);
  const Band whole(rows.forecasts);
  figure.panels = {lift_bars(whole), gains_curve(whole, rows.is_rate)};
  figure.keys = {{"Observed", figure.panels[0].layers[0].colour}, {"Predicted", kColours[1]}};
  return fmt::format(
      "{} The rows are ranked by the predicted {}. A model that can't tell them apart follows the "
      "dashed lines.",
      rows.source, rows.name);
}

}  // namespace linkfit::figure
