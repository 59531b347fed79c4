#pragma once

#include <optional>
#include <vector>

#include "solve/probe.h"

namespace linkfit {

/// Turns a probe's score into a direction. Where the probe's information is the curvature at its
/// point, that is Newton's. Otherwise the best curvature in hand is corrected by the steps since,
/// as in L-BFGS.
class Steering {
 public:
  [[nodiscard]] Vector direction(const Probe& probe) const;
  /// A direction with next to no information would take up all of a shortened step. A ridge holds
  /// it within `radius`, and leaves the others their full steps.
  [[nodiscard]] Vector direction_within(double radius, const Shape& shape,
                                        const Probe& probe) const;

  /// The probe has a new curvature.
  void renew();
  /// The probe's information is that of this share of the rows.
  void borrow(double share) { share_ = share; }
  /// The probe is about to get an information that is only for reporting: keeps the one it has.
  void hold(Probe& probe);
  [[nodiscard]] bool holds() const { return held_.has_value(); }

  void learn(Vector move, Vector fall_of_score);
  void forget_steps() { secants_.clear(); }

 private:
  struct Secant {
    Vector move;
    Vector fall;
  };

  std::optional<Factor> held_;
  double share_ = 1;
  std::vector<Secant> secants_;
};

}  // namespace linkfit
