#pragma once

// Keeping the basis well conditioned, and finding columns that depend on others.
//
// X'WX squares the condition number, so it cannot tell a column that is 1e-8 away from the others
// from one that is aliased. But it does give the regression on them well enough to subtract most of
// it. The pass then forms that residual, a *blend*, row by row, and its cross-products are accurate
// again. A few rounds give the accuracy of a QR decomposition at the price of ordinary passes.

#include <memory>
#include <vector>

#include "solve/problem.h"

namespace linkfit {

/// Below this share of its diagonal, a pivot has lost too many digits.
inline constexpr double kWeakPivot = 1e-7;

/// Mends the scale of columns that a glance misjudged, such as one that is seldom anything but
/// zero, given each position's largest value. False if there is none.
bool rescale_columns(const Shape& shape, const Vector& extent, Point& point);

/// Replaces the nearly collinear columns by blends, leaving the predictors as they are. False if
/// there is none.
bool blend_weak_columns(const Shape& shape, const BlockMatrix& information, Point& point,
                        double least_pivot = kWeakPivot);

/// Combinations of the basis's columns, in scaled coordinates, that have no information under
/// `Terms::unit`, or under `Terms::pinned` if there is a drift.
std::vector<SparseVector> null_space(const Problem& problem, const Basis& basis,
                                     const std::shared_ptr<const Drift>& drift = nullptr);

/// Takes a column out of use for each of the directions, the latest that can go, and moves the
/// point along the directions until those columns' coefficients are zero.
Point without(const Shape& shape, const std::vector<SparseVector>& directions, Basis basis,
              Vector scaled);

}  // namespace linkfit
