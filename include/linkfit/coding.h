#pragma once

// What a host language can add to a formula that the formula's own text can't say.

#include <string>
#include <vector>

namespace linkfit {

/// A variable that the caller has evaluated, such as a call of a function that only R has. The
/// formula names it in backticks, and its coefficients carry its name as it stands.
struct External {
  std::string name;
  /// The data has a column of numbers for each of these, called the name and then the suffix.
  /// Without any, it has one column of that name, of any kind.
  std::vector<std::string> suffixes{};
};

/// How a factor is coded where it would otherwise lose its first level.
struct Contrast {
  std::string variable;               ///< as its coefficients name it
  std::vector<std::string> levels;    ///< all that can occur
  std::vector<std::string> suffixes;  ///< of the columns' names
  std::vector<double> values;         ///< for each column in turn, one for each level
};

}  // namespace linkfit
