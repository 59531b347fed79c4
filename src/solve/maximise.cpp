#include "solve/maximise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>
#include <limits>

#include "base/errors.h"
#include "solve/conditioning.h"
#include "solve/newton.h"
#include "solve/penalty.h"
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

/// Newton's method, with the remedies for a maximum that is not an interior point.
class Search {
 public:
  Search(const Problem& problem, const Newton::Goal& goal, Start start,
         const std::vector<bool>& in_use)
      : problem_(problem),
        goal_(goal),
        bounds_(bounds_of(problem.family)),
        newton_(
            begin_newton(problem, goal, std::make_shared<const Start>(std::move(start)), in_use)) {
    if (has_bounds()) roomy_ = newton_.probe().point;
  }

  void run() {
    const int last_iteration = newton_.iterations() + goal_.most_iterations;
    for (;;) {
      const Stop stop = newton_.climb(problem_, goal_);
      if (stop == Stop::converged) break;
      if (go_to_limit()) continue;
      const bool can_go_on =
          stop == Stop::drifting || (stop == Stop::blocked && !barrier_may_help());
      if (can_go_on && newton_.iterations() < last_iteration) continue;
      if (stop == Stop::flat && newton_.probe().factor.skipped().empty()) break;
      if (!barrier_may_help()) give_up(problem_, newton_.at_bounds());
      if (follow_barrier()) return;
    }
    newton_.finish(problem_);
  }

  Maximum result() {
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
    return {std::move(probe.point),   std::move(probe.identified), std::move(probe.aliases),
            std::move(probe.sums),    std::move(probe.factor),     std::move(covariance),
            newton_.iterations() + 1, std::move(separation_),      edge_};
  }

  [[nodiscard]] double value() { return newton_.probe().sums.value; }

 private:
  void begin(const Problem& problem) {
    if (!newton_.begin(problem, goal_)) give_up(problem_, false);
  }

  bool go_to_limit() {
    if (!newton_.step().move.allFinite() || problem_.penalty > 0)
      return false;  // Firth's is finite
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

  [[nodiscard]] bool has_bounds() const { return bounds_.lower + bounds_.upper > 0; }
  [[nodiscard]] bool barrier_may_help() const { return has_bounds() && !followed_barrier_; }

  /// Follows the maxima of ever weaker barriers. False if that showed more separation, and
  /// the search must go on.
  bool follow_barrier() {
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

  const Problem& problem_;
  Newton::Goal goal_;
  Barrier bounds_;
  Newton newton_;
  Point roomy_;  ///< where the climb began
  std::optional<Separation> separation_;
  bool followed_barrier_ = false;
  Edge edge_ = Edge::none;
};

/// Climbs from the start, and from its alternatives while the value is below `enough`. With many
/// rows a maximum has no rivals worth the search, so they are only tried if none is reached.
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
      auto search = std::make_unique<Search>(problem, goal, std::move(own), in_use);
      search->run();
      if (!best || search->value() > to_beat) best = std::move(search);
    } catch (const FitError&) {
      failure = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(failure);
  return best;
}

/// The last step is taken, which leaves the estimates an error of about the square of its reach,
/// except under a penalty. What it doesn't mend is the standard errors. Under a log or logit they
/// are off by at most half its reach; elsewhere it can be a few times the reach. Small data can
/// afford to go further.
double final_reach(const Problem& problem) {
  if (problem.penalty != 0) return 1e-9;
  const bool simple = problem.family.size() == 1 && problem.family.link().traits().unit_free;
  return (problem.rows > kManyRows ? 1e-6 : 1e-7) / (simple ? 1 : 10);
}

/// Rows of zeros and ones with one predictor between them are two weighted rows.
double yes_no_value(const Problem& problem, double eta) {
  using Values = std::array<double, kRowMultiple>;
  const Values y{0, 1};
  const Values weights{problem.response.zero_weight,
                       problem.response.weight - problem.response.zero_weight};
  Values etas;
  etas.fill(eta);
  Values value;
  Values score;
  Values information;
  problem.family.terms({kRowMultiple, y.data(), nullptr, weights.data()}, {etas.data()},
                       Curvature::observed, {value.data(), score.data(), information.data()});
  return value[0] + value[1];
}

}  // namespace

void Maximum::inflate(double ratio) {
  BlockMatrix parts = factor.parts();
  parts.diagonal /= ratio;
  parts.dense /= std::sqrt(ratio);
  factor = Factor(std::move(parts));
  covariance = factor.inverse();
}

Maximum maximise(const Problem& problem, double enough) {
  Penalised penalised(problem, problem.penalty);
  const Problem whole = problem.through(problem.penalty == 0 ? problem.data : penalised);
  return best_search(whole, {.reach = final_reach(problem)}, problem.family.start(problem.response),
                     std::vector<bool>(problem.shape.size(), true), enough)
      ->result();
}

double greatest_value(const Problem& problem, const std::vector<bool>& in_use) {
  // With nothing but constants, the family's start is the maximum.
  const Shape& shape = problem.shape;
  const auto used = static_cast<std::size_t>(std::ranges::count(in_use, true));
  const Start start = problem.family.start(problem.response);
  const bool constants =
      used == shape.predictors.size() && problem.family.traits().has_deviance &&
      start.mean == problem.response.mean &&
      std::ranges::all_of(shape.predictors, [&](const Shape::Part& part) {
        return part.layout->intercept && in_use[part.first] && part.layout->offsets.empty();
      });
  if (constants && used == 1 && problem.response.is_yes_no())
    return yes_no_value(problem, start.predictors[0]);
  if (constants || used == 0) {
    const Probe probe{first_point(problem, start, in_use)};
    return probe.evaluate(problem, {.ask = Ask::value}).value;
  }
  try {
    // The last step's predicted gain makes the value good to the cube of the reach.
    return best_search(problem, {.reach = 1e-3, .to_report = false}, start, in_use, kNeverEnough)
        ->value();
  } catch (const FitError&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

double log_likelihood(const Problem& problem, double value) {
  constexpr int kMostSteps = 100;
  const auto constant = [&](double log_dispersion) {
    return problem.data.evaluate({.ask = Ask::constant, .log_dispersion = log_dispersion}).constant;
  };
  if (problem.family.traits().dispersion == Family::Dispersion::fixed)
    return value + constant(0).value;
  if (value >= 0) return std::numeric_limits<double>::infinity();
  // Newton's method in the log of the dispersion, from the mean deviance, which is exact for the
  // gaussian and the inverse gaussian.
  double at = std::log(-2 * value / problem.response.count);
  for (int turn = 0; turn < kMostSteps; ++turn) {
    const Taylor own = constant(at);
    const double fit = value * std::exp(-at);
    const double slope = own.slope - fit;
    const double step = std::clamp(slope / std::abs(own.bend + fit), -2.0, 2.0);
    if (!(std::abs(step) > 1e-4)) return own.value + fit + (slope * step / 2);
    at += step;
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace linkfit
