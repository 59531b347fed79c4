#pragma once

// Fitting a model, and what a fitted model can do.

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linkfit/control.h"
#include "linkfit/result.h"
#include "linkfit/spec.h"
#include "linkfit/table.h"

namespace linkfit {

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

struct Coefficient {
  std::string term;
  double estimate = kUndefined;  ///< undefined for an aliased column
  double std_error = kUndefined;
  double statistic = kUndefined;  ///< estimate / std_error
  double p_value = kUndefined;
  std::string level{};     ///< multinomial: the class that is set against the first
  double df = kUndefined;  ///< Satterthwaite's, in a linear mixed model
};

/// How much a coefficient varies between groups.
struct RandomEffect {
  std::string part;  ///< empty for the main formula, or `zero` or `dispersion`
  std::string group;
  std::string term;
  double std_dev;
  double levels;  ///< how many groups there are
};

struct RandomCorrelation {
  std::string part;
  std::string group;
  std::string term1;
  std::string term2;
  double correlation;
};

/// What a fit found. A number that does not apply to the model is `kUndefined`.
struct Estimates {
  std::vector<Coefficient> coefficients;
  std::vector<Coefficient> zero_coefficients;
  std::vector<Coefficient> dispersion_coefficients;
  std::vector<Coefficient> thresholds;  ///< ordinal: P(y <= k) = F(threshold k - x'beta)
  std::vector<RandomEffect> random_effects;
  std::vector<RandomCorrelation> random_correlations;
  double nobs = 0;
  int iterations = 0;
  double parameters = kUndefined;  ///< that the likelihood was maximised over
  /// Twice the log-likelihood lost against a model that fits each row exactly, at dispersion 1.
  double deviance = kUndefined;
  double null_deviance = kUndefined;  ///< of the intercept and the offset alone
  double df_residual = kUndefined;
  double df_null = kUndefined;
  double log_lik = kUndefined;  ///< maximised over the dispersion too
  double aic = kUndefined;
  double bic = kUndefined;
  /// phi in var(y) = phi V(mu) / weight: Pearson's statistic over `df_residual`, or 1 if fixed.
  double dispersion = kUndefined;
  /// What only some models have, such as `r_squared` or `theta`, under the names that JSON gives
  /// them.
  std::vector<NamedValue> extras;
  std::vector<Note> notes;
};

struct SummaryOptions {
  /// Adds exp(estimate) with its Wald interval: odds ratios or rate ratios.
  bool exponentiate = false;
  double level = 0.95;
};

struct PredictOptions {
  /// `response` (the mean of the whole response) or `link` (the linear predictor). Some models also
  /// have `count`, `zero`, `extra-zero`, `probability` or `quantile`.
  std::string type = "response";
  double level = 0.95;
  std::vector<std::string> keep{};  ///< columns of the data to show beside the predictions
  std::vector<double> quantiles{};  ///< the probabilities for `quantile`; default the median
  /// `confidence` holds the mean. `prediction` holds a new observation, and so needs the columns of
  /// `simulation_inputs`. `none` leaves out the errors too, which is faster.
  std::string interval = "confidence";
  /// With random effects. `own` (the default) adds the effects of each row's groups, and takes an
  /// unknown group as a new one. `new` is for groups never seen, whose variance joins the error.
  /// `none` is the population: a group whose effects are 0.
  std::string groups{};
  /// For a level of a factor that the fit did not see: `error` (the default), `missing` for no
  /// result, `reference` for that of the factor's first level, or `pooled` for that of the level
  /// which `pool()` made of the rare ones, and failing that of the first.
  std::string unseen{};
};

struct SimulateOptions {
  int draws = 1;
  std::uint64_t seed = 1;
  std::vector<std::string> keep{};
  /// With random effects. `new` (the default) draws each group's anew for each draw, `own` keeps
  /// the fitted ones, and `none` sets them to 0.
  std::string groups{};
};

struct SqlOptions {
  std::string dialect{};          ///< `postgresql`, `sqlite` or `duckdb`
  std::string type = "response";  ///< or `link`
  /// Of a multinomial or ordinal model: the class whose chance, or log-odds against the first, is
  /// wanted. Without one, the response is the likeliest class.
  std::optional<std::string> outcome{};
  std::string groups{};  ///< with random effects: `own` (the default) or `none`
  std::string unseen{};  ///< as in `PredictOptions`, but `missing` by default, and never `error`
};

/// One column's part in a linear predictor.
struct LinearTerm {
  std::string name;
  int predictor;
  double coefficient;  ///< always finite; 0 for an aliased column
  /// Under separation, the true coefficient is that plus this times a number that grows for ever.
  double drift;
};

struct ModelState;

/// A fitted model. It holds no data, and copies share their state.
class Model {
 public:
  explicit Model(std::shared_ptr<const ModelState> state) : state_(std::move(state)) {}

