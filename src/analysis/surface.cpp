#include "analysis/surface.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "analysis/profile.h"
#include "analysis/submodels.h"
#include "base/errors.h"
#include "base/rounding.h"
#include "model/parameters.h"
#include "model/summary.h"

namespace linkfit {
namespace {

constexpr double kMostPoints = 1e6;

/// Every coefficient that could be an axis.
std::vector<Surface::Axis> coefficients_of(const Study& study) {
  const Readout readout(study.shape(), *study.maximum().point.basis);
  std::vector<Surface::Axis> axes;
  for (const Parameter& parameter : parameters_of(study.shape(), study.family())) {
    if (parameter.role == Predictor::Role::constant || parameter.role == Predictor::Role::threshold)
      continue;
    const int column = parameter.model[0].index;
    if (study.maximum().identified[column])
      axes.push_back({column_title(study.shape(), study.family(), column), column,
                      study.maximum().estimate(readout, parameter.model)});
  }
  return axes;
}

double count_of(const GridAxis& grid) {
  return std::floor(((grid.to - grid.from) / grid.step) + 1e-9) + 1;
}

/// Rounded to the decimals that were meant.
std::vector<double> values_of(const GridAxis& grid) {
  const double size = std::max({std::abs(grid.from), std::abs(grid.to), grid.step});
  const double scale = std::pow(10, std::clamp(13 - std::floor(std::log10(size)), -300.0, 300.0));
  std::vector<double> values(static_cast<std::size_t>(count_of(grid)));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] =
        (std::round((grid.from + (static_cast<double>(i) * grid.step)) * scale) / scale) + 0.0;
  return values;
}

Surface::Axis axis_named(const Study& study, const std::string& term) {
  const std::vector<Surface::Axis> all = coefficients_of(study);
  const auto found = std::ranges::find(all, term, &Surface::Axis::term);
  if (found == all.end())
    refuse("The model has no coefficient '{}' to vary. {}", term,
           suggest(term, cells_of(all, &Surface::Axis::term)));
  return *found;
}

std::vector<Surface::Axis> axes_of(const Study& study, const std::vector<GridAxis>& grids) {
  std::vector<Surface::Axis> axes;
  double points = 1;
  for (const GridAxis& grid : grids) {
    if (std::ranges::contains(axes, grid.term, &Surface::Axis::term))
      refuse("'{}' has two grids. Give it one.", grid.term);
    if (!(grid.step > 0 && grid.from <= grid.to && std::isfinite(grid.to - grid.from + grid.step)))
      refuse("The grid of '{}' goes from {} to {} in steps of {}. Go upwards, in steps above 0.",
             grid.term, grid.from, grid.to, grid.step);
    points *= count_of(grid);
    if (points > kMostPoints)
      refuse("The grid has over {:.0f} points. Use longer steps, or fewer coefficients.",
             kMostPoints);
    axes.push_back(axis_named(study, grid.term));
    axes.back().values = values_of(grid);
  }
  return axes;
}

/// The first axis varies fastest.
SparseVector point_at(const std::vector<Surface::Axis>& axes, std::size_t index) {
  SparseVector held;
  for (const Surface::Axis& axis : axes) {
    held.push_back({axis.column, axis.values[index % axis.values.size()]});
    index /= axis.values.size();
  }
  return held;
}

std::vector<double> heights_over(const Study& study, const std::vector<Surface::Axis>& axes,
                                 const LogLikelihood& log_likelihood) {
  constexpr std::size_t kInTask = 32;  // each point is the start for the next
  std::size_t count = 1;
  for (const Surface::Axis& axis : axes) count *= axis.values.size();
  std::vector<double> heights(count);
  study.refit_each(
      "Mapping the likelihood", parts_for(count, kInTask),
      [&](std::size_t task, const Problem& problem) {
        Point start;
        for (std::size_t i = task * kInTask; i < std::min((task + 1) * kInTask, count); ++i)
          heights[i] =
              log_likelihood.of(problem, profile_value(study, problem, point_at(axes, i), start));
      });
  return heights;
}

}  // namespace

GridAxis default_grid(const Study& study, const std::string& term) {
  const Surface::Axis axis = axis_named(study, term);
  const Basis& basis = *study.maximum().point.basis;
  double centre = axis.estimate;
  double half = 4 * std::sqrt(study.estimates().dispersion *
                              study.maximum().covariance.quadratic_form(
                                  Readout(study.shape(), basis).of({{axis.column, 1}})));
  if (!std::isfinite(centre) || !(half > 0)) {
    half = 10 * basis.scale[axis.column];
    if (!std::isfinite(centre)) centre = std::isnan(centre) ? 0 : std::copysign(0.8 * half, centre);
  }
  const double decade = std::pow(10, std::floor(std::log10(half / 10)));
  const double lead = half / 10 / decade;
  const double step = decade * (lead >= 5 ? 5 : std::min(std::floor(lead), 2.0));
  return {axis.term, step * std::floor((centre - half) / step),
          step * std::ceil((centre + half) / step), step};
}

