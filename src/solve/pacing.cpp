#include "solve/pacing.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace linkfit {
namespace {

/// The passes that take `reach` down to `tolerance` at a constant rate.
double passes(double reach, double rate, double tolerance) {
  constexpr double kSlowest = 0.6;
  if (reach <= tolerance) return 0;
  if (!(rate < kSlowest)) return std::numeric_limits<double>::infinity();
  return std::ceil(std::log(tolerance / reach) / std::log(rate));
}

}  // namespace

void Pacing::observe(double reach, double sparse_reach, bool fresh) {
  if (reach_ > 0 && fresh_) curvature_ = std::clamp(reach / (reach_ * reach_), 1e-3, 1e3);
  if (fresh) {
    rate_ = std::max(2 * curvature_ * reach, sparse_reach / 2);
  } else if (reach_ > 0) {
    rate_ = fresh_ ? std::max(2 * reach / reach_, sparse_reach_ / 2) : reach / reach_;
  }
  reach_ = reach;
  sparse_reach_ = sparse_reach;
  fresh_ = fresh;
}

void Pacing::borrow(double error) {
  forget_step();
  rate_ = error;
}

double Pacing::next_reach() const {
  return reach_ * std::min(fresh_ ? curvature_ * reach_ : rate_, 1.0);
}

bool Pacing::worth_refreshing(double cost, double tolerance) const {
  const auto after_refreshing = [&](double reach) {
    // Far from the maximum it takes more than one new information.
    double total = cost;
    while (curvature_ * reach > 0.1) {
      total += cost;
      reach *= std::min(curvature_ * reach, 0.5);
    }
    return total + passes(curvature_ * reach * reach, 2 * curvature_ * reach, tolerance);
  };
  const double next = next_reach();
  if (!std::isfinite(next) || std::isinf(passes(1, rate_, 0.5))) return true;
  return after_refreshing(next) <=
         std::min(passes(next, rate_, tolerance), 1 + after_refreshing(next * rate_));
}

}  // namespace linkfit
