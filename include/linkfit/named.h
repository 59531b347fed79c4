#pragma once

// The API with options by name, for the bindings of other languages. The names are those of the
// members of `Spec` and of each question's options.

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "linkfit/many.h"
#include "linkfit/path.h"
#include "linkfit/posterior.h"

namespace linkfit {

/// One value may stand for a list of it.
using Argument =
    std::variant<bool, double, std::string, std::vector<double>, std::vector<std::string>>;
using Arguments = std::vector<std::pair<std::string, Argument>>;

/// `base` with the arguments put over it. Another family drops the power, `ml` and `firth`. Refuses
/// an unknown name, or a value of the wrong kind. Any member of `ElasticNet` gives it a penalty.
Spec spec_of(const Arguments& arguments, Spec base = {});
/// The options that are not at their defaults.
Arguments arguments_of(const Spec& spec);

/// A method of `Model` that gives a `Result`, or any other question on the model's spec, by its
/// name. `plot` gives its figure as tables, and `report` its page as the value `html`. `summary`
/// and `covariance` read no data. In new rows, numbers may stand for the levels that spell them,
/// and levels for numbers.
Result ask(std::string_view question, const Model& model, const Source& data,
           const Arguments& arguments = {}, const Control& control = {});

/// `suggest`, which needs no model.
Result ask_for_family(const Spec& spec, const Source& data, const Arguments& arguments = {},
                      const Control& control = {});

/// `path`, with the members of `PathOptions`.
Path ask_for_path(const Spec& spec, const Source& data, const Arguments& arguments = {},
                  const Control& control = {});

/// `sample`, with the members of `SampleOptions`.
Posterior ask_for_posterior(const Spec& spec, const Source& data, const Arguments& arguments = {},
                            const Control& control = {});
/// A method of `Posterior` by its name. `summary`, `group_effects` and `draws` read no data.
Result ask(std::string_view question, const Posterior& posterior, const Source& data,
           const Arguments& arguments = {}, const Control& control = {});

/// The message with `--zero-inflated` and its like spelt as keywords, in backticks.
std::string with_keywords(std::string message);
/// The same for its notes. `ask` gives them so.
Result with_keywords(Result result);

/// `text`, `json` and so on, in the order of `Format`.
std::vector<std::string> format_names();
/// Refuses an unknown name.
Format format_named(const std::string& name);

/// Whether a formula can hold the expression as a variable, given these columns.
bool understands(const std::string& expression, const std::vector<Field>& fields);

}  // namespace linkfit
