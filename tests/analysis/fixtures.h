#pragma once

// The expected values in this folder come from R, with the rows of model/sample.h as the data frame
// `d`. Each glm() there was run to a tolerance of 1e-14.

#include <iomanip>

#include "linkfit/analysis.h"
#include "model/sample.h"

namespace linkfit::test {

using Texts = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;

/// Level d of g has no successes.
inline const std::string kSeparated = "I(yes * live)";

template <class Cell = double>
std::vector<Cell> column(const Result& result, const std::string& table, const std::string& key) {
  const auto found = std::ranges::find(result.tables, table, &ResultTable::key);
  if (found == result.tables.end()) throw std::out_of_range("no table " + table);
  return cells<Cell>({.tables = {*found}}, key);
}

inline double value_of(const Result& result, const std::string& key) {
  const auto found = std::ranges::find(result.values, key, &NamedValue::key);
  if (found == result.values.end()) throw std::out_of_range("no value " + key);
  return std::get<double>(found->value);
}

inline bool has_note(const Result& result, const std::string& code) {
  return std::ranges::contains(result.notes, code, &Note::code);
}

/// Each number is within this share of the one expected, or both are undefined.
inline testing::AssertionResult agree(const Numbers& found, const Numbers& expected,
                                      double share = 1e-6) {
  if (found.size() != expected.size())
    return testing::AssertionFailure() << found.size() << " numbers, not " << expected.size();
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
    if (!(std::abs(found[i] / expected[i] - 1) <= share)) {
      return testing::AssertionFailure() << std::setprecision(10) << "number " << i << " is "
                                         << found[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace linkfit::test
