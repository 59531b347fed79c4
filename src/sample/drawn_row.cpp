#include "sample/drawn_row.h"

#include "base/errors.h"
#include "model/fitting.h"

namespace linkfit {

DrawnRow::DrawnRow(const PosteriorState& posterior, const Block& block, std::uint64_t seed)
    : draws_(posterior.run.draws),
      layout_(*posterior.model),
      block_(block),
      seed_(scramble(seed)),
      functions_(posterior.model->family->size()),
      eta_(functions_.size()) {}

void DrawnRow::move_to(std::size_t i) {
  row_ = i;
  for (std::size_t k = 0; k < functions_.size(); ++k) {
    functions_[k].clear();
    block_.for_each_position(
        k, i, [&](int position, double x) { functions_[k].push_back({position, x}); });
  }
  for (std::size_t g = 0; g < block_.groups.size(); ++g) {
    const auto& [effects, columns, keys, levels] = block_.groups[g];
    for (Index c = 0; levels[i] >= 0 && c < effects->width(); ++c) {
      functions_[effects->columns[c].predictor].push_back(
          {static_cast<int>(layout_.effects[g] + (c * effects->modes.rows()) + levels[i]),
           columns(static_cast<Index>(i), c)});
    }
  }
}

std::span<double> DrawnRow::predictors(Index draw) {
  const double* values = &draws_(0, draw);
  for (std::size_t k = 0; k < eta_.size(); ++k) {
    double sum = block_.eta()[k][row_];
    for (const auto [index, x] : functions_[k]) sum += x * values[index];
    eta_[k] = sum;
  }
  for (std::size_t g = 0; g < block_.groups.size(); ++g)
    add_new_effects(block_.groups[g], row_, seed_ + draw, values + layout_.roots[g], 1, eta_);
  return eta_;
}

void each_own_block(const PosteriorState& posterior, const Source& data, const Control& control,
                    const std::function<void(const Block&)>& use) {
  const ModelState& model = *posterior.model;
  Workers workers(control);
  const LearntDesign learnt = Design::learn(posterior.design, data, Design::Check::always, workers);
  View view(model.spec, learnt, model.family, workers);
  view.require_rows_of(model);
  if (std::abs(posterior.witness_of(view.pass) - posterior.witness) >
      1e-10 * std::abs(posterior.witness))
    refuse(
        "The predictors are not those that the posterior was sampled from. Give the same data, or "
        "sample again.");
  view.pass.given(model.effects).each_block({model.basis, model.coefficients}, [&](Block& block) {
    block.load_response();
    use(block);
  });
}

}  // namespace linkfit
