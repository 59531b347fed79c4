#include "pass/sums.h"

#include "pass/margins.h"

namespace linkfit {

void carry(Wire& wire, Vector& vector) {
  wire.size_of(vector);
  wire.numbers(vector.data(), vector.size());
}

void carry(Wire& wire, Matrix& matrix) {
  Index rows = matrix.rows();
  Index columns = matrix.cols();
  wire(rows, columns);
  if (wire.reads()) matrix.resize(rows, columns);
  wire.numbers(matrix.data(), matrix.size());
}

void carry(Wire& wire, Entry& entry) { wire(entry.index, entry.value); }

void carry(Wire& wire, BlockMatrix& matrix) { wire(matrix.diagonal, matrix.cross, matrix.dense); }

void carry(Wire& wire, Basis::Blend& blend) {
  auto& [position, scaled] = blend;
  wire(position, scaled);
}

void carry(Wire& wire, Basis& basis) {
  auto& [centre, scale, columns, diagonal, blends, limit, tie] = basis;
  wire(centre, scale, columns, diagonal, blends, limit, tie);
}

void carry(Wire& wire, Point& point) { wire(point.basis, point.coefficients); }

void carry(Wire& wire, Start& start) {
  auto& [predictors, mean, trust, alternatives] = start;
  wire(predictors, mean, trust, alternatives);
}

void carry(Wire& wire, Drift& drift) {
  auto& [point, step, least_move, directions] = drift;
  wire(point, step, least_move, directions);
}

void carry(Wire& wire, Penalty& penalty) {
  auto& [share, covariance] = penalty;
  wire(share, covariance);
}

void carry(Wire& wire, Request& request) {
  auto& [ask, terms, curvature, basis, coefficients, sample, start, barrier, log_dispersion, drift,
         penalty] = request;
  wire(ask, terms, curvature, basis, coefficients, sample.run, sample.period, start, barrier.lower,
       barrier.upper, log_dispersion, drift, penalty);
}

void carry(Wire& wire, ResponseSummary& response) {
  auto& [count, weight, mean, sum_of_squares, zero_weight, least, most, least_row, most_row,
         fractional, fractional_successes, fingerprint, class_weights] = response;
  wire(count, weight, mean, sum_of_squares, zero_weight, least, most, least_row, most_row,
       fractional, fractional_successes, fingerprint, class_weights);
}

void carry(Wire& wire, Sums& sums) {
  auto& [value, pearson, finite_predictors, weight, magnitude, score, information, extent, response,
         constant, numbers, margins] = sums;
  wire(value, pearson, finite_predictors, weight, magnitude, score, information, extent, response,
       constant.value, constant.slope, constant.bend, numbers, margins);
}

void merge(Sums& total, const Sums& part) {
  total.value += part.value;
  total.pearson += part.pearson;
  total.finite_predictors &= part.finite_predictors;
  total.weight += part.weight;
  total.magnitude += part.magnitude;
  total.score += part.score;
  total.information.diagonal += part.information.diagonal;
  total.information.cross += part.information.cross;
  total.information.dense += part.information.dense;
  total.extent = total.extent.cwiseMax(part.extent);
  merge(total.response, part.response);
  merge(total.constant, part.constant);
  for (std::size_t group = 0; group < part.numbers.size(); ++group)
    total.numbers[group].append_range(part.numbers[group]);
  if (part.margins.empty()) return;
  MarginSorter::Found found(total.margins.begin(), total.margins.end());
  for (const auto& [moves, size] : part.margins) MarginSorter::add(found, moves, size);
  total.margins.assign(found.begin(), found.end());
}

}  // namespace linkfit
