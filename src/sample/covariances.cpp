#include "sample/covariances.h"

#include <algorithm>
#include <cmath>

namespace linkfit {
namespace {

/// The lower triangle L with LL' = MM', by Gram and Schmidt, which loses fewer digits than forming
/// that.
Matrix lower_root(Matrix rows) {
  Matrix root = Matrix::Zero(rows.rows(), rows.rows());
  for (Index c = 0; c < rows.rows(); ++c) {
    for (Index d = 0; d < c; ++d) {
      root(c, d) = rows.row(c).dot(rows.row(d));
      rows.row(c) -= root(c, d) * rows.row(d);
    }
    root(c, c) = rows.row(c).norm();
    rows.row(c) /= root(c, c);
  }
  return root;
}

Matrix inverse_of_lower(const Matrix& triangle) {
  return Factor(BlockMatrix::of(triangle)).inverse_triangle();
}

}  // namespace

Covariances::Covariances(const mixed::GroupedRows& rows, const Beliefs& beliefs) {
  for (const GroupEffects& own : rows.effects)
    zeros_.emplace_back(Matrix::Zero(own.width(), own.width()));
  std::vector<double> start;
  for (const mixed::Triangle& own : rows.triangles) {
    const GroupEffects& effects = rows.effects[own.grouping];
    Matrix coding = effects.coding.block(own.first, own.first, own.size, own.size);
    const double stretch = coding.rowwise().norm().cwiseQuotient(coding.diagonal()).maxCoeff();
    Term term{own, static_cast<double>(rows.structure.groupings[own.grouping].levels),
              std::ssize(start), inverse_of_lower(coding.transpose()).transpose(),
              1e-5 / std::pow(stretch, 2.0 / 3)};
    for (const auto& [about, prior, given] : beliefs.spreads) {
      const mixed::Spread& spread = *about.spread;
      if (spread.grouping != own.grouping || spread.first < own.first ||
          spread.first >= own.first + own.size)
        continue;
      if (spread.is_correlation()) {
        term.eta = prior.shape;
      } else {
        term.deviations.push_back(prior);
      }
    }
    for (Index c = 0; c < own.size; ++c)
      coding.col(c) *= beliefs.units[effects.columns[own.first + c].predictor] / 2;
    const Matrix root = lower_root(coding);
    for (Index c = 0; c < own.size; ++c) {
      start.push_back(std::log(root.row(c).norm()));
      for (Index d = 0; d < c; ++d)
        start.push_back(std::asinh(root(c, d) / root.row(c).tail(own.size - d - 1).norm()));
    }
    terms_.push_back(std::move(term));
  }
  start_ = Vector::Map(start.data(), std::ssize(start));
}

/// Under LKJ's prior for w columns, the partial correlations r given d earlier columns are
/// independent, each with the density (1 - r^2)^(eta - 1 + (w - 2 - d) / 2).
double Covariances::Term::at(const Vector& numbers, Matrix& root) const {
  const Index width = triangle.size;
  root.setZero(width, width);
  const double* next = &numbers[first];
  double value = 0;
  for (Index c = 0; c < width; ++c) {
    double left = std::exp(*next);  // of the row's length
    value += deviations[c].at(left).value + *next++;
    for (Index d = 0; d < c; ++d, ++next) {
      root(c, d) = left * std::tanh(*next);
      left /= std::cosh(*next);
      value -= ((2 * eta) + static_cast<double>(width - 2 - d)) * std::log(std::cosh(*next));
    }
    root(c, c) = left;
  }
  root = lower_root(decoding.lazyProduct(root));
  return value;
}

/// By differences, as no row enters. The sampler is exact whatever the error of a gradient.
double Covariances::Term::slope(Vector numbers, Index j, Matrix& root) const {
  Matrix below;
  numbers[j] += step;
  double rise = at(numbers, root);
  numbers[j] -= 2 * step;
  rise -= at(numbers, below);
  root = (root - below) / (2 * step);
  return rise / (2 * step);
}

double Covariances::at(const Vector& numbers, mixed::Roots& roots) const {
  roots = zeros_;
  double value = 0;
  Matrix root;
  for (const Term& term : terms_) {
    const auto [grouping, first, size] = term.triangle;
    value += term.at(numbers, root);
    roots[grouping].block(first, first, size, size) = root;
  }
  return value;
}

Vector Covariances::slopes(const Vector& numbers, const mixed::Roots& slopes) const {
  Vector result(size());
  Matrix change;
  for (const Term& term : terms_) {
    const auto [grouping, first, width] = term.triangle;
    for (Index j = term.first; j < term.first + term.count(); ++j) {
      result[j] = term.slope(numbers, j, change);
      result[j] += slopes[grouping].block(first, first, width, width).cwiseProduct(change).sum();
    }
  }
  return result;
}

Matrix Covariances::curvature(const Vector& numbers) const {
  Matrix sum = Matrix::Identity(size(), size());
  Matrix root;
  for (const Term& term : terms_) {
    term.at(numbers, root);
    const Matrix inverse = inverse_of_lower(root);
    Matrix shares(root.size(), term.count());
    for (Index j = 0; j < term.count(); ++j) {
      term.slope(numbers, term.first + j, root);
      shares.col(j) = Matrix(inverse.lazyProduct(root)).reshaped();
    }
    sum.block(term.first, term.first, term.count(), term.count()) +=
        term.levels * shares.transpose().lazyProduct(shares);
  }
  return sum;
}

}  // namespace linkfit
