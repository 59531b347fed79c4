// A posterior on new rows.

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/new_rows.h"
#include "sample/drawn_row.h"

namespace linkfit {
namespace {

/// The quantile of type 7; or for a response that comes in steps, one that it can have.
double quantile_of(Vector& values, double p, bool in_steps) {
  const double place = p * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<Index>(in_steps ? std::round(place) : place);
  std::nth_element(values.begin(), below, values.end());
  if (in_steps || below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

}  // namespace

std::vector<Field> Posterior::inputs(const std::string& groups) const {
  return Model(state_->model).inputs(groups);
}

std::vector<Field> Posterior::simulation_inputs(const std::string& groups) const {
  return Model(state_->model).simulation_inputs(groups);
}

Result Posterior::predict(const Source& data, const PredictOptions& options,
                          const Control& control) const {
  const Family& family = *state_->model->family;
  const bool observed = options.interval == "prediction";
  const bool in_steps = observed && family.traits().support.type != Support::Type::continuous;
  const auto answer = [&](const Question& question, ModelRows& rows, Predicted& cells) {
    const Block& block = rows.block();
    const double* weights = observed ? rows.weights() : nullptr;
    DrawnRow row(*state_, block, state_->options.seed);
    Vector values(state_->run.draws.cols());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (!rows.estimable(i)) continue;
      row.move_to(i);
      std::size_t at = block.source_row(i) * question.arguments.size();
      for (const double argument : question.arguments) {
        for (Index s = 0; s < values.size(); ++s)
          values[s] = question.target
                          ->predict(question.target->at(row.predictors(s), argument), kUndefined, 0)
                          .fit;
        cells[0][at++] = values.mean();
        if (cells[1].empty() || values.hasNaN()) continue;
        cells[1][at - 1] =
            (values.array() - values.mean()).matrix().norm() / std::sqrt(values.size() - 1);
        if (observed) {
          check_trials(family, weights[i]);
          Random random = random_stream(state_->options.seed, at);
          for (Index s = 0; s < values.size(); ++s)
            values[s] = family.draw({row.predictors(s), weights[i], row.dispersion(s)}, random);
          if (values.hasNaN()) continue;
        }
        cells[2][at - 1] = quantile_of(values, (1 - options.level) / 2, in_steps);
        cells[3][at - 1] = quantile_of(values, (1 + options.level) / 2, in_steps);
      }
    }
  };
  Result result = predict_rows(*state_->model, data, options, control, answer);
  result.heading.push_back(
      {"Fit", "the posterior's mean, with its standard deviation and quantiles"});
  return result;
}

Result Posterior::simulate(const Source& data, const SimulateOptions& options,
                           const Control& control) const {
  return simulate_rows(*state_->model, data, options, control, Groups::own, [&](ModelRows& rows) {
    return [row = DrawnRow(*state_, rows.block(), options.seed), &options](
               std::size_t i, std::size_t number) mutable {
      if (number == 0) row.move_to(i);
      const Index draw = row.spaced(number, options.draws);
      return Row{row.predictors(draw), 1, row.dispersion(draw)};
    };
  });
}

}  // namespace linkfit
