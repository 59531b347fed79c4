#include "mixed/modes.h"

#include <cmath>
#include <limits>

#include "solve/product.h"

namespace linkfit::mixed {

using Want = Conditional::Want;

Modes::Modes(const GroupedRows& rows, Conditional& conditional, const Family& family,
             Workers& workers)
    : u(Vector::Zero(rows.structure.size())),
      factor(*rows.pattern, workers),
      structure_(rows.structure),
      conditional_(conditional),
      quadratic_(family.traits().quadratic) {}

double Modes::pull(Vector& gradient) const {
  double loss = 0;
  for (const auto& [weights, at, strength] : tethers) {
    const double gap = weights.dot(coefficients) - at;
    loss += strength * gap * gap / 2;
    gradient -= strength * gap * weights;
  }
  return loss;
}

double Modes::visit(const Eigen::ArrayXi& moving, double dispersion) {
  conditional_.move_to(coefficients, structure_.times(roots_, u),
                       moving.size() > 0 ? Want::fixed : Want::gram);
  factored_ &= quadratic_;
  Vector unused = Vector::Zero(coefficients.size());
  return ((conditional_.value - (u.squaredNorm() / 2)) / dispersion) - pull(unused);
}

void Modes::add_information(double dispersion) {
  if (!factored_ || untethered_.size() == 0) {
    const Matrix cross = structure_.rows_times(transposed(roots_), conditional_.cross);
    response = factor.solve_rows(cross);
    untethered_ = conditional_.fixed_information;
    add_product(untethered_, response, cross.transpose(), {.factor = -1});
  }
  information = untethered_;
  for (const Tether& tether : tethers)
    information += dispersion * tether.strength * tether.weights * tether.weights.transpose();
}

void Modes::eliminate(double dispersion) {
  conditional_.move_to(coefficients, structure_.times(roots_, u), Want::fixed);
  if (!quadratic_) untethered_ = {};
  add_information(dispersion);
}

bool Modes::find(const Roots& roots, const Eigen::ArrayXi& moving, double dispersion,
                 double enough) {
  constexpr int kMostSteps = 200;
  constexpr int kMostHalvings = 40;
  constexpr double kRounding = 1e-6;  // a decrement below this that stops falling
  if (roots != roots_) factored_ = false;
  roots_ = roots;
  const Roots turned = transposed(roots);
  double height = visit(moving, dispersion);
  double last = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < kMostSteps && std::isfinite(height); ++turn) {
    const bool concave = factored_ || factor.factor(structure_.sandwich(turned, conditional_.gram));
    if (!concave && !factor.factor(structure_.sandwich(turned, conditional_.concave_gram())))
      return false;
    const Vector slope = structure_.times(turned, conditional_.score) - u;
    leftover = factor.solve(slope);
    gain = slope.dot(leftover) / 2;
    Vector step = Vector::Zero(coefficients.size());
    double decrement = 2 * gain / dispersion;
    if (moving.size() > 0) {
      add_information(dispersion);
      Vector reduced = (conditional_.fixed_score - (response * slope)) / dispersion;
      pull(reduced);
      step(moving) =
          dispersion * Factor(BlockMatrix::of(information(moving, moving)), {.reflect = true})
                           .solve(reduced(moving));
      decrement += step.dot(reduced);
    }
    factored_ = concave;
    if (decrement < (concave ? enough : 0) ||
        (decrement < (concave ? kRounding : 1e-20) && decrement > last / 4))
      return concave;
    last = decrement;

    const Vector move =
        moving.size() > 0 ? Vector(leftover - (response.transpose() * step)) : leftover;
    const auto [from, from_u] = std::pair(coefficients, u);
    const double least = height - kRounding - (1e-12 * std::abs(height));
    int halvings = 0;
    do {
      if (halvings == kMostHalvings) return false;
      const double length = std::ldexp(1, -halvings++);
      coefficients = from + (length * step);
      u = from_u + (length * move);
      height = visit(moving, dispersion);
    } while (!(height >= least && std::isfinite(height)));
  }
  return false;
}

}  // namespace linkfit::mixed
