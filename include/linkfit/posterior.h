#pragma once

// Bayesian fits: draws from the posterior of any model that has a likelihood.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "linkfit/model.h"

namespace linkfit {

struct SampleOptions {
  /// Each is `TERM=PRIOR`, as in `Time=normal(0, 2.5)`, on the parameter as it is printed. A prior
  /// alone is for each of the main formula's slopes. The others are scaled to the data.
  std::vector<std::string> priors{};
  int chains = 4;
  int draws = 1000;  ///< that are kept, from each chain
  std::uint64_t seed = 1;
};

struct PosteriorOptions {
  double level = 0.95;  ///< of the intervals, which have equal tails
};

struct PosteriorState;

/// Draws whose chains have mixed. It holds no data, and copies share their state.
class Posterior {
 public:
  explicit Posterior(std::shared_ptr<const PosteriorState> state) : state_(std::move(state)) {}

  [[nodiscard]] const Spec& spec() const;
  /// The tables `posterior` and `priors`.
  [[nodiscard]] Result summary(const PosteriorOptions& options = {}) const;
  /// The table `group_effects`, with the columns of `posterior`.
  [[nodiscard]] Result group_effects(const PosteriorOptions& options = {},
                                     const Control& control = {}) const;
  /// The table `draws`: `.chain` and `.iteration`, each parameter and group effect, then the
  /// sampler's `lp__`, `energy__` and `divergent__`.
  [[nodiscard]] Result draws() const;

  /// As in `Model`.
  [[nodiscard]] std::vector<Field> inputs(const std::string& groups = {}) const;
  [[nodiscard]] std::vector<Field> simulation_inputs(const std::string& groups = {}) const;
  /// As in `Model`, with the posterior's mean, standard deviation and quantiles.
  [[nodiscard]] Result predict(const Source& data, const PredictOptions& options = {},
                               const Control& control = {}) const;
  /// As in `Model`, with other parameters for each draw. By default a row keeps its own groups.
  [[nodiscard]] Result simulate(const Source& data, const SimulateOptions& options = {},
                                const Control& control = {}) const;

  /// How well each row is predicted from the others: `elpd_loo`, and the table `rows`. Refuses data
  /// other than those that were sampled from.
  [[nodiscard]] Result loo(const Source& data, const Control& control = {}) const;

  /// For linkfit's own layers: the type is not public.
  [[nodiscard]] const PosteriorState& state() const { return *state_; }

 private:
  std::shared_ptr<const PosteriorState> state_;
};

/// Runs on until the chains have mixed, and throws `FitError` if they don't.
Posterior sample(const Spec& spec, const Source& data, const SampleOptions& options = {},
                 const Control& control = {});

/// Ranks models by how well they predict a row that is left out (PSIS-LOO).
Result compare(std::span<const Posterior> posteriors, const Source& data,
               const Control& control = {});
/// The same after sampling each on the rows that all of them can use. A prior is for the models
/// that have its term.
Result compare(std::span<const Spec> specs, const Source& data, const SampleOptions& options,
               const Control& control);

}  // namespace linkfit
