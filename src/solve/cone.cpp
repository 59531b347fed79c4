#include "solve/cone.h"

#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/random.h"

namespace linkfit {
namespace {

/// A distance between unit vectors that rounding could explain.
constexpr double kZero = 1e-9;

/// A QR decomposition of columns that come and go.
class RollingQr {
 public:
  explicit RollingQr(Index size) : q_(size, size), r_(Matrix::Zero(size, size)) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] auto q() const { return q_.leftCols(count_); }

  /// What the columns leave of v. The second round mends the rounding of the first.
  [[nodiscard]] Vector residual(Vector v) const {
    for (int round = 0; round < 2; ++round) v -= q() * (q().transpose() * v);
    return v;
  }

  [[nodiscard]] Vector solve(const Vector& target) const {
    return r_.topLeftCorner(count_, count_)
        .triangularView<Eigen::Upper>()
        .solve(q().transpose() * target);
  }

  /// False if the column depends on the others.
  bool add(const Vector& column, double least_norm) {
    const Vector rest = residual(column);
    if (count_ == q_.cols() || rest.norm() <= least_norm) return false;
    q_.col(count_++) = rest.normalized();
    r_.col(count_ - 1).setZero();
    r_.col(count_ - 1).head(count_) = q().transpose() * column;
    return true;
  }

  void remove(Index index) {
    for (Index j = index; j + 1 < count_; ++j) r_.col(j) = r_.col(j + 1);
    for (Index j = index; j + 1 < count_; ++j) {
      Eigen::JacobiRotation<double> rotation;
      rotation.makeGivens(r_(j, j), r_(j + 1, j));
      r_.middleCols(j, count_ - 1 - j).applyOnTheLeft(j, j + 1, rotation.adjoint());
      q_.applyOnTheRight(j, j + 1, rotation);
    }
    --count_;
  }

 private:
  Matrix q_;
  Matrix r_;
  Index count_ = 0;
};

}  // namespace

/// Least squares with weights >= 0, by Lawson and Hanson's active set. No column has a positive
/// product with the residual.
Cone::Projection Cone::project(const Matrix& columns, const Vector& target) {
  RollingQr qr(target.size());
  Projection result{target, {}};
  auto& [residual, support] = result;
  std::vector<double> weights;

  // With a million constraints, looking at all of them is what takes the time.
  const auto most_violated = [&]() -> Index {
    const double tolerance = 1e-14 * residual.norm();
    for (int attempt = 0; attempt < 2; ++attempt) {
      Index best = -1;
      double worst = tolerance;
      for (const Index j : pool_) {
        const double product = columns.col(j).dot(residual);
        if (product > worst) std::tie(best, worst) = std::pair(j, product);
      }
      if (best >= 0 || attempt == 1) return best;
      const Vector products = columns.transpose() * residual;
      std::vector<Index> violated;
      for (Index j = 0; j < products.size(); ++j) {
        if (products[j] > tolerance) violated.push_back(j);
      }
      const auto end = violated.begin() + std::min(std::ssize(violated), (4 * target.size()) + 16);
      std::ranges::partial_sort(violated, end, std::greater(),
                                [&](Index j) { return products[j]; });
      pool_.insert(pool_.end(), violated.begin(), end);
    }
    return -1;
  };

  for (Index turn = 0; turn < (30 * target.size()) + 100 && residual.norm() > kZero; ++turn) {
    const Index entering = most_violated();
    if (entering < 0 || !qr.add(columns.col(entering), 1e-14)) break;
    support.push_back(entering);
    weights.push_back(0);
    for (;;) {  // go towards the unconstrained solution until a weight reaches zero
      const Vector free = qr.solve(target);
      double length = 1;
      Index leaving = -1;
      for (Index j = 0; j < free.size(); ++j) {
        const double allowed = free[j] > 0 ? 2 : weights[j] / (weights[j] - free[j] + 1e-300);
        if (allowed <= length) std::tie(length, leaving) = std::pair(allowed, j);
      }
      for (Index j = 0; j < free.size(); ++j) weights[j] += length * (free[j] - weights[j]);
      if (leaving < 0) break;
      qr.remove(leaving);
      support.erase(support.begin() + leaving);
      weights.erase(weights.begin() + leaving);
    }
    residual = qr.residual(target);
  }
  for (std::size_t j = support.size(); j-- > 0;) {
    if (weights[j] <= kZero) support.erase(support.begin() + static_cast<Index>(j));
  }
  return result;
}

