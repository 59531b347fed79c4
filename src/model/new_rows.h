#pragma once

// Predictions and simulations as results, whatever gives their numbers.

#include <array>
#include <functional>

#include "model/question.h"
#include "model/rows.h"

namespace linkfit {

/// The fit, its error and its limits, for each row and argument. Without an interval, the last
/// three are empty.
using Predicted = std::array<std::vector<double>, 4>;

Result predict_rows(const ModelState& model, const Source& data, const PredictOptions& options,
                    const Control& control,
                    const std::function<void(const Question&, ModelRows&, Predicted&)>& answer);

/// The predictors and the dispersion of a block's row in one draw. A row's draws are asked for in
/// order.
using DrawParameters = std::function<Row(std::size_t row, std::size_t number)>;

Result simulate_rows(const ModelState& model, const Source& data, const SimulateOptions& options,
                     const Control& control, Groups usual,
                     const std::function<DrawParameters(ModelRows&)>& parameters_for);

/// Refuses a proportion whose trials are not whole.
void check_trials(const Family& family, double weight);

}  // namespace linkfit
