#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "solve/pacing.h"
#include "solve/probe.h"

namespace linkfit {

/// Newton's method with a line search.
///
/// It stops on a step's *reach*: about the most that the step moves any row's predictor. The
/// decrement alone would not do, since it also vanishes when coefficients run off for ever. A small
/// reach proves that the maximum exists, and bounds the change in the information between the last
/// pass and the maximum, and so the error of the standard errors.
class Newton {
 public:
  struct Goal {
    double reach = 0;
    /// A decrement that is enough whatever the reach. It is for problems that are known to have an
    /// interior maximum, so the climb doesn't stop to report a drift or a block.
    double decrement = 0;
    /// The last pass gives the information to report. Otherwise only the point and value matter.
    bool to_report = true;
    /// The problem is a stand-in, on which the basis is not judged.
    bool provisional = false;
    int most_iterations = 1000;
  };
  enum class Stop : std::uint8_t {
    converged,
    flat,      ///< nothing more can be gained, yet some direction has next to no information
    drifting,  ///< the likelihood levels off while the steps stay long; `climb` can go on
    blocked,   ///< steps keep leaving the region where the model is valid; it can go on
    stalled,
  };

  Newton(const Shape& shape, Probe probe)
      : probe_(std::move(probe)), pacing_(static_cast<double>(shape.groups.size())) {}

  /// Evaluates the point, which must follow any change of it or of the problem. False if the model
  /// is not valid there.
  bool begin(const Problem& problem, const Goal& goal);
  /// The same after a climb on a `sample`. If information is dear, the sample's serves for a while.
  bool begin_after(const Problem& sample, const Problem& problem, const Goal& goal);
  Stop climb(const Problem& problem, const Goal& goal);
  /// Takes the last step of a climb, without a pass.
  void finish(const Problem& problem);

  /// From now on, bends the steps of factors' levels (see bend.h), if the problem calls for it.
  void learn_bend(const Problem& problem);

  [[nodiscard]] Probe& probe() { return probe_; }
  [[nodiscard]] const Vector& step() const { return step_; }
  [[nodiscard]] double reach() const { return reach_; }
  /// The last step was cut short by the bounds of the model.
  [[nodiscard]] bool at_bounds() const { return blocked_steps_ > 0; }
  [[nodiscard]] int iterations() const { return iterations_; }

 private:
  /// A step and the fall in the score over it, which correct a stale information (as in L-BFGS).
  struct Secant {
    Vector step;
    Vector fall;
  };

  void choose_step(const Problem& problem);
  void rein_in(const Problem& problem);
  void measure_step(const Problem& problem);
  [[nodiscard]] Request next_request(const Problem& problem, const Goal& goal, bool settled) const;
  [[nodiscard]] Request fresh_request(const Problem& problem) const;
  [[nodiscard]] bool bends(const Problem& problem) const;
  bool search_line(const Problem& problem, const Goal& goal, Request request);
  bool take(const Problem& problem, const Goal& goal, Request request);
  void absorb(const Problem& problem, const Goal& goal, Request request);
  [[nodiscard]] double rounding(const Problem& problem) const;

  Probe probe_;
  /// The last observed information, while the probe holds one that is only for reporting.
  std::optional<Factor> steering_;
  Pacing pacing_;
  std::vector<Secant> secants_;
  double stale_scale_ = 1;  ///< of the inverse, when the factor comes from a sample
  bool fresh_ = false;      ///< the factor belongs to the point
  bool reportable_ = false;

  Vector step_;
  double decrement_ = 0;
  double reach_ = 0;
  double free_reach_ = 0;    ///< of the predictors without a unit
  double sparse_reach_ = 0;  ///< of the sparse groups
  double steepness_ = 0;     ///< d log(information) / d eta, where steps are bent
  double radius_ = 10;       ///< the longest such reach to try

  int iterations_ = 0;
  int level_steps_ = 0;    ///< in a row, that were about as long as the one before
  int idle_steps_ = 0;     ///< in a row, that promised no gain that a double could show
  int blocked_steps_ = 0;  ///< in a row, that were cut short by the model's bounds
  int next_suspicion_ = 0;
  int patience_ = 2;
};

}  // namespace linkfit
