#pragma once

// The posterior, in coordinates without bounds. A point has a draw's fixed part, with the logs of
// the gaps between ordered thresholds in their place; then the numbers of `Covariances`. Those are
// its *head*. The z of `Transport` follow.

#include <optional>

#include "sample/centring.h"
#include "sample/constants.h"
#include "sample/covariances.h"
#include "solve/objective.h"

namespace linkfit {

/// What the chains share. The arguments must outlive it.
struct Landscape {
  /// Finds the mode of the head, and its curvature. `rows` is null without random effects.
  Landscape(const ModelState& model, const Pass& pass, const mixed::GroupedRows* rows,
            const Beliefs& beliefs, Vector start, Workers& workers);

  const ModelState& model;
  const Pass& pass;
  const mixed::GroupedRows* rows;
  const Beliefs& beliefs;
  DrawLayout layout;
  std::vector<Index> rising;  ///< the positions of the thresholds after the first
  std::optional<Covariances> covariances;
  std::optional<Centring> centring;
  /// The head is close to `centre + axes * x` for a standard normal x.
  Vector centre;
  Matrix axes;

  [[nodiscard]] Vector fixed_of(const Vector& point) const;

 private:
  Matrix expand(Workers& workers);
};

/// For one thread.
class Density final : public Objective {
 public:
  Density(const Landscape& landscape, Workers& workers);

  /// A point that is only a head has a z of 0. That gives nearly Laplace's approximation.
  double evaluate(const Vector& point, Vector& gradient) override;
  /// See `DrawLayout`.
  [[nodiscard]] Vector draw_at(const Vector& point);

 private:
  double place_effects(const Vector& point, const Vector& fixed);
  double read_rows(const Vector& coefficients, Vector& score);

  const Landscape& land_;
  Pass pass_;
  Constants constants_;
  std::optional<mixed::Conditional> conditional_;
  std::optional<Transport> transport_;
  mixed::Roots roots_;
  Vector z_;
  std::optional<Sums> at_centre_;  ///< of a likelihood that is quadratic
};

}  // namespace linkfit