Cone::Cone(Matrix constraints, Vector sizes)
    : span_(Matrix::Identity(constraints.rows(), constraints.rows())),
      constraints_(std::move(constraints)),
      sizes_(std::move(sizes)) {
  restrict_to_zero({});
  // The point of the constraints' convex hull nearest the origin is a direction that makes them all
  // positive, unless it is the origin: then those that sum to it are zero all over the cone.
  while (has_constraints()) {
    const Index size = constraints_.rows();
    constraints_.conservativeResize(size + 1, Eigen::NoChange);
    constraints_.row(size).setOnes();
    const Projection nearest = project(constraints_, Vector::Unit(size + 1, size));
    constraints_.conservativeResize(size, Eigen::NoChange);
    inside_ = -nearest.residual.head(size);
    const double least = (constraints_.transpose() * inside_).minCoeff();
    if (inside_.norm() > kZero && least > 0) {
      // A small push in no special direction leaves no new row on the fence by coincidence.
      Random random = random_stream(0, 0);
      const Vector push = Vector::NullaryExpr(size, [&] { return uniform(random) - 0.5; });
      inside_ = (inside_ / least) + (0.01 * push.normalized());
      least_margin_ = (constraints_.transpose() * inside_).cwiseProduct(sizes_).minCoeff();
      known_.push_back(inside_.normalized());
      return;
    }
    restrict_to_zero(nearest.support);
  }
  inside_ = Vector::Zero(span_.cols());
}

void Cone::restrict_to_zero(const std::vector<Index>& pinned) {
  if (!pinned.empty()) {
    const Index size = constraints_.rows();
    RollingQr qr(size);
    for (const Index j : pinned) qr.add(constraints_.col(j), 100 * kZero);
    const Index rank = qr.count();
    for (Index j = 0; j < size; ++j) qr.add(Vector::Unit(size, j), 0.5 / std::sqrt(size));
    const Matrix rest = qr.q().rightCols(qr.count() - rank);
    span_ *= rest;
    constraints_ = rest.transpose() * constraints_;
  }
  Index kept = 0;
  for (Index j = 0; j < constraints_.cols(); ++j) {
    const double norm = constraints_.col(j).norm();
    if (norm <= 100 * kZero) continue;
    constraints_.col(kept) = constraints_.col(j) / norm;
    sizes_[kept++] = sizes_[j] * norm;
  }
  constraints_.conservativeResize(Eigen::NoChange, kept);
  sizes_.conservativeResize(kept);
  pool_.clear();
}

/// By Farkas's lemma f'd >= 0 all over the cone just when f is a positive sum of the constraints.
/// If it is not, what is left of it points the other way, and may settle later questions too.
double Cone::sign_of(const Vector& f) {
  constexpr double kUndetermined = std::numeric_limits<double>::quiet_NaN();
  Vector within = span_.transpose() * f;
  if (within.norm() <= kZero * f.norm()) return 0;
  if (!has_constraints()) return kUndetermined;
  const double sign = within.dot(inside_) > 0 ? 1 : -1;
  within *= sign / within.norm();
  const auto opposes = [&](const Vector& direction) {
    return direction.dot(within) < -100 * kZero;
  };
  if (std::ranges::any_of(known_, opposes)) return kUndetermined;
  const Vector residual = project(constraints_, within).residual;
  if (residual.norm() <= 10 * kZero) return sign;
  known_.emplace_back(-residual.normalized());
  return kUndetermined;
}

}  // namespace linkfit
