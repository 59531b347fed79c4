#pragma once

// A design as analyses see it: which terms there are, and what they are made of.

#include <algorithm>
#include <string>
#include <vector>

namespace linkfit {

struct Outline {
  struct Variable {
    std::string name;                 ///< as R prints it
    std::vector<std::string> inputs;  ///< the columns that it reads
    int factor = -1;                  ///< its place in `Frame::factors`, if it is one
    bool plain = false;               ///< it is a column as it stands, or `factor()` of one
    bool absorbed = false;
  };
  struct Term {
    std::string name;
    std::vector<int> variables;  ///< in rising order
    int first = 0;               ///< its columns in its formula's layout
    int end = 0;

    /// It has all the other's variables and more, as `a:b` has those of `a`.
    [[nodiscard]] bool contains(const Term& other) const {
      return variables.size() > other.variables.size() &&
             std::ranges::includes(variables, other.variables);
    }
  };

  /// Two variables read a column in common, as `x` and `I(x^2)` do.
  [[nodiscard]] bool share_inputs(int a, int b) const {
    const std::vector<std::string>& own = variables[a].inputs;
    return std::ranges::find_first_of(own, variables[b].inputs) != own.end();
  }
  [[nodiscard]] bool has_sibling(int variable) const {
    for (int other = 0; other < std::ssize(variables); ++other) {
      if (other != variable && share_inputs(variable, other)) return true;
    }
    return false;
  }

  std::vector<Variable> variables;        ///< those in terms or absorbed, by their first use
  std::vector<std::vector<Term>> terms;   ///< of each formula
  std::vector<std::string> offsets;       ///< what is added to any predictor, by name
  std::vector<std::string> main_offsets;  ///< those of the main formula
};

}  // namespace linkfit
