#include "solve/ascent.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/probability.h"
#include "base/random.h"
#include "linkfit/error.h"
#include "solve/factor.h"
#include "solve/spectrum.h"

namespace linkfit {
namespace {

/// Decrements, which are twice the gain that is left: one that ends a climb, and one that passes.
constexpr double kSettled = 1e-8;
constexpr double kProven = 1e-6;

[[noreturn]] void give_up() {
  throw FitError(
      "The search reached no maximum of the likelihood that can be trusted. Try fewer random "
      "effects, fewer terms, or a simpler family or link.");
}

Matrix axes_of(const AscentPlan& plan) {
  return Factor(BlockMatrix::of(plan.curvature), {.least_ratio = 0, .reflect = true})
      .inverse_triangle()
      .transpose();
}

class Ascent {
 public:
  Ascent(Objective& objective, const AscentPlan& plan)
      : objective_(objective),
        plan_(plan),
        axes_(axes_of(plan)),
        inverse_(Matrix::Identity(axes_.rows(), axes_.rows())),
        here_(visit(Vector::Zero(axes_.rows()))) {
    if (!here_.valid()) give_up();
  }

  Summit run() {
    constexpr int kMostRounds = 40;
    for (int round = 0; round < kMostRounds; ++round) {
      if (climb() && plan_.doubts && !plan_.doubts(point_of(here_))) return finish({});
      Matrix information = differentiate();
      const Spectrum spectrum(information);
      inverse_ = spectrum.mapped([](double value) { return 1 / std::max(std::abs(value), kFlat); });
      if (spectrum.values[0] < -kFlat && leave_saddle(spectrum.vectors.col(0))) continue;
      if (decrement() < kProven) return finish(std::move(information));
      if (!advance()) break;
    }
    give_up();
  }

 private:
  struct Place {
    Vector at;
    double value;
    Vector slope;

    [[nodiscard]] bool valid() const { return std::isfinite(value) && slope.allFinite(); }
  };

  [[nodiscard]] Vector point_of(const Place& place) const {
    return plan_.start + (axes_ * place.at);
  }
  [[nodiscard]] double decrement() const { return here_.slope.dot(inverse_ * here_.slope); }
  [[nodiscard]] double noise() const { return 1e-10 + (1e-13 * std::abs(here_.value)); }
  /// The longest multiple of a step that keeps to the limits.
  [[nodiscard]] double room(const Vector& step) const {
    return 1 / (axes_ * step).cwiseAbs().cwiseQuotient(plan_.limits).maxCoeff();
  }

  Place visit(Vector at) {
    Place place{std::move(at), 0, Vector::Zero(axes_.rows())};
    place.value = objective_.evaluate(point_of(place), place.slope);
    place.slope = axes_.transpose() * place.slope;
    last_ = place.at;
    return place;
  }

  /// False if it stalls or drags on, and so needs a true Hessian.
  bool climb() {
    for (Index step = 0; step < 20 + (2 * axes_.rows()); ++step) {
      if (decrement() < kSettled) return true;
      if (!advance()) return false;
    }
    return false;
  }

  /// One step, which is lengthened while the slope stays as steep. Near the top, where gains are
  /// lost in rounding, the slope alone tells.
  bool advance() {
    constexpr int kMostTries = 25;
    const Vector step = inverse_ * here_.slope;
    const double promise = here_.slope.dot(step);
    const double most = room(step);
    double length = std::min(1.0, most);
    bool shortened = false;
    std::optional<Place> best;
    for (int tries = 0; tries < kMostTries; ++tries) {
      Place there = visit(here_.at + (length * step));
      const double gain = there.value - here_.value;
      const double slope = there.slope.dot(step);
      const bool gains = gain > 1e-4 * length * promise ||
                         (gain > -100 * noise() && std::abs(slope) < 0.9 * promise);
      if (there.valid() && gains && (!best || there.value > best->value)) {
        best = std::move(there);
        if (shortened || slope < 0.9 * promise || length >= most) break;
        length = std::min(4 * length, most);
        continue;
      }
      if (best) break;
      const double parabola = length * promise / (2 * ((length * promise) - gain));
      length *= there.valid() && parabola > 0 ? std::clamp(parabola, 0.05, 0.5) : 0.2;
      shortened = true;
    }
    if (!best) return false;
    learn(best->at - here_.at, here_.slope - best->slope);
    here_ = std::move(*best);
    ++iterations_;
    return true;
  }

  void learn(const Vector& move, const Vector& fall) {
    const double bend = move.dot(fall);
    if (!(bend > 1e-10 * move.norm() * fall.norm())) return;
    const Vector expected = inverse_ * fall / bend;
    const Vector half = ((fall.dot(expected) + 1) / (2 * bend) * move) - expected;
    inverse_ += (half * move.transpose()) + (move * half.transpose());
  }

  Matrix differentiate() {
    if (plan_.probed) {
      if (last_ != here_.at) visit(here_.at);
      plan_.probed(-1);
    }
    Matrix information(axes_.rows(), axes_.rows());
    for (Index j = 0; j < information.cols(); ++j) {
      const Place there = visit(here_.at + (Summit::kProbe * Vector::Unit(axes_.rows(), j)));
      if (!there.valid()) give_up();
      information.col(j) = (here_.slope - there.slope) / Summit::kProbe;
      if (plan_.probed) plan_.probed(j);
    }
    return (information + information.transpose()) / 2;
  }

  /// Looks along a direction that curves upwards, as at a variance of zero that should not be.
  bool leave_saddle(Vector direction) {
    if (direction.dot(here_.slope) < 0) direction = -direction;
    for (const double length : {1.0, 0.2, 0.04}) {
      Place there = visit(here_.at + (length * std::min(1.0, room(direction)) * direction));
      if (!there.valid() || there.value < here_.value + kSettled + noise()) continue;
      here_ = std::move(there);
      return true;
    }
    return false;
  }

  /// Takes the last step, which squares the error.
  Summit finish(Matrix information) {
    const Vector step = inverse_ * here_.slope;
    Place last = visit(here_.at + (std::min(1.0, room(step)) * step));
    if (!last.valid() || last.value < here_.value - (100 * noise())) last = visit(here_.at);
    return {point_of(last), last.value, iterations_ + 1, axes_, std::move(information)};
  }

  Objective& objective_;
  const AscentPlan& plan_;
  Matrix axes_;
  Matrix inverse_;  ///< of minus the Hessian, as far as it is known
  Vector last_;     ///< where the function was last evaluated
  Place here_;
  int iterations_ = 0;
};

}  // namespace

void jolt(AscentPlan& plan, int seed) {
  Random random = random_stream(seed, 0);
  const Vector noise =
      Vector::NullaryExpr(plan.start.size(), [&] { return normal_quantile(uniform(random)); });
  plan.start += axes_of(plan) * noise;
}

Summit ascend(Objective& objective, const AscentPlan& plan) {
  return Ascent(objective, plan).run();
}

}  // namespace linkfit
