#include "path/units.h"

#include <algorithm>
#include <limits>

namespace linkfit::net {
namespace {

constexpr double kRounding = 8 * std::numeric_limits<double>::epsilon();

}  // namespace

double Unit::violation(double lambda, const Vector& b, const Vector& slope) const {
  const double kink = lambda * l1;
  if (size == 1) {
    const double own = b[first];
    const double smooth = slope[first] - (lambda * l2 * own);
    const double up = own < high ? smooth - (own < 0 ? -kink : kink) : 0;
    const double down = own > low ? (own > 0 ? kink : -kink) - smooth : 0;
    return std::max({up, down, 0.0});
  }
  const double own = length(b);
  if (own == 0) return std::max(length(slope) - kink, 0.0) / std::sqrt(size);
  const double pull = (lambda * l2) + (kink / own);
  return (slope.segment(first, size) - (pull * b.segment(first, size))).norm() / std::sqrt(size);
}

std::vector<int> columns_of(Units units) {
  std::vector<int> columns;
  columns.reserve(units.size());
  for (const Unit& unit : units) {
    for (int j = unit.first; j < unit.end(); ++j) columns.push_back(j);
  }
  return columns;
}

double penalty_of(Units units, const Vector& b) {
  double sum = 0;
  for (const Unit& unit : units) sum += unit.penalty(b);
  return sum;
}

double violation_of(Units units, double lambda, const Vector& b, const Vector& slope) {
  double worst = 0;
  for (const Unit& unit : units) worst = std::max(worst, unit.violation(lambda, b, slope));
  return worst;
}

double entry_lambda(Units units, const Vector& b, const Vector& slope) {
  double most = 0;
  for (const Unit& unit : units) {
    if (unit.l1 > 0)
      most = std::max(most, unit.violation(0, b, slope) * std::sqrt(unit.size) / unit.l1);
  }
  return most;
}

// A row's squared score is about its information times its deviance.
Judge::Judge(const Iterate& start, double tolerance)
    : first_loss_(std::abs(start.loss)),
      spread_(std::sqrt(2 * first_loss_) * std::sqrt(start.weight)),
      tolerance_(tolerance) {}

double Judge::tolerance(const Iterate& point) const {
  return (tolerance_ * spread_) + (kRounding * point.weight * point.b.lpNorm<1>());
}

bool Judge::accepts(Units units, double lambda, const Iterate& from, const Iterate& to) const {
  constexpr double kShare = 1e-3;
  constexpr double kRoundingOfSums = 1e-12;
  if (!std::isfinite(to.loss + to.weight)) return false;
  double promised = 0;
  double dearer = 0;
  double size = 0;
  for (const Unit& unit : units) {
    dearer += lambda * (unit.penalty(to.b) - unit.penalty(from.b));
    for (int j = unit.first; j < unit.end(); ++j) {
      promised += from.slope[j] * (to.b[j] - from.b[j]);
      size += std::abs(from.b[j]);
    }
  }
  const double slack = (kRoundingOfSums * first_loss_) + (kRounding * spread_ * size);
  return from.loss - to.loss - dearer >= (kShare * std::max(promised - dearer, 0.0)) - slack;
}

}  // namespace linkfit::net
