#pragma once

// All that a solver knows of the data: it sends a `Request`, and gets `Sums` over the rows. Both
// are plain values, so the rows may be anywhere.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "family/family.h"
#include "pass/basis.h"

namespace linkfit {

enum class Ask : std::uint8_t {
  response,           ///< `Sums::response`
  constant,           ///< `Sums::constant`, at `Request::log_dispersion`
  numbers,            ///< `Sums::numbers`
  value,              ///< the totals, without a score
  score,              ///< the totals and the score
  rough_information,  ///< also the information, good to single precision, and the extents
  information,        ///< the same in double precision
  open_margins,       ///< `Sums::margins`
};

/// The function of each row whose value, score and information are added up.
enum class Terms : std::uint8_t {
  likelihood,
  start,   ///< least squares towards the guesses of `Request::start`
  repair,  ///< least squares that pulls in the rows whose predictor is out of bounds
  unit,    ///< an information of 1 in each row: X'X
  pinned,  ///< an information of 1 for each margin that `Request::drift` doesn't show to be open
};

/// One run of `run` rows from each `period` rows. The default is all the rows.
struct Sample {
  std::size_t run = 1;
  std::size_t period = 1;

  [[nodiscard]] bool whole() const { return run >= period; }
};

/// Where a fit that does not converge stands and is heading, in scaled coordinates.
struct Drift {
  SparseVector point;
  SparseVector step;
  double least_move = 0;  ///< a margin that the step raises by this much may be running off
  /// For `Ask::open_margins`: the directions that move no pinned margin.
  std::vector<SparseVector> directions{};
};

/// `share` times the log-determinant of the first predictor's information, whose inverse this is.
struct Penalty {
  double share;
  BlockMatrix covariance;
};

/// Keeps means off their bounds: each row's value gains `lower` log(mu) + `upper` log(1 - mu).
struct Barrier {
  double lower = 0;
  double upper = 0;
};

struct Request {
  Ask ask = Ask::information;
  Terms terms = Terms::likelihood;
  Curvature curvature = Curvature::observed;
  BasisPtr basis{};
  Vector coefficients{};  ///< in solver coordinates
  Sample sample{};
  std::shared_ptr<const Start> start{};
  Barrier barrier{};
  double log_dispersion = 0;
  std::shared_ptr<const Drift> drift{};
  std::shared_ptr<const Penalty> penalty{};  ///< its derivative joins the score
};

struct Sums {
  double value = 0;    ///< not finite if some row has no valid distribution
  double pearson = 0;  ///< of the first predictor; with `Curvature::reported`
  bool finite_predictors = true;
  /// For each predictor, the sums of |w| and of |w| eta^2, with w a row's information.
  Vector weight{};
  Vector magnitude{};
  Vector score{};
  BlockMatrix information{};
  Vector extent{};  ///< the largest absolute value in each position's column

  ResponseSummary response{};
  Taylor constant{};
  /// For each of the shape's groups, the product of its numbers in each row.
  std::vector<std::vector<double>> numbers{};
  /// The distinct ways in which `Drift::directions` move an open margin, scaled to a largest entry
  /// of 1, each with the least factor that any row had.
  std::vector<std::pair<SparseVector, double>> margins{};
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual Sums evaluate(const Request& request) = 0;
};

/// Roughly, the processor cycles that a row takes in each kind of pass.
struct PassCost {
  PassCost(const Shape& shape, const Basis& basis);
  [[nodiscard]] double of(Ask ask) const;
  [[nodiscard]] bool rough_pays() const { return rough < 0.85 * exact; }

  double score;
  double rough;
  double exact;
};

}  // namespace linkfit
