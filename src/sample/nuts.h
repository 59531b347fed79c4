#pragma once

#include <array>
#include <functional>
#include <optional>

#include "base/random.h"
#include "sample/metric.h"

namespace linkfit {

/// Fills the vector with independent standard normal draws.
void fill_normal(Vector& values, Random& random);

struct Transition {
  bool divergent = false;
  int depth = 0;  ///< doublings tried
  int leapfrogs = 0;
  double acceptance = 0;  ///< the mean of min(1, exp(-energy error)) over the leapfrogs
  double energy = 0;
  double log_density = 0;
};

/// One chain of the no-U-turn sampler (Hoffman and Gelman 2014), with multinomial sampling and the
/// generalised criterion (Betancourt 2017). It expects a target near the standard normal, and
/// learns a metric only if that proves wrong.
class Chain {
 public:
  static constexpr int kMostDepth = 10;
  static constexpr int kShortWarmUp = 100;
  static constexpr int kLongWarmUp = 1000;
  using Tick = std::function<void()>;

  /// The objective must outlive the chain, and is refused unless it is finite at the start. A draw
  /// from the standard normal is a better start than the mode.
  Chain(Objective& log_density, Vector start, Random random);

  /// Tunes the chain for at least `iterations`, and up to `kLongWarmUp` while the metric is poor.
  /// Returns the number taken. `tick` follows each, and may throw. A later call goes on from the
  /// position and metric in hand. The target is by default 0.85, or lower for a near-normal
  /// density.
  int warm_up(int iterations = kShortWarmUp, std::optional<double> target_acceptance = {},
              const Tick& tick = {});
  Transition step();

  [[nodiscard]] const Vector& position() const { return position_; }

 private:
  struct Point {
    Vector position;
    Vector gradient;
    double log_density = 0;
    double energy = 0;
  };
  struct End {
    Point point;
    Vector momentum;
  };
  /// A stretch of trajectory, and the point drawn from it.
  struct Tree {
    Vector first;  ///< the momenta at its ends, in the order of growth
    Vector last;
    Vector sum;  ///< of all its momenta
    Point drawn;
    double log_weight = 0;

    void begin_at(const End& end, double start_energy);
    /// Joins on the stretch that follows, which is spoilt. False if the whole makes a U-turn.
    bool join(Tree& next, bool favour_next, Random& random);
  };

  void refresh_momentum();
  void leapfrog(End& end, double step);
  /// Takes 2^depth steps from the front. False if they diverge or hold a U-turn.
  bool grow(Tree& tree, int depth, double step, Transition& transition);
  [[nodiscard]] bool is_long_enough(int depth) const;

  void guess_step_size();
  [[nodiscard]] double usual_acceptance() const;
  /// True if the metric fits the window. Otherwise takes the window's, with a new step size.
  bool review_metric(const DrawWindow& window, bool glance);

  Rescaled target_;
  Random random_;
  Vector position_;  ///< in the caller's coordinates; all else is in the target's
  Point current_;
  End front_;  ///< the end that grows
  End back_;
  Tree whole_;
  std::array<Tree, kMostDepth + 1> spare_;  ///< by depth; each is allocated when first reached
  double step_size_ = 1;
  bool near_normal_ = false;  ///< warm-up found the target close to the standard normal
  bool rotates_ = false;      ///< and very close; see `leapfrog`
  bool wary_ = false;         ///< the caller asked for short steps
};

}  // namespace linkfit
