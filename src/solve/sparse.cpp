#include "solve/sparse.h"

#include <Eigen/OrderingMethods>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "solve/product.h"

namespace linkfit {
namespace {

using Place = SparsePattern::Place;

/// The tail starts at a column that has more than this share of the later rows.
constexpr double kDenseShare = 1.0 / 6;
constexpr Index kMostTail = 15'000;
constexpr double kMostUpdates = 2e11;

/// The indices in the order of elimination. A search for it is wasted where the largest factor
/// joins most pairs of the other levels anyway.
Eigen::ArrayXi order_of(int size, int leading, std::span<const Place> places) {
  Eigen::ArrayXi order(size);
  std::ranges::iota(order, 0);
  if (leading == size) return order;
  Eigen::ArrayXd degrees = Eigen::ArrayXd::Zero(size);
  for (const auto [row, column] : places) {
    if (row == column) continue;
    ++degrees[row];
    ++degrees[column];
  }
  if (degrees.head(leading).square().sum() > std::pow(size - leading, 2) / 2) {
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) {
      return std::pair(a >= leading, degrees[a]) < std::pair(b >= leading, degrees[b]);
    });
    return order;
  }
  std::vector<Eigen::Triplet<float>> triplets;
  triplets.reserve(places.size());
  for (const auto [row, column] : places) triplets.emplace_back(row, column, 1);
  Eigen::SparseMatrix<float> matrix(size, size);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  Eigen::AMDOrdering<int>::PermutationType permutation;
  Eigen::AMDOrdering<int>()(matrix, permutation);
  return permutation.indices();
}

}  // namespace

SparsePattern::SparsePattern(int size, int leading, std::span<const Place> places)
    : position_(size) {
  const Eigen::ArrayXi order = order_of(size, leading, places);
  for (int position = 0; position < size; ++position) position_[order[position]] = position;
  std::vector<Place> lower;
  lower.reserve(places.size());
  for (const auto [row, column] : places)
    lower.push_back(
        {std::max(position_[row], position_[column]), std::min(position_[row], position_[column])});
  find_fill(lower);
  slots_.reserve(lower.size());
  for (const auto [row, column] : lower) {
    slots_.push_back(column >= sparse()
                         ? rows_.size() + (row - sparse()) + ((column - sparse()) * tail())
                         : std::lower_bound(rows_.data() + starts_[column],
                                            rows_.data() + starts_[column + 1], row) -
                               rows_.data());
  }
}

