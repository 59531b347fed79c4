#pragma once

// The columns that a model reads, and the values that each can be set to for a prediction.

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "analysis/study.h"

namespace linkfit {

struct Input {
  Field field;
  bool in_terms = false;  ///< otherwise only an offset reads it
  /// It is text, or the model takes it as a factor. Any other has its mean as its one setting.
  bool categorical = false;
  std::string variable{};         ///< what its levels' coefficients are named after
  int factor = -1;                ///< whose levels the settings are, if any
  Labels labels{};                ///< of the settings
  std::vector<double> numbers{};  ///< their values, if the column holds numbers

  // Of a number that is not categorical, in the fitted rows.
  double spread = 0;  ///< the standard deviation, or if it is less, the range of the middle half
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  bool positive = false;
  bool binary = false;   ///< it is 0 or 1
  bool stepped = false;  ///< some term cuts it into levels

  /// What its settings are values of: `x` for `factor(x)`, but `cut(x, 3)` as it is.
  [[nodiscard]] const std::string& title() const {
    return variable.starts_with("factor(") ? field.name : variable;
  }

  /// A column whose row i has the setting `settings[i]`. `batch` keeps its memory.
  [[nodiscard]] Column column(std::vector<std::int32_t> settings, Batch& batch) const;
};

class Inputs {
 public:
  explicit Inputs(const Study& study);

  /// In the order of the formulas.
  [[nodiscard]] const std::vector<Input>& all() const { return inputs_; }
  /// For each row of the source, how many observations it gave the fit.
  [[nodiscard]] const std::vector<double>& counts() const { return counts_; }
  [[nodiscard]] std::size_t index_of(const std::string& column) const;

  /// The input that a user names, by its column or its variable, for `option`.
  [[nodiscard]] std::size_t find(const std::string& name, std::string_view option) const;
  /// The same, and a number gets its values as settings if it has few, and otherwise its quartiles.
  std::size_t vary(const std::string& name, std::string_view option);
  /// Gives a number so many settings, evenly over its range.
  void sweep(std::size_t index, std::size_t count);
  /// For each row of the source, its number, or else which setting is its own or the nearest. NaN
  /// if the row was not fitted.
  [[nodiscard]] std::vector<double> positions(std::size_t index, bool as_settings) const;

 private:
  [[nodiscard]] ResultColumn values_of(const Input& input) const;
  void summarise(Input& input) const;
  void list_levels(const Outline::Variable& factor, Input& input) const;
  void list_values(Input& input) const;

  const Study& study_;
  std::vector<double> counts_;
  std::vector<Input> inputs_;
};

}  // namespace linkfit
