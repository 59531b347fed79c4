#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <vector>

namespace linkfit {

using Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

struct Entry {
  int index;
  double value;

  auto operator<=>(const Entry&) const = default;
};
/// Entries in rising order of index.
using SparseVector = std::vector<Entry>;

struct Coupling;
/// The product with what a coupling adds to a leading block, and its part at some positions.
Vector times(const Coupling& coupling, const Vector& v);
std::shared_ptr<const Coupling> part_of(const Coupling& coupling, const Eigen::ArrayXi& positions);

/// A symmetric matrix whose leading block is diagonal:
///
///     [ diag(diagonal)  cross' ]
///     [ cross           dense  ]
///
/// That is the information of a model with a large factor, since no row is in two levels. Of a
/// covariance it holds all that the variance of one row's predictor needs.
struct BlockMatrix {
  Vector diagonal;
  Matrix cross;
  Matrix dense;  ///< the lower triangle
  /// If the leading block holds several factors, what lies off its diagonal (see coupling.h). Only
  /// `part`, `times` and `quadratic_form` see it.
  std::shared_ptr<const Coupling> coupling{};

  static BlockMatrix zero(Index leading, Index rest) {
    return {Vector::Zero(leading), Matrix::Zero(rest, leading), Matrix::Zero(rest, rest)};
  }
  [[nodiscard]] Index size() const { return diagonal.size() + dense.rows(); }

  /// Two different indices of the leading block are not allowed.
  double& at(Index i, Index j) { return element(*this, i, j); }
  [[nodiscard]] const double& at(Index i, Index j) const { return element(*this, i, j); }

  /// A whole matrix, with no diagonal block.
  static BlockMatrix of(Matrix whole) {
    const Index size = whole.rows();
    return {Vector(), Matrix(size, 0), std::move(whole)};
  }
  [[nodiscard]] Matrix whole() const {
    Matrix lower = Matrix::Zero(size(), size());
    lower.diagonal().head(diagonal.size()) = diagonal;
    lower.bottomLeftCorner(cross.rows(), cross.cols()) = cross;
    lower.bottomRightCorner(dense.rows(), dense.rows()) = dense;
    return lower.selfadjointView<Eigen::Lower>();
  }
  /// The rows and columns at these rising positions.
  [[nodiscard]] BlockMatrix part(const Eigen::ArrayXi& positions) const {
    const auto size = static_cast<int>(diagonal.size());
    const Eigen::ArrayXi leading = positions.head((positions < size).count());
    const Eigen::ArrayXi rest = positions.tail(positions.size() - leading.size()) - size;
    return {diagonal(leading), cross(rest, leading), dense(rest, rest),
            coupling ? part_of(*coupling, leading) : nullptr};
  }
  [[nodiscard]] Vector times(const Vector& v) const {
    const auto head = v.head(diagonal.size());
    const auto tail = v.tail(dense.rows());
    Vector product(size());
    product << diagonal.cwiseProduct(head) + (cross.transpose() * tail),
        (cross * head) + (dense.selfadjointView<Eigen::Lower>() * tail);
    if (coupling) product.head(diagonal.size()) += linkfit::times(*coupling, head);
    return product;
  }

  /// v'Mv.
  [[nodiscard]] double quadratic_form(const SparseVector& v) const {
    double sum = 0;
    for (auto a = v.begin(); a != v.end(); ++a) {
      double row = at(a->index, a->index) * a->value;
      if (a->index >= diagonal.size()) {
        for (auto b = v.begin(); b != a; ++b) row += 2 * at(a->index, b->index) * b->value;
      }
      sum += row * a->value;
    }
    if (!coupling) return sum;
    Vector head = Vector::Zero(diagonal.size());
    for (const auto [index, value] : v) {
      if (index < head.size()) head[index] = value;
    }
    return sum + head.dot(linkfit::times(*coupling, head));
  }

 private:
  template <class Self>
  static auto element(Self& self, Index i, Index j) -> decltype(*self.diagonal.data()) {
    const Index leading = self.diagonal.size();
    const Index row = std::max(i, j) - leading;
    const Index column = std::min(i, j);
    if (row < 0) return self.diagonal.coeffRef(column);
    return column < leading ? self.cross.coeffRef(row, column)
                            : self.dense.coeffRef(row, column - leading);
  }
};

}  // namespace linkfit
