#include "analysis/bootstrap.h"

#include <algorithm>
#include <cmath>

#include "analysis/resampling.h"
#include "analysis/spread_intervals.h"
#include "base/errors.h"
#include "base/probability.h"
#include "base/rounding.h"
#include "model/robust.h"
#include "model/summary.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

constexpr double kMostEstimates = 2.5e8;  // draws times parameters; or, for BCa, parameters squared

int draws_of(const ConfintOptions& options) { return options.draws.value_or(2000); }

/// A draw that lacks a level cannot estimate it, and if that is the reference, nor its rivals.
void forget_aliased(const Shape& shape, Maximum& found) {
  const Basis& basis = *found.point.basis;
  for (const SparseVector& alias : found.aliases) {
    const Vector moved =
        basis.model_from_scaled(shape, to_dense(alias, shape.size())).cwiseQuotient(basis.scale);
    for (int column = 0; column < shape.size(); ++column) {
      if (std::abs(moved[column]) > 1e-8) found.identified[column] = false;
    }
  }
}

/// A row for each draw and a column for each parameter. A draw without a fit is NaN.
Matrix draw_estimates(const Study& study, const Resampler& resampler,
                      const std::vector<Parameter>& parameters, const ConfintOptions& options) {
  constexpr int kInTask = 25;
  const Shape& shape = study.shape();
  const Refit plan{.in_use = study.maximum().identified, .start = study.maximum().point};
  Matrix estimates = Matrix::Constant(draws_of(options), std::ssize(parameters), kUndefined);
  study.workers().begin("Resampling", draws_of(options));
  study.share(parts_for(draws_of(options), kInTask), [&](std::size_t task, Workers& workers) {
    Variant variant(study, resampler.rowset(), workers);
    std::vector<double> room;
    const int first = static_cast<int>(task) * kInTask;
    for (int draw = first; draw < std::min(first + kInTask, draws_of(options)); ++draw) {
      workers.advance();
      Random random = random_stream(options.seed, draw);
      resampler.draw(random, room, variant);
      try {
        Maximum found = refit(variant.problem(), plan);
        forget_aliased(shape, found);
        const Readout readout(shape, *found.point.basis);
        for (Index j = 0; j < estimates.cols(); ++j)
          estimates(draw, j) = found.estimate(readout, parameters[j].model);
      } catch (const FitError&) {
        continue;
      }
    }
  });
  return estimates;
}

/// A sixth of the skewness of each estimate, from the influence of each unit on it (the
/// infinitesimal jackknife).
Vector accelerations(const Study& study, const std::vector<Parameter>& parameters,
                     bool by_cluster) {
  const Maximum& maximum = study.maximum();
  const Readout readout(study.shape(), *maximum.point.basis);
  Matrix response(std::ssize(parameters), maximum.point.basis->size());  // to a unit of score
  for (Index j = 0; j < response.rows(); ++j)
    response.row(j) =
        maximum.factor.solve(to_dense(readout.of(parameters[j].model), response.cols()));
  Eigen::ArrayXd influence(response.rows());
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(response.rows());
  Eigen::ArrayXd cubes = squares;
  for_each_score(study.fitting(), maximum.point, by_cluster,
                 [&](const SparseVector& score, double times) {
                   influence.setZero();
                   for (const auto [position, value] : score)
                     influence += value * response.col(position).array();
                   squares += times * influence.square();
                   cubes += times * influence.cube();
                 });
  return (squares > 0).select(cubes / (6 * squares.pow(1.5)), 0);
}

/// The (draws + 1) p-th in order. Between a number and an infinity, the outer of the two.
double percentile(const std::vector<double>& sorted, double p) {
  if (sorted.empty() || std::isnan(p)) return kUndefined;
  const auto count = static_cast<double>(sorted.size());
  const double place = std::clamp(((count + 1) * p) - 1, 0.0, count - 1);
  const double below = sorted[static_cast<std::size_t>(std::floor(place))];
  const double above = sorted[static_cast<std::size_t>(std::ceil(place))];
  if (!std::isfinite(above - below)) return p < 0.5 ? below : above;
  return below + ((place - std::floor(place)) * (above - below));
}

