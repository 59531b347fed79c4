#pragma once

#include "mixed/conditional.h"

namespace linkfit::mixed {

/// Takes strength (weights'coefficients - at)^2 / 2 from the log-likelihood. See `Anchor`.
struct Tether {
  Vector weights;
  double at;
  double strength;
};

/// The maximum of value - |u|^2 / 2 over u and some of the coefficients, by Newton's method. Its
/// information in u is Q = Lambda' Z'WZ Lambda + I, and u has the variance of the dispersion.
class Modes {
 public:
  /// The arguments must outlive it.
  Modes(const GroupedRows& rows, Conditional& conditional, const Family& family, Workers& workers);

  /// Starts from `coefficients` and `u`, and moves the coefficients at the positions `moving`. Ends
  /// at a decrement of `enough`, and is false if it reaches no maximum.
  bool find(const Roots& roots, const Eigen::ArrayXi& moving, double dispersion, double enough);
  /// Sets `response` and `information` at the mode.
  void eliminate(double dispersion);

  /// The tethers' loss, whose gradient it takes from `gradient`.
  double pull(Vector& gradient) const;

  Vector coefficients;
  Vector u;
  std::vector<Tether> tethers;

  Vector leftover;  ///< the next step of u, which is too short to be worth a pass
  double gain = 0;  ///< from that
  SparseFactor factor;
  Matrix response;     ///< minus the derivative of u in each coefficient, as a row
  Matrix information;  ///< of the coefficients, with u at its best

 private:
  double visit(const Eigen::ArrayXi& moving, double dispersion);
  void add_information(double dispersion);

  const Structure& structure_;
  Conditional& conditional_;
  bool quadratic_;
  Roots roots_;
  bool factored_ = false;
  Matrix untethered_;
};

}  // namespace linkfit::mixed
