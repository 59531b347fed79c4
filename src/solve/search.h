#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "solve/maximise.h"
#include "solve/newton.h"

namespace linkfit {

/// Newton's method, with the remedies for a maximum that is not an interior point.
class Search {
 public:
  /// `newton` has begun. The problem must outlive the search.
  Search(const Problem& problem, const Newton::Goal& goal, Newton newton);

  /// Throws `FitError` if no maximum that can be trusted is reached.
  void run();
  [[nodiscard]] double value() { return newton_.probe().sums.value; }
  /// Either of these ends the search. A summit has no covariance.
  Maximum result();
  Maximum summit();

 private:
  void begin(const Problem& problem);
  bool go_to_limit();
  [[nodiscard]] bool has_bounds() const { return bounds_.lower + bounds_.upper > 0; }
  [[nodiscard]] bool barrier_may_help() const { return has_bounds() && !followed_barrier_; }
  /// Follows the maxima of ever weaker barriers. False if that showed more separation, and
  /// the search must go on.
  bool follow_barrier();

  const Problem& problem_;
  Newton::Goal goal_;
  Barrier bounds_;
  Newton newton_;
  Point roomy_;  ///< where the climb began
  std::optional<Separation> separation_;
  bool followed_barrier_ = false;
  Edge edge_ = Edge::none;
};

/// Climbs from the start, and from its alternatives while the value is below `enough`. With many
/// rows a maximum has no rivals worth the search, so they are only tried if none is reached.
std::unique_ptr<Search> best_search(const Problem& problem, const Newton::Goal& goal, Start start,
                                    const std::vector<bool>& in_use, double enough);

}  // namespace linkfit
