#include "path/screen.h"

#include <algorithm>
#include <cmath>

namespace linkfit::net {

Screen::Screen(const Columns& columns, Vector lengths)
    : columns_(columns),
      lengths_(std::move(lengths)),
      known_at_(lengths_.size(), -1),
      known_(Vector::Zero(lengths_.size())) {
  constexpr double kMostKept = 32;
  constexpr double kColumnsForEach = 32;  // residuals cost about as much as a few dense columns
  const auto rows = static_cast<Index>(columns.rows());
  inverse_roots_ = (columns.weights.sum() / columns.weights.head(rows).array()).sqrt();
  double entries = 0;
  for (int j = 0; j < lengths_.size(); ++j) entries += static_cast<double>(columns[j].entries);
  residuals_.resize(static_cast<std::size_t>(
      std::min(entries / static_cast<double>(rows) / kColumnsForEach, kMostKept)));
}

void Screen::complete(Units units, const std::vector<bool>& working, double lambda,
                      const Vector& residuals, Vector& slope) {
  const auto kept = static_cast<int>(residuals_.size());
  Vector now = residuals.head(inverse_roots_.size()).cwiseProduct(inverse_roots_);
  std::vector<double> multiples(kept);
  std::vector<double> gaps(kept);
  for (int k = 0; k < std::min(kept, calls_); ++k) {
    multiples[k] = now.dot(residuals_[k]) / residuals_[k].squaredNorm();
    gaps[k] = (now - (multiples[k] * residuals_[k])).norm();
  }

  const auto is_cleared = [&](const Unit& unit) {
    double squares = 0;
    for (int j = unit.first; j < unit.end(); ++j) {
      if (known_at_[j] < std::max(calls_ - kept, 0)) return false;
      const int k = known_at_[j] % kept;
      slope[j] = multiples[k] * known_[j];
      const double most = std::abs(slope[j]) + (lengths_[j] * gaps[k]);
      squares += most * most;
    }
    return squares <= (lambda * unit.l1) * (lambda * unit.l1);
  };
  std::vector<int> doubtful;
  std::vector<int> exact;
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (!working[i] && is_cleared(units[i])) continue;
    for (int j = units[i].first; j < units[i].end(); ++j)
      (working[i] ? exact : doubtful).push_back(j);
  }
  columns_.project(doubtful, residuals, slope);
  exact.append_range(doubtful);
  for (const int j : exact) {
    known_[j] = slope[j];
    known_at_[j] = calls_;
  }
  if (kept > 0) residuals_[calls_ % kept] = std::move(now);
  ++calls_;
}

}  // namespace linkfit::net
