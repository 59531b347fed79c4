#pragma once

#include <cstdint>

#include "solve/pacing.h"
#include "solve/steering.h"
#include "solve/watch.h"

namespace linkfit {

/// Newton's method with a line search.
///
/// It stops on a step's reach (see step.h). The decrement alone would not do, since it also
/// vanishes when coefficients run off for ever. A small reach proves that the maximum exists, and
/// bounds the change in the information between the last pass and the maximum, and so the error of
/// the standard errors.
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
  [[nodiscard]] const Step& step() const { return step_; }
  /// The last step was cut short by the bounds of the model.
  [[nodiscard]] bool at_bounds() const { return watch_.at_bounds(); }
  [[nodiscard]] int iterations() const { return iterations_; }

 private:
  [[nodiscard]] Request fresh_request(const Problem& problem) const;
  [[nodiscard]] Request next_request(const Problem& problem, const Goal& goal, bool settled) const;
  bool start_with(const Problem& problem, const Goal& goal, Request request);
  bool search_line(const Problem& problem, const Goal& goal, Request request);
  [[nodiscard]] bool is_progress(const Problem& problem, double gain, double length) const;
  /// Takes in the probe's new sums, which answered the request.
  void absorb(const Problem& problem, const Goal& goal, Request request);
  [[nodiscard]] bool bends(const Problem& problem) const;

  Probe probe_;
  Steering steering_;
  Pacing pacing_;
  Watch watch_;
  Step step_;
  bool fresh_ = false;        ///< the curvature in hand is that of the point
  bool reportable_ = false;   ///< the probe's information is the one to report
  double steepness_ = 0;      ///< of bent steps; 0 if they are not bent
  bool bend_failed_ = false;  ///< since the last beginning: a sample says little about more rows
  double radius_ = 10;        ///< the longest free reach to try
  int iterations_ = 0;
};

}  // namespace linkfit
