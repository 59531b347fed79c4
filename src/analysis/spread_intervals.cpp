#include "analysis/spread_intervals.h"

#include <algorithm>
#include <cmath>

#include "analysis/profile.h"
#include "analysis/resampling.h"
#include "base/errors.h"
#include "base/probability.h"
#include "model/random_effects.h"
#include "model/summary.h"

namespace linkfit {

using mixed::MixedMaximum;
using mixed::MixedProblem;
using mixed::SpreadAnchor;

Spreads::Spreads(const Study& study) : study_(study) {
  if (!study.is_mixed()) return;
  spreads_ = mixed::spreads_of(study.shape(), study.family(), *study.model().effects);
  with_sigma_ = std::ranges::contains(study.estimates().extras, "sigma", &NamedValue::key);
}

std::string Spreads::name(std::size_t index) const {
  const mixed::Spread* own = spread(index);
  return own == nullptr ? "sigma" : name_of(*own);
}

double Spreads::value(std::size_t index, const mixed::Parameters& parameters) const {
  const double smooth =
      SpreadAnchor{spread(index), 0, 0}.value(*study_.model().effects, parameters);
  return is_correlation(index) ? smooth : std::sqrt(smooth);
}

/// About a standard error of the variance or correlation. A level's own noise is part of it.
double Spreads::unit(std::size_t index, double estimate) const {
  const mixed::Spread* own = spread(index);
  if (own == nullptr) return estimate * std::sqrt(2 / study_.estimates().nobs);
  const GroupEffects& effects = (*study_.model().effects)[own->grouping];
  const auto levels = static_cast<double>(effects.modes.rows());
  if (own->is_correlation()) return 1 / std::sqrt(levels);
  const double information =
      study_.maximum().sums.weight[effects.columns[own->first].predictor] / levels;
  const double noise =
      study_.estimates().dispersion * effects.coding.row(own->first).squaredNorm() / information;
  return (estimate + noise) * std::sqrt(2 / levels);
}

double Spreads::limit(std::size_t index, double side, double multiple, Workers& workers) const {
  constexpr double kFirmness = 30;
  constexpr double kFar = 100;
  constexpr double kReach = 10;
  constexpr int kHalvings = 30;
  const MixedProblem& problem = *study_.fitting().mixed;
  const MixedMaximum& whole = study_.fitting().integrated;
  const bool correlation = is_correlation(index);
  SpreadAnchor anchor{spread(index), 0, 0};
  const double estimate = anchor.value(*whole.effects, whole.parameters);
  const double end = correlation ? side : 0;
  if (std::isnan(estimate) ||
      (correlation ? std::abs(estimate - end) < 1e-12 : side < 0 && estimate == 0))
    return end;

  const double scale = unit(index, estimate);
  anchor.strength = kFirmness / (scale * scale);
  const auto visit = [&](double distance) -> std::optional<ProfilePlace> {
    anchor.at = side * distance;
    try {
      const MixedMaximum found = problem.refit(
          whole, {{.in_use = whole.fixed.identified, .start = whole.fixed.point}, anchor}, workers);
      const double reached = anchor.value(*whole.effects, found.parameters);
      const double root = std::sqrt(std::max(2 * (whole.log_lik - found.log_lik), 0.0));
      return ProfilePlace{side * reached, root,
                          -side * anchor.strength * (reached - anchor.at) / root};
    } catch (const FitError&) {
      return std::nullopt;
    }
  };
  // Far beyond an end of the range, an anchor holds the spread at that end.
  double outer = (correlation ? 1 : 0) + (kFar * scale);
  const bool bounded = correlation || side < 0;
  if (bounded && std::abs(estimate - end) < kReach * scale) {
    const std::optional<ProfilePlace> place = visit(outer);
    if (place && place->root < multiple && std::abs((side * place->distance) - end) < 1e-3 * scale)
      return end;
  }
  double found = follow_profile(visit, scale, estimate, side, multiple);
  if (std::isnan(found) &&
      bounded) {  // near an end, the profile can be too steep for Newton's method
    double inner = side * estimate;
    for (int turn = 0; turn < kHalvings; ++turn) {
      const double middle = (inner + outer) / 2;
      const std::optional<ProfilePlace> place = visit(middle);
      if (place) found = side * place->distance;
      (place && place->root < multiple ? inner : outer) = middle;
    }
  }
  if (correlation) return std::abs(found) > 1 - 1e-5 ? side : found;
  return side < 0 && found < 1e-6 * scale ? 0 : std::sqrt(found);
}

void Spreads::profile(double level, std::span<Interval> intervals) const {
  const double multiple = interval_multiple(level, std::numeric_limits<double>::infinity());
  study_.workers().begin("Profiling variances", 2 * size());
  // A deviation of 0 goes with any correlation, so those come second.
  const auto may_vanish = [&](const mixed::Spread& pair) {
    return std::ranges::any_of(spreads_, [&](const mixed::Spread& own) {
      return !own.is_correlation() && own.grouping == pair.grouping &&
             (own.first == pair.first || own.first == pair.second) &&
             intervals[&own - spreads_.data()].lower == 0;
    });
  };
  for (const bool correlations : {false, true}) {
    study_.share(2 * size(), [&](std::size_t task, Workers& workers) {
      const std::size_t index = task / 2;
      if (is_correlation(index) != correlations) return;
      const double side = task % 2 == 1 ? 1 : -1;
      (side > 0 ? intervals[index].upper : intervals[index].lower) =
          correlations && may_vanish(*spread(index)) ? side : limit(index, side, multiple, workers);
      workers.advance();
    });
  }
}

Matrix Spreads::draw(const std::vector<Parameter>& parameters, int draws,
                     std::uint64_t seed) const {
  const MixedProblem& problem = *study_.fitting().mixed;
  const MixedMaximum& whole = study_.fitting().integrated;
  if (study_.problem().response.count != study_.problem().rows)
    refuse(
        "The rows that --freq stands for can't be drawn anew with random effects. Write them out, "
        "or use --method profile.");
  const std::unique_ptr<Resampler> resampler = make_resampler(study_, "parametric");
  const std::vector<std::uint8_t> kept = study_.fitting().learnt.frames.kept();
  const auto count = static_cast<Index>(parameters.size());
  Matrix estimates = Matrix::Constant(draws, count + static_cast<Index>(size()), kUndefined);
  study_.workers().begin("Resampling", draws);
  study_.share(draws, [&](std::size_t draw, Workers& workers) {
    workers.advance();
    Random random = random_stream(seed, draw);
    Variant variant(study_, resampler->rowset(), workers);
    std::vector<double> room;
    resampler->draw(random, room, variant);
    Vector y = problem.rows.y;
    auto drawn = variant.own_y().begin();
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (kept[row] != 0) y[problem.rows.place[row]] = *drawn++;
    }
    try {
      MixedMaximum found = problem.refit(
          whole, {{.in_use = whole.fixed.identified, .start = whole.fixed.point}, {}, &y}, workers);
      const Readout readout(study_.shape(), *found.fixed.point.basis);
      auto own = estimates.row(static_cast<Index>(draw));
      for (Index j = 0; j < own.size(); ++j)
        own[j] = j < count ? found.fixed.estimate(readout, parameters[j].model)
                           : value(j - count, found.parameters);
    } catch (const FitError&) {
      return;
    }
  });
  return estimates;
}

ResultTable Spreads::table(std::span<const Interval> intervals, double level) const {
  std::vector<std::string> names(size());
  for (std::size_t index = 0; index < size(); ++index) names[index] = name(index);
  const std::vector<Interval> all(intervals.begin(), intervals.end());
  return {"random_intervals",
          "Standard deviations and correlations",
          {{"term", "Term", std::move(names)},
           {"estimate", "Estimate", cells_of(all, &Interval::estimate)},
           {"lower", limit_labels(level).first, cells_of(all, &Interval::lower)},
           {"upper", limit_labels(level).second, cells_of(all, &Interval::upper)}}};
}

}  // namespace linkfit
