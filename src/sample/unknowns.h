#pragma once

// What a posterior is about, under the names that users see.

#include <span>
#include <string>
#include <vector>

#include "mixed/spreads.h"
#include "model/state.h"

namespace linkfit {

/// Where one draw has its numbers. First come the solver's coefficients and the log of the
/// dispersion, if there is one, which together are the *fixed* part. Then each grouping's root,
/// column by column, and its effects as `Structure` keeps them. Roots are on the scale of the
/// effects, whatever the dispersion.
struct DrawLayout {
  explicit DrawLayout(const ModelState& model);

  [[nodiscard]] Index fixed() const { return coefficients + (has_dispersion ? 1 : 0); }
  [[nodiscard]] double dispersion(const double* draw) const {
    return has_dispersion ? std::exp(draw[coefficients]) : 1;
  }

  Index coefficients;
  bool has_dispersion;
  std::vector<Index> roots;  ///< where each grouping's starts
  std::vector<Index> effects;
  Index size;
};

/// One number that is reported.
struct Unknown {
  std::string name;
  /// It is the transform of this sum over a draw, or else a spread. With neither, it is aliased.
  SparseVector function{};
  Predictor::Transform transform = Predictor::Transform::none;
  std::optional<mixed::Spread> spread{};
  bool is_threshold = false;

  [[nodiscard]] bool is_aliased() const { return function.empty() && !spread; }
};

/// The coefficients in the order of `parameters_of`, then the dispersion, then the spreads.
std::vector<Unknown> parameters_of(const ModelState& model);
/// In the order of `group_table`.
std::vector<Unknown> effects_of(const ModelState& model);

/// `draws` has a column for each.
Vector values_of(const Unknown& unknown, const ModelState& model, const Matrix& draws);

}  // namespace linkfit
