#pragma once

// The questions that can be asked of a model and its data.
//
// Each function fits the spec, does its work on the same rows, and returns a `Result` with the keys
// of the command of the same name. An option that is an empty string takes the default that suits
// the model. All throw `InputError` where the question has no meaning for the model, `FitError`
// where no trustworthy answer is reached, and `Interrupted`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "linkfit/model.h"

namespace linkfit {

struct AnovaOptions {
  /// Which other terms each one is tested after. 1: those before it. 2: those that don't contain
  /// it. 3: all, with a main effect averaged over the levels of the factors it interacts with.
  int type = 1;
  /// `lrt`, the fall in deviance; `f`, that over its degrees of freedom, which allows for an
  /// estimated dispersion; `rao`, the score test; or `wald`, which alone can use robust errors.
  std::string test{};
};

/// A test for each term.
Result anova(const Spec& spec, const Source& data, const AnovaOptions& options = {},
             const Control& control = {});

struct Drop1Options {
  std::string test{};  ///< as in `AnovaOptions`
};

/// The fit without each term's columns as they are coded, with its AIC and a test. Unlike
/// `anova`'s, the row of a term that another contains depends on the reference levels.
Result drop1(const Spec& spec, const Source& data, const Drop1Options& options = {},
             const Control& control = {});

struct ConfintOptions {
  /// `profile`: the values that a likelihood-ratio test would not reject. `wald`: the estimate plus
  /// or minus a multiple of its error. `bootstrap`: from the estimates on resampled data.
  std::string method{};
  double level = 0.95;
  bool exponentiate = false;  ///< adds the limits of odds ratios or rate ratios
  std::string resample{};     ///< `rows`, `clusters` or `parametric`
  /// `percentile`, or `bca`, which corrects the percentiles for bias and skew.
  std::string interval{};
  std::optional<int> draws{};  ///< default 2000. Any of these three implies a bootstrap.
  std::uint64_t seed = 1;
};

/// An interval for each coefficient and parameter.
Result confint(const Spec& spec, const Source& data, const ConfintOptions& options = {},
               const Control& control = {});

struct PermuteOptions {
  int draws = 9999;
  std::uint64_t seed = 1;
};

/// A permutation test for each term, after those that don't contain it.
Result permute(const Spec& spec, const Source& data, const PermuteOptions& options = {},
               const Control& control = {});

struct BoxcoxOptions {
  double level = 0.95;
};

/// The power lambda for which (y^lambda - 1) / lambda best follows a linear model.
Result boxcox(const Spec& spec, const Source& data, const BoxcoxOptions& options = {},
              const Control& control = {});

struct ResidualsOptions {
  std::uint64_t seed = 1;  ///< for the quantile residuals of a discrete or censored response
  std::vector<std::string> keep{};
};

/// The residuals, leverage and influence of each row that was fitted.
Result residuals(const Spec& spec, const Source& data, const ResidualsOptions& options = {},
                 const Control& control = {});

/// Fits each model to the rows that all of them can use, and ranks them by AIC. A model that nests
/// the one before it is tested against that one.
Result compare(std::span<const Spec> specs, const Source& data, const Control& control = {});
/// The same for models as they were fitted, which must have seen the same rows.
Result compare(std::span<const Model> models);
/// Models with their data. They are fitted again only if they can't be compared as they are.
Result compare(std::span<const Model> models, const Source& data, const Control& control = {});

struct SelectOptions {
  std::optional<int> size{};  ///< exactly this many terms
  std::string method{};       ///< `exhaustive` or `stepwise`; by default the first, up to 20 terms
  std::string criterion = "aic";  ///< or `bic`
  int best = 10;                  ///< how many models to list
};

/// The best subsets of the main formula's terms. None has an interaction without its parts.
Result select(const Spec& spec, const Source& data, const SelectOptions& options = {},
              const Control& control = {});

struct ValidateOptions {
  std::optional<int> folds{};  ///< default 10, or as many as there are rows or groups
  /// Rows with the same value in this column share a fold. The default is the spec's `cluster`.
  std::string group{};
  std::uint64_t seed = 1;
  /// For a level that a fold's model has not seen: as in `PredictOptions`; default `pooled`.
  std::string unseen{};
  bool predictions = false;  ///< adds the table `rows`, with each row's fold and prediction
};

/// How well the model predicts rows that it was not fitted to. Each fold is predicted by the model
/// of all the others, which learns its knots, scales and levels from those alone.
Result validate(const Spec& spec, const Source& data, const ValidateOptions& options = {},
                const Control& control = {});

struct GridAxis {
  std::string term;  ///< a coefficient's name
  double from;
  double to;
  double step;

  /// From `TERM=FROM:TO:STEP`.
  static GridAxis parse(const std::string& text);
};

struct SurfaceOptions {
  std::vector<GridAxis> grid{};  ///< by default two coefficients, four standard errors each way
};

/// The log-likelihood over a grid of some coefficients, with the others at their best.
Result surface(const Spec& spec, const Source& data, const SurfaceOptions& options = {},
               const Control& control = {});

struct EffectsOptions {
  /// The mean response at each level of this column, with numbers at their means and the levels of
  /// other factors weighted equally on the link scale.
  std::string means{};
  std::string within{};  ///< does so at each level of this column
  bool pairs = false;    ///< compares the means two by two
  /// `difference`, `ratio` or `odds-ratio`; by default the one that the link makes constant.
  std::string contrast{};
  std::string adjust{};  ///< for the number of pairs: `tukey` (the default), `holm` or `none`
  /// In place of means: the change in the mean response with each variable, averaged over the rows.
  bool slopes = false;
  double level = 0.95;
};

Result effects(const Spec& spec, const Source& data, const EffectsOptions& options,
               const Control& control = {});

}  // namespace linkfit
