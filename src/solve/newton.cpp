#include "solve/newton.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/errors.h"
#include "solve/bend.h"

namespace linkfit {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// Within this reach the likelihood is as good as quadratic.
constexpr double kShortReach = 1e-3;
/// A pass of fewer cycles than this is not worth economising on.
constexpr double kCheapPass = 3e5;
constexpr std::size_t kMostSecants = 16;

bool has_information(Ask ask) { return ask == Ask::information || ask == Ask::rough_information; }

/// Whether the request gives the curvature of the likelihood.
bool steers(const Problem& problem, const Request& request) {
  return has_information(request.ask) &&
         (request.curvature == Curvature::observed || problem.family.traits().reports_observed);
}

}  // namespace

/// The decrement that rounding of the predictors alone can give.
double Newton::rounding(const Problem& problem) const {
  double size = probe_.sums.magnitude.sum();
  for (Index k = 0; k < probe_.sums.weight.size(); ++k) {
    if (problem.shape.predictors[k].unit_free) size += probe_.sums.weight[k];
  }
  // The terms of a predictor may be far larger than their sum.
  const Vector& coefficients = probe_.point.coefficients;
  for (Index j = 0; j < coefficients.size(); ++j) {
    size += coefficients[j] * coefficients[j] * std::abs(probe_.information.at(j, j));
  }
  return kEpsilon * kEpsilon * size;
}

void Newton::choose_step(const Problem& problem) {
  const Sums& sums = probe_.sums;
  step_ = sums.score;
  std::vector<double> shares(secants_.size());
  for (std::size_t i = secants_.size(); i-- > 0;) {
    shares[i] = secants_[i].step.dot(step_) / secants_[i].step.dot(secants_[i].fall);
    step_ -= shares[i] * secants_[i].fall;
  }
  step_ = (steering_ ? *steering_ : probe_.factor).solve(std::move(step_));
  step_ *= stale_scale_;
  for (std::size_t i = 0; i < secants_.size(); ++i) {
    const auto& [step, fall] = secants_[i];
    step_ += (shares[i] - (fall.dot(step_) / step.dot(fall))) * step;
  }
  measure_step(problem);
}

/// A direction with next to no information would take up all of a shortened step. A ridge holds it
/// within the radius and leaves the others their full steps.
void Newton::rein_in(const Problem& problem) {
  Vector ridge = Vector::Zero(step_.size());
  double squares = 0;
  for (int position = 0; position < step_.size(); ++position) {
    const int k = problem.shape.predictor_of(probe_.point.basis->columns[position]);
    const double extent = probe_.extent[position];
    if (!problem.shape.predictors[k].unit_free || extent == 0) continue;
    ridge[position] = extent * extent;
    squares += std::pow(probe_.sums.score[position] / extent, 2);
  }
  ridge *= stale_scale_ * std::sqrt(squares) / radius_;
  step_ = stale_scale_ *
          Factor(probe_.information, {.ridge = ridge, .reflect = true}).solve(probe_.sums.score);
  measure_step(problem);
}

void Newton::measure_step(const Problem& problem) {
  const Sums& sums = probe_.sums;
  decrement_ = sums.score.dot(step_);

  // A predictor that has a unit is measured against a row's noise or its own size, whichever is
  // less, but never against less than doubles can resolve.
  const bool scaled = problem.family.traits().dispersion == Family::Dispersion::pearson;
  const double noise = scaled ? 2 * std::abs(sums.value) : problem.rows;
  double free_squares = 0;
  double other_squares = 0;
  // A row is in one column of a group, so only the group's largest move counts.
  std::vector<double> largest(problem.shape.groups.size());
  for (int position = 0; position < step_.size(); ++position) {
    const int column = probe_.point.basis->columns[position];
    double& so_far = largest[problem.shape.group_of_column[column]];
    so_far = std::max(so_far, std::abs(step_[position] * probe_.extent[position]));
  }
  double sparse_squares = 0;
  for (std::size_t group = 0; group < largest.size(); ++group) {
    const int k = problem.shape.groups[group].predictor;
    double squared = largest[group] * largest[group];
    if (problem.shape.predictors[k].unit_free) {
      free_squares += squared;
    } else if (squared != 0) {
      const double size = sums.magnitude[k];
      squared *= sums.weight[k] / std::clamp(noise, 1e-16 * size, size);
      other_squares += squared;
    }
    if (problem.shape.groups[group].sparse) sparse_squares += squared;
  }
  sparse_reach_ = std::sqrt(sparse_squares);
  free_reach_ = std::sqrt(free_squares);
  reach_ = std::sqrt(free_squares + other_squares);
}

Request Newton::fresh_request(const Problem& problem) const {
  const PassCost cost(problem.shape, *probe_.point.basis);
  const Family::Traits& traits = problem.family.traits();
  const bool rough = probe_.rough_serves && !traits.quadratic && problem.penalty == 0 &&
                     cost.rough < 0.85 * cost.exact && cost.exact * problem.rows > kCheapPass;
  if (rough) return {.ask = Ask::rough_information};
  return {.curvature = traits.reports_observed ? Curvature::reported : Curvature::observed};
}

