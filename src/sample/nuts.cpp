#include "sample/nuts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <numbers>
#include "base/errors.h"

namespace linkfit {
namespace {

constexpr double kDivergence = 1000;
constexpr double kQuarterTurn = std::numbers::pi / 2;

// Lengths of the windows of warm-up.
constexpr int kApproach = 10;   ///< may still be far from the bulk
constexpr int kGlance = 20;     ///< enough to see a gross misfit
constexpr int kJudgement = 70;  ///< enough to accept a metric, and to tune the step for one

/// Dual averaging of the log step size. It starts near the answer, so it shrinks towards its start
/// with a low gain, and the mean step then has nearly the acceptance that was asked for.
class StepTuner {
 public:
  explicit StepTuner(double start) : start_(std::log(start)), mean_(start_) {}

  /// The next step size, after an acceptance that was `excess` above its target.
  double next(double excess) {
    constexpr double kGain = 5;
    constexpr double kDelay = 10;
    ++count_;
    excess_ += excess;
    const double log_step = start_ + (kGain * std::sqrt(count_) * excess_ / (count_ + kDelay));
    mean_ += (log_step - mean_) * 2 / (count_ + 1);  // weights in proportion to the count
    return std::exp(log_step);
  }
  [[nodiscard]] double settled() const { return std::exp(mean_); }