/// Efron's level for a normal quantile z: Phi(z0 + (z0 + z) / (1 - a (z0 + z))), where z0 measures
/// how far the draws' median lies from the estimate.
double corrected(const std::vector<double>& sorted, double estimate, double acceleration,
                 double z) {
  const auto [first, last] = std::ranges::equal_range(sorted, estimate);
  const auto below = static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / 2;
  const double bias = normal_quantile(below / static_cast<double>(sorted.size()));
  if (!std::isfinite(bias + estimate)) return kUndefined;
  return normal_cdf(bias + ((bias + z) / std::max(1 - (acceleration * (bias + z)), 0.0)));
}

}  // namespace

void bootstrap(const Study& study, const std::vector<Parameter>& parameters,
               const ConfintOptions& options, std::vector<Interval>& intervals, Result& result) {
  std::string kind = choice_of("--resample", options.resample, {"rows", "clusters", "parametric"});
  if (kind.empty() && study.is_mixed()) kind = "parametric";
  if (kind.empty()) kind = study.model().spec.cluster.empty() ? "rows" : "clusters";
  const bool bca = choice_of("--interval", options.interval, {"percentile", "bca"}) == "bca";
  if (kind != "parametric")
    require_fixed(study, "Resampling rows or clusters", "Use --resample parametric");
  if (bca) require_fixed(study, "The correction of --interval bca", "Use --interval percentile");
  const double tail = (1 - options.level) / 2;
  check_draws(draws_of(options), static_cast<int>(std::min(std::ceil((1 / tail) - 1e-6) - 1, 1e7)));
  const auto count = static_cast<double>(parameters.size());
  if (count * std::max<double>(draws_of(options), bca ? count : 0) > kMostEstimates) {
    refuse("{} draws of {} parameters are too many to hold. Use fewer of either, or --method wald.",
           draws_of(options), count);
  }
  result.values.insert(result.values.end(), {{"resample", kind},
                                             {"interval", bca ? "bca" : "percentile"},
                                             {"draws", std::int64_t{draws_of(options)}},
                                             seed_value(options.seed)});
  result.heading.push_back(
      {"Intervals",
       fmt::format("{} of {} {}", bca ? "corrected (BCa) percentiles" : "percentiles",
                   draws_of(options),
                   kind == "parametric" ? "samples from the model" : "resamples of the " + kind)});
  if (kind != "parametric") drop_dispersion_notes(result);

  const Spreads spreads(study);
  const Matrix draws =
      study.is_mixed() ? spreads.draw(parameters, draws_of(options), options.seed)
                       : draw_estimates(study, *make_resampler(study, kind), parameters, options);
  const Vector skews = bca ? accelerations(study, parameters, kind == "clusters") : Vector();
  std::vector<std::string> thinned;
  std::vector<std::string> extreme;
  Index most_lost = 0;
  for (Index j = 0; j < draws.cols(); ++j) {
    Interval& interval = intervals[j];
    if (std::isnan(interval.estimate)) continue;
    std::vector<double> sorted(draws.col(j).begin(), draws.col(j).end());
    const auto lost =
        static_cast<Index>(std::erase_if(sorted, [](double x) { return std::isnan(x); }));
    if (lost > 0)
      thinned.push_back(j < std::ssize(parameters) ? parameters[j].term
                                                   : spreads.name(j - parameters.size()));
    most_lost = std::max(most_lost, lost);
    if (2 * lost > draws_of(options)) continue;
    std::ranges::sort(sorted);
    const auto level_of = [&](double p) {
      return bca ? corrected(sorted, interval.estimate, skews[j], normal_quantile(p)) : p;
    };
    const double low = level_of(tail);
    const double high = level_of(1 - tail);
    // Separation recurs in every resample, which then says nothing of the other limit.
    if (std::isfinite(interval.estimate))
      std::tie(interval.lower, interval.upper) =
          std::pair(percentile(sorted, low), percentile(sorted, high));
    if (bca && !(std::min(low, 1 - high) * static_cast<double>(sorted.size() + 1) >= 1))
      extreme.push_back(parameters[j].term);
  }
  if (!thinned.empty()) {
    result.notes.push_back(
        {"draws_lost",
         fmt::format(
             "Up to {} of the {} draws gave no estimate of {}, as when a rare level is not drawn. "
             "The intervals rest on the others, and there is none where those are under half.",
             most_lost, draws_of(options), list_of(thinned))});
  }
  if (!extreme.empty()) {
    result.notes.push_back(
        {"few_draws", fmt::format("The correction puts a limit of {} beyond the draws. Use more "
                                  "--draws, or --method profile.",
                                  list_of(extreme))});
  }
}

}  // namespace linkfit
