// The mean response against one column, with its band: `fit` and `effects`.

#include <algorithm>

#include "advice/scale.h"
#include "analysis/effects.h"
#include "base/errors.h"
#include "figure/kinds.h"
#include "model/summary.h"

namespace linkfit::figure {
namespace {

constexpr std::size_t kCurvePoints = 80;

class Curves {
 public:
  Curves(const Study& study, const PlotOptions& options)
      : study_(study),
        level_(options.level),
        inputs_(study),
        question_(question_of(study.model(), {})) {
    for (std::size_t index = 0; index < inputs_.all().size(); ++index) {
      if (inputs_.all()[index].in_terms) shown.push_back(index);
    }
    if (shown.empty())
      refuse(
          "The formula has no predictor to plot against. Put one after the ~, or use --kind "
          "observed.");
    if (!options.group.empty()) set_group(options.group);
    if (!options.x.empty()) shown = {inputs_.find(options.x, "--x")};
    if (group && std::erase(shown, *group) > 0 && shown.empty())
      refuse("{} can't be both along the axis and the --group. Use another column for one.",
             options.group);
  }

  void set_group(const std::string& name) {
    group = inputs_.vary(name, "--group");
    if (input(*group).labels.size() > kColours.size())
      refuse(
          "{} has {} values, and only {} colours can be told apart. Make it the --x, or choose "
          "rows with --where.",
          name, input(*group).labels.size(), kColours.size());
  }

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const Input& input(std::size_t index) const { return inputs_.all()[index]; }
  [[nodiscard]] bool has_classes() const { return question_.arguments.size() > 1; }
  [[nodiscard]] bool is_stepwise(std::size_t index) const {
    return input(index).categorical || input(index).binary;
  }

  /// Where series `series` of `count` stands beside a level.
  static double dodge(std::size_t series, std::size_t count) {
    return 0.7 * (((static_cast<double>(series) + 0.5) / static_cast<double>(count)) - 0.5);
  }

  /// One panel, with a colour for each group. Classes take the colours, and then each group has a
  /// panel.
  void add_panels(std::size_t focal, Figure& figure) {
    Inputs inputs = inputs_;
    if (!input(focal).categorical) inputs.sweep(focal, is_stepwise(focal) ? 2 : kCurvePoints);
    const Input& along = inputs.all()[focal];
    const std::vector<Mean> means = marginal_means(study_, inputs, question_, focal, group, level_);
    const Labels series = has_classes() ? classes_of(study_.model())
                          : group       ? input(*group).labels
                                        : Labels{""};
    if (series.size() > kColours.size())
      refuse(
          "The response has {} classes, and only {} colours can be told apart. Use --kind "
          "coefficients.",
          series.size(), kColours.size());
    const std::size_t length = along.labels.size();
    for (std::size_t first = 0; first < means.size(); first += series.size() * length) {
      Chart panel{
          has_classes() && group ? input(*group).field.name + " = " + means[first].within : "",
          is_stepwise(focal) ? level_axis(along.title(), along.labels)
                             : number_axis(along.field.name, range_of(along.numbers)),
          {}};
      Range fits;
      Range limits;
      for (std::size_t s = 0; s < series.size(); ++s) {
        const std::span own = std::span(means).subspan(first + (s * length), length);
        for (const Mean& mean : own) {
          fits.add(mean.value.fit);
          has_gaps_ |= std::isnan(mean.value.lower);
          runs_off_ |= std::isinf(mean.value.upper - mean.value.lower);
          limits.add(mean.value.fit).add(mean.value.lower).add(mean.value.upper);
        }
        is_stepwise(focal) ? add_bars(own, dodge(s, series.size()), kColours[s], panel)
                           : add_band(along.numbers, own, kColours[s], panel);
      }
      // A band that explodes is cut off, so that the curve can still be read.
      const double room = 3 * std::max({fits.span(), std::abs(fits.low), std::abs(fits.high)});
      runs_off_ |= room > 0 && (limits.low < fits.low - room || limits.high > fits.high + room);
      if (room > 0)
        limits = {std::max(limits.low, fits.low - room), std::min(limits.high, fits.high + room)};
      heights_.add(limits.low).add(limits.high);
      figure.panels.push_back(std::move(panel));
    }
    for (Chart& panel : figure.panels) panel.y = number_axis(label(), heights_);
    if (series.size() < 2 || !figure.keys.empty()) return;
    figure.legend = has_classes() ? study_.shape().layout->response.name : input(*group).title();
    for (std::size_t s = 0; s < series.size(); ++s) figure.keys.push_back({series[s], kColours[s]});
  }

  [[nodiscard]] std::string caption() const {
    const std::size_t others =
        static_cast<std::size_t>(std::ranges::count(inputs_.all(), true, &Input::in_terms)) -
        (group ? 2 : 1);
    return fmt::format(
        "The model's mean{}, with its {:g}% interval{}.{}{}",
        study_.is_mixed() ? " in a typical group" : "", 100 * level_,
        runs_off_ ? ", which is too wide to draw whole" : "",
        others > 0 ? " Other numbers are at their means, and other factors are averaged over." : "",
        has_gaps_ ? " A mean that is missing, or stuck at a limit with no interval, rests on a "
                    "level with no rows or no finite estimate."
                  : "");
  }

  std::vector<std::size_t> shown;  ///< the inputs that could lie along the axis
  std::optional<std::size_t> group;

 private:
  [[nodiscard]] std::string label() const {
    if (has_classes()) return "Chance of each class";
    std::string words = mean_in_words(study_.model()).substr(std::string_view("the ").size());
    words[0] = static_cast<char>(words[0] - 'a' + 'A');
    return words;
  }

