#pragma once

// Sandwich estimates of the covariance, C M C, where C is the inverse information and M is the sum
// of the squared scores of independent units: rows, or clusters of rows.

#include "model/fitting.h"

namespace linkfit {

/// Whether the spec asks for a sandwich. Refuses a kind that doesn't exist.
bool is_robust(const Spec& spec);

/// Whether the note is one of a sandwich's, and so concerns the standard errors alone.
bool is_about_sandwich(const Note& note);

struct Sandwich {
  /// In solver coordinates, over the dispersion. Those of absorbed levels are undefined.
  BlockMatrix covariance;
  double clusters = kUndefined;
  std::vector<Note> notes{};
};

/// The sandwich that the fitting's spec asks for, at its maximum.
Sandwich sandwich_of(Fitting& fitting, const Maximum& maximum, const Estimates& estimates);

struct Meat {
  Matrix squares;
  std::size_t exact = 0;  ///< rows that pull the fit all the way, and so have no residual
};

/// What multiplies each row's squared score in `meat_of_rows`: 0 for a row that is fitted exactly.
Vector row_factors(const Block& block, const Family& family, const BlockMatrix& covariance,
                   int power);

/// Each row's squared score is divided by (1 - leverage)^`power`, since a row pulls the fit towards
/// itself.
Meat meat_of_rows(Pass& pass, const Family& family, const Point& point,
                  const BlockMatrix& covariance, int power);

/// Shows each cluster's value of the column, and its score in solver coordinates, in order.
using UseCluster = std::function<void(double key, const SparseVector& score)>;
void for_each_cluster(const Pass& pass, const Family& family, const Point& point, Workers& workers,
                      const UseCluster& use);

/// Shows the score of each cluster, or without clusters of each row, in solver coordinates and in
/// order. A row stands for `times` units.
void for_each_score(const Fitting& fitting, const Point& point, bool by_cluster,
                    const std::function<void(const SparseVector& score, double times)>& use);

}  // namespace linkfit
