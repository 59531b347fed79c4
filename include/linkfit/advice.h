#pragma once

// Help in deciding: whether a model holds, which one to fit, and what it says.

#include <cstdint>
#include <string>

#include "linkfit/model.h"

namespace linkfit {

/// How to write a call for the user to run.
struct Voice {
  std::string language = "shell";  ///< or `python` or `r`
  std::string data = "DATA";       ///< the data's path or variable
};

struct CheckOptions {
  std::string group{};     ///< a column within whose groups the rows may depend on each other
  std::uint64_t seed = 1;  ///< of the randomised residuals
  Voice voice{};
};

/// The table `checks`, with a verdict on each assumption and advice on any that fails. The p-values
/// are adjusted by Holm's method, so a true model fails any of the tests about 5% of the time.
Result check(const Spec& spec, const Source& data, const CheckOptions& options = {},
             const Control& control = {});

/// The table `candidates`, with the families that suit the response, best first, and the `checks`
/// of the best. The spec's own family plays no part.
Result suggest(const Spec& spec, const Source& data, const CheckOptions& options = {},
               const Control& control = {});

struct ExplainOptions {
  double level = 0.95;
};

/// The model in English: the tables `terms` and `coefficients`, each with a `meaning`, and for a
/// few groups of rows, their `predictions`.
Result explain(const Spec& spec, const Source& data, const ExplainOptions& options = {},
               const Control& control = {});

}  // namespace linkfit