  static void add_band(const std::vector<double>& x, std::span<const Mean> means,
                       const char* colour, Chart& panel) {
    Layer band{Mark::areas, colour, 0.2};
    Layer curve{Mark::lines, colour, 1, 1.6, x};
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Prediction& value = means[i].value;
      curve.y.push_back(value.fit);
      if (!std::isfinite(value.lower + value.upper)) continue;
      band.x.insert(band.x.begin(), x[i]);
      band.y.insert(band.y.begin(), value.lower);
      band.x.push_back(x[i]);
      band.y.push_back(value.upper);
    }
    panel.layers.insert(panel.layers.begin(), std::move(band));
    panel.layers.push_back(std::move(curve));
  }

  static void add_bars(std::span<const Mean> means, double shift, const char* colour,
                       Chart& panel) {
    Layer bars{Mark::lines, colour, 1, 1.6};
    Layer points{Mark::points, colour, 1, means.size() > 30 ? 3.0 : 6.5};
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double x = static_cast<double>(i) + shift;
      const Prediction& value = means[i].value;
      if (std::isfinite(value.lower + value.upper))
        append(bars, {{x, value.lower}, {x, value.upper}});
      points.x.push_back(x);
      points.y.push_back(value.fit);
    }
    panel.layers.insert(panel.layers.end(), {std::move(bars), std::move(points)});
  }

  const Study& study_;
  double level_;
  Inputs inputs_;
  Question question_;
  Range heights_;  ///< that all the panels share
  bool runs_off_ = false;
  bool has_gaps_ = false;
};

/// Puts the rows under the curves, and returns what the caption says of them.
std::string add_rows(const Study& study, const Curves& curves, std::size_t focal,
                     std::uint64_t seed, Chart& panel) {
  Observations rows(study);
  Random random = random_stream(seed, 0);
  const std::size_t series = curves.group ? curves.input(*curves.group).labels.size() : 1;
  const std::vector<double> groups = curves.group ? curves.inputs().positions(*curves.group, true)
                                                  : std::vector<double>(rows.y.size());
  const bool stepwise = curves.is_stepwise(focal);
  const std::string& link = study.family().link().name();
  const bool adjusted =
      link == "log" || link == "identity" || study.model().design.outline().main_offsets.empty();
  std::vector<double> x = curves.inputs().positions(focal, curves.input(focal).categorical);
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (link == "log") rows.y[row] /= std::exp(rows.offset[row]);
    if (link == "identity") rows.y[row] -= rows.offset[row];
    if (stepwise && rows.count[row] > 0)
      x[row] += Curves::dodge(static_cast<std::size_t>(groups[row]), series) +
                (0.4 * (uniform(random) - 0.5) / static_cast<double>(series));
  }
  bool jittered = jitter(rows.y, range_of(rows.y).span() > 2 ? 0.15 : 0.04, random);
  if (!stepwise && jittered && jitter(x, 0.15, random))
    panel.x = number_axis(panel.x.label, range_of(x));
  const std::vector<std::size_t> drawn = thinned(x, rows.y, random);
  Range heights = range_of(rows.y);
  for (const Layer& layer : panel.layers) {
    for (const double y : layer.y) heights.add(std::clamp(y, panel.y.low, panel.y.high));
  }
  panel.y = number_axis(panel.y.label, heights);

  std::vector<double> weights = rows.count;
  std::ranges::replace(weights, 0.0, kUndefined);
  for (std::size_t s = 0; s < series; ++s) {
    for (const bool censored : {false, true}) {
      std::vector<std::size_t> own;
      std::ranges::copy_if(drawn, std::back_inserter(own), [&](std::size_t row) {
        return groups[row] == static_cast<double>(s) && rows.censored[row] == censored;
      });
      Layer layer = cloud(x, rows.y, own, weights);
      if (series > 1) layer.colour = kColours[s];
      if (stepwise) layer.opacity *= 0.6;
      if (censored) layer.mark = Mark::crosses;
      panel.layers.insert(panel.layers.begin(), std::move(layer));
    }
  }
  return fmt::format(" Points are the data{}{}{}.{}{}", adjusted ? "" : " at their own offsets",
                     jittered || stepwise ? ", jittered" : "",
                     range_of(weights).span() > 0 ? ", with areas by weight" : "",
                     std::ranges::contains(rows.censored, true) ? " Crosses are censored." : "",
                     thinning_note(drawn.size(), rows.fitted));
}

}  // namespace

std::string draw_fit(const Study& study, const PlotOptions& options, Figure& figure) {
  Curves curves(study, options);
  const std::size_t focal = *std::ranges::min_element(
      curves.shown, {}, [&](std::size_t index) { return curves.is_stepwise(index); });
  for (std::size_t index = 0; index < curves.inputs().all().size() && !curves.group; ++index) {
    const Input& input = curves.input(index);
    if (index != focal && input.in_terms && curves.is_stepwise(index) && input.labels.size() <= 6)
      curves.set_group(std::string(input.field.name));
  }
  curves.add_panels(focal, figure);
  return curves.caption() + (curves.has_classes()
                                 ? ""
                                 : add_rows(study, curves, focal, options.seed, figure.panels[0]));
}

std::string draw_effects(const Study& study, const PlotOptions& options, Figure& figure) {
  constexpr std::size_t kMostPanels = 12;
  Curves curves(study, options);
  std::size_t done = 0;
  while (done < curves.shown.size() && figure.panels.size() < kMostPanels)
    curves.add_panels(curves.shown[done++], figure);
  return curves.caption() +
         (done < curves.shown.size()
              ? fmt::format(" These are the first {} of {} columns.", done, curves.shown.size())
              : "");
}

}  // namespace linkfit::figure
