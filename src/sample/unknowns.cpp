#include "sample/unknowns.h"

#include <fmt/format.h>

#include "model/parameters.h"
#include "model/random_effects.h"

namespace linkfit {

DrawLayout::DrawLayout(const ModelState& model)
    : coefficients(model.basis->size()),
      has_dispersion(model.family->traits().dispersion == Family::Dispersion::pearson),
      size(fixed()) {
  if (!model.effects) return;
  for (const GroupEffects& own : *model.effects)
    roots.push_back(std::exchange(size, size + own.root.size()));
  for (const GroupEffects& own : *model.effects)
    effects.push_back(std::exchange(size, size + own.modes.size()));
}

std::vector<Unknown> parameters_of(const ModelState& model) {
  const Readout readout(model.shape, *model.basis);
  const std::vector<bool> in_use = model.basis->in_use();
  std::vector<Unknown> all;
  for (const Parameter& own : parameters_of(model.shape, *model.family)) {
    const bool used =
        std::ranges::all_of(own.model, [&](const Entry& entry) { return in_use[entry.index]; });
    all.push_back({full_name(own.role, own.level, own.term),
                   used ? readout.of(own.model) : SparseVector{},
                   own.transform,
                   {},
                   own.role == Predictor::Role::threshold});
  }
  if (DrawLayout(model).has_dispersion) {
    const bool normal = model.family->traits().name == "gaussian";
    all.push_back({normal ? "sigma" : "dispersion",
                   {{model.basis->size(), normal ? 0.5 : 1}},
                   Predictor::Transform::exp});
  }
  if (model.effects) {
    for (const mixed::Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects))
      all.push_back({.name = name_of(own), .spread = own});
  }
  // A column may be called sigma or theta too, and the names are keys.
  for (auto own = all.rbegin(); own != all.rend(); ++own) {
    while (std::ranges::contains(all.rbegin(), own, own->name, &Unknown::name))
      own->name = "`" + own->name + "`";
  }
  return all;
}

std::vector<Unknown> effects_of(const ModelState& model) {
  if (!model.effects) return {};
  const DrawLayout layout(model);
  std::vector<Unknown> all;
  for (const mixed::Spread& own : mixed::spreads_of(model.shape, *model.family, *model.effects)) {
    if (own.is_correlation()) continue;
    const GroupEffects& effects = (*model.effects)[own.grouping];
    for (Index level = 0; level < effects.modes.rows(); ++level) {
      Unknown& unknown = all.emplace_back(
          fmt::format("{}({} | {})[{}]", prefix_of(own.role), as_in_formula(own.term), own.group,
                      label_of(model.design.layout(), effects, level)));
      for (Index c = own.first; c < effects.width(); ++c) {
        unknown.function.push_back(
            {static_cast<int>(layout.effects[own.grouping] + (c * effects.modes.rows()) + level),
             effects.coding(own.first, c)});
      }
    }
  }
  return all;
}

Vector values_of(const Unknown& unknown, const ModelState& model, const Matrix& draws) {
  Vector values = Vector::Constant(draws.cols(), unknown.is_aliased() ? kUndefined : 0);
  if (unknown.spread) {
    const mixed::Spread& spread = *unknown.spread;
    const Matrix& coding = (*model.effects)[spread.grouping].coding;
    const Index first = DrawLayout(model).roots[spread.grouping];
    for (Index s = 0; s < draws.cols(); ++s)
      values[s] =
          spread.smooth(coding, Matrix::Map(&draws(first, s), coding.rows(), coding.rows()), 1);
    return spread.is_correlation() ? values : values.cwiseSqrt();
  }
  for (const auto [index, weight] : unknown.function) values += weight * draws.row(index);
  return values.unaryExpr([&](double value) { return transformed(unknown.transform, value); });
}

}  // namespace linkfit