  [[nodiscard]] const Spec& spec() const;
  [[nodiscard]] const Estimates& estimates() const;
  [[nodiscard]] Result summary(const SummaryOptions& options = {}) const;
  /// The table `group_effects`: the likeliest value of each group's random effects, with its
  /// standard error given the other estimates.
  [[nodiscard]] Result group_effects() const;

  /// The columns that `predict` reads, with the kinds they had in the fit.
  [[nodiscard]] std::vector<Field> inputs(const std::string& groups = {}) const;
  /// The table `rows`, with `fit`, `std_error`, `lower` and `upper` for each row of `data`.
  [[nodiscard]] Result predict(const Source& data, const PredictOptions& options = {},
                               const Control& control = {}) const;

  /// The columns that `simulate` reads: also the weights, and the counts of `cbind`.
  [[nodiscard]] std::vector<Field> simulation_inputs(const std::string& groups = {}) const;
  /// The table `rows`, with new responses `draw_1`, `draw_2`... for each row of `data`, drawn at
  /// the estimates.
  [[nodiscard]] Result simulate(const Source& data, const SimulateOptions& options = {},
                                const Control& control = {}) const;

  /// The coefficients of all the tables, under names that tell them apart: `zero_x`,
  /// `dispersion_x`, and `CLASS:x` in a multinomial model.
  [[nodiscard]] std::vector<Coefficient> coefficients() const;
  /// The table `covariance`: their `term`, then a column for each.
  [[nodiscard]] Result covariance() const;
  /// The table `matrix`, with the main formula's columns for each row of `data`, and the table
  /// `columns`, with the number of each one's `term` (0 for the intercept).
  [[nodiscard]] Result matrix(const Source& data, const Control& control = {}) const;
  /// The table `rows`, for each row of the model's own data that was fitted: its `row` from 1,
  /// `response`, `weight`, `freq`, `linear_predictor` and `fitted` mean, with the `score` and
  /// `information` of that predictor at dispersion 1. Refuses other data.
  [[nodiscard]] Result fitted(const Source& data, const Control& control = {}) const;

  /// For a program that adds up the predictors itself.
  [[nodiscard]] std::vector<LinearTerm> linear_terms() const;
  /// The mean of each row, or the chance of each of its classes, from its predictors side by side.
  /// `drifts` has the same sums of `LinearTerm::drift`, and may be empty if those are all 0.
  [[nodiscard]] std::vector<double> means_at(std::span<const double> predictors,
                                             std::span<const double> drifts) const;

  /// One SQL expression of the columns `inputs`, whose value is the `fit` of `predict`. It is NULL
  /// in a row that `predict` leaves without a result.
  [[nodiscard]] std::string sql(const SqlOptions& options) const;

  /// The model as versioned JSON, which `load` reads.
  [[nodiscard]] std::string save() const;
  static Model load(std::string_view json);

  /// For linkfit's own layers: the type is not public.
  [[nodiscard]] const ModelState& state() const { return *state_; }

 private:
  std::shared_ptr<const ModelState> state_;
};

/// Throws `InputError` or `FitError`.
Model fit(const Spec& spec, const Source& data, const Control& control = {});

/// Which of a file's columns `fit` would read, so that a reader can skip the others. Throws
/// `InputError` if the spec names one that is not there.
std::vector<std::string> columns_used(const Spec& spec, const std::vector<std::string>& available);

std::string_view version();

}  // namespace linkfit
