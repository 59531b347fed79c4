#include "solve/bend.h"

#include <algorithm>
#include <cmath>

namespace linkfit {
namespace {

bool is_level(const Shape& shape, int column) {
  const Shape::Group& group = shape.group_of(column);
  return group.sparse && group.predictor == 0 && shape.is_indicator(column);
}

}  // namespace

bool can_bend(const Shape& shape, const Basis& basis) {
  return basis.blends.empty() && shape.predictors[0].layout->intercept &&
         std::ranges::contains(basis.columns, 0) &&
         std::ranges::any_of(basis.columns, [&](int column) { return is_level(shape, column); });
}

double steepness_of(const Problem& problem, const Probe& probe) {
  constexpr double kNudge = 0.1;
  constexpr double kLeastSteepness = 0.3;
  const Basis& basis = *probe.point.basis;
  if (!can_bend(problem.shape, basis) || !problem.shape.predictors[0].unit_free) return 0;
  Request nudged{
      .ask = Ask::value, .basis = probe.point.basis, .coefficients = probe.point.coefficients};
  nudged.coefficients[basis.diagonal] += kNudge;
  const double steepness =
      std::log(problem.data.evaluate(nudged).weight[0] / probe.sums.weight[0]) / kNudge;
  return std::abs(steepness) > kLeastSteepness ? std::clamp(steepness, -1.0, 1.0) : 0;
}

Vector bent_step(const Shape& shape, const Probe& probe, double steepness, Vector step) {
  const Basis& basis = *probe.point.basis;
  const Index intercept = basis.diagonal;
  const double total = probe.information.at(intercept, intercept);
  // A level with no events at all asks for log 0.
  const auto bend = [&](double move) {
    return std::log1p(std::max(steepness * move, -0.9)) / steepness;
  };

  // A level's own move is what it has beyond the factor's mean move.
  std::vector<double> mean(shape.groups.size());
  for (int position = 0; position < basis.size(); ++position) {
    const int column = basis.columns[position];
    if (!is_level(shape, column)) continue;
    mean[shape.group_of_column[column]] +=
        probe.information.at(position, position) * step[position] / total;
  }
  for (const double move : mean) step[intercept] += move + bend(-move);  // the reference level's
  for (int position = 0; position < basis.size(); ++position) {
    const int column = basis.columns[position];
    if (!is_level(shape, column)) continue;
    const double move = mean[shape.group_of_column[column]];
    step[position] = bend(step[position] - move) - bend(-move);
  }
  return step;
}

}  // namespace linkfit
