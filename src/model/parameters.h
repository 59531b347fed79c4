#pragma once

#include <string>
#include <vector>

#include "pass/basis.h"

namespace linkfit {

double transformed(Predictor::Transform transform, double value);

/// `zero_`, `dispersion_` or nothing.
std::string prefix_of(Predictor::Role role);
/// A name that is distinct among all a model's tables.
std::string full_name(Predictor::Role role, const std::string& level, const std::string& term);

/// One number that a fit reports: a coefficient, a threshold, or a plain parameter such as theta.
struct Parameter {
  Predictor::Role role;  ///< which table it goes in
  std::string term;
  std::string level;   ///< multinomial: the class that is set against the first
  SparseVector model;  ///< as a function of the model's coefficients, before the transform
  Predictor::Transform transform = Predictor::Transform::none;

  [[nodiscard]] double reported(double value) const { return transformed(transform, value); }
};

std::vector<Parameter> parameters_of(const Shape& shape, const Family& family);

/// The name of a model column for people, with its part of the model where there are several.
std::string column_title(const Shape& shape, const Family& family, int column);

}  // namespace linkfit
