// The figures of a posterior.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>

#include "base/errors.h"
#include "base/probability.h"
#include "figure/kinds.h"
#include "model/new_rows.h"
#include "model/summary.h"
#include "sample/drawn_row.h"

namespace linkfit {
namespace figure {
namespace {

constexpr std::size_t kMostPanels = 12;

std::vector<std::size_t> chosen_parameters(const PosteriorState& posterior,
                                           const PlotOptions& options, std::string& caption) {
  const std::vector<std::string> names = cells_of(posterior.parameters, &Unknown::name);
  std::vector<std::size_t> chosen;
  for (const std::string& term : options.terms) {
    chosen.push_back(std::ranges::find(names, choice_of("--term", term, names)) - names.begin());
    if (term.empty() || posterior.parameters[chosen.back()].is_aliased())
      refuse("'{}' has no draws. Choose another --term.", term);
  }
  for (std::size_t j = 0; j < names.size() && options.terms.empty(); ++j) {
    if (!posterior.parameters[j].is_aliased()) chosen.push_back(j);
  }
  if (chosen.size() > kMostPanels) {
    caption += fmt::format(" These are the first {} of {} parameters.", kMostPanels, chosen.size());
    chosen.resize(kMostPanels);
  }
  return chosen;
}

std::string draw_trace(const PosteriorState& posterior, const PlotOptions& options,
                       Figure& figure) {
  constexpr Index kMostPoints = 500;
  std::string caption =
      "Each chain's draws in order. Chains that have mixed overlap, and have no trend.";
  const Index chains = std::min<Index>(posterior.options.chains, kColours.size());
  for (const std::size_t j : chosen_parameters(posterior, options, caption)) {
    const Matrix draws = posterior.by_chain(posterior.parameters[j]);
    const Mixing& mixing = posterior.run.parameters[j];
    Chart panel{posterior.parameters[j].name,
                number_axis(fmt::format("Draw (R-hat {:.3f})", mixing.rhat),
                            Range{0, static_cast<double>(draws.rows())}, 0.02),
                number_axis("", range_of(mixing.sorted))};
    for (Index c = 0; c < chains; ++c) {
      Layer& line = panel.layers.emplace_back(Layer{Mark::lines, kColours[c], 0.6, 0.5});
      for (Index s = 0; s < draws.rows(); s += 1 + ((draws.rows() - 1) / kMostPoints)) {
        line.x.push_back(static_cast<double>(s + 1));
        line.y.push_back(draws(s, c));
      }
    }
    figure.panels.push_back(std::move(panel));
  }
  figure.legend = "Chain";
  for (Index c = 0; c < chains; ++c) figure.keys.push_back({std::to_string(c + 1), kColours[c]});
  return caption;
}

/// A normal kernel of Silverman's width, reflected at the ends of the draws so that none spills
/// over a bound.
double density_at(const Mixing& mixing, double x) {
  const std::vector<double>& sorted = mixing.sorted;
  const auto count = static_cast<double>(sorted.size());
  const double width = 0.9 *
                       std::min(mixing.sd, (mixing.quantile(0.75) - mixing.quantile(0.25)) / 1.34) *
                       std::pow(count, -0.2);
  double sum = 0;
  for (const double at : {x, (2 * sorted.front()) - x, (2 * sorted.back()) - x}) {
    for (auto draw = std::ranges::lower_bound(sorted, at - (4 * width));
         draw != sorted.end() && *draw < at + (4 * width); ++draw)
      sum += std::exp(-std::pow((*draw - at) / width, 2) / 2);
  }
  return sum / (count * width * std::sqrt(2 * std::numbers::pi));
}

Layer density_between(const Mixing& mixing, double from, double to, Layer layer) {
  constexpr int kSteps = 120;
  for (int step = 0; step <= kSteps; ++step) {
    layer.x.push_back(std::lerp(from, to, static_cast<double>(step) / kSteps));
    layer.y.push_back(density_at(mixing, layer.x.back()));
  }
  return layer;
}

std::string draw_posterior(const PosteriorState& posterior, const PlotOptions& options,
                           Figure& figure) {
  constexpr double kLongTail = 20;
  const double tail = (1 - options.level) / 2;
  const double edge = std::min(tail, 0.002);
  std::string caption = fmt::format(
      "Each parameter's posterior. The shade holds the middle {:g}%, and the line marks the "
      "median.",
      100 * options.level);
  for (const std::size_t j : chosen_parameters(posterior, options, caption)) {
    Mixing mixing = posterior.run.parameters[j];
    const bool logged =
        mixing.sorted.front() > 0 && mixing.quantile(1 - edge) > kLongTail * mixing.quantile(0.5);
    for (double& draw : logged ? std::span(mixing.sorted) : std::span<double>())
      draw = std::log(draw);
    if (logged) mixing.sd = kInfinity;  // the quartiles give the kernel's width
    const Layer curve = density_between(mixing, mixing.quantile(edge), mixing.quantile(1 - edge),
                                        {Mark::lines, kColours[0], 1, 1.4});
    Layer shade = density_between(mixing, mixing.quantile(tail), mixing.quantile(1 - tail),
                                  {Mark::areas, kColours[0], 0.25});
    shade.x.insert(shade.x.end(), {shade.x.back(), shade.x.front()});
    shade.y.insert(shade.y.end(), {0, 0});
    const double median = mixing.quantile(0.5);
    figure.panels.push_back(
        {posterior.parameters[j].name,
         logged ? ratio_axis("Log scale", range_of(curve.x)) : number_axis("", range_of(curve.x)),
         number_axis("Density", range_of(curve.y).add(0)),
         {shade, curve, guide(median, 0, median, density_at(mixing, median))}});
  }
  return caption;
}

/// Bins of equal width, of which the first and the last take all that lies beyond.
struct Bins {
  Bins(std::vector<double> values, bool whole) {
    constexpr double kMost = 30;
    std::ranges::sort(values);
    const bool few = whole && values.back() - values.front() < kMost;
    low = few ? values.front() : sorted_quantile(values, 0.005);
    const double span = (few ? values.back() : sorted_quantile(values, 0.995)) - low;
    const double wanted =
        few ? kMost : std::clamp(std::round(std::sqrt(values.size())), 8.0, kMost);
    width = whole ? std::ceil((span + 1) / wanted) : (span > 0 ? span : 1) / (wanted - 1);
    low = whole ? std::floor(low) - 0.5 : low - (width / 2);
    count = static_cast<Index>(std::round(span / width)) + 1;
  }
  [[nodiscard]] Index of(double value) const {
    return static_cast<Index>(
        std::clamp((value - low) / width, 0.0, static_cast<double>(count - 1)));
  }

