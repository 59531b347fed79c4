#pragma once

// Separation: a direction in which the likelihood rises for ever, so that no maximum exists.
//
// The steps of a fit that drifts only say where to look. The verdict rests on two proofs. Some
// margins are pinned, and among the directions that leave those alone, one is found that raises
// every other margin: those rows are separated. The fit then goes on with them at their limit, and
// its convergence proves that no other row is.

#include <optional>
#include <vector>

#include "solve/cone.h"
#include "solve/step.h"

namespace linkfit {

class Separation {
 public:
  /// Looks for separation where the probe's `step` leads. If there is more of it than the probe's
  /// basis has, moves the probe to the limit.
  /// With `take_step` it goes there from the end of the step, which saves a pass.
  static std::optional<Separation> find(const Problem& problem, Probe& probe, const Step& step,
                                        bool take_step);

  /// What becomes of a linear function of the model's coefficients: 0 if it stays finite, an
  /// infinity if it must run off that way, and NaN if the data leave its sign open.
  [[nodiscard]] double fate_of(const SparseVector& model);

 private:
  /// Directions that share constraints. Most separation splits into many parts of one direction.
  struct Part {
    std::vector<int> directions;
    Cone cone;
  };

  void split(int directions, const std::vector<std::pair<SparseVector, double>>& margins);

  std::vector<Part> parts_;
  std::vector<std::pair<int, int>> place_of_direction_;  ///< its part, and its index there
  std::vector<SparseVector> moves_of_column_;            ///< by direction, in model coordinates
};

}  // namespace linkfit
