#include "model/absorbed_errors.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formula/tables.h"
#include "model/robust.h"
#include "pass/row_terms.h"
#include "solve/product.h"

namespace linkfit {
namespace {

std::vector<int> reported_positions(const Shape& shape, const Basis& basis) {
  std::vector<int> positions;
  for (int position = basis.diagonal; position < basis.size(); ++position) {
    if (!shape.is_hidden(basis.columns[position])) positions.push_back(position);
  }
  return positions;
}

/// Finds the absorbed factors that have each level in one cluster.
class LevelClusters {
 public:
  explicit LevelClusters(const Shape& shape) : shape_(shape) {
    for (std::size_t group = 1; group <= shape.layout->absorbed.size(); ++group)
      clusters_.emplace_back(shape.groups[group].columns->column_of_cell.size(), -1);
  }

  void see(Block& block, std::span<const int> clusters) {
    std::array<std::int32_t, kBlockRows> cells;
    for (std::size_t index = 0; index < clusters_.size(); ++index) {
      std::vector<int>& of_cell = clusters_[index];
      if (!of_cell.empty()) block.read_cells(shape_.layout->absorbed[index].factors, cells.data());
      for (std::size_t i = 0; i < block.rows() && !of_cell.empty(); ++i) {
        const int before = std::exchange(of_cell[cells[i]], clusters[i]);
        if (before >= 0 && before != clusters[i]) of_cell.clear();
      }
    }
  }

  [[nodiscard]] double nested_among(const std::vector<bool>& identified) const {
    double count = 0;
    for (int column = 1; column < shape_.predictors[0].layout->hidden; ++column)
      count += identified[column] && !clusters_[shape_.group_of_column[column] - 1].empty() ? 1 : 0;
    return count;
  }

 private:
  const Shape& shape_;
  std::vector<std::vector<int>> clusters_;  ///< of each cell; empty once a cell has met two
};

/// Shows each block with a column for each reported position: how far each row's score moves it.
void for_each_influence(const Fitting& fitting, const Maximum& maximum,
                        const std::function<void(Block&, Matrix&)>& use) {
  const Basis& basis = *maximum.point.basis;
  const std::vector<int> reported = reported_positions(fitting.view.shape, basis);
  std::vector<std::vector<Combination>> breads;
  Matrix influences;
  fitting.in_order(maximum.point, [&](Block& block) {
    while (breads.size() < reported.size()) {
      const int position = reported[breads.size()];
      const auto entry = [&](Index other) { return maximum.covariance.at(position, other); };
      block.plan().arrange_solver(Vector::NullaryExpr(basis.size(), entry), breads.emplace_back());
    }
    write_scores(*fitting.view.family, block);
    const auto rows = static_cast<Index>(block.rows());
    influences.setZero(rows, std::ssize(reported));
    double* const combined = block.terms().value;
    for (Index j = 0; j < influences.cols(); ++j) {
      for (std::size_t k = 0; k < breads[j].size(); ++k) {
        std::fill_n(combined, block.padded(), 0.0);
        block.add(k, breads[j][k], combined);
        influences.col(j) +=
            Vector::Map(combined, rows).cwiseProduct(Vector::Map(block.terms().score(k), rows));
      }
    }
    use(block, influences);
  });
}

}  // namespace

Influences influences_of(const Fitting& fitting, const Maximum& maximum, int power) {
  const Shape& shape = fitting.view.shape;
  const Index count = std::ssize(reported_positions(shape, *maximum.point.basis));
  Influences found{Matrix::Zero(count, count)};
  if (fitting.spec.cluster.empty()) {
    for_each_influence(fitting, maximum, [&](const Block& block, Matrix& influences) {
      influences.array().colwise() *=
          row_factors(block, *fitting.view.family, maximum.covariance, power).array().sqrt();
      add_product(found.squares, influences.transpose(), influences);
    });
    return found;
  }

  formula::KeyMap known;
  LevelClusters nesting(shape);
  std::vector<double> sums;
  for_each_influence(fitting, maximum, [&](Block& block, const Matrix& influences) {
    const double* keys = block.product({shape.layout->response.cluster}, block.terms().value);
    std::array<int, kBlockRows> clusters;
    for (Index i = 0; i < influences.rows(); ++i)
      clusters[i] = static_cast<int>(known.number(keys[i]));
    sums.resize(known.size() * count);
    for (Index i = 0; i < influences.rows(); ++i) {
      for (Index j = 0; j < count; ++j) sums[(clusters[i] * count) + j] += influences(i, j);
    }
    nesting.see(block, clusters);
  });
  const auto totals = Matrix::Map(sums.data(), count, static_cast<Index>(known.size()));
  add_product(found.squares, totals, totals.transpose());
  found.clusters = static_cast<double>(known.size());
  found.nested = nesting.nested_among(maximum.identified);
  return found;
}

BlockMatrix among_reported(const Shape& shape, const Basis& basis, const Matrix& entries) {
  const Index rest = basis.size() - basis.diagonal;
  BlockMatrix covariance{Vector::Constant(basis.diagonal, kUndefined),
                         Matrix::Constant(rest, basis.diagonal, kUndefined),
                         Matrix::Constant(rest, rest, kUndefined)};
  const std::vector<int> reported = reported_positions(shape, basis);
  for (Index i = 0; i < entries.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) covariance.at(reported[i], reported[j]) = entries(i, j);
  }
  return covariance;
}

}  // namespace linkfit
