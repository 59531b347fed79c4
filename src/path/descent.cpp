#include "path/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace linkfit::net {
namespace {

/// This share of a typical diagonal is added to H. A face of dependent columns then has a long but
/// finite step, which runs into an edge.
constexpr double kDamping = 1e-11;
constexpr std::size_t kMostFactored = 3000;

double dot_on(Set columns, const Vector& a, const Vector& b) {
  double sum = 0;
  for (const int j : columns) sum += a[j] * b[j];
  return sum;
}

double largest_on(Set columns, const Vector& v) {
  double most = 0;
  for (const int j : columns) most = std::max(most, std::abs(v[j]));
  return most;
}

double dot_in(const Unit& unit, const Vector& a, const Vector& b) {
  return a.segment(unit.first, unit.size).dot(b.segment(unit.first, unit.size));
}

}  // namespace

Descent::Descent(Quadratic& model, Index columns) : model_(model), factor_(columns) {
  for (Vector* own : {&slope_, &target_, &last_target_, &residual_, &last_residual_, &bend_,
                      &direction_, &product_, &slope_before_})
    own->setZero(columns);
}

const Vector& Descent::minimise(Units units, double lambda, const Iterate& from, double tolerance) {
  constexpr int kMostRounds = 100;
  constexpr double kProgress = 0.02;  // more is wasted while the face is changing
  lambda_ = lambda;
  damping_ = kDamping * from.weight;
  first_slope_ = &from.slope;
  b_ = from.b;
  model_.rewind();
  const std::vector<int> working = columns_of(units);
  for (const int j : working) slope_[j] = from.slope[j];

  // Where a factor would cost more to apply than H does, as with sparse columns, the face is large
  // and changes a lot. Coordinate descent then goes on for as long as it keeps its pace.
  const auto size = static_cast<double>(working.size());
  bool cycling = size * size > model_.cost(working).times && lambda * units.back().l1 > 0;
  std::vector<Unit> face;
  for (int round = 0; round < kMostRounds; ++round) {
    const double worst = violation_of(units, lambda, b_, slope_);
    if (!(worst > tolerance)) break;
    if (cycling) {
      cycling = cycle(units, tolerance);
      refresh(working);
      continue;
    }
    // The old face moves first, since much that seems about to enter then doesn't.
    if (round > 0) sweep(units, tolerance, worst);
    face.clear();
    std::ranges::copy_if(units, std::back_inserter(face),
                         [&](const Unit& unit) { return is_smooth_at(unit); });
    if (round > 0) refresh(working);
    climb_face(face, working, std::max(tolerance / 2, kProgress * worst));
  }
  return b_;
}

void Descent::refresh(Set columns) {
  model_.pulls(columns, slope_);
  for (const int j : columns) slope_[j] = (*first_slope_)[j] - slope_[j];
}

// ---- Coordinate descent

void Descent::sweep(Units units, double tolerance, double worst) {
  for (const Unit& unit : units) {
    const double own = unit.violation(lambda_, b_, slope_);
    if (own <= tolerance || (is_smooth_at(unit) && own < worst / 2)) continue;
    update(unit, tolerance, 1);
  }
}

/// Sweeps over all the units until none is found wanting. False if that goes too slowly.
bool Descent::cycle(Units units, double tolerance) {
  constexpr int kBetweenLooks = 20;
  constexpr double kLeastPace = 0.8;
  constexpr double kMostStretch = 1.55;
  double before = kInfinity;
  for (int sweeps = 1;; ++sweeps) {
    // Where many sweeps are needed, steps that overshoot halve their number.
    const double stretch = std::min(1 + (0.1 * (sweeps - 1)), kMostStretch);
    double worst = 0;
    for (const Unit& unit : units) worst = std::max(worst, update(unit, tolerance / 2, stretch));
    if (worst <= tolerance) return true;
    if (sweeps % kBetweenLooks == 1 && !(worst < kLeastPace * std::exchange(before, worst)))
      return false;
  }
}

/// Moves the unit if its violation is over the tolerance. Returns what that was.
double Descent::update(const Unit& unit, double tolerance, double stretch) {
  for (int j = unit.first; j < unit.end(); ++j) slope_[j] = (*first_slope_)[j] - model_.pull(j);
  const double violation = unit.violation(lambda_, b_, slope_);
  if (violation > tolerance) unit.size == 1 ? update_single(unit, stretch) : update_run(unit);
  return violation;
}

void Descent::update_single(const Unit& unit, double stretch) {
  const int j = unit.first;
  const double curvature = (model_.diagonal(j) + damping_) / stretch;
  const double drive = slope_[j] + (curvature * b_[j]);
  const double beyond = std::max(std::abs(drive) - (lambda_ * unit.l1), 0.0);
  const double best = std::copysign(beyond, drive) / (curvature + (lambda_ * unit.l2));
  const double next = std::clamp(best, unit.low, unit.high) + 0.0;
  model_.move(j, next - b_[j]);
  b_[j] = next;
}

