#include "mixed/laplace.h"

#include <cmath>
#include <numbers>

#include "linkfit/error.h"
#include "mixed/quadrature.h"

namespace linkfit::mixed {
namespace {

void add(Roots& sums, const Roots& more, double factor = 1) {
  for (std::size_t g = 0; g < sums.size(); ++g) sums[g] += factor * more[g];
}

template <class Wanted>
Eigen::ArrayXi positions_where(const Basis& basis, Wanted wanted) {
  std::vector<int> positions;
  for (int position = 0; position < basis.size(); ++position) {
    if (wanted(basis.columns[position])) positions.push_back(position);
  }
  return Eigen::ArrayXi::Map(positions.data(), std::ssize(positions));
}

}  // namespace

Laplace::Laplace(const GroupedRows& rows, const Vector& y, const Pass& pass, const Shape& shape,
                 const Family& family, const BasisPtr& basis, Method method, Workers& workers)
    : rows(rows),
      conditional(rows, y, pass.plain(workers), family, basis, workers),
      modes(rows, conditional, family, workers),
      method_(method),
      quadratic_(family.traits().quadratic),
      has_dispersion_(family.traits().dispersion == Family::Dispersion::pearson) {
  const auto is_main = [&](int column) {
    return family.traits().predictors[shape.predictor_of(column)].role == Predictor::Role::main;
  };
  main = positions_where(*basis, is_main);
  if (method.linear) inner = main;
  outer = positions_where(*basis, [&](int column) { return !method.linear || !is_main(column); });
  for (const int position : main) log_scale_ += std::log(basis->scale[basis->columns[position]]);
  if (method.nodes > 1 && !method.linear) rule_.emplace(method.nodes);
}

Vector Laplace::pack(const Parameters& parameters) const {
  std::vector<double> point;
  if (has_dispersion_) point.push_back(std::log(parameters.dispersion));
  each_entry(rows.triangles,
             [&](std::size_t g, Index i, Index j) { point.push_back(parameters.roots[g](i, j)); });
  for (const int position : outer) point.push_back(parameters.coefficients[position]);
  return Vector::Map(point.data(), std::ssize(point));
}

Parameters Laplace::unpack(const Vector& point) const {
  Parameters parameters{has_dispersion_ ? std::exp(point[0]) : 1, {}, modes.coefficients};
  for (const Structure::Grouping& own : rows.structure.groupings)
    parameters.roots.emplace_back(Matrix::Zero(own.width, own.width));
  Index next = first_entry();
  each_entry(rows.triangles,
             [&](std::size_t g, Index i, Index j) { parameters.roots[g](i, j) = point[next++]; });
  parameters.coefficients(outer) = point.tail(outer.size());
  return parameters;
}

double Laplace::evaluate(const Vector& point, Vector& gradient) {
  constexpr double kEnough = 1e-13;
  // Where a mode is about to vanish, Q nears singular and the approximation rises without bound.
  // An effect then seems this many times as variable as it was before the data.
  constexpr double kSpike = 100;
  if (std::isfinite(best_.value))
    std::tie(modes.coefficients, modes.u) = std::tie(best_.coefficients, best_.u);
  const Parameters at = unpack(point);
  const auto find = [&] {
    modes.coefficients = at.coefficients;
    return modes.find(at.roots, inner, at.dispersion, kEnough);
  };
  if (!find()) {
    modes.u.setZero();
    if (!find()) return std::numeric_limits<double>::quiet_NaN();
  }
  Vector inverse = modes.factor.inverse();
  const double widest = inverse.maxCoeff();
  Parameters slopes = unpack(Vector::Zero(point.size()));
  slopes.coefficients.setZero();
  double value = integrate(at, std::move(inverse), slopes) - (modes.factor.log_determinant() / 2);
  value -= modes.pull(slopes.coefficients);
  const Taylor constant = has_dispersion_ ? conditional.constant(point[0]) : Taylor{};
  value += constant.value;
  const double dispersion_slope = std::exchange(slopes.dispersion, 1) + constant.slope;
  gradient = pack(slopes);
  if (has_dispersion_) gradient[0] = dispersion_slope;
  if (value > best_.value && widest > kSpike) {
    throw FitError(
        "Laplace's approximation has no maximum here: some group's effect has two likely values. "
        "Use sample, which needs no approximation, or fewer random effects.");
  }
  if (value > best_.value) best_ = {value, modes.coefficients, modes.u + modes.leftover};
  return value;
}

/// log|Q| depends on the parameters through W, and so through the modes. With t its derivative in
/// the rows' predictors, one solve a = Q^-1 Lambda' Z't carries that back to all of them (the
/// adjoint). The modes' last step joins a, which leaves an error of the second order in it.
double Laplace::integrate(const Parameters& at, Vector inverse, Parameters& slopes) {
  const Structure& structure = rows.structure;
  const Roots turned = transposed(at.roots);
  Vector rest = modes.leftover / at.dispersion;
  Vector score = conditional.score / at.dispersion;
  Vector through_modes = Vector::Zero(rest.size());
  double value = (conditional.value - (modes.u.squaredNorm() / 2) + modes.gain) / at.dispersion;
  slopes.dispersion = -value;

  std::optional<Quadrature> quadrature;
  if (rule_) {
    quadrature.emplace(*rule_, conditional, modes.u, inverse, at.roots[0](0, 0), at.dispersion);
    value = quadrature->value;
    slopes.dispersion = quadrature->dispersion_slope;
    slopes.roots[0](0, 0) = quadrature->root_slope;
    through_modes = quadrature->mode_slopes;
    inverse.array() *= quadrature->stretches.array();
    rest.setZero();
    score.setZero();
  }
  Vector variances;
  if (method_.restricted) value += restrict(at, slopes, variances);
  add(slopes.roots, structure.traces(conditional.gram, at.roots, inverse), -1);

  if (!quadratic_) {
    const Vector tilt = conditional.tilt(structure.sandwich(at.roots, inverse), variances,
                                         rule_ ? 0 : 1 / at.dispersion);
    if (quadrature) quadrature->add_scores(conditional);
    through_modes += structure.times(turned, tilt);
    value += through_modes.dot(modes.leftover);
    const Vector adjoint = modes.factor.solve(through_modes);
    add(slopes.roots, structure.outer(conditional.score, adjoint));
    score += tilt;
    rest += adjoint;
    slopes.coefficients = conditional.project_residual(structure.times(at.roots, rest));
  }
  score -= structure.times(conditional.gram, structure.times(at.roots, rest));
  add(slopes.roots, structure.outer(score, modes.u + modes.leftover));
  return value;
}

/// Adds -log|information / (2 pi dispersion)| / 2. Its derivatives are sums over the directions of
/// unit variance, along which the coefficients move and the modes follow. `variances` gets the
/// rows' variance from that, if W can change.
double Laplace::restrict(const Parameters& at, Parameters& slopes, Vector& variances) {
  const Structure& structure = rows.structure;
  const Factor factor(BlockMatrix::of(modes.information(main, main)), {.least_ratio = 0});
  if (!factor.skipped().empty()) return std::numeric_limits<double>::quiet_NaN();
  const Matrix directions = factor.inverse_triangle();
  if (!quadratic_) variances.setZero(rows.size());
  for (Index j = 0; j < main.size(); ++j) {
    Vector step = Vector::Zero(at.coefficients.size());
    step(main) = directions.row(j);
    const Vector move = -modes.response.transpose() * step;
    const Vector effects = structure.times(at.roots, move);
    add(slopes.roots,
        structure.outer(
            structure.times(conditional.gram, effects) + (conditional.cross.transpose() * step),
            move),
        -1);
    if (!quadratic_) variances += conditional.response_to(step, effects).cwiseAbs2();
  }
  const auto count = static_cast<double>(main.size());
  slopes.dispersion += count / 2;
  return log_scale_ +
         (((count * std::log(2 * std::numbers::pi * at.dispersion)) - factor.log_determinant()) /
          2);
}

}  // namespace linkfit::mixed