 private:
  double start_;
  double mean_;
  double excess_ = 0;
  double count_ = 0;
};

template <class Sum>
bool moves_apart(const Vector& first, const Sum& momenta, const Vector& last) {
  return momenta.dot(first) > 0 && momenta.dot(last) > 0;
}

}  // namespace

// Marsaglia's polar method.
void fill_normal(Vector& values, Random& random) {
  for (Index i = 0; i < values.size();) {
    const double u = (2 * uniform(random)) - 1;
    const double v = (2 * uniform(random)) - 1;
    const double square = (u * u) + (v * v);
    if (square >= 1) continue;
    const double stretch = std::sqrt(-2 * std::log(square) / square);
    values[i++] = u * stretch;
    if (i < values.size()) values[i++] = v * stretch;
  }
}

Chain::Chain(Objective& log_density, Vector start, Random random)
    : target_(log_density),
      random_(random),
      position_(std::move(start)),
      current_{position_, Vector::Zero(position_.size())} {
  current_.log_density = target_.evaluate(current_.position, current_.gradient);
  if (!std::isfinite(current_.log_density) || !current_.gradient.allFinite()) {
    refuse("The posterior has no density where a chain starts. Try another seed, or other priors.");
  }
  front_.momentum.resize(position_.size());
  guess_step_size();
}

void Chain::Tree::begin_at(const End& end, double start_energy) {
  first = last = sum = end.momentum;
  drawn = end.point;
  log_weight = start_energy - end.point.energy;
}

bool Chain::Tree::join(Tree& next, bool favour_next, Random& random) {
  const double gain = next.log_weight - log_weight;
  const double lesser = std::exp(-std::abs(gain));
  const double chance = (gain > 0 ? 1 : lesser) / (favour_next ? 1 : 1 + lesser);
  if (uniform(random) < chance) std::swap(drawn, next.drawn);
  log_weight = std::max(log_weight, next.log_weight) + std::log1p(lesser);

  // Each half is also tried with one point of the other: a whole orbit can pass the plain test.
  const bool open = moves_apart(first, sum + next.sum, next.last) &&
                    moves_apart(first, sum + next.first, next.first) &&
                    moves_apart(last, last + next.sum, next.last);
  sum += next.sum;
  last.swap(next.last);
  return open;
}

void Chain::refresh_momentum() {
  fill_normal(front_.momentum, random_);
  current_.energy = (front_.momentum.squaredNorm() / 2) - current_.log_density;
  front_.point = current_;
  back_ = front_;
}

// Close to the standard normal, the motion under that is taken exactly, as a rotation, and only the
// rest of the gradient kicks (Shahbaba, Lan, Johnson and Neal 2014). A quarter turn then gives a
// new draw in one step.
void Chain::leapfrog(End& end, double step) {
  Point& point = end.point;
  const double pull = rotates_ ? 1 : 0;
  end.momentum += (step / 2) * (point.gradient + (pull * point.position));
  if (rotates_) {
    point.gradient = (std::cos(step) * point.position) + (std::sin(step) * end.momentum);
    end.momentum = (std::cos(step) * end.momentum) - (std::sin(step) * point.position);
    point.position.swap(point.gradient);
  } else {
    point.position += step * end.momentum;
  }
  point.log_density = target_.evaluate(point.position, point.gradient);
  end.momentum += (step / 2) * (point.gradient + (pull * point.position));
  point.energy = (end.momentum.squaredNorm() / 2) - point.log_density;
  if (!std::isfinite(point.energy)) point.energy = std::numeric_limits<double>::infinity();
}

bool Chain::grow(Tree& tree, int depth, double step, Transition& transition) {
  if (depth > 0) {
    Tree& next = spare_[depth - 1];
    return grow(tree, depth - 1, step, transition) && grow(next, depth - 1, step, transition) &&
           tree.join(next, false, random_);
  }
  leapfrog(front_, step);
  tree.begin_at(front_, current_.energy);
  ++transition.leapfrogs;
  transition.acceptance += std::exp(std::min(tree.log_weight, 0.0));
  transition.divergent = tree.log_weight < -kDivergence;
  return !transition.divergent;
}

// On a standard normal, a draw is independent of the last after a time of pi / 2, and it lies on
// average half the trajectory away. Going on to the U-turn doubles the cost and does nothing for
// the tails. The limit does not depend on the state, so the chain stays exact.
bool Chain::is_long_enough(int depth) const {
  constexpr double kEnoughTime = 1.3;
  if (depth == kMostDepth) return true;
  return near_normal_ && depth > (rotates_ ? 0 : 1) && step_size_ * (1 << depth) / 2 > kEnoughTime;
}

Transition Chain::step() {
  refresh_momentum();
  whole_.begin_at(front_, current_.energy);
  Transition transition;
  double step = step_size_;
  for (bool open = true; open && !is_long_enough(transition.depth); ++transition.depth) {
    if (uniform(random_) < 0.5) {
      step = -step;
      std::swap(front_, back_);
      whole_.first.swap(whole_.last);
    }
    Tree& next = spare_.back();
    open = grow(next, transition.depth, step, transition) && whole_.join(next, true, random_);
  }
  std::swap(current_, whole_.drawn);
  target_.to_original(current_.position, position_);
  transition.acceptance /= transition.leapfrogs;
  transition.energy = current_.energy;
  transition.log_density = current_.log_density;
  return transition;
}

// The step that suits a standard normal, halved or doubled while one leapfrog shows it far off.
void Chain::guess_step_size() {
  refresh_momentum();
  const auto error_of = [&](double step) {
    front_ = back_;
    leapfrog(front_, step);
    return std::abs(front_.point.energy - current_.energy);
  };
  step_size_ = 1.6 * std::pow(static_cast<double>(position_.size() + 2), -0.25);
  while (step_size_ > 1e-30 && error_of(step_size_) > 3) step_size_ /= 2;
  while (step_size_ < 1e30 && error_of(2 * step_size_) < 0.01) step_size_ *= 2;
}

// Long steps pay on a normal target. In few dimensions they would come near 2, where the leapfrog
// is unstable, and on other targets they diverge.
double Chain::usual_acceptance() const {
  if (!near_normal_ || rotates_) return 0.85;
  return position_.size() < 12 ? 0.8 : 0.7;
}

bool Chain::review_metric(const DrawWindow& window, bool glance) {
  const Matrix covariance = window.covariance();
  const bool linear = window.linearity() > 0.9;
  // The estimate has next to no noise where the gradient is linear.
  const double tolerance = (linear ? 1.6 : 2.5) * (glance ? 2 : 1);
  const bool fits = is_near_identity(covariance, tolerance);
  // A diagonal window cannot see one long direction among many, which needs long trajectories.
  near_normal_ = fits && linear && window.is_dense();
  rotates_ = near_normal_ && !wary_ && window.linearity() > (rotates_ ? 0.97 : 0.985);
  if (fits) return true;
  target_.whiten(covariance, current_.position);
  current_.log_density = target_.evaluate(current_.position, current_.gradient);
  guess_step_size();
  return false;
}

int Chain::warm_up(int iterations, std::optional<double> target_acceptance, const Tick& tick) {
  wary_ = target_acceptance.has_value();
  if (std::exchange(rotates_, false)) guess_step_size();
  const auto allowed = [&](double step) { return rotates_ ? std::min(step, kQuarterTurn) : step; };
  StepTuner tuner(step_size_);
  int done = 0;
  const auto run = [&](int length) {
    const double target = target_acceptance.value_or(usual_acceptance());
    DrawWindow window(position_.size());
    for (int i = 0; i < length; ++i, ++done) {
      step_size_ = allowed(tuner.next(step().acceptance - target));
      window.add(current_.position, current_.gradient);
      if (tick) tick();
    }
    return window;
  };

  run(kApproach);
  const int last_review = std::max(iterations, kLongWarmUp) - kJudgement;
  for (int length = kGlance; done < last_review;) {
    if (done + length + kJudgement > last_review) length = last_review - done;
    const bool glance = length < kJudgement;
    const bool tuned_as_normal = near_normal_;
    const bool rotated = rotates_;
    if (review_metric(run(length), glance)) {
      const bool mistuned = (tuned_as_normal && !near_normal_) || rotated != rotates_;
      if (!glance && !mistuned && done >= iterations) break;
      if (rotated && !rotates_) guess_step_size();
      if (rotated != rotates_) {
        tuner = StepTuner(step_size_ = rotates_ ? kQuarterTurn : step_size_);
      } else if (mistuned) {
        tuner = StepTuner(tuner.settled());
      }
      length = std::max(kJudgement, iterations - done);
    } else {
      tuner = StepTuner(step_size_);
      length += length / 2;
    }
    if (done == last_review) run(kJudgement);
  }
  step_size_ = allowed(tuner.settled());
  return done;
}

}  // namespace linkfit
