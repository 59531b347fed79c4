#include "solve/factor.h"

#include <algorithm>
#include <cmath>

namespace linkfit {
namespace {

constexpr Index kPanel = 48;

}  // namespace

Factor::Factor(const BlockMatrix& matrix, const Options& options)
    : parts_(matrix), pivots_(matrix.size()) {
  auto& [diagonal, cross, lower] = parts_;
  const Index leading = diagonal.size();
  const Index rest = lower.rows();
  if (options.ridge.size() > 0) {
    diagonal += options.ridge.head(leading);
    lower.diagonal() += options.ridge.tail(rest);
  }
  for (Index j = 0; j < leading; ++j) {
    if (accept(j, diagonal[j], matrix.diagonal[j], options)) {
      cross.col(j) /= diagonal[j];
    } else {
      diagonal[j] = 1;
      cross.col(j).setZero();
    }
  }
  if (leading > 0 && rest > 0)
    lower.triangularView<Eigen::Lower>() -= cross * matrix.cross.transpose();

  for (Index first = 0; first < rest; first += kPanel) {
    const Index width = std::min(kPanel, rest - first);
    if (first > 0) {
      lower.block(first, first, rest - first, width).noalias() -=
          lower.bottomLeftCorner(rest - first, first) *
          lower.block(first, 0, width, first).transpose();
    }
    for (Index j = first; j < first + width; ++j) {
      auto column = lower.col(j).tail(rest - j);
      for (Index k = first; k < j; ++k) column -= lower(j, k) * lower.col(k).tail(rest - j);
      lower.col(j).head(j).setZero();
      if (accept(leading + j, column[0], matrix.dense(j, j), options)) {
        column /= std::sqrt(column[0]);
      } else {
        column.setUnit(0);
      }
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
  const auto& [diagonal, cross, lower] = parts_;
  auto head = right.head(diagonal.size());
  auto tail = right.tail(lower.rows());
  if (head.size() > 0) tail.noalias() -= cross * head;
  lower.triangularView<Eigen::Lower>().solveInPlace(tail);
  for (const int j : skipped_) right[j] = 0;
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  if (head.size() > 0) head = head.cwiseQuotient(diagonal) - (cross.transpose() * tail);
  return right;
}

Vector Factor::colour(Vector noise) const {
  const auto& [diagonal, cross, lower] = parts_;
  for (const int j : skipped_) noise[j] = 0;
  auto head = noise.head(diagonal.size());
  auto tail = noise.tail(lower.rows());
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  if (head.size() > 0) head = head.cwiseQuotient(diagonal.cwiseSqrt()) - (cross.transpose() * tail);
  return noise;
}

Vector Factor::residual_of(Index position) const {
  const auto& [diagonal, cross, lower] = parts_;
  Vector weights = Vector::Unit(parts_.size(), position);
  const Index count = position + 1 - diagonal.size();
  if (count <= 0) return weights;
  auto tail = weights.segment(diagonal.size(), count);
  tail *= lower(count - 1, count - 1);
  lower.topLeftCorner(count, count).transpose().triangularView<Eigen::Upper>().solveInPlace(tail);
  weights.head(diagonal.size()) = -cross.topRows(count).transpose() * tail;
  return weights;
}

Matrix Factor::inverse_triangle() const {
  const Index rest = parts_.dense.rows();
  Matrix inverse = Matrix::Identity(rest, rest);
  for (Index first = 0; first < rest; first += kPanel) {
    auto panel = inverse.block(first, first, rest - first, std::min(kPanel, rest - first));
    parts_.dense.bottomRightCorner(rest - first, rest - first)
        .triangularView<Eigen::Lower>()
        .solveInPlace(panel);
  }
  for (const int j : skipped_) {
    if (j >= parts_.diagonal.size()) inverse.row(j - parts_.diagonal.size()).setZero();
  }
  return inverse;
}

BlockMatrix Factor::inverse() const {
  const Matrix triangle = inverse_triangle();
  const Index rest = triangle.rows();
  BlockMatrix inverse{parts_.diagonal.cwiseInverse(), Matrix(rest, 0), Matrix::Zero(rest, rest)};
  for (Index first = 0; first < rest; first += kPanel) {
    const Index height = std::min(kPanel, rest - first);
    inverse.dense.block(first, 0, height, first + height).noalias() =
        triangle.block(first, first, rest - first, height).transpose() *
        triangle.bottomLeftCorner(rest - first, first + height);
  }
  if (inverse.diagonal.size() == 0) return inverse;
  inverse.cross = Matrix::Zero(rest, inverse.diagonal.size());
  if (rest > 0) inverse.cross -= inverse.dense.selfadjointView<Eigen::Lower>() * parts_.cross;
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
