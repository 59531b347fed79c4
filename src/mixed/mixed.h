#pragma once

#include <memory>
#include <optional>

#include "mixed/opening.h"
#include "mixed/spreads.h"
#include "solve/refit.h"

namespace linkfit::mixed {

/// An `Anchor` on a variance or a correlation, or without a spread on the dispersion.
struct SpreadAnchor {
  const Spread* spread;
  double at;
  double strength;

  [[nodiscard]] double value(const Effects& effects, const Parameters& parameters) const {
    if (spread == nullptr) return parameters.dispersion;
    return spread->smooth(effects[spread->grouping].coding, parameters.roots[spread->grouping],
                          parameters.dispersion);
  }
};

struct MixedMaximum {
  /// The coefficients, with their information at dispersion 1. Its value is the log-likelihood
  /// times the whole model's dispersion, as is a plain model's but for a constant.
  Maximum fixed;
  double log_lik = 0;
  Parameters parameters{};
  bool singular = false;  ///< some combination of a term's effects has no variance
  bool level = false;     ///< other variances fit as well
  /// For Satterthwaite's degrees of freedom in a linear model: how the covariance at dispersion 1
  /// changes along each of the variance parameters' independent errors.
  std::vector<Matrix> doubts{};
  std::shared_ptr<const Effects> effects{};
};

/// A problem with random effects in its layout.
class MixedProblem {
 public:
  /// The problem and its pass must outlive this. Refuses random effects that cannot be fitted.
  MixedProblem(const Problem& problem, Pass& pass, const std::vector<std::uint8_t>& kept,
               Method method);

  /// Throws `FitError`. Without `to_report`, only the log-likelihood and the estimates are found.
  [[nodiscard]] MixedMaximum maximise(Workers& workers, bool to_report = true) const;

  struct Change {
    Refit plan;
    std::optional<SpreadAnchor> anchor{};
    const Vector* y = nullptr;  ///< other responses, in the order of `rows`
    Opening opening = Opening::usual;
    int jolt = 0;  ///< if above 0, the seed of a random move from the opening
  };
  /// The maximum near that of the `whole` model. The value has the plan's anchors in it, and the
  /// log-likelihood has none.
  [[nodiscard]] MixedMaximum refit(const MixedMaximum& whole, const Change& change,
                                   Workers& workers) const;

  /// The effects for a draw from their posterior, given other coefficients.
  [[nodiscard]] std::shared_ptr<const Effects> draw(const MixedMaximum& whole,
                                                    const Vector& coefficients, Random& random,
                                                    Workers& workers) const;

  const Problem& problem;
  const Pass& pass;
  GroupedRows rows;
  Method method;

 private:
  [[nodiscard]] Maximum start_for(const Refit& plan, Workers& workers) const;
  [[nodiscard]] MixedMaximum best_of_openings(const Maximum& start, Change change, double unit,
                                              bool to_report, Workers& workers) const;
  [[nodiscard]] MixedMaximum climb(Maximum start, Roots roots, const Change& change, double unit,
                                   bool to_report, Workers& workers) const;
};

}  // namespace linkfit::mixed