std::vector<std::string> default_terms(const Study& study, std::size_t most) {
  const std::vector<Surface::Axis> all = coefficients_of(study);
  if (all.empty())
    refuse("The model has no coefficients to lay a grid over. Put a predictor after the ~.");
  std::vector<std::string> terms = cells_of(all, &Surface::Axis::term);
  if (all.size() > most && study.shape().in_constant(all[0].column)) terms.erase(terms.begin());
  terms.resize(std::min(terms.size(), most));
  return terms;
}

Surface surface_of(const Study& study, const std::vector<GridAxis>& grids) {
  const LogLikelihood log_likelihood(study);
  Surface surface{
      axes_of(study, grids), {}, log_likelihood.of(study.problem(), study.maximum().sums.value)};
  surface.heights = heights_over(study, surface.axes, log_likelihood);
  if (std::ranges::none_of(surface.heights, [](double height) {
        return height > -std::numeric_limits<double>::infinity();
      }))
    refuse(
        "No point of the grid gives every row a valid mean. Leave out --grid, for one round the "
        "estimates.");
  return surface;
}

GridAxis GridAxis::parse(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  GridAxis axis{text.substr(0, equals), 0, 0, 0};
  const char* at = text.data() + equals;
  const char* const end = text.data() + text.size();
  for (double* number : {&axis.from, &axis.to, &axis.step}) {
    const bool last = number == &axis.step;
    const auto read = equals == std::string::npos
                          ? std::from_chars_result{end, std::errc::invalid_argument}
                          : std::from_chars(at + 1, end, *number);
    at = read.ptr;
    if (read.ec != std::errc{} || (last ? at != end : at == end || *at != ':'))
      refuse("The grid '{}' is not TERM=FROM:TO:STEP. Write it as in 'dose=-1:1:0.05'.", text);
  }
  return axis;
}

Result surface(const Spec& spec, const Source& data, const SurfaceOptions& options,
               const Control& control) {
  const Study study(by_likelihood(spec), design_spec(spec), data, control);
  require_likelihood(study.family(), "surface",
                     "Use the family without quasi, whose surface has the same shape");
  std::vector<GridAxis> grids = options.grid;
  if (grids.empty()) {
    for (const std::string& term : default_terms(study, 2))
      grids.push_back(default_grid(study, term));
  }
  Surface found = surface_of(study, grids);
  const std::vector<Surface::Axis>& axes = found.axes;
  std::vector<double>& heights = found.heights;
  const auto highest = std::ranges::max_element(heights, {}, [](double height) {
    return std::isnan(height) ? -std::numeric_limits<double>::infinity() : height;
  });
  const SparseVector best = point_at(axes, highest - heights.begin());
  const double exact = found.greatest;

  Result result = study.result();
  result.values.insert(result.values.end(), {{"best.log_lik", *highest}, {"log_lik", exact}});
  const bool profiled = static_cast<double>(axes.size()) < study.maximum().rank();
  result.heading.push_back(
      {"Grid", fmt::format("{} points{}", heights.size(),
                           profiled ? ", each with the other parameters at their best" : "")});
  result.tables.push_back(
      {"best.coefficients",
       "",
       {{"term", "Term", cells_of(axes, &Surface::Axis::term)},
        {"from", "From",
         cells_of(axes, [](const Surface::Axis& axis) { return axis.values.front(); }),
         ResultColumn::Style::data},
        {"to", "To", cells_of(axes, [](const Surface::Axis& axis) { return axis.values.back(); }),
         ResultColumn::Style::data},
        {"estimate", "Best on the grid", cells_of(best, &Entry::value), ResultColumn::Style::data},
        {"exact", "Exact", cells_of(axes, &Surface::Axis::estimate)}}});
  result.footing = {
      {spec.firth ? "Penalised log-likelihood" : "Log-likelihood",
       fmt::format("{} on the grid, and {} at the maximum", brief(*highest, 7), brief(exact, 7))},
      {"", "The formats csv and json have every point."}};
  if (const auto gaps = std::ranges::count_if(heights, [](double x) { return std::isnan(x); })) {
    result.notes.push_back(
        {"no_fit", fmt::format("{} of the points have no value: there some row has no valid mean, "
                               "or the other parameters have no clear best. Use a narrower --grid, "
                               "or one over a single coefficient.",
                               gaps)});
  }
  ResultTable points{"points", "", {}, true};
  for (const Surface::Axis& axis : axes) {
    points.columns.push_back({axis.term == "log_lik" ? "data_log_lik" : axis.term, axis.term,
                              std::vector<double>(heights.size())});
    if (axis.estimate < axis.values.front() || axis.estimate > axis.values.back())
      result.notes.push_back(
          {"off_grid", fmt::format("The estimate of {}, {}, is outside the grid.", axis.term,
                                   brief(axis.estimate))});
  }
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const SparseVector held = point_at(axes, i);
    for (std::size_t j = 0; j < axes.size(); ++j)
      std::get<0>(points.columns[j].cells)[i] = held[j].value;
  }
  points.columns.push_back({"log_lik", "Log-likelihood", std::move(heights)});
  result.tables.push_back(std::move(points));
  return result;
}

}  // namespace linkfit
