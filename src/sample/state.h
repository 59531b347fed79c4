#pragma once

#include "linkfit/posterior.h"
#include "pass/evaluator.h"
#include "sample/mixing.h"
#include "sample/unknowns.h"

namespace linkfit {

/// The draws of chains that have mixed, one chain after the other.
struct Run {
  Matrix draws;  ///< a column for each; see `DrawLayout`
  Vector log_densities;
  Vector energies;
  Vector divergences;  ///< on the way to each draw
  int thinning = 1;    ///< iterations for each draw
  std::vector<Mixing> parameters;
};

/// All that a `Posterior` is.
struct PosteriorState {
  /// Its coefficients and effects are 0, so a pass gives the columns, the groups and the offsets.
  std::shared_ptr<const ModelState> model;
  DesignSpec design;  ///< which chose the rows
  SampleOptions options;
  ResultTable priors;
  std::vector<Unknown> parameters;
  Run run;
  /// The likelihood of the fixed part of the first draw, which other columns would change.
  double witness = 0;

  [[nodiscard]] double witness_of(Evaluator& rows) const {
    return rows
        .evaluate({.ask = Ask::value,
                   .basis = model->basis,
                   .coefficients = run.draws.col(0).head(model->basis->size())})
        .value;
  }
  /// With a column for each chain.
  [[nodiscard]] Matrix by_chain(const Unknown& unknown) const {
    return values_of(unknown, *model, run.draws).reshaped(options.draws, options.chains);
  }
};

/// Notes in `unknown_terms` the priors that the model has no term for, and refuses them if that is
/// null.
Posterior sample(const Spec& given, const DesignSpec& design, const Source& data,
                 const SampleOptions& options, const Control& control,
                 std::vector<std::string>* unknown_terms);

}  // namespace linkfit
