#include "solve/factor.h"

#include <algorithm>
#include <cmath>

#include "solve/coupled.h"
#include "solve/product.h"

namespace linkfit {
namespace {

using Zeros = Operand::Zeros;

/// Wider panels are halved, so that nearly all the work is in products.
constexpr Index kNarrow = 16;

Index half_of(Index width) { return (width + kNarrow) / (2 * kNarrow) * kNarrow; }

/// `inverse` starts as zeros.
void invert(const Eigen::Ref<const Matrix>& lower, Eigen::Ref<Matrix> inverse, Workers* workers) {
  if (lower.rows() <= kNarrow) {
    inverse.setIdentity();
    return lower.triangularView<Eigen::Lower>().solveInPlace(inverse);
  }
  const Index head = half_of(lower.rows());
  const Index tail = lower.rows() - head;
  invert(lower.topLeftCorner(head, head), inverse.topLeftCorner(head, head), workers);
  invert(lower.bottomRightCorner(tail, tail), inverse.bottomRightCorner(tail, tail), workers);
  Matrix partial = Matrix::Zero(tail, head);
  add_product(partial, lower.bottomLeftCorner(tail, head),
              {inverse.topLeftCorner(head, head), Zeros::above}, {.workers = workers});
  add_product(inverse.bottomLeftCorner(tail, head),
              {inverse.bottomRightCorner(tail, tail), Zeros::above}, partial,
              {.factor = -1, .workers = workers});
}

}  // namespace

Factor::Factor(BlockMatrix matrix, const Options& options)
    : parts_(std::move(matrix)), pivots_(parts_.size()) {
  auto& [diagonal, cross, lower, coupling] = parts_;
  const Vector dense_diagonal = lower.diagonal();
  if (options.ridge.size() > 0) lower.diagonal() += options.ridge.tail(lower.rows());
  const Matrix plain = cross;
  diagonal = accept_leading(std::move(diagonal), options);
  if (coupling) {
    eliminate_coupled(plain, options);
  } else {
    for (Index j = 0; j < diagonal.size(); ++j) {
      if (diagonal[j] != 0) cross.col(j) /= diagonal[j];
    }
  }
  for (const int j : skipped_) {
    diagonal[j] = 1;
    cross.col(j).setZero();
  }
  add_product(lower, cross, plain.transpose(), {-1, true, options.workers});
  eliminate(0, lower.rows(), dense_diagonal, options);
}

Vector Factor::accept_leading(Vector diagonal, const Options& options) {
  for (Index j = 0; j < diagonal.size(); ++j) {
    const double own = diagonal[j];
    if (options.ridge.size() > 0) diagonal[j] += options.ridge[j];
    if (!accept(j, diagonal[j], own, options)) diagonal[j] = 0;
  }
  return diagonal;
}

void Factor::eliminate_coupled(const Matrix& plain, const Options& options) {
  auto& [diagonal, cross, lower, coupling] = parts_;
  std::shared_ptr<CoupledSolver> solver;
  std::optional<CoupledSolver::Solutions> found;
  if (!indefinite_) {
    solver = std::make_shared<CoupledSolver>(*coupling, diagonal, options.thorough);
    found = solver->solve_rows(plain);
  }
  if (!found) {  // what reflecting is to pivots
    indefinite_ = true;
    skipped_.clear();
    const Coupling sizes = coupling->absolute();
    solver =
        std::make_shared<CoupledSolver>(sizes, accept_leading(sizes.diagonal(), options), false);
    found = solver->solve_rows(plain);
  }
  if (!found) refuse_loose_factors();
  cross = std::move(found->rows);
  // With this, the error of what is left of the other columns is the square of the solutions'.
  add_product(lower, found->residuals, cross.transpose(), {-1, true, options.workers});
  for (const SparseVector& dependence : solver->dependences()) {
    skipped_.push_back(dependence.back().index);
    pivots_[skipped_.back()] = least_ratio_ = 0;
  }
  std::ranges::sort(skipped_);
  diagonal.setConstant(std::nan(""));
  coupling.reset();
  coupled_ = std::move(solver);
}

void Factor::eliminate(Index first, Index end, const Vector& diagonal, const Options& options) {
  Matrix& lower = parts_.dense;
  const Index rest = lower.rows();
  if (end - first > kNarrow) {
    const Index middle = first + half_of(end - first);
    eliminate(first, middle, diagonal, options);
    const auto done = lower.block(middle, first, rest - middle, middle - first);
    add_product(lower.block(middle, middle, rest - middle, end - middle), done,
                done.topRows(end - middle).transpose(), {-1, true, options.workers});
    return eliminate(middle, end, diagonal, options);
  }
  for (Index j = first; j < end; ++j) {
    auto column = lower.col(j).tail(rest - j);
    for (Index k = first; k < j; ++k) column -= lower(j, k) * lower.col(k).tail(rest - j);
    lower.col(j).head(j).setZero();
    if (accept(parts_.diagonal.size() + j, column[0], diagonal[j], options)) {
      column /= std::sqrt(column[0]);
    } else {
      column.setUnit(0);
    }
  }
}

Factor::Factor(BlockMatrix parts) : parts_(std::move(parts)), pivots_(parts_.size()) {
  for (int j = 0; j < parts_.size(); ++j) {
    double& entry = parts_.at(j, j);
    pivots_[j] = j < parts_.diagonal.size() ? entry : entry * entry;
    if (entry != 0) continue;
    skipped_.push_back(j);
    entry = 1;
  }
}

BlockMatrix Factor::parts() const {
  BlockMatrix parts = parts_;
  for (const int j : skipped_) parts.at(j, j) = 0;
  return parts;
}

bool Factor::accept(Index position, double& pivot, double diagonal, const Options& options) {
  constexpr double kRounding = 1e-6;
  pivots_[position] = pivot;
  double ratio = diagonal == 0 && pivot == 0 ? 0 : pivot / std::abs(diagonal);
  if (!(ratio > -kRounding)) {
    indefinite_ = true;
    if (options.reflect) std::tie(pivot, ratio) = std::pair(-pivot, -ratio);
  }
  least_ratio_ = std::isnan(ratio) ? 0 : std::min(least_ratio_, ratio);
  const double floor = options.floor.size() > 0 ? options.floor[position] : 0;
  if (ratio > options.least_ratio && pivot > floor) return true;
  skipped_.push_back(static_cast<int>(position));
  return false;
}

double Factor::log_determinant() const {
  return parts_.diagonal.array().log().sum() + (2 * parts_.dense.diagonal().array().log().sum());
}

Vector Factor::solve(Vector right) const {
  const auto& [diagonal, cross, lower, coupling] = parts_;
  auto head = right.head(diagonal.size());
  auto tail = right.tail(lower.rows());
  if (head.size() > 0) tail.noalias() -= cross * head;
  lower.triangularView<Eigen::Lower>().solveInPlace(tail);
  for (const int j : skipped_) right[j] = 0;
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  if (head.size() == 0) return right;
  head = (coupled_ ? coupled_->solve(head) : Vector(head.cwiseQuotient(diagonal))) -
         (cross.transpose() * tail);
  return right;
}

Vector Factor::colour(Vector noise) const {
  const auto& [diagonal, cross, lower, coupling] = parts_;
  for (const int j : skipped_) noise[j] = 0;
  auto head = noise.head(diagonal.size());
  auto tail = noise.tail(lower.rows());
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  if (head.size() > 0) head = head.cwiseQuotient(diagonal.cwiseSqrt()) - (cross.transpose() * tail);
  return noise;
}

Vector Factor::residual_of(Index position) const {
  const auto& [diagonal, cross, lower, coupling] = parts_;
  Vector weights = Vector::Unit(parts_.size(), position);
  const Index count = position + 1 - diagonal.size();
  if (count <= 0) return weights;
  auto tail = weights.segment(diagonal.size(), count);
  tail *= lower(count - 1, count - 1);
  lower.topLeftCorner(count, count).transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  weights.head(diagonal.size()) = -cross.topRows(count).transpose() * tail;
  return weights;
}

std::vector<SparseVector> Factor::leading_dependences() const {
  std::vector<SparseVector> all;
  if (coupled_) all = coupled_->dependences();
  std::vector<bool> found(parts_.diagonal.size());
  for (const SparseVector& dependence : all) found[dependence.back().index] = true;
  for (const int j : skipped_) {
    if (j < parts_.diagonal.size() && !found[j]) all.push_back({{j, 1}});
  }
  return all;
}

Matrix Factor::inverse_triangle(Workers* workers) const {
  Matrix inverse = Matrix::Zero(rest(), rest());
  invert(parts_.dense, inverse, workers);
  for (const int j : skipped_) {
    if (j >= parts_.diagonal.size()) inverse.row(j - parts_.diagonal.size()).setZero();
  }
  return inverse;
}

BlockMatrix Factor::inverse(Workers* workers) const {
  const Matrix triangle = inverse_triangle(workers);
  const Index rest = triangle.rows();
  BlockMatrix inverse{parts_.diagonal.cwiseInverse(), Matrix(rest, 0), Matrix::Zero(rest, rest)};
  add_product(inverse.dense, {triangle.transpose(), Zeros::below}, {triangle, Zeros::above},
              {1, true, workers});
  if (inverse.diagonal.size() == 0) return inverse;
  inverse.cross = Matrix::Zero(rest, inverse.diagonal.size());
  add_product(inverse.cross, Matrix(inverse.dense.selfadjointView<Eigen::Lower>()), parts_.cross,
              {-1, false, workers});
  inverse.diagonal -= inverse.cross.cwiseProduct(parts_.cross).colwise().sum().transpose();
  for (const int j : skipped_) inverse.at(j, j) = 0;
  return inverse;
}

Matrix Factor::whole_inverse() const {
  const BlockMatrix blocks = inverse();
  const Index leading = blocks.diagonal.size();
  Matrix whole = blocks.whole();
  if (leading == 0) return whole;
  whole.topLeftCorner(leading, leading) = -parts_.cross.transpose() * blocks.cross;
  whole.diagonal().head(leading) = blocks.diagonal;
  return whole;
}

}  // namespace linkfit
