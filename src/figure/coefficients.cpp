#include <algorithm>

#include "advice/scale.h"
#include "base/errors.h"
#include "figure/kinds.h"
#include "model/summary.h"

namespace linkfit::figure {
namespace {

constexpr std::size_t kMostShown = 40;

/// Those named, or else all but the intercepts and thresholds.
std::vector<Coefficient> chosen_of(const Study& study, const std::vector<std::string>& terms) {
  std::vector<Coefficient> all = study.as_model().coefficients();
  std::vector<Coefficient> chosen;
  for (const std::string& term : terms) {
    const auto found = std::ranges::find(all, term, &Coefficient::term);
    if (found == all.end())
      refuse("The model has no coefficient '{}'. {}", term,
             suggest(term, cells_of(all, &Coefficient::term)));
    chosen.push_back(*found);
  }
  if (!terms.empty()) return chosen;
  if (all.empty()) refuse("The model has no coefficients to draw. Put a predictor after the ~.");
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Coefficient& own) {
    return !own.term.ends_with("(Intercept)") &&
           !std::ranges::contains(study.estimates().thresholds, own.term, &Coefficient::term);
  });
  return chosen.empty() ? all : chosen;
}

}  // namespace

std::string draw_coefficients(const Study& study, const PlotOptions& options, Figure& figure) {
  std::vector<Coefficient> chosen = chosen_of(study, options.terms);
  const std::size_t count = chosen.size();
  chosen.resize(std::min(count, kMostShown));
  std::ranges::reverse(chosen);
  const double multiple = interval_multiple(options.level, study.model().test_df());
  Layer bars{Mark::lines, kColours[0], 1, 1.6};
  Layer points{Mark::points, kColours[0], 1, 5.5};
  Layer missing{Mark::labels, kInk, 1, 8};
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const double estimate = chosen[i].estimate;
    const double half =
        (std::isnan(chosen[i].df) ? multiple : interval_multiple(options.level, chosen[i].df)) *
        chosen[i].std_error;
    const auto y = static_cast<double>(i);
    if (std::isfinite(half)) append(bars, {{estimate - half, y}, {estimate + half, y}});
    Layer& layer = std::isfinite(estimate) ? points : missing;
    layer.x.push_back(estimate);
    layer.y.push_back(y);
    if (!std::isfinite(estimate))
      missing.texts.emplace_back(std::isnan(estimate) ? "no estimate" : "infinite");
  }
  Range range = range_of(bars.x).add(points.x).add(0);
  // The words stand on the side that the estimate runs off to.
  const double aside = range.span() > 0 ? range.span() / 5 : 1;
  for (double& x : missing.x) {
    x = x < 0 ? -aside : aside;
    range.add(2 * x);
  }
  const bool ratios = Scale(study.model(), 0).multiplies;
  const bool odds =
      study.family().link().name() == "logit" && study.estimates().dispersion_coefficients.empty();
  const char* ratio = odds ? "Odds ratio" : "Ratio";
  // An intercept, or a level in its place, is set against nothing.
  const bool are_effects = study.shape().predictors[0].layout->intercept &&
                           std::ranges::none_of(chosen, [](const Coefficient& own) {
                             return own.term.ends_with("(Intercept)");
                           });
  Chart panel{"",
              ratios ? ratio_axis(are_effects ? ratio : "exp(estimate)", range)
                     : number_axis("Estimate", range),
              level_axis("", cells_of(chosen, &Coefficient::term))};

  panel.layers = {guide(0, panel.y.low, 0, panel.y.high), bars, points, missing};
  figure.panels = {std::move(panel)};
  figure.height = 1.3 + (0.22 * static_cast<double>(chosen.size()));
  return fmt::format(
      "Estimates with {:g}% Wald intervals. The dashed line is {}.{}", 100 * options.level,
      are_effects ? "no effect" : "an estimate of 0",
      count > kMostShown ? fmt::format(" These are the first {} of {}.", kMostShown, count) : "");
}

}  // namespace linkfit::figure
