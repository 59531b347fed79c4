#pragma once

#include <string>
#include <vector>

#include "analysis/settings.h"
#include "linkfit/analysis.h"
#include "model/question.h"

namespace linkfit {

/// One marginal mean.
struct Mean {
  std::string within;
  std::string outcome;  ///< the class, where the mean is the chance of one
  std::string level;
  Prediction value{};
  SparseVector gradient{};  ///< of the mean in the solver's coefficients; empty if it has no error
};

/// For each level of `within` (an index of the inputs, if any), each class, and each level of
/// `focal`, which varies fastest.
std::vector<Mean> marginal_means(const Study& study, const Inputs& inputs, const Question& question,
                                 std::size_t focal, std::optional<std::size_t> within,
                                 double level);

/// The columns that say which group and class a row is of, where there are any.
std::vector<ResultColumn> group_columns(const std::vector<const Mean*>& rows,
                                        const EffectsOptions& options);

/// Adds the table `pairs`, which compares the means in each run of `levels`.
void add_pairs(const Study& study, const std::vector<Mean>& means, std::size_t levels,
               const EffectsOptions& options, Result& result);

/// Adds the table `slopes`.
void add_slopes(const Study& study, const Inputs& inputs, const Question& question, double level,
                Result& result);

}  // namespace linkfit
