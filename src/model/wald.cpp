#include "model/wald.h"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/robust.h"
#include "solve/spectrum.h"

namespace linkfit {
namespace {

constexpr std::size_t kMostTested = 5'000;

/// Keeps of the functions' span what the direction doesn't move.
void eliminate(std::vector<SparseVector>& functions, const Vector& direction) {
  constexpr double kNegligible = 1e-8;
  const auto pivot = std::ranges::max_element(functions, {}, [&](const SparseVector& function) {
    return std::abs(dot(function, direction));
  });
  if (pivot == functions.end() || std::abs(dot(*pivot, direction)) < kNegligible) return;
  const SparseVector gone = std::move(*pivot);
  functions.erase(pivot);
  for (SparseVector& function : functions) {
    const double share = dot(function, direction) / dot(gone, direction);
    if (std::abs(share) < kNegligible * kNegligible) continue;
    for (const auto [column, weight] : gone) function.push_back({column, -share * weight});
    consolidate(function);
  }
}

/// The coefficients of nearly collinear columns are nearly the same function of their blends. A
/// blend is small and its coefficient's error large, so angles are measured in those errors.
void orthogonalise(std::vector<SparseVector>& functions, const BlockMatrix& covariance) {
  const Index size = covariance.size();
  Vector errors(size);
  errors << covariance.diagonal.cwiseSqrt(), covariance.dense.diagonal().cwiseSqrt();
  errors = (errors.array() > 0).select(errors, 1);
  const Index count = std::ssize(functions);
  Matrix columns(size, count);
  for (Index j = 0; j < count; ++j)
    columns.col(j) = to_dense(functions[j], size).cwiseProduct(errors);
  columns = columns.householderQr().householderQ() * Matrix::Identity(size, count);
  for (Index j = 0; j < count; ++j) functions[j] = to_sparse(columns.col(j).cwiseQuotient(errors));
}

}  // namespace

Matrix covariance_of(const ModelState& model, const std::vector<SparseVector>& functions) {
  const BlockMatrix& held = model.covariance;
  const Index leading = held.diagonal.size();
  const auto leads = [&](const SparseVector& function) {
    return !function.empty() && function[0].index < leading;
  };
  const bool any_leads = std::ranges::any_of(functions, leads);
  const Matrix dense = held.dense.selfadjointView<Eigen::Lower>();
  const Index count = std::ssize(functions);
  Matrix covariance(count, count);
  Vector with(held.size());
  for (Index j = 0; j < count; ++j) {
    if (any_leads) {  // what joins two levels of the leading block is only in the factor
      with = model.factor.solve(to_dense(functions[j], held.size()));
    } else {
      with.tail(dense.rows()).setZero();
      for (const auto [position, weight] : functions[j])
        with.tail(dense.rows()) += weight * dense.col(position - leading);
    }
    for (Index i = 0; i < count; ++i) covariance(i, j) = dot(functions[i], with);
  }
  // A sandwich has no factor, and none of the absorbed effects.
  if (any_leads && is_robust(model.spec)) covariance.setConstant(kUndefined);
  return model.estimates.dispersion * covariance;
}

WaldTest wald_test(const ModelState& model, Maximum& maximum, const std::vector<bool>& in_use) {
  const Basis& basis = *model.basis;
  std::vector<SparseVector> functions;
  for (int column = 0; column < model.shape.size(); ++column) {
    if (!in_use[column]) functions.push_back({{column, 1 / basis.scale[column]}});
  }
  if (functions.size() > kMostTested) {
    refuse("A Wald test takes at most {} coefficients, and this one has {}. Use --test lrt.",
           kMostTested, functions.size());
  }
  for (const SparseVector& alias : maximum.aliases) {
    const SparseVector direction = basis.model_direction(model.shape, alias);
    if (std::ranges::any_of(direction, [&](const Entry& entry) { return !in_use[entry.index]; }))
      eliminate(functions, to_dense(direction, model.shape.size()));
  }
  WaldTest test{kUndefined, static_cast<double>(functions.size())};
  const auto runs_off = [&](const SparseVector& function) {
    return maximum.separation && maximum.separation->fate_of(function) != 0;
  };
  if (std::ranges::any_of(functions, runs_off)) return test;

  const Readout readout(model.shape, basis);
  for (SparseVector& function : functions) function = readout.of(function);
  if (!basis.blends.empty()) orthogonalise(functions, model.covariance);
  const Vector estimates = Vector::NullaryExpr(
      std::ssize(functions), [&](Index j) { return dot(functions[j], model.coefficients); });
  const Factor factor(BlockMatrix::of(covariance_of(model, functions)), {.least_ratio = 1e-12});
  if (factor.skipped().empty()) test.statistic = estimates.dot(factor.solve(estimates));
  test.functions = std::move(functions);
  return test;
}

/// In a mixed model the statistic is a sum of independent squared t, each with Satterthwaite's
/// degrees of freedom, and the F is the one that has its mean (Fai and Cornelius).
double denominator_df(const ModelState& model, const WaldTest& both, const WaldTest& rest) {
  const auto count = static_cast<Index>(both.df - rest.df);
  if (model.doubts.empty() || count < 1 || std::isnan(both.statistic + rest.statistic))
    return model.test_df();
  const auto side_by_side = [&](const WaldTest& test) {
    Matrix columns(model.basis->size(), std::ssize(test.functions));
    for (Index j = 0; j < columns.cols(); ++j)
      columns.col(j) = to_dense(test.functions[j], columns.rows());
    return columns;
  };
  const Matrix covariance = model.covariance.whole();
  const Matrix others = side_by_side(rest);
  Matrix own = side_by_side(both);
  own -= others *
         (Factor(BlockMatrix::of(covariance_of(model, rest.functions) / model.estimates.dispersion),
                 {})
              .whole_inverse() *
          Matrix(others.transpose() * Matrix(covariance * own)));
  const Spectrum spectrum(own.transpose() * Matrix(covariance * own));
  double mean = 0;
  double least = std::numeric_limits<double>::infinity();
  for (Index j = own.cols() - count; j < own.cols(); ++j) {
    const double df = model.test_df(to_sparse(own * spectrum.vectors.col(j)));
    mean += 1 / (1 - (2 / df));
    least = std::min(least, df);
  }
  return least > 2 ? 2 * mean / (mean - static_cast<double>(count)) : least;
}

}  // namespace linkfit
