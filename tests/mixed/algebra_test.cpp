// The linear algebra under mixed models, against Eigen's.

#include <gtest/gtest.h>

#include <Eigen/Cholesky>

#include "analysis/simulated.h"
#include "solve/product.h"
#include "solve/sparse.h"

namespace linkfit::test {
namespace {

using simulated::Dice;

Matrix normals(Index rows, Index columns, Dice& dice) {
  Matrix values(rows, columns);
  for (double& value : values.reshaped()) value = dice.normal();
  return values;
}

TEST(SparseFactor, MatchesADenseCholesky) {
  Dice dice(4);
  Workers workers(2);
  // One factor alone, one that few rows cross, and one that fills in.
  for (const auto [leading, others, rows] : {std::array{9, 0, 20}, {50, 40, 70}, {40, 30, 300}}) {
    const int size = leading + others;
    Matrix sum = Matrix::Zero(size, size);
    for (int row = 0; row < rows; ++row) {
      std::vector levels{row % leading};
      if (others > 0) levels.push_back(leading + static_cast<int>(dice.uniform() * others));
      const Matrix z = normals(std::ssize(levels), 1, dice);
      sum(levels, levels) += z * z.transpose();
    }
    std::vector<SparsePattern::Place> places;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        if (i == j || sum(i, j) != 0) places.push_back({i, j});
      }
    }
    const auto at_places = [&](const Matrix& matrix) {
      Vector values(places.size());
      for (Index k = 0; k < values.size(); ++k) values[k] = matrix(places[k].row, places[k].column);
      return values;
    };
    const SparsePattern pattern(size, leading, places);
    SparseFactor factor(pattern, workers);
    EXPECT_FALSE(factor.factor(-at_places(sum)));
    ASSERT_TRUE(factor.factor(at_places(sum)));

    const Matrix identity = Matrix::Identity(size, size);
    const Eigen::LLT<Matrix> dense(sum + identity);
    const Matrix inverse = dense.solve(identity);
    const Matrix right = normals(3, size, dice);
    EXPECT_NEAR(factor.log_determinant(), 2 * dense.matrixLLT().diagonal().array().log().sum(),
                1e-10);
    EXPECT_TRUE(factor.solve(right.row(0)).isApprox(inverse * right.row(0).transpose()));
    EXPECT_TRUE(factor.solve_rows(right).isApprox(right * inverse));
    EXPECT_TRUE(factor.inverse().isApprox(at_places(inverse)));
    Matrix colours(size, size);
    for (int j = 0; j < size; ++j) colours.col(j) = factor.colour(identity.col(j));
    EXPECT_TRUE(inverse.isApprox(colours * colours.transpose()));
  }
}

TEST(Product, MatchesEigenForEveryShape) {
  using Zeros = Operand::Zeros;
  Dice dice(5);
  Workers workers(3);
  for (const auto [rows, depth] : {std::array{1, 1}, {5, 0}, {7, 3}, {33, 300}, {203, 70}}) {
    SCOPED_TRACE(rows);
    const Matrix left = normals(rows, depth, dice);
    const Matrix right = normals(rows, depth, dice);
    const Matrix start = normals(rows, rows, dice);
    Matrix expected = start - (2 * left * right.transpose());
    Matrix alone = start;
    Matrix shared = start;
    add_product(alone, left, right.transpose(), {.factor = -2});
    add_product(shared, left, right.transpose(), {.factor = -2, .workers = &workers});
    EXPECT_TRUE(alone.isApprox(expected));
    EXPECT_TRUE(shared == alone);

    const Matrix lower = left.triangularView<Eigen::Lower>();
    const Matrix upper = lower.transpose();
    expected = start + (lower * upper);
    expected.triangularView<Eigen::StrictlyUpper>() = start;
    shared = start;
    add_product(shared, {lower, Zeros::above}, {upper, Zeros::below},
                {.lower = true, .workers = &workers});
    EXPECT_TRUE(shared.isApprox(expected));

    Matrix inner = Matrix::Zero(depth, depth);
    add_product(inner, {upper, Zeros::below}, {lower, Zeros::above});
    EXPECT_TRUE(inner.isApprox(upper * lower));
  }
}

}  // namespace
}  // namespace linkfit::test
