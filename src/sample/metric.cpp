#include "sample/metric.h"

#include <Eigen/Cholesky>

namespace linkfit {
namespace {

constexpr Index kMostDense = 100;

Matrix inverse_of(const Matrix& positive) {
  return positive.llt().solve(Matrix::Identity(positive.rows(), positive.cols()));
}

/// The geometric mean of X and the inverse of G, by Denman and Beavers' iteration.
Matrix balance(Matrix x, Matrix g) {
  for (int round = 0; round < 50; ++round) {
    const Matrix change = (inverse_of(g) - x) / 2;
    g = (g + inverse_of(x)) / 2;
    x += change;
    if ((change.diagonal().array().abs() < 1e-3 * x.diagonal().array()).all()) break;
  }
  return x;
}

bool is_positive(const Matrix& symmetric) { return symmetric.llt().info() == Eigen::Success; }

}  // namespace

DrawWindow::DrawWindow(Index dimension)
    : position_{Vector::Zero(dimension),
                Matrix::Zero(dimension, dimension <= kMostDense ? dimension : 1),
                Vector(dimension)},
      gradient_(position_),
      cross_(Vector::Zero(dimension)) {}

// Welford's update.
void DrawWindow::Scatter::add(const Vector& value, double count) {
  deviation = value - mean;
  mean += deviation / count;
  deviation *= std::sqrt(1 - (1 / count));
  if (squares.cols() == 1) {
    squares += deviation.cwiseAbs2();
  } else {
    squares += deviation.lazyProduct(deviation.transpose());
  }
}

Vector DrawWindow::Scatter::diagonal() const {
  return squares.cols() == 1 ? Vector(squares) : Vector(squares.diagonal());
}

void DrawWindow::add(const Vector& position, const Vector& gradient) {
  ++count_;
  position_.add(position, count_);
  gradient_.add(gradient, count_);
  cross_ += position_.deviation.cwiseProduct(gradient_.deviation);
}

Matrix DrawWindow::covariance() const {
  const Vector x = position_.diagonal();
  const Vector g = gradient_.diagonal();
  // A coordinate that never moved, or whose gradient never changed, keeps its scale.
  const Eigen::ArrayXd ratio = x.array() / g.array();
  const Vector variance = (ratio > 0 && ratio.isFinite()).select(ratio.sqrt(), 1);
  if (!is_dense()) return variance.array().pow(count_ / (count_ + 1));

  // Correlations get a ridge worth some draws, in units that give both scatters one diagonal.
  const Vector scale = variance.cwiseSqrt();
  const Matrix scales = scale.lazyProduct(scale.transpose());
  const double ridge = 1 + (static_cast<double>(x.size()) / 4);
  const auto shrunk = [&](Matrix squares) {
    squares.diagonal().array() += ridge;
    return Matrix(squares / (count_ + ridge));
  };
  const Matrix dense = balance(shrunk(position_.squares.cwiseQuotient(scales)),
                               shrunk(gradient_.squares.cwiseProduct(scales)))
                           .cwiseProduct(scales);
  return dense.allFinite() && is_positive(dense) ? dense : Matrix(variance.asDiagonal());
}

double DrawWindow::linearity() const {
  const Eigen::ArrayXd spread = position_.diagonal().cwiseProduct(gradient_.diagonal()).cwiseSqrt();
  return (spread > 0).select(-cross_.array() / spread, 0).minCoeff();
}

bool is_near_identity(const Matrix& covariance, double factor) {
  if (covariance.cols() == 1) {
    return covariance.maxCoeff() < factor && covariance.minCoeff() > 1 / factor;
  }
  const Matrix identity = Matrix::Identity(covariance.rows(), covariance.cols());
  return is_positive((factor * identity) - covariance) &&
         is_positive(covariance - (identity / factor));
}

double Rescaled::evaluate(const Vector& y, Vector& gradient) {
  if (factor_.size() == 0) return objective_->evaluate(y, gradient);
  to_original(y, x_);
  const double value = objective_->evaluate(x_, x_gradient_);
  if (factor_.cols() == 1) {
    gradient = factor_.col(0).cwiseProduct(x_gradient_);
  } else {
    gradient.noalias() = factor_.transpose() * x_gradient_;
  }
  return value;
}

void Rescaled::to_original(const Vector& y, Vector& x) const {
  if (factor_.size() == 0) {
    x = y;
  } else if (factor_.cols() == 1) {
    x = factor_.col(0).cwiseProduct(y);
  } else {
    x.noalias() = factor_ * y;
  }
}

void Rescaled::whiten(const Matrix& covariance, Vector& y) {
  const bool first = factor_.size() == 0;
  x_gradient_.setZero(y.size());
  if (covariance.cols() == 1) {
    const Matrix root = covariance.cwiseSqrt();
    y.array() /= root.col(0).array();
    factor_ = first ? root : Matrix(factor_.cwiseProduct(root));
  } else {
    const Matrix root = covariance.llt().matrixL();
    root.triangularView<Eigen::Lower>().solveInPlace(y);
    factor_ = first ? root : Matrix(factor_.lazyProduct(root));
  }
}

}  // namespace linkfit