Request Newton::next_request(const Problem& problem, const Goal& goal, bool settled) const {
  if (problem.family.traits().quadratic)
    return {.ask = Ask::score, .curvature = Curvature::reported};
  if (goal.to_report && (settled || pacing_.next_reach() <= goal.reach)) {
    // If the reported information has just failed to converge, the observed one takes over.
    if (settled || !reportable_) return {.curvature = Curvature::reported};
  }
  const PassCost cost(problem.shape, *probe_.point.basis);
  Request fresh = fresh_request(problem);
  if (cost.exact * problem.rows < kCheapPass || cost.exact < 1.1 * cost.score ||
      probe_.factor.indefinite() || goal.decrement > 0 || problem.penalty != 0)
    return fresh;
  const double factoring = std::pow(static_cast<double>(probe_.factor.rest()), 3) / 12;
  const double relative = (cost.of(fresh.ask) + (factoring / problem.rows)) / cost.score;
  return pacing_.worth_refreshing(relative, goal.reach) ? fresh : Request{.ask = Ask::score};
}

void Newton::absorb(const Problem& problem, const Goal& goal, Request request) {
  const bool quadratic = problem.family.traits().quadratic;
  if (has_information(request.ask)) {
    const BasisPtr before = probe_.point.basis;
    const bool sound = probe_.factor.skipped().empty() && !probe_.factor.indefinite();
    if (!steers(problem, request) && !steering_ && sound) steering_ = std::move(probe_.factor);
    goal.provisional ? probe_.refactor_plainly() : probe_.refactor(problem, request);
    const bool same_basis = probe_.point.basis == before;
    if (steers(problem, request) || !same_basis || !steering_) {
      steering_.reset();
      stale_scale_ = 1;
      // The information leaves out a penalty's curvature, which only the secants show.
      if (problem.penalty == 0 || !same_basis) secants_.clear();
    }
  }
  fresh_ = (has_information(request.ask) && !steering_) || quadratic;
  reportable_ =
      (has_information(request.ask) || quadratic) && request.curvature == Curvature::reported;
}

bool Newton::take(const Problem& problem, const Goal& goal, Request request) {
  probe_.sums = probe_.evaluate(problem, request);
  if (!probe_.sums.finite_predictors) {
    throw FitError("A linear predictor overflows. Rescale the largest predictors or the offset.");
  }
  if (!std::isfinite(probe_.sums.value) || !probe_.sums.score.allFinite()) return false;
  secants_.clear();
  level_steps_ = 0;
  idle_steps_ = 0;
  blocked_steps_ = 0;
  absorb(problem, goal, std::move(request));
  return true;
}

bool Newton::begin(const Problem& problem, const Goal& goal) {
  pacing_.forget_step();
  return take(problem, goal, fresh_request(problem));
}

bool Newton::begin_after(const Problem& sample, const Problem& problem, const Goal& goal) {
  const PassCost cost(problem.shape, *probe_.point.basis);
  if (cost.rough < 3 * cost.score || cost.rough > 0.85 * cost.exact) return begin(problem, goal);
  if (!begin(sample, {.provisional = true})) return false;
  stale_scale_ = sample.rows / problem.rows;
  pacing_.borrow(std::sqrt(probe_.point.basis->size() / sample.rows));
  return take(problem, goal, {.ask = Ask::score});
}

void Newton::learn_bend(const Problem& problem) {
  constexpr double kNudge = 0.1;
  constexpr double kLeastSteepness = 0.3;
  const Basis& basis = *probe_.point.basis;
  if (!can_bend(problem.shape, basis) || !problem.shape.predictors[0].unit_free) return;
  Request nudged{
      .ask = Ask::value, .basis = probe_.point.basis, .coefficients = probe_.point.coefficients};
  nudged.coefficients[basis.diagonal] += kNudge;
  const double steepness =
      std::log(problem.data.evaluate(nudged).weight[0] / probe_.sums.weight[0]) / kNudge;
  if (std::abs(steepness) > kLeastSteepness) steepness_ = std::clamp(steepness, -1.0, 1.0);
}

bool Newton::bends(const Problem& problem) const {
  return steepness_ != 0 && !probe_.factor.indefinite() &&
         can_bend(problem.shape, *probe_.point.basis);
}