/// A proximal gradient step, whose curvature is doubled until it covers the true one.
void Descent::update_run(const Unit& unit) {
  constexpr int kMostDoublings = 30;
  const std::vector<int> columns = columns_of({&unit, 1});
  double curvature = damping_;
  for (const int j : columns) curvature = std::max(curvature, model_.diagonal(j));
  for (int doubling = 0; doubling < kMostDoublings; ++doubling, curvature *= 2) {
    for (const int j : columns) target_[j] = slope_[j] + (curvature * b_[j]);
    const double drive = unit.length(target_);
    const double beyond = drive - (lambda_ * unit.l1);
    for (const int j : columns) {
      target_[j] = beyond > 0 ? target_[j] / drive * beyond / (curvature + (lambda_ * unit.l2)) : 0;
      direction_[j] = target_[j] - b_[j];
    }
    model_.times(columns, direction_, columns, product_);
    if (dot_in(unit, direction_, product_) <= curvature * dot_in(unit, direction_, direction_))
      break;
  }
  model_.move(columns, direction_);
  for (const int j : columns) b_[j] = target_[j];
}

// ---- The face

bool Descent::is_smooth_at(const Unit& unit) const {
  const bool inside = b_[unit.first] > unit.low && b_[unit.first] < unit.high;
  return inside && (lambda_ * unit.l1 == 0 || unit.length(b_) > 0);
}

/// The zero or bound that lies between b and the target, or NaN. A run passes zero if it turns
/// about.
double Descent::edge_passed(const Unit& unit) const {
  const double own = b_[unit.first];
  const bool has_kink = lambda_ * unit.l1 > 0;
  if (unit.size > 1) return has_kink && dot_in(unit, b_, target_) <= 0 ? 0 : std::nan("");
  const double low = has_kink && own > 0 ? std::max(unit.low, 0.0) : unit.low;
  const double high = has_kink && own < 0 ? std::min(unit.high, 0.0) : unit.high;
  if (target_[unit.first] < low) return low;
  return target_[unit.first] > high ? high : std::nan("");
}

/// Moves b towards the face's minimum, and leaves the slopes of all the `working` columns current.
void Descent::climb_face(Units face, Set working, double tolerance) {
  constexpr int kMostCuts = 40;
  if (violation_of(face, lambda_, b_, slope_) <= tolerance) return;
  const std::vector<int> columns = columns_of(face);
  for (const int j : columns) slope_before_[j] = slope_[j];
  const auto go = [&](double share) {
    for (const int j : columns) direction_[j] = share * (target_[j] - b_[j]);
    model_.move(columns, direction_);
    refresh(working);
  };
  // Dropping at once all that pass an edge nearly always gains. One at a time always does.
  aim(face, tolerance, true);
  go(1);
  if (!(gain(face, 1) >= 0)) {
    go(-1);
    aim(face, tolerance, false);
    go(1);
  }
  // The length of a run is not quadratic, so the whole step may be too long.
  double share = 1;
  for (int cut = 0; cut < kMostCuts && !(gain(face, share) >= 0); ++cut) share /= 2;
  if (share < 1) go(share - 1);
  for (const int j : columns)
    b_[j] = share < 1 ? b_[j] + (share * (target_[j] - b_[j])) : target_[j];
}

/// What the objective falls by over a share of the step to the target, plus what rounding may hide.
/// The slopes are those after the whole step.
double Descent::gain(Units face, double share) const {
  constexpr double kHidden = 1e-14;
  double sum = 0;
  for (const Unit& unit : face) {
    double squares = 0;
    for (int j = unit.first; j < unit.end(); ++j) {
      const double step = share * (target_[j] - b_[j]);
      sum += step * (slope_before_[j] + (share * (slope_[j] - slope_before_[j]) / 2));
      sum += kHidden * std::abs(step * (*first_slope_)[j]);
      squares += (b_[j] + step) * (b_[j] + step);
    }
    const double penalty = (unit.l1 * std::sqrt(squares)) + (unit.l2 * squares / 2);
    sum -= lambda_ * (penalty - ((1 + kHidden) * unit.penalty(b_)));
  }
  return sum;
}

/// Sets the target to the face's minimum, with the units that meet an edge held there.
void Descent::aim(Units face, double tolerance, bool bold) {
  constexpr int kMostDrops = 8;
  loose_.assign(face.begin(), face.end());
  for (const Unit& unit : face) {
    const double kink = lambda_ * unit.l1;
    const double towards_zero = kink > 0 ? kink / unit.length(b_) : 0;
    for (int j = unit.first; j < unit.end(); ++j) {
      target_[j] = b_[j];
      residual_[j] = slope_before_[j] - (((lambda_ * unit.l2) + towards_zero) * b_[j]);
      bend_[j] = damping_ + (lambda_ * unit.l2) + (unit.size > 1 ? towards_zero : 0);
    }
  }
  loose_columns_ = columns_of(loose_);
  for (int drops = 0; drops < kMostDrops && !loose_.empty(); ++drops) {
    for (const int j : loose_columns_) {
      last_target_[j] = target_[j];
      last_residual_[j] = residual_[j];
    }
    solve_face(tolerance);
    const std::size_t before = loose_.size();
    bold ? drop_all_passed() : stop_at_first_edge();
    if (loose_.size() == before) break;
  }
}