/// A column has its own rows, and those of each earlier column whose first row below it is.
void SparsePattern::find_fill(std::span<const Place> places) {
  const auto size = static_cast<int>(position_.size());
  std::vector<std::size_t> ends(size + 1);
  for (const Place& place : places) ++ends[place.column + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> own(places.size());
  for (const auto [row, column] : places) own[ends[column]++] = row;

  std::vector<int> first_child(size, -1);
  std::vector<int> sibling(size);
  std::vector<int> seen(size, -1);
  double updates = 0;
  for (int j = 0; j < size && updates <= kMostUpdates; ++j) {
    const auto add = [&](const int* from, const int* to) {
      for (const int row : std::span(from, to)) {
        if (std::exchange(seen[row], j) != j) rows_.push_back(row);
      }
    };
    add(own.data() + (j > 0 ? ends[j - 1] : 0), own.data() + ends[j]);
    for (int child = first_child[j]; child >= 0; child = sibling[child]) {
      for (std::size_t at = starts_[child] + 1; at < starts_[child + 1]; ++at) {
        const int row = rows_[at];
        add(&row, &row + 1);
      }
    }
    const auto below = static_cast<double>(rows_.size() - starts_[j] - 1);
    if (below > kDenseShare * (size - j)) break;
    updates += below * below;
    std::sort(rows_.data() + starts_[j], rows_.data() + rows_.size());
    if (below > 0) sibling[j] = std::exchange(first_child[rows_[starts_[j] + 1]], j);
    starts_.push_back(rows_.size());
  }
  rows_.resize(starts_.back());
  if (tail() > kMostTail) {
    refuse(
        "The groupings cross so much that {} of their effects all depend on each other, and the "
        "limit "
        "is {}. Use fewer groupings or random slopes, or fit parts of the data.",
        tail(), kMostTail);
  }
}

/// `entry` is a row of some sparse column. `use` gets that row's own column, as a function of the
/// same and later entries, to be called in rising order.
template <class Use>
void SparseFactor::with_column(std::size_t entry, Vector& sparse, Matrix& tail, Use use) const {
  const int* const rows = pattern_.rows_.data();
  const int first = pattern_.sparse();
  if (const int j = rows[entry]; j >= first) {
    double* const column = tail.col(j - first).data();
    use([=](std::size_t other) -> double& { return column[rows[other] - first]; });
  } else {
    use([&, at = rows + pattern_.starts_[j],
         end = rows + pattern_.starts_[j + 1]](std::size_t other) mutable -> double& {
      if (*at != rows[other]) ++at;
      if (*at != rows[other]) at = std::lower_bound(at, end, rows[other]);
      return sparse[at - rows];
    });
  }
}

bool SparseFactor::factor(const Vector& values) {
  const std::vector<std::size_t>& starts = pattern_.starts_;
  const std::size_t count = pattern_.rows_.size();
  inverse_.reset();
  tail_inverse_.reset();
  tail_ = {};
  sparse_.setZero(static_cast<Index>(count));
  Matrix tail = Matrix::Zero(pattern_.tail(), pattern_.tail());
  double* const own = sparse_.data();
  for (Index place = 0; place < values.size(); ++place) {
    const std::size_t slot = pattern_.slots_[place];
    (slot < count ? own[slot] : tail.data()[slot - count]) = values[place];
  }
  tail.diagonal().array() += 1;
  for (int j = 0; j < pattern_.sparse(); ++j) {
    const double pivot = ++own[starts[j]];
    if (!(pivot > 0)) return false;
    const std::size_t end = starts[j + 1];
    for (std::size_t a = starts[j] + 1; a < end; ++a) {
      const double multiple = own[a] / pivot;
      with_column(a, sparse_, tail, [&](auto at) {
        for (std::size_t b = a; b < end; ++b) at(b) -= multiple * own[b];
      });
      own[a] = multiple;
    }
  }
  tail_ = Factor(BlockMatrix::of(std::move(tail)), {.workers = &workers_});
  return tail_.skipped().empty();
}

double SparseFactor::log_determinant() const {
  double sum = tail_.log_determinant();
  for (int j = 0; j < pattern_.sparse(); ++j) sum += std::log(sparse_.data()[pattern_.starts_[j]]);
  return sum;
}

/// Divides by L and D. `at` gives the number or the column at a position.
template <class At>
void SparseFactor::forward(At at) const {
  const double* const own = sparse_.data();
  for (int j = 0; j < pattern_.sparse(); ++j) {
    for (std::size_t a = pattern_.starts_[j] + 1; a < pattern_.starts_[j + 1]; ++a)
      at(pattern_.rows_[a]) -= own[a] * at(j);
    at(j) /= own[pattern_.starts_[j]];
  }
}

template <class At>
void SparseFactor::backward(At at) const {
  const double* const own = sparse_.data();
  for (int j = pattern_.sparse(); j-- > 0;) {
    for (std::size_t a = pattern_.starts_[j] + 1; a < pattern_.starts_[j + 1]; ++a)
      at(j) -= own[a] * at(pattern_.rows_[a]);
  }
}

Vector SparseFactor::solve(const Vector& right) const {
  Vector own(right.size());
  own(pattern_.position_) = right;
  const auto at = [&](int position) -> double& { return own[position]; };
  forward(at);
  own.tail(pattern_.tail()) = tail_.solve(own.tail(pattern_.tail()));
  backward(at);
  return own(pattern_.position_);
}

Matrix SparseFactor::solve_rows(const Matrix& right) {
  constexpr Index kFewRows = 8;  // cost less one by one than the tail's inverse does
  Matrix own(right.rows(), right.cols());
  for (Index j = 0; j < own.cols(); ++j) own.col(pattern_.position_[j]) = right.col(j);
  const auto at = [&](int position) { return own.col(position); };
  forward(at);
  const Matrix reduced = own.rightCols(pattern_.tail());
  if (own.rows() <= kFewRows) {
    for (Index i = 0; i < own.rows(); ++i)
      own.row(i).tail(pattern_.tail()) = tail_.solve(reduced.row(i));
  } else {
    own.rightCols(pattern_.tail()).setZero();
    add_product(own.rightCols(pattern_.tail()), reduced,
                Matrix(tail_inverse().selfadjointView<Eigen::Lower>()), {.workers = &workers_});
  }
  backward(at);
  Matrix solved(own.rows(), own.cols());
  for (Index j = 0; j < own.cols(); ++j) solved.col(j) = own.col(pattern_.position_[j]);
  return solved;
}

Vector SparseFactor::colour(Vector noise) const {
  for (int j = 0; j < pattern_.sparse(); ++j)
    noise[j] /= std::sqrt(sparse_.data()[pattern_.starts_[j]]);
  noise.tail(pattern_.tail()) = tail_.colour(noise.tail(pattern_.tail()));
  backward([&](int position) -> double& { return noise[position]; });
  return noise(pattern_.position_);
}

Matrix& SparseFactor::tail_inverse() {
  if (!tail_inverse_) tail_inverse_ = tail_.inverse(&workers_).dense;
  return *tail_inverse_;
}

/// With l a column of L below the diagonal and S the inverse among its rows, the inverse has -Sl
/// there and 1 / d + l'Sl on the diagonal.
const Vector& SparseFactor::inverse() {
  if (inverse_) return *inverse_;
  const std::vector<std::size_t>& starts = pattern_.starts_;
  Matrix& tail = tail_inverse();
  Vector sparse = Vector::Zero(sparse_.size());
  const double* const lower = sparse_.data();
  double* const found = sparse.data();
  for (int j = pattern_.sparse(); j-- > 0;) {
    const std::size_t end = starts[j + 1];
    double diagonal = 1 / lower[starts[j]];
    for (std::size_t a = starts[j] + 1; a < end; ++a) {
      with_column(a, sparse, tail, [&](auto at) {
        const double own = lower[a];
        double sum = at(a) * own;
        for (std::size_t b = a + 1; b < end; ++b) {
          const double entry = at(b);
          sum += entry * lower[b];
          found[b] -= entry * own;
        }
        found[a] -= sum;
      });
      diagonal -= lower[a] * found[a];
    }
    found[starts[j]] = diagonal;
  }
  const std::size_t count = pattern_.rows_.size();
  return inverse_.emplace(Vector::NullaryExpr(std::ssize(pattern_.slots_), [&](Index place) {
    const std::size_t slot = pattern_.slots_[place];
    return slot < count ? found[slot] : tail.data()[slot - count];
  }));
}

}  // namespace linkfit
