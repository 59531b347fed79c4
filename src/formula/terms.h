#pragma once

// The algebra of a formula's right-hand side, which needs no data.

#include <functional>
#include <span>
#include <vector>

#include "formula/syntax.h"
#include "formula/tables.h"

namespace linkfit::formula {

/// The variables that a term multiplies, in the order of their first mention in the formula.
using Term = std::vector<int>;

struct Terms {
  Words names;                           ///< of the variables, as R prints them
  std::vector<const Syntax*> variables;  ///< into the formula and the dot's columns
  std::vector<Term> terms;               ///< main effects, then pairs, and so on
  std::vector<int> offsets;              ///< the variables that are calls of `offset`
  bool intercept = true;
  std::vector<const Syntax*> bars;  ///< the random terms, each a chain of two parts
};

/// The columns that `.` stands for. It is called only if the formula has a dot.
using Dot = std::function<std::span<const Syntax>()>;

/// `response` is left out of the terms, if there is one.
Terms expand(const Syntax& right, const Syntax* response, const Dot& dot);

}  // namespace linkfit::formula
