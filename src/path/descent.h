#pragma once

// The minimum of a quadratic plus the penalty: one step of proximal Newton.
//
// Coordinate descent alone crawls where columns are correlated. Here it only decides which units
// leave zero or a bound. Those that have make up the *face*, where the objective is smooth, and
// conjugate gradients find its minimum. They go by the diagonal until they have lost as much time
// as a Cholesky factor costs, and from then on by such a factor, which may be out of date.

#include <vector>

#include "path/face_factor.h"
#include "path/units.h"

namespace linkfit::net {

class Descent {
 public:
  /// The model must outlive it.
  Descent(Quadratic& model, Index columns);

  /// The model's minimum about `from`, to within a violation of `tolerance`.
  const Vector& minimise(Units units, double lambda, const Iterate& from, double tolerance);
  /// For when the matrix that the model froze is gone.
  void forget_factor() { factor_.clear(); }

 private:
  void refresh(Set columns);
  void sweep(Units units, double tolerance, double worst);
  bool cycle(Units units, double tolerance);
  double update(const Unit& unit, double tolerance, double stretch);
  void update_single(const Unit& unit, double stretch);
  void update_run(const Unit& unit);

  [[nodiscard]] bool is_smooth_at(const Unit& unit) const;
  [[nodiscard]] double edge_passed(const Unit& unit) const;
  void climb_face(Units face, Set working, double tolerance);
  void aim(Units face, double tolerance, bool bold);
  void drop_all_passed();
  void stop_at_first_edge();
  void solve_face(double tolerance);
  void precondition();
  bool pay_for_factor();
  [[nodiscard]] double gain(Units face, double share) const;

  Quadratic& model_;
  FaceFactor factor_;
  double debt_ = 0;  ///< the work that a fresh factor would have saved

  double lambda_ = 0;
  double damping_ = 0;
  const Vector* first_slope_ = nullptr;
  Vector b_;
  Vector slope_;  ///< of the model, at b

  // The face's units that have met no edge yet, and the conjugate gradients on them.
  std::vector<Unit> loose_;
  std::vector<int> loose_columns_;
  Vector target_;
  Vector last_target_;
  Vector residual_;
  Vector last_residual_;
  Vector bend_;  ///< the penalty's curvature, but for the part along a run
  Vector direction_;
  Vector product_;
  Vector slope_before_;
};

}  // namespace linkfit::net
