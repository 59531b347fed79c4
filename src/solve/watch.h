#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "solve/step.h"

namespace linkfit {

/// Reads the run of a climb's steps for signs that they will not converge.
class Watch {
 public:
  /// The point or the problem has changed.
  void restart() {
    level_ = idle_ = blocked_ = 0;
    resume();
  }
  /// A climb begins or goes on, with no step to compare its first to.
  void resume() { last_reach_ = last_decrement_ = std::numeric_limits<double>::infinity(); }

  /// Whether rounding is all that is left of the step. Ask before `see`.
  [[nodiscard]] bool at_floor(const Step& step, double rounding) const {
    return step.decrement <= 16 * rounding ||
           (step.decrement <= 1e8 * rounding && step.decrement > last_decrement_ / 2);
  }

  void see(const Step& step, double value) {
    const bool level = step.reach > 10 * kShortReach && step.reach > 0.6 * last_reach_ &&
                       step.decrement < last_decrement_;
    if (!std::isinf(last_reach_)) level_ = level ? level_ + 1 : 0;
    idle_ =
        step.decrement < std::numeric_limits<double>::epsilon() * std::abs(value) ? idle_ + 1 : 0;
    last_reach_ = step.reach;
    last_decrement_ = step.decrement;
  }
  void see_search(bool left_bounds) { blocked_ = left_bounds ? blocked_ + 1 : 0; }

  /// Steps keep their length while they gain ever less. Each report makes the next wait longer.
  bool report_drift(int iteration) {
    if (level_ < 2 || iteration < next_report_) return false;
    next_report_ = iteration + patience_;
    patience_ = std::min(2 * patience_, 8);
    return true;
  }
  /// Several steps in a row were cut short by the model's bounds.
  bool report_block() {
    if (blocked_ < 4) return false;
    blocked_ = 1;
    return true;
  }
  [[nodiscard]] bool at_bounds() const { return blocked_ > 0; }
  /// Many steps in a row have promised less than the value can show.
  [[nodiscard]] bool wandering() const { return idle_ > 100; }
  /// Steps that keep their length are crossing an exponential tail, one unit at a time. Every other
  /// one is stretched, so that the one between mends what that does to the rest.
  [[nodiscard]] double stretch() const { return level_ > 2 && level_ % 2 == 1 ? 3 : 1; }

 private:
  double last_reach_ = 0;
  double last_decrement_ = 0;
  int level_ = 0;
  int idle_ = 0;
  int blocked_ = 0;
  int next_report_ = 0;
  int patience_ = 2;
};

}  // namespace linkfit
