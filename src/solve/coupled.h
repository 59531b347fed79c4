#pragma once

// Solves with a leading block whose levels are coupled (see pass/coupling.h). The major cells are
// eliminated, and conjugate gradients solve for the minor ones. Where the rows mix the levels well,
// the diagonal is preconditioner enough. Where that proves slow, each minor factor gets an
// approximate Cholesky factor of its graph, in which rows of one major cell are neighbours.

#include <cstdint>
#include <optional>
#include <vector>

#include "pass/coupling.h"
#include "solve/laplacian.h"

namespace linkfit {

/// Throws the `FitError` of an iteration that does not end.
[[noreturn]] void refuse_loose_factors();

class CoupledSolver {
 public:
  /// A position whose `diagonal` is zero is left out, and so is the last of each dependence. With
  /// three factors or more, some dependences are only found if it is `thorough`.
  CoupledSolver(Coupling coupling, const Vector& diagonal, bool thorough);

  /// Combinations of the positions that change no row.
  [[nodiscard]] const std::vector<SparseVector>& dependences() const { return dependences_; }

  struct Solutions {
    Matrix rows;
    Matrix residuals;
  };
  /// Solves for each row, and settles the preconditioner. Nothing if the block is indefinite.
  std::optional<Solutions> solve_rows(const Matrix& right);
  [[nodiscard]] Vector solve(const Vector& right) const;

 private:
  /// Several vectors, with a column for each cell.
  template <int Width>
  using Lanes = Eigen::Array<double, Width, Eigen::Dynamic>;
  template <int Width>
  struct Progress {
    Lanes<Width> solution;
    Lanes<Width> residual;                  ///< of the minor cells
    Eigen::Array<double, Width, 1> enough;  ///< a preconditioned square of the residual
  };
  enum class Outcome : std::uint8_t { solved, slow, indefinite };

  void leave_out(std::vector<SparseVector> dependences);
  void weigh_constants();
  void factor_graphs();
  bool find_dependences(std::uint64_t attempt);

  template <int Width>
  Lanes<Width> reduced_product(const Lanes<Width>& minor, Lanes<Width>& major_sums) const;
  template <int Width>
  Lanes<Width> precondition(const Lanes<Width>& residual) const;
  template <int Width>
  Progress<Width> begin(const Lanes<Width>& right) const;
  template <int Width>
  Outcome iterate(Progress<Width>& progress, int most_iterations) const;
  bool finish(Progress<kSweepWidth>& progress);

  Coupling coupling_;
  Index majors_;
  Index minors_;
  Lanes<1> diagonal_;  ///< this and its inverse are zero at a cell that is left out
  Lanes<1> inverse_;
  Lanes<1> minor_in_use_;
  std::vector<SparseVector> dependences_;
  /// For each minor factor, one over the information of a move of all its levels. Only the first
  /// level's rows resist that move, so the diagonal alone would find it late.
  std::vector<double> constant_inverses_;
  std::vector<Laplacian> graphs_;
};

}  // namespace linkfit
