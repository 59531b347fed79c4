#include "model/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace linkfit {

using Role = Predictor::Role;

std::string prefix_of(Role role) {
  if (role == Role::zero) return "zero_";
  return role == Role::dispersion ? "dispersion_" : "";
}

std::string full_name(Role role, const std::string& level, const std::string& term) {
  return (level.empty() ? prefix_of(role) : level + ':') + term;
}

double transformed(Predictor::Transform transform, double value) {
  if (transform == Predictor::Transform::none) return value;
  return std::exp(value) + (transform == Predictor::Transform::one_plus_exp ? 1 : 0);
}

std::vector<Parameter> parameters_of(const Shape& shape, const Family& family) {
  const Family::Traits& traits = family.traits();
  const bool by_class = traits.support.type == Support::Type::classes && !traits.ordered;
  std::vector<Parameter> parameters;
  parameters.reserve(shape.size());
  for (std::size_t k = 0; k < traits.predictors.size(); ++k) {
    const Predictor& predictor = traits.predictors[k];
    const Shape::Part& part = shape.predictors[k];
    int column = part.first;
    if (predictor.role == Role::constant) {
      parameters.push_back(
          {Role::constant, predictor.key, "", {{column++, 1}}, predictor.transform});
    } else if (traits.ordered) {
      parameters.push_back({Role::threshold, predictor.label, "", {{0, -1}}});
      if (k > 0) parameters.back().model.push_back({column, 1});
      ++column;
    }
    for (column = std::max(column, part.first + part.layout->hidden);
         column < part.first + part.size(); ++column) {
      parameters.push_back(
          {predictor.role, shape.name_of(column), by_class ? predictor.label : "", {{column, 1}}});
    }
  }
  return parameters;
}

std::string column_title(const Shape& shape, const Family& family, int column) {
  const Family::Traits& traits = family.traits();
  const int k = shape.predictor_of(column);
  const Predictor& predictor = traits.predictors[k];
  const std::string& name = shape.name_of(column);
  if (traits.ordered)
    return column == shape.predictors[k].first ? "the threshold " + predictor.label : name;
  if (predictor.role == Role::constant) return predictor.key;
  if (predictor.role == Role::zero) return name + " (zeros)";
  if (predictor.role == Role::dispersion) return name + " (dispersion)";
  return predictor.label.empty() ? name : fmt::format("{} (class {})", name, predictor.label);
}

}  // namespace linkfit
