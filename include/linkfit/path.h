#pragma once

// Penalised fits over a range of lambdas, and the choice of one by cross-validation. `ElasticNet`
// in spec.h states the objective.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "linkfit/model.h"

namespace linkfit {

struct PathOptions {
  /// In any order, which the results keep. Without them, `steps` lambdas go evenly in their logs
  /// from the first that lets a coefficient in down to `min_ratio` of it, or until the fit levels
  /// off.
  std::vector<double> lambdas{};
  std::optional<int> steps{};         ///< default 100
  std::optional<double> min_ratio{};  ///< default 1e-4, or 0.01 with more columns than rows
  /// Cross-validates. Each fold's knots, centres and scales come from the other folds alone.
  std::optional<int> folds{};
  std::string group{};  ///< rows with the same value in this column share a fold
  std::uint64_t seed = 1;
  /// `min` (the default) takes the lambda of least held-out deviance, and `1se` the largest that is
  /// within a standard error of that.
  std::string choose{};
};

struct PathStep {
  double lambda;
  double deviance;
  double objective;
  int nonzero;  ///< coefficients, not counting the intercept
  /// With folds: the held-out deviance for each unit of weight, and its standard error.
  double cv_deviance = kUndefined;
  double cv_std_error = kUndefined;
};

struct PathState;

/// It holds no data, and copies share their state.
class Path {
 public:
  explicit Path(std::shared_ptr<const PathState> state) : state_(std::move(state)) {}

  [[nodiscard]] const std::vector<PathStep>& steps() const;
  [[nodiscard]] const std::vector<std::string>& terms() const;
  /// One for each of the terms, on the scale of the data.
  [[nodiscard]] std::vector<double> coefficients(std::size_t step) const;
  /// The step that the folds chose, or the only one.
  [[nodiscard]] std::optional<std::size_t> chosen() const;
  /// By default the chosen one. Refuses if there is none.
  [[nodiscard]] Model model(std::optional<std::size_t> step = {}) const;
  [[nodiscard]] const std::vector<Note>& notes() const;

  /// The tables `steps`; `coefficients`, with those of the chosen model that are not 0; and
  /// `estimates`, with every step's. If `nested`, the list `path` takes the place of the last, and
  /// has the zeros too.
  [[nodiscard]] Result summary(bool nested = false) const;

  /// For linkfit's own layers: the type is not public.
  [[nodiscard]] const PathState& state() const { return *state_; }

 private:
  std::shared_ptr<const PathState> state_;
};

/// The spec's penalty, or else the lasso, at each lambda. Its own lambda plays no part. Throws
/// `InputError` or `FitError`.
Path path(const Spec& spec, const Source& data, const PathOptions& options = {},
          const Control& control = {});

}  // namespace linkfit