bool Newton::search_line(const Problem& problem, const Goal& goal, Request request) {
  constexpr int kMostTrials = 60;
  constexpr double kStretch = 3;
  const Sums& here = probe_.sums;
  const double slack =
      (1e-13 * std::abs(here.value)) + (8 * std::sqrt(rounding(problem) * std::abs(here.value)));
  const bool quadratic = problem.family.traits().quadratic;
  // Steps that keep their length are crossing an exponential tail, one unit at a time.
  const double wanted = level_steps_ > 2 && level_steps_ % 2 == 1 ? kStretch : 1;
  bool bent = bends(problem);
  const double first = bent ? 1 : std::min(wanted, radius_ / free_reach_);
  double length = first;
  bool left_bounds = false;
  request.basis = probe_.point.basis;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    Vector move = bent ? bent_step(problem.shape, probe_, steepness_, step_) : length * step_;
    request.coefficients = probe_.point.coefficients + move;
    Sums there = problem.data.evaluate(request);
    const double gain = there.value - here.value;
    const bool valid = std::isfinite(gain) && there.score.allFinite() && there.weight.allFinite();
    if (valid && (gain >= (1e-4 * length * decrement_) - slack || quadratic ||
                  (reach_ < (problem.penalty == 0 ? kShortReach : kShortReach / 1000) &&
                   !probe_.factor.indefinite()))) {
      if (length == first && first < wanted) radius_ *= 4;
      if (length != 1) pacing_.forget_step();
      blocked_steps_ = left_bounds ? blocked_steps_ + 1 : 0;
      if ((!steers(problem, request) && !quadratic) || problem.penalty != 0) {
        if (secants_.size() == kMostSecants) secants_.erase(secants_.begin());
        Secant secant{std::move(move), here.score - there.score};
        if (secant.step.dot(secant.fall) > 0) secants_.push_back(std::move(secant));
      }
      probe_.point.coefficients = std::move(request.coefficients);
      probe_.sums = std::move(there);
      absorb(problem, goal, std::move(request));
      return true;
    }
    if (std::exchange(bent, false)) {
      steepness_ = 0;
      length = std::min(1.0, radius_ / free_reach_);
      continue;
    }
    left_bounds |= std::isnan(gain);
    // The top of the parabola through what is known, within limits.
    const double top = length * decrement_ / (2 * ((length * decrement_) - gain));
    length *= valid ? std::clamp(top, 0.1, 0.5) : (trial < 4 ? 0.5 : 0.1);
    request.ask = has_information(request.ask) ? request.ask : fresh_request(problem).ask;
  }
  blocked_steps_ = left_bounds ? 1 : 0;
  return false;
}

Newton::Stop Newton::climb(const Problem& problem, const Goal& goal) {
  constexpr int kMostBlocked = 4;
  constexpr int kMostIdle = 100;
  constexpr double kWildStep = 10;
  const int last_iteration = iterations_ + goal.most_iterations;
  double last_reach = std::numeric_limits<double>::infinity();
  double last_decrement = last_reach;
  for (;; ++iterations_) {
    choose_step(problem);
    if (!std::isfinite(decrement_)) return Stop::stalled;
    const double floor = rounding(problem);
    const bool at_floor =
        decrement_ <= 16 * floor || (decrement_ <= 1e8 * floor && decrement_ > last_decrement / 2);
    const bool short_step = reach_ <= goal.reach || decrement_ <= goal.decrement;
    const bool settled = (short_step || at_floor) && !probe_.factor.indefinite();
    if (settled && (reportable_ || !goal.to_report)) {
      const bool proven = short_step || free_reach_ < kShortReach;
      if (goal.provisional || (proven && probe_.factor.skipped().empty())) return Stop::converged;
      return Stop::flat;
    }

    const bool level =
        reach_ > 10 * kShortReach && reach_ > 0.6 * last_reach && decrement_ < last_decrement;
    level_steps_ = level ? level_steps_ + 1 : (std::isinf(last_reach) ? level_steps_ : 0);
    if (!goal.provisional && goal.decrement == 0 && level_steps_ >= 2 &&
        iterations_ >= next_suspicion_) {
      next_suspicion_ = iterations_ + patience_;
      patience_ = std::min(2 * patience_, 8);
      return Stop::drifting;
    }
    if (blocked_steps_ >= kMostBlocked && goal.decrement == 0) {
      blocked_steps_ = 1;
      return Stop::blocked;
    }
    // Steps that promise less than the value can show are wandering over a level stretch.
    idle_steps_ = decrement_ < kEpsilon * std::abs(probe_.sums.value) ? idle_steps_ + 1 : 0;
    if (iterations_ >= last_iteration || idle_steps_ > kMostIdle) return Stop::stalled;

    if (free_reach_ > kWildStep * radius_) {
      rein_in(problem);
      if (free_reach_ > radius_ / 2) radius_ *= 2;
    }
    pacing_.observe(reach_, sparse_reach_, fresh_);
    last_reach = reach_;
    last_decrement = decrement_;
    if (!search_line(problem, goal, next_request(problem, goal, settled))) return Stop::stalled;
  }
}

void Newton::finish(const Problem& problem) {
  probe_.point.coefficients +=
      bends(problem) ? bent_step(problem.shape, probe_, steepness_, step_) : step_;
  probe_.sums.value += decrement_ / 2;
  step_.setZero();
  decrement_ = 0;
}

}  // namespace linkfit
