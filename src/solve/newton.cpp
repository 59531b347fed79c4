#include "solve/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/bend.h"

namespace linkfit {
namespace {

/// A pass of fewer cycles than this is not worth economising on.
constexpr double kCheapPass = 3e5;

bool has_information(Ask ask) { return ask == Ask::information || ask == Ask::rough_information; }

/// Whether the request gives the curvature of the likelihood.
bool steers(const Problem& problem, const Request& request) {
  return has_information(request.ask) &&
         (request.curvature == Curvature::observed || problem.family.traits().reports_observed);
}

bool is_valid(const Sums& sums) {
  return std::isfinite(sums.value) && sums.score.allFinite() && sums.weight.allFinite();
}

}  // namespace

Newton::Stop Newton::climb(const Problem& problem, const Goal& goal) {
  constexpr double kWildStep = 10;  // radii
  const int last_iteration = iterations_ + goal.most_iterations;
  const bool reports_trouble = goal.decrement == 0;
  for (watch_.resume();; ++iterations_) {
    step_ = {problem, probe_, steering_.direction(probe_)};
    if (!std::isfinite(step_.decrement)) return Stop::stalled;

    // Hard by a bound, a step that is short may still gain much.
    const bool gains_little =
        step_.decrement <= 1e3 * goal.reach * goal.reach * std::abs(probe_.sums.value);
    const bool is_short =
        (step_.reach <= goal.reach && gains_little) || step_.decrement <= goal.decrement;
    const bool settled = !probe_.factor.indefinite() &&
                         (is_short || watch_.at_floor(step_, rounding_decrement(problem, probe_)));
    if (settled && (reportable_ || !goal.to_report)) {
      // Far out in a thin tail steps are short anyway, and an old information shortens them more.
      const double proof = fresh_ ? kShortReach : kShortReach / 1000;
      const bool proven = (is_short || step_.free_reach < proof) && probe_.factor.skipped().empty();
      return proven || goal.provisional ? Stop::converged : Stop::flat;
    }

    watch_.see(step_, probe_.sums.value);
    if (reports_trouble && !goal.provisional && watch_.report_drift(iterations_))
      return Stop::drifting;
    if (reports_trouble && watch_.report_block()) return Stop::blocked;
    if (iterations_ >= last_iteration || watch_.wandering()) return Stop::stalled;

    const bool tamed_by_bend = bends(problem) && step_.reach - step_.sparse_reach < radius_;
    if (step_.free_reach > kWildStep * radius_ && !tamed_by_bend) {
      step_ = {problem, probe_, steering_.direction_within(radius_, problem.shape, probe_)};
      if (step_.free_reach > radius_ / 2) radius_ *= 2;
    }
    pacing_.observe(step_.reach, step_.sparse_reach, fresh_);
    if (!search_line(problem, goal, next_request(problem, goal, settled))) return Stop::stalled;
  }
}

bool Newton::search_line(const Problem& problem, const Goal& goal, Request request) {
  constexpr int kMostTrials = 60;
  const double wanted = watch_.stretch();
  bool bent = bends(problem);
  const double first = bent ? 1 : std::min(wanted, radius_ / step_.free_reach);
  double length = first;
  bool left_bounds = false;
  request.basis = probe_.point.basis;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    Vector move =
        bent ? bent_step(problem.shape, probe_, steepness_, step_.move) : length * step_.move;
    request.coefficients = probe_.point.coefficients + move;
    Sums there = problem.data.evaluate(request);
    const double gain = there.value - probe_.sums.value;
    if (is_valid(there) && is_progress(problem, gain, length)) {
      if (length == first && first < wanted) radius_ *= 4;
      if (length != 1) pacing_.forget_step();
      watch_.see_search(left_bounds);
      // The information leaves out a penalty's curvature, which only the steps show.
      if (problem.penalty != 0 ||
          !(steers(problem, request) || problem.family.traits().quadratic)) {
        steering_.learn(std::move(move), probe_.sums.score - there.score);
      }
      probe_.point.coefficients = std::move(request.coefficients);
      probe_.sums = std::move(there);
      absorb(problem, goal, std::move(request));
      return true;
    }
    if (std::exchange(bent, false)) {
      bend_failed_ = true;
      length = std::min(1.0, radius_ / step_.free_reach);
      continue;
    }
    left_bounds |= std::isnan(gain);
    const double promised = length * step_.decrement;
    const double top_of_parabola = promised / (2 * (promised - gain));
    length *= is_valid(there) ? std::clamp(top_of_parabola, 0.1, 0.5) : (trial < 4 ? 0.5 : 0.1);
    if (!has_information(request.ask)) request.ask = fresh_request(problem).ask;
  }
  watch_.see_search(left_bounds);
  return false;
}