void Descent::drop_all_passed() {
  std::vector<int> dropped;
  std::erase_if(loose_, [&](const Unit& unit) {
    const double edge = edge_passed(unit);
    for (int j = unit.first; j < unit.end() && !std::isnan(edge); ++j) {
      direction_[j] = edge - target_[j];
      target_[j] = edge;
      dropped.push_back(j);
    }
    return !std::isnan(edge);
  });
  if (dropped.empty()) return;
  loose_columns_ = columns_of(loose_);
  model_.times(dropped, direction_, loose_columns_, product_);
  for (const int j : loose_columns_) residual_[j] -= product_[j];
}

void Descent::stop_at_first_edge() {
  double share = kInfinity;
  auto first = loose_.end();
  for (auto unit = loose_.begin(); unit != loose_.end(); ++unit) {
    const int j = unit->first;
    const double own = (edge_passed(*unit) - last_target_[j]) / (target_[j] - last_target_[j]);
    if (unit->size == 1 && own < share) std::tie(share, first) = std::pair(own, unit);
  }
  if (first == loose_.end()) return;
  const double edge = edge_passed(*first);
  for (const int j : loose_columns_) {
    target_[j] = last_target_[j] + (share * (target_[j] - last_target_[j]));
    residual_[j] = last_residual_[j] + (share * (residual_[j] - last_residual_[j]));
  }
  target_[first->first] = edge;
  loose_.erase(first);
  for (const Unit& unit : loose_) {  // a tie may have passed its edge by rounding
    if (const double own = edge_passed(unit); unit.size == 1 && !std::isnan(own))
      target_[unit.first] = own;
  }
  loose_columns_ = columns_of(loose_);
}

/// Preconditioned conjugate gradients on the loose columns, which move the target.
void Descent::solve_face(double tolerance) {
  constexpr int kMostSteps = 500;
  constexpr int kBetweenLooks = 5;
  const Set columns = loose_columns_;
  const auto has_passed = [&](const Unit& unit) { return !std::isnan(edge_passed(unit)); };
  if (largest_on(columns, residual_) <= tolerance) return;
  if (columns.size() > kMostFactored) factor_.clear();
  if (!factor_.empty()) factor_.follow(columns, bend_, model_);
  double last_size = 0;  // 0 starts afresh
  for (int step = 1; step <= kMostSteps; ++step) {
    precondition();
    const double size = dot_on(columns, residual_, product_);
    for (const int j : columns)
      direction_[j] = product_[j] + (last_size > 0 ? size / last_size * direction_[j] : 0);
    last_size = size;

    model_.times(columns, direction_, columns, product_);
    for (const Unit& unit : loose_) {
      // A run's length doesn't curve along the run itself.
      const double kink = unit.size > 1 ? lambda_ * unit.l1 : 0;
      const double along =
          kink > 0 ? kink * dot_in(unit, b_, direction_) / std::pow(unit.length(b_), 3) : 0;
      for (int j = unit.first; j < unit.end(); ++j)
        product_[j] += (bend_[j] * direction_[j]) - (along * b_[j]);
    }
    const double length = size / dot_on(columns, direction_, product_);
    if (!(length > 0 && std::isfinite(length))) return factor_.clear();
    for (const int j : columns) {
      target_[j] += length * direction_[j];
      residual_[j] -= length * product_[j];
    }
    if (largest_on(columns, residual_) <= tolerance) return;
    if (step % kBetweenLooks == 0 && std::ranges::any_of(loose_, has_passed)) return;
    if (pay_for_factor()) last_size = 0;
  }
}

void Descent::precondition() {
  if (!factor_.empty()) return factor_.solve(residual_, product_);
  for (const int j : loose_columns_) product_[j] = residual_[j] / (model_.diagonal(j) + bend_[j]);
}

/// Counts one more step as lost, and makes a new factor if that much has been lost by now.
bool Descent::pay_for_factor() {
  constexpr double kMostSolvePerProduct = 20;
  const auto size = static_cast<double>(loose_columns_.size());
  const Quadratic::Cost cost = model_.cost(loose_columns_);
  if (loose_columns_.size() > kMostFactored || size * size > kMostSolvePerProduct * cost.times) {
    const bool had_one = !factor_.empty();
    factor_.clear();
    return had_one;
  }
  debt_ += cost.times + (factor_.empty() ? 0 : size * size);
  if (debt_ < cost.cross + (size * size * size / 6)) return false;
  debt_ = 0;
  model_.freeze();
  factor_.clear();
  factor_.follow(loose_columns_, bend_, model_);
  return true;
}

}  // namespace linkfit::net
