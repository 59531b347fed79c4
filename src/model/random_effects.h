#pragma once

// What a fit says of its random effects.

#include <vector>

#include "mixed/mixed.h"
#include "model/state.h"

namespace linkfit {

/// How the spec's random effects are to be integrated out. Refuses options that don't go with them.
mixed::Method method_for(const Spec& spec, const Shape& shape, const Family& family);

/// The measures of fit, without coefficients or notes.
Estimates mixed_measures(const mixed::MixedProblem& problem, const mixed::MixedMaximum& maximum,
                         bool power_estimated);

/// Fills in the estimates' `random_effects` and `random_correlations`.
void add_spreads(ModelState& model);

std::vector<Note> mixed_notes(const ModelState& model, const mixed::MixedMaximum& maximum);

/// The tables of standard deviations and correlations, for each formula that has some.
std::vector<ResultTable> spread_tables(const ModelState& model);

/// The table `group_effects`.
ResultTable group_table(const ModelState& model);
/// Its first columns, which name the effects.
ResultTable group_labels(const ModelState& model);
std::string label_of(const Layout& layout, const GroupEffects& effects, Index level);

/// Reads the option `groups`, of which `usual` is the default. `fresh` is what `new` means.
Groups groups_of(const ModelState& model, const std::string& option, Groups usual, Groups fresh);

/// `sd(1 | g)`, `zero_sd(x | g)` or `cor(1, x | g)`.
std::string name_of(const mixed::Spread& spread);
/// `1` for the intercept.
std::string as_in_formula(const std::string& term);

inline constexpr const char* kTypicalGroup = "a typical one, with random effects of 0";

}  // namespace linkfit
