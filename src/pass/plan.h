#pragma once

#include <cstddef>
#include <vector>

#include "pass/basis.h"

namespace linkfit {

/// A linear combination of one predictor's columns, arranged for the kernels.
struct Combination {
  struct Table {
    int sparse;  ///< index into `Plan::Part::sparse`
    std::vector<double> of_cell;
  };
  std::vector<int> dense;  ///< indices into `Plan::Part::dense`
  std::vector<double> weights;
  std::vector<Table> tables;
};

/// A basis turned into the lists of columns that a block loads.
struct Plan {
  struct Dense {
    int group;  ///< -1 for a blend
    int cell;
    int column;
    int position;
    double centre;
    double scale;
  };
  struct Sparse {
    int group;
    double scale;
    std::vector<int> position_of_cell;  ///< -1 where there is none
  };
  /// Columns with a position come first, then the *silent* ones that only combinations read.
  struct Part {
    std::vector<Dense> dense;
    std::vector<Sparse> sparse;
    std::size_t dense_used = 0;
    std::size_t sparse_used = 0;
    std::vector<std::pair<std::size_t, Combination>> blends;  ///< by index into `dense`
    Combination limit;
  };

  /// Columns without a position are listed if the basis needs them, or if `with_silent`. An empty
  /// basis gives a plan for the response alone.
  Plan(const Shape& shape, BasisPtr basis, bool with_silent);

  /// Each predictor's part of a vector in solver coordinates. It lists every column in use.
  void arrange_solver(const Vector& solver, std::vector<Combination>& out) const;
  /// Each predictor's part of a vector in scaled coordinates, without its zeros.
  [[nodiscard]] std::vector<Combination> arrange_scaled(const SparseVector& scaled) const;

  const Shape& shape;
  BasisPtr basis;
  bool has_silent;
  std::vector<Part> parts;
};

}  // namespace linkfit