  double low;
  double width;
  Index count;
};

/// A column for the data, then one for each replicate.
Matrix count_replicates(const PosteriorState& posterior, const Source& data,
                        const PlotOptions& options, const Control& control, const Bins& bins) {
  constexpr double kMostCopies = 200;  // of a row with a frequency; more are scaled from those
  const Family& family = *posterior.model->family;
  const auto replicates =
      static_cast<Index>(std::clamp(2e7 / posterior.model->estimates.nobs, 40.0, 400.0));
  Matrix counts = Matrix::Zero(bins.count, 1 + replicates);
  std::mutex mutex;
  each_own_block(posterior, data, control, [&](const Block& block) {
    Matrix own = Matrix::Zero(counts.rows(), counts.cols());
    DrawnRow row(posterior, block, options.seed);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      check_trials(family, block.weight(i));
      own(bins.of(block.responses().y[i]), 0) += block.freq(i);
      Random random = random_stream(options.seed, block.source_row(i));
      const auto copies = static_cast<int>(std::min(std::ceil(block.freq(i)), kMostCopies));
      row.move_to(i);
      for (Index r = 0; r < replicates; ++r) {
        const Index draw = row.spaced(r, replicates);
        const Row parameters{row.predictors(draw), block.weight(i), row.dispersion(draw)};
        for (int copy = 0; copy < copies; ++copy)
          own(bins.of(family.draw(parameters, random)), 1 + r) += block.freq(i) / copies;
      }
    }
    const std::scoped_lock lock(mutex);
    counts += own;
  });
  return counts;
}

std::string draw_predictive(const PosteriorState& posterior, const Source& data,
                            const PlotOptions& options, const Control& control, Figure& figure) {
  const ModelState& model = *posterior.model;
  const ResponseLayout& response = model.design.layout().response;
  const Support::Type type = model.family->traits().support.type;
  if (response.form == ResponseLayout::Form::survival)
    refuse(
        "New times are not censored as the data are, so the two can't be drawn together. Choose "
        "another --kind.");
  std::vector<double> observed(count_rows(data), kUndefined);
  each_own_block(posterior, data, control, [&](const Block& block) {
    for (std::size_t i = 0; i < block.rows(); ++i)
      observed[block.source_row(i)] = block.responses().y[i];
  });
  std::erase_if(observed, [](double y) { return std::isnan(y); });
  const bool whole = type != Support::Type::continuous &&
                     std::ranges::all_of(observed, [](double y) { return y == std::round(y); });
  const Bins bins(std::move(observed), whole);
  const Matrix counts = count_replicates(posterior, data, options, control, bins);

  Layer bars{Mark::areas, kColours[7], 0.45};
  Layer ranges{Mark::lines, kColours[0], 1, 1.4};
  Layer medians{Mark::points, kColours[0], 1, 4};
  for (Index bin = 0; bin < bins.count; ++bin) {
    const double x = bins.low + ((static_cast<double>(bin) + 0.5) * bins.width);
    const double half = 0.45 * bins.width;
    std::vector<double> drawn(counts.row(bin).begin() + 1, counts.row(bin).end());
    std::ranges::sort(drawn);
    append(bars,
           {{x - half, 0}, {x + half, 0}, {x + half, counts(bin, 0)}, {x - half, counts(bin, 0)}});
    append(ranges, {{x, sorted_quantile(drawn, (1 - options.level) / 2)},
                    {x, sorted_quantile(drawn, (1 + options.level) / 2)}});
    medians.x.push_back(x);
    medians.y.push_back(sorted_quantile(drawn, 0.5));
  }
  const std::string name =
      response.form == ResponseLayout::Form::pair ? "proportion of successes" : response.name;
  figure.panels.push_back({"",
                           type == Support::Type::classes
                               ? level_axis(name, classes_of(model))
                               : number_axis(name, range_of(bars.x), 0.02),
                           number_axis("Rows", range_of(bars.y).add(ranges.y)),
                           {bars, ranges, medians}});
  return fmt::format(
      "The bars count the data. The points and lines give the median and the middle {:g}% of the "
      "same counts in {} data sets "
      "drawn from the posterior. The outer bars take all that lies beyond them.",
      100 * options.level, counts.cols() - 1);
}

}  // namespace
}  // namespace figure

bool is_posterior_plot(const std::string& kind) {
  return kind == "posterior" || kind == "trace" || kind == "predictive";
}

Figure plot(const Posterior& posterior, const Source& data, const PlotOptions& options,
            const Control& control) {
  const std::string kind = choice_of("--kind", options.kind, {"posterior", "trace", "predictive"});
  figure::check_options(options, kind, kind == "predictive" ? "" : "--term");
  Figure drawn{.notes = posterior.summary({options.level}).notes};
  const auto draw = kind == "trace" ? figure::draw_trace : figure::draw_posterior;
  const std::string caption =
      kind == "predictive"
          ? figure::draw_predictive(posterior.state(), data, options, control, drawn)
          : draw(posterior.state(), options, drawn);
  figure::arrange(drawn, caption);
  return drawn;
}

}  // namespace linkfit