/// Armijo's condition, with room for rounding. A short step needs no test, and could not pass one.
bool Newton::is_progress(const Problem& problem, double gain, double length) const {
  const double short_reach = problem.penalty == 0 ? kShortReach : kShortReach / 1000;
  if (problem.family.traits().quadratic ||
      (step_.reach < short_reach && !probe_.factor.indefinite())) {
    return true;
  }
  const double size = std::abs(probe_.sums.value);
  const double rounding =
      (1e-13 * size) + (8 * std::sqrt(rounding_decrement(problem, probe_) * size));
  return gain >= (1e-4 * length * step_.decrement) - rounding;
}

void Newton::absorb(const Problem& problem, const Goal& goal, Request request) {
  if (has_information(request.ask)) {
    const BasisPtr before = probe_.point.basis;
    if (!steers(problem, request)) steering_.hold(probe_);
    goal.provisional ? probe_.refactor_plainly() : probe_.refactor(problem, request);
    const bool same_basis = probe_.point.basis == before;
    if (steers(problem, request) || !same_basis || !steering_.holds()) {
      steering_.renew();
      if (problem.penalty == 0 || !same_basis) steering_.forget_steps();
    }
  }
  const bool current = has_information(request.ask) || problem.family.traits().quadratic;
  fresh_ = current && !steering_.holds();
  reportable_ = current && request.curvature == Curvature::reported;
}

void Newton::finish(const Problem& problem) {
  probe_.point.coefficients +=
      bends(problem) ? bent_step(problem.shape, probe_, steepness_, step_.move) : step_.move;
  probe_.sums.value += step_.decrement / 2;
}

// ---- What to ask of a pass

Request Newton::fresh_request(const Problem& problem) const {
  const PassCost cost(problem.shape, *probe_.point.basis);
  const Family::Traits& traits = problem.family.traits();
  const bool rough = probe_.rough_serves && !traits.quadratic && problem.penalty == 0 &&
                     cost.rough_pays() && cost.exact * problem.rows > kCheapPass;
  if (rough) return {.ask = Ask::rough_information};
  return {.curvature = traits.reports_observed ? Curvature::reported : Curvature::observed};
}

Request Newton::next_request(const Problem& problem, const Goal& goal, bool settled) const {
  if (problem.family.traits().quadratic)
    return {.ask = Ask::score, .curvature = Curvature::reported};
  // If a pass to report has just failed to be the last, the observed information takes over.
  const bool last = settled || (pacing_.next_reach() <= goal.reach && !reportable_);
  if (goal.to_report && last) return {.curvature = Curvature::reported};

  const PassCost cost(problem.shape, *probe_.point.basis);
  Request fresh = fresh_request(problem);
  const bool cheap = cost.exact * problem.rows < kCheapPass || cost.exact < 1.1 * cost.score;
  const bool delicate = probe_.factor.indefinite() || goal.decrement > 0 || problem.penalty != 0;
  if (cheap || delicate) return fresh;
  const double factoring = std::pow(static_cast<double>(probe_.factor.rest()), 3) / 12;
  const double relative = (cost.of(fresh.ask) + (factoring / problem.rows)) / cost.score;
  return pacing_.worth_refreshing(relative, goal.reach) ? fresh : Request{.ask = Ask::score};
}

// ---- Beginning

bool Newton::start_with(const Problem& problem, const Goal& goal, Request request) {
  probe_.sums = probe_.evaluate(problem, request);
  if (!is_valid(probe_.sums)) return false;
  steering_.forget_steps();
  watch_.restart();
  bend_failed_ = false;
  absorb(problem, goal, std::move(request));
  return true;
}

bool Newton::begin(const Problem& problem, const Goal& goal) {
  pacing_.forget_step();
  return start_with(problem, goal, fresh_request(problem));
}

bool Newton::begin_after(const Problem& sample, const Problem& problem, const Goal& goal) {
  const PassCost cost(problem.shape, *probe_.point.basis);
  if (cost.rough < 3 * cost.score || !cost.rough_pays()) return begin(problem, goal);
  if (!begin(sample, {.provisional = true})) return false;
  steering_.borrow(sample.rows / problem.rows);
  pacing_.borrow(std::sqrt(probe_.point.basis->size() / sample.rows));
  return start_with(problem, goal, {.ask = Ask::score});
}

void Newton::learn_bend(const Problem& problem) { steepness_ = steepness_of(problem, probe_); }

bool Newton::bends(const Problem& problem) const {
  return steepness_ != 0 && !bend_failed_ && !probe_.factor.indefinite() &&
         can_bend(problem.shape, *probe_.point.basis);
}

}  // namespace linkfit
