#include "linkfit/model.h"

#include <cmath>
#include <limits>

#include <algorithm>
#include "base/errors.h"
#include "base/probability.h"
#include "family/registry.h"
#include "model/estimates.h"
#include "model/fitting.h"
#include "model/random_effects.h"
#include "solve/factor.h"

namespace linkfit {

namespace {

/// Satterthwaite's are those of the chi-square that is as uncertain as the function's variance.
double satterthwaite_df(const ModelState& model, const SparseVector& function) {
  double uncertainty = 0;
  for (const Matrix& doubt : model.doubts) {
    double change = 0;
    for (const Entry& a : function) {
      for (const Entry& b : function) change += a.value * doubt(a.index, b.index) * b.value;
    }
    uncertainty += change * change;
  }
  return uncertainty > 0 ? 2 * std::pow(model.covariance.quadratic_form(function), 2) / uncertainty
                         : kInfinity;
}

/// The mean at the centre of the data, up to a factor: C^-1 times the coefficients that add up to
/// the constant, since no other mean has less variance. Empty if the model has no constant.
SparseVector best_known_mean(const ModelState& model) {
  const std::vector<int>& columns = model.basis->columns;
  Vector constant(columns.size());
  std::ranges::transform(columns, constant.begin(), [&](int column) {
    return model.shape.predictor_of(column) == 0 && model.shape.in_constant(column) ? 1 : 0;
  });
  const BlockMatrix covariance{{}, Matrix(constant.size(), 0), model.covariance.whole()};
  return to_sparse(Factor(covariance, {}).solve(std::move(constant)));
}

}  // namespace

double ModelState::test_df(const SparseVector& function) const {
  double df = std::numeric_limits<double>::infinity();
  if (!has_t_tests()) return df;
  if (!effects) return df_of_errors(estimates);
  if (function.empty()) {
    for (const Coefficient& own : estimates.coefficients) df = std::fmin(df, own.df);
    // A mean at the centre often has fewer than any coefficient.
    return std::fmin(df, satterthwaite_df(*this, best_known_mean(*this)));
  }
  return satterthwaite_df(*this, function);
}

double ModelState::interval_df(const SparseVector& function) const {
  return is_linear() || has_reml() ? test_df(function) : std::numeric_limits<double>::infinity();
}

FamilyPtr family_for(Spec spec, const Layout& layout, double power) {
  const FamilyEntry entry = family_entry(spec);
  const ResponseLayout& response = layout.response;
  if ((entry.takes & FamilyEntry::kPower) != 0 && !spec.power) spec.power = power;
  if ((entry.takes & FamilyEntry::kClasses) == 0) return make_family(spec);
  if (response.form != ResponseLayout::Form::factor) {
    refuse(
        "The {} family takes one column of classes, not {}. Give a row for each class, with its "
        "count in --freq.",
        entry.name, response.name);
  }
  return make_family(spec, layout.levels[response.first]);
}

double interval_multiple(double level, double df) {
  if (!(level > 0 && level < 1)) {
    refuse("The level {} is not between 0 and 1. For 95% intervals give 0.95.", level);
  }
  return t_quantile((1 + level) / 2, df);
}

Model fit(const Spec& spec, const Source& data, const Control& control) {
  Workers workers(control);
  const auto fitting = Fitting::of(spec, design_spec(spec), data, workers);
  return Model(fitting->model(std::move(fitting->maximum)));
}

std::vector<std::string> columns_used(const Spec& spec, const std::vector<std::string>& available) {
  return columns_used(design_spec(spec), available);
}

const Spec& Model::spec() const { return state_->spec; }
const Estimates& Model::estimates() const { return state_->estimates; }
std::vector<Field> Model::inputs(const std::string& groups) const {
  return state_->design.inputs({false, groups_of(*state_, groups, Groups::own, Groups::fresh)});
}
std::vector<Field> Model::simulation_inputs(const std::string& groups) const {
  return state_->design.inputs(
      {true, groups_of(*state_, groups, Groups::redrawn, Groups::redrawn)});
}
std::string_view version() { return LINKFIT_VERSION; }

}  // namespace linkfit
