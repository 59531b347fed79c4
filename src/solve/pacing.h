#pragma once

#include <algorithm>
#include <cmath>

namespace linkfit {

/// Chooses what each pass of Newton's method asks for. A fresh information squares the error of a
/// step, and a stale one only multiplies it by a rate, but a pass for the score alone costs less.
/// Both are estimated from the steps so far. Steps are measured by their *reach*.
class Pacing {
 public:
  /// The moves of many columns mostly cancel in their effect on the information.
  explicit Pacing(double columns) : curvature_(std::max(0.25 / std::sqrt(columns + 1), 0.03)) {}

  /// Records the step about to be taken, and whether its information came from the same point.
  /// `sparse_reach` is the part that moves single levels, whose information changes as fast as
  /// that.
  void observe(double reach, double sparse_reach, bool fresh);
  /// The step was cut short or stretched, so the next one says nothing about the rates.
  void forget_step() { reach_ = 0; }
  /// The information in hand comes from a sample, and is off by about this share.
  void borrow(double error);

  /// The reach of the step after the observed one.
  [[nodiscard]] double next_reach() const;
  /// Whether a new information, at `cost` times a score's, is the quickest way to `tolerance`.
  [[nodiscard]] bool worth_refreshing(double cost, double tolerance) const;

 private:
  double reach_ = 0;
  double sparse_reach_ = 0;
  bool fresh_ = false;
  double curvature_;  ///< reach after / (reach before)^2
  double rate_ = 1;   ///< reach after / reach before, with the information in hand
};

}  // namespace linkfit
