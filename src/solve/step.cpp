#include "solve/step.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace linkfit {

Step::Step(const Problem& problem, const Probe& probe, Vector direction)
    : move(std::move(direction)), decrement(probe.sums.score.dot(move)) {
  const Shape& shape = problem.shape;
  const Sums& sums = probe.sums;
  // A row is in one column of a group, so only the group's largest move counts.
  std::vector<double> largest(shape.groups.size());
  for (int position = 0; position < move.size(); ++position) {
    double& so_far = largest[shape.group_of_column[probe.point.basis->columns[position]]];
    so_far = std::max(so_far, std::abs(move[position] * probe.extent[position]));
  }
  const bool scaled = problem.family.traits().dispersion == Family::Dispersion::pearson;
  const double noise = scaled ? 2 * std::abs(sums.value) : problem.rows;
  for (std::size_t group = 0; group < largest.size(); ++group) {
    const int k = shape.groups[group].predictor;
    double squared = largest[group] * largest[group];
    if (shape.predictors[k].unit_free) {
      free_reach += squared;
    } else if (squared != 0) {
      // The unit is never more than the predictor's own size, nor less than doubles can resolve.
      const double size = sums.magnitude[k];
      squared *= sums.weight[k] / std::clamp(noise, 1e-16 * size, size);
    }
    reach += squared;
    if (shape.groups[group].sparse) sparse_reach += squared;
  }
  for (double* squares : {&reach, &free_reach, &sparse_reach}) *squares = std::sqrt(*squares);
}

double rounding_decrement(const Problem& problem, const Probe& probe) {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  double size = probe.sums.magnitude.sum();
  for (Index k = 0; k < probe.sums.weight.size(); ++k) {
    if (problem.shape.predictors[k].unit_free) size += probe.sums.weight[k];
  }
  // The terms of a predictor may be far larger than their sum.
  const Vector& coefficients = probe.point.coefficients;
  for (Index j = 0; j < coefficients.size(); ++j) {
    size += coefficients[j] * coefficients[j] * std::abs(probe.information.at(j, j));
  }
  return kEpsilon * kEpsilon * size;
}

}  // namespace linkfit
