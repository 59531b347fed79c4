#include "solve/search.h"

#include <cmath>
#include <exception>
#include <utility>

#include "base/errors.h"
#include "solve/conditioning.h"
#include "solve/start.h"

namespace linkfit {
namespace {

using Stop = Newton::Stop;

/// The bounds at which a mean can be best, each with a barrier of strength 1: a mean of 0 where the
/// link reaches it and the likelihood stays finite there, and a chance of 1.
Barrier bounds_of(const Family& family) {
  const Support& support = family.traits().support;
  const Link::Traits& link = family.link().traits();
  const bool reaches_zero = std::isfinite(family.link().predictor(0));
  const bool stops_at_zero = !std::isfinite(family.link().predictor(-1));
  const bool lower = reaches_zero && support.holds(0) && (support.lower == 0 || stops_at_zero);
  const bool upper = support.type == Support::Type::proportion && !link.probability;
  return {lower ? 1.0 : 0.0, upper ? 1.0 : 0.0};
}

class WithBarrier final : public Evaluator {
 public:
  explicit WithBarrier(Evaluator& data) : data_(data) {}

  Sums evaluate(const Request& request) override {
    Request held = request;
    held.barrier = barrier;
    return data_.evaluate(held);
  }

  Barrier barrier;

 private:
  Evaluator& data_;
};

[[noreturn]] void give_up(const Problem& problem, bool at_bounds) {
  if (at_bounds) {
    throw FitError(fmt::format(
        "The likelihood is greatest where the {} link gives some row no valid mean. Use the log "
        "link, which has no such bound.",
        problem.family.link().name()));
  }
  throw FitError(
      "The fit did not converge: the likelihood has no clear maximum. Try a simpler model, or "
      "another link or family.");
}

}  // namespace

Search::Search(const Problem& problem, const Newton::Goal& goal, Newton newton)
    : problem_(problem),
      goal_(goal),
      bounds_(bounds_of(problem.family)),
      newton_(std::move(newton)) {
  if (has_bounds()) roomy_ = newton_.probe().point;
}

void Search::run() {
  const int last_iteration = newton_.iterations() + goal_.most_iterations;
  for (;;) {
    const Stop stop = newton_.climb(problem_, goal_);
    if (stop == Stop::converged) break;
    if (go_to_limit()) continue;
    const bool can_go_on = stop == Stop::drifting || (stop == Stop::blocked && !barrier_may_help());
    if (can_go_on && newton_.iterations() < last_iteration) continue;
    if (stop == Stop::flat && newton_.probe().factor.skipped().empty()) break;
    if (!barrier_may_help()) give_up(problem_, newton_.at_bounds());
    if (follow_barrier()) return;
  }
  newton_.finish(problem_);
}

Maximum Search::result() {
  constexpr double kMostInflation = 1e8;
  Probe& probe = newton_.probe();
  BlockMatrix covariance = probe.factor.inverse();
  // Pivots can all look sound while their errors compound; the inverse shows that.
  const BlockMatrix& information = probe.information;
  const bool inflated =
      (covariance.dense.diagonal().cwiseProduct(information.dense.diagonal()).array() >
       kMostInflation)
          .any();
  if (inflated && edge_ == Edge::none &&
      blend_weak_columns(problem_.shape, information, probe.point)) {
    begin(problem_);
    run();
    covariance = probe.factor.inverse();
  }
  Maximum maximum = summit();
  maximum.covariance = std::move(covariance);
  return maximum;
}

Maximum Search::summit() {
  Probe& probe = newton_.probe();
  return {std::move(probe.point),   std::move(probe.identified), std::move(probe.aliases),
          std::move(probe.sums),    std::move(probe.factor),     {},
          newton_.iterations() + 1, std::move(separation_),      edge_};
}

void Search::begin(const Problem& problem) {
  if (!newton_.begin(problem, goal_)) give_up(problem_, false);
}

bool Search::go_to_limit() {
  if (!newton_.step().move.allFinite() || problem_.penalty > 0) return false;  // Firth's is finite
  Probe& probe = newton_.probe();
  // Where every point is valid, a step no longer than those of a drift is safe to take unseen.
  const bool safe = newton_.step().reach < 2 && problem_.family.size() == 1 &&
                    problem_.family.link().traits().unit_free && !has_bounds();
  auto found = Separation::find(problem_, probe, newton_.step(), safe);
  if (!found) return false;
  separation_ = std::move(found);
  followed_barrier_ = false;
  roomy_ = probe.point;
  begin(problem_);
  return true;
}

bool Search::follow_barrier() {
  constexpr int kWeakest = 12;
  followed_barrier_ = true;
  WithBarrier held(problem_.data);
  const Problem inside = problem_.through(held);
  Probe& probe = newton_.probe();
  // Blocked steps have left the point jammed against the boundary.
  if (roomy_.basis->columns == probe.point.basis->columns) probe.point = roomy_;
  begin(problem_);
  const double row_value = std::abs(probe.sums.value) / problem_.response.count;
  for (int digits = 1; digits <= kWeakest; ++digits) {
    const double strength = (row_value > 0 ? row_value : 1) * std::pow(10.0, -digits);
    held.barrier = {strength * bounds_.lower, strength * bounds_.upper};
    const Newton::Goal stage{.decrement = 0.01 * strength, .to_report = false};
    begin(inside);
    if (newton_.climb(inside, stage) == Stop::stalled) give_up(problem_, false);
    // Separation is best found early, while the point still has room.
    if (digits % 4 == 2 && go_to_limit()) return false;
  }

  // The maximum is an ordinary one if Newton's method on the likelihood itself now settles.
  const Point centred = probe.point;
  Newton::Goal briefly = goal_;
  briefly.most_iterations = 4;
  begin(problem_);
  const bool linear = !probe.factor.skipped().empty() && probe.sums.score.norm() > 1e-6;
  const Stop stop = newton_.climb(problem_, briefly);
  if (stop == Stop::converged && !linear) {
    newton_.finish(problem_);
    return true;
  }
  edge_ = linear || newton_.at_bounds() ? Edge::touched : Edge::level;
  probe.point = centred;
  Request reported{.curvature = Curvature::reported};
  probe.sums = probe.evaluate(problem_, reported);
  probe.refactor(problem_, reported);
  return true;
}

std::unique_ptr<Search> best_search(const Problem& problem, const Newton::Goal& goal, Start start,
                                    const std::vector<bool>& in_use, double enough) {
  constexpr double kSame = 1e-7;  // as a share of the value
  std::vector<Start> starts = std::exchange(start.alternatives, {});
  starts.insert(starts.begin(), std::move(start));
  std::unique_ptr<Search> best;
  std::exception_ptr failure;
  for (Start& own : starts) {
    const double to_beat = best ? best->value() + (kSame * std::abs(best->value())) : 0;
    if (best && (to_beat >= enough || problem.rows > kManyRows)) break;
    try {
      auto search = std::make_unique<Search>(
          problem, goal,
          begin_newton(problem, goal, std::make_shared<const Start>(std::move(own)), in_use));
      search->run();
      if (!best || search->value() > to_beat) best = std::move(search);
    } catch (const FitError&) {
      failure = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(failure);
  return best;
}

}  // namespace linkfit
