#include "pass/row_variance.h"

namespace linkfit {

namespace {

/// The modes follow the coefficients, which adds to a row's columns, and are uncertain even at
/// known coefficients. A new group's effects have their whole variance.
void mixed_variances(const Block& block, const BlockMatrix& covariance, Predictors weights,
                     double* variances) {
  const auto rows = static_cast<Index>(block.rows());
  Matrix columns = Matrix::Zero(covariance.size(), rows);
  std::vector<Vector> z(block.groups.size());
  for (Index i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < block.plan().parts.size(); ++k)
      block.for_each_position(
          k, i, [&](int position, double x) { columns(position, i) += weights[k][i] * x; });
    variances[i] = 0;
    for (std::size_t g = z.size(); g-- > 0;) {
      const GroupEffects& own = *block.groups[g].effects;
      z[g] = block.groups[g].columns.row(i);
      for (Index c = 0; c < own.width(); ++c) z[g][c] *= weights[own.columns[c].predictor][i];
      const int level = block.groups[g].levels[i];
      if (level < 0) {
        variances[i] += own.root.transpose().lazyProduct(z[g]).squaredNorm();
        z[g].setZero();
        continue;
      }
      for (Index c = 0; c < own.width(); ++c)
        columns.col(i) += z[g][c] * own.slopes.col(level + (c * own.modes.rows()));
      Index entry = 0;
      for (std::size_t h = g; h < z.size(); ++h) {
        for (const double other : z[h]) {
          for (const double value : z[g])
            variances[i] += (h == g ? 1 : 2) * value * other * own.covariances(level, entry++);
        }
      }
    }
  }
  Vector::Map(variances, rows) +=
      (covariance.whole() * columns).cwiseProduct(columns).colwise().sum();
}

}  // namespace

void row_variances(const Block& block, const BlockMatrix& covariance, Predictors weights,
                   double* variances) {
  if (!block.groups.empty()) return mixed_variances(block, covariance, weights, variances);
  const std::vector<Plan::Part>& parts = block.plan().parts;
  const auto rows = static_cast<Index>(block.rows());
  using Values = Eigen::Map<const Eigen::ArrayXd>;

  std::vector<int> positions;
  for (const Plan::Part& part : parts) {
    for (std::size_t j = 0; j < part.dense_used; ++j) positions.push_back(part.dense[j].position);
  }
  const Index count = std::ssize(positions);
  Matrix dense(rows, count);
  Index next = 0;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    for (std::size_t j = 0; j < parts[k].dense_used; ++j) {
      const auto [values, centre, scale] = block.part(k).dense[j];
      dense.col(next++) = (Values(values, rows) - centre) * scale * Values(weights[k], rows);
    }
  }
  const Matrix among = Matrix::NullaryExpr(
      count, count, [&](Index a, Index b) { return covariance.at(positions[a], positions[b]); });
  Eigen::Map<Vector>(variances, rows) = (dense * among).cwiseProduct(dense).rowwise().sum();

  SparseVector sparse;
  for (Index i = 0; i < rows; ++i) {
    sparse.clear();
    for (std::size_t k = 0; k < parts.size(); ++k) {
      for (std::size_t g = 0; g < parts[k].sparse_used; ++g) {
        const auto [cells, values] = block.part(k).sparse[g];
        const int position = parts[k].sparse[g].position_of_cell[cells[i]];
        if (position < 0) continue;
        sparse.push_back({position, weights[k][i] * (values != nullptr ? values[i] : 1)});
      }
    }
    consolidate(sparse);
    variances[i] += covariance.quadratic_form(sparse);
    for (const auto [position, value] : sparse) {
      for (Index j = 0; j < count; ++j) {
        variances[i] += 2 * value * covariance.at(position, positions[j]) * dense(i, j);
      }
    }
  }
}

Vector row_leverages(const Block& block, const Family& family, const BlockMatrix& covariance) {
  const auto rows = static_cast<Index>(block.rows());
  const auto mains = static_cast<std::size_t>(
      std::ranges::count(family.traits().predictors, Predictor::Role::main, &Predictor::role));
  // With W = LL', the trace is a sum of variances. An observed information may curve the wrong way,
  // and then counts as none.
  std::vector<Eigen::ArrayXXd> lower;
  Vector leverages = Vector::Zero(rows);
  Vector variances(rows);
  for (std::size_t l = 0; l < mains; ++l) {
    Eigen::ArrayXXd column = Eigen::ArrayXXd::Zero(rows, static_cast<Index>(family.size()));
    for (std::size_t k = l; k < mains; ++k) {
      auto entry = column.col(static_cast<Index>(k));
      entry = Eigen::ArrayXd::Map(block.terms().information(k, l), rows);
      for (const Eigen::ArrayXXd& earlier : lower)
        entry -= earlier.col(static_cast<Index>(k)) * earlier.col(static_cast<Index>(l));
    }
    const auto pivot = column.col(static_cast<Index>(l));
    const Eigen::ArrayXd scale = (pivot > 0).select(pivot.rsqrt(), 0);
    column.colwise() *= scale;
    row_variances(block, covariance, {column.data(), block.rows()}, variances.data());
    leverages += variances;
    lower.push_back(std::move(column));
  }
  for (Index i = 0; i < rows; ++i) leverages[i] /= block.freq(i);
  return leverages;
}

}  // namespace linkfit
