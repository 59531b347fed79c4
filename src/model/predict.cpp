#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/errors.h"
#include "base/probability.h"
#include "model/absorbed.h"
#include "model/new_rows.h"
#include "model/observation.h"
#include "model/question.h"
#include "model/random_effects.h"
#include "model/summary.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

void answer(const ModelState& model, const Question& question, double multiple, ModelRows& rows,
            Predicted& cells) {
  const Block& block = rows.block();
  const Target& target = *question.target;
  const RowTerms spare = block.terms();
  const bool with_errors = !cells[1].empty() && !model.spec.penalty;
  for (std::size_t a = 0; a < question.arguments.size(); ++a) {
    const double argument = question.arguments[a];
    for (std::size_t i = 0; i < block.rows() && with_errors; ++i) {
      target.gradient(rows.predictors(i), argument, {spare.score(0) + i, spare.stride});
    }
    if (with_errors)
      row_variances(block, model.covariance, {spare.score(0), spare.stride}, spare.value);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (!rows.estimable(i)) continue;
      const double value = target.at(rows.predictors(i), argument);
      const double error =
          with_errors ? std::sqrt(model.estimates.dispersion * std::max(spare.value[i], 0.0))
                      : kUndefined;
      const std::optional<std::size_t> own = target.predictor(argument);
      const bool at_limit =
          own ? rows.at_limit(*own, i) : rows.at_limit(i) && std::abs(value) > kAtLimit;
      if (std::isnan(value)) continue;
      const Prediction result =
          at_limit ? target.limit(std::copysign(1, value)) : target.predict(value, error, multiple);
      const std::size_t at = (block.source_row(i) * question.arguments.size()) + a;
      cells[0][at] = result.fit;
      if (with_errors)
        std::tie(cells[1][at], cells[2][at], cells[3][at]) =
            std::tuple(result.std_error, result.lower, result.upper);
    }
  }
}

/// Puts the limits for a new observation in place of the mean's.
void answer_for_observation(const ModelState& model, const ObservationInterval& interval,
                            ModelRows& rows, Predicted& cells) {
  const Block& block = rows.block();
  const RowTerms spare = block.terms();
  for (std::size_t k = 0; k < model.family->size(); ++k)
    std::fill_n(spare.score(k), block.rows(), k == 0 ? 1 : 0);
  double* const variances = spare.information(0, 0);
  row_variances(block, model.covariance, {spare.score(0), spare.stride}, variances);
  const double* weights = rows.weights();
  for (std::size_t i = 0; i < block.rows(); ++i) {
    const std::size_t at = block.source_row(i);
    if (std::isnan(cells[0][at]) || rows.at_limit(0, i)) continue;
    const double error = std::sqrt(model.estimates.dispersion * std::max(variances[i], 0.0));
    std::tie(cells[2][at], cells[3][at]) = interval.of(rows.predictors(i), error, weights[i]);
  }
}

std::optional<ObservationInterval> observation_interval(const ModelState& model,
                                                        const PredictOptions& options) {
  if (choice_of("--interval", options.interval, {"confidence", "prediction", "none"}) !=
      "prediction")
    return std::nullopt;
  if (options.type != "response") {
    refuse(
        "A new observation is a response, so --interval prediction doesn't go with --type {}. "
        "Leave out one of them.",
        options.type);
  }
  if (model.spec.penalty)
    refuse("A penalised model has no standard errors, and so no intervals. Leave out --interval.");
  return ObservationInterval(model, options.level);
}

/// A row for each row of the data: the likeliest class, then the chance of each.
std::vector<ResultColumn> class_columns(const Labels& classes, const std::vector<double>& chances) {
  const std::size_t rows = chances.size() / classes.size();
  std::vector<ResultColumn> columns{{"fit", "Likeliest", std::vector<std::string>(rows)}};
  for (const std::string& name : classes)
    columns.push_back({"p_" + name, "P(" + name + ")", std::vector<double>(rows)});
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span own(&chances[row * classes.size()], classes.size());
    if (!std::isnan(own[0]))
      std::get<1>(columns[0].cells)[row] = classes[std::ranges::max_element(own) - own.begin()];
    for (std::size_t c = 0; c < classes.size(); ++c)
      std::get<0>(columns[c + 1].cells)[row] = own[c];
  }
  return columns;
}

/// Each cell `each` times over, and then all of that `whole` times.
void repeat(ResultColumn& column, std::size_t each, std::size_t whole) {
  std::visit(
      [&](auto& cells) {
        std::remove_reference_t<decltype(cells)> repeated;
        for (std::size_t i = 0; i < cells.size() * each * whole; ++i)
          repeated.push_back(cells[i / each % cells.size()]);
        cells = std::move(repeated);
      },
      column.cells);
}

}  // namespace

Result Model::predict(const Source& data, const PredictOptions& options,
                      const Control& control) const {
  const ModelState& model = *state_;
  const double multiple = interval_multiple(options.level, model.test_df());
  const std::optional<ObservationInterval> observation = observation_interval(model, options);
  Result result = predict_rows(model, data, options, control,
                               [&](const Question& question, ModelRows& rows, Predicted& cells) {
                                 answer(model, question, multiple, rows, cells);
                                 if (observation)
                                   answer_for_observation(model, *observation, rows, cells);
                               });
  if (options.interval != "none" && !has_errors_of_effects(model)) {
    result.notes.push_back(
        {"no_errors",
         "The errors of the absorbed effects are not known, with robust errors or with several "
         "large factors, so the predictions have no intervals."});
  }
  if (model.effects && options.groups == "new")
    result.heading.push_back({"Fit", "that of a typical group"});
  return result;
}

Result predict_rows(const ModelState& model, const Source& data, const PredictOptions& options,
                    const Control& control,
                    const std::function<void(const Question&, ModelRows&, Predicted&)>& answer) {
  const Family::Traits& traits = model.family->traits();
  const Question question = question_of(model, options);
  interval_multiple(options.level, kInfinity);  // which checks the level
  const std::size_t rows = count_rows(data);
  const std::size_t each = question.arguments.size();

  Predicted cells;
  const bool wide = options.type == "response" && traits.support.type == Support::Type::classes;
  const bool with_errors = !wide && options.interval != "none";
  for (std::size_t j = 0; j < (with_errors ? cells.size() : 1); ++j)
    cells[j].assign(rows * each, kUndefined);
  Result result{
      .values = {{"type", options.type}, {"level", options.level}, {"interval", options.interval}},
      .heading = {{"Predicted", question.description}}};
  const bool observation = observation_interval(model, options).has_value();
  if (observation) result.heading.push_back({"Interval", "for a new observation"});
  const Groups groups = groups_of(model, options.groups, Groups::own, Groups::fresh);
  if (model.effects) {
    const char* others =
        groups == Groups::fresh ? "new ones, whose spread is in the error" : kTypicalGroup;
    result.heading.push_back({"Groups", groups == Groups::own ? "each row's own" : others});
  }
  const Use use{
      .trials = observation, .groups = groups, .unseen = unseen_of(options.unseen, Unseen::error)};
  result.notes = visit_rows(model, data, use, rows, control,
                            [&](ModelRows& own) { answer(question, own, cells); });
  const auto impossible = [&](double mean) {
    return mean < traits.support.lower || mean > traits.support.upper;
  };
  if (options.type == "response" && std::ranges::any_of(cells[0], impossible)) {
    result.notes.push_back(
        {"out_of_range",
         fmt::format("For some rows the {} link gives a mean that the {} family cannot "
                     "have. The model does not reach that far.",
                     model.family->link().name(), traits.name)});
  }
  const bool heavy = !traits.link_gives_mean && options.type == "response";
  if (heavy && model.basis->limit.empty() && std::ranges::contains(cells[0], kInfinity)) {
    result.notes.push_back(
        {"infinite_mean",
         "For some rows the fitted distribution has so long a tail that its "
         "mean is infinite. Without a hurdle, --type quantile gives the median."});
  }

  std::vector<ResultColumn> own;
  if (wide) {
    own = class_columns(classes_of(model), cells[0]);
  } else {
    if (question.argument_names) repeat(own.emplace_back(*question.argument_names), 1, rows);
    own.push_back({"fit", "Fit", std::move(cells[0])});
  }
  if (with_errors) {
    own.push_back({"std_error", "Std. error", std::move(cells[1])});
    own.push_back({"lower", limit_labels(options.level).first, std::move(cells[2])});
    own.push_back({"upper", limit_labels(options.level).second, std::move(cells[3])});
    for (ResultColumn& column : std::span(own).last(model.spec.penalty ? 3 : 0))
      column.style = ResultColumn::Style::hidden;
  }
  const bool several = !wide && each > 1;
  if (several) {
    std::vector<double> numbers(rows);
    std::ranges::iota(numbers, 1);
    repeat(*own.insert(own.begin(), {"row", "Row", std::move(numbers), ResultColumn::Style::data}),
           each, 1);
  }
  std::vector<ResultColumn> columns = kept_columns(data, options.keep, own);
  for (ResultColumn& column : columns) {
    if (several) repeat(column, each, 1);
  }
  std::ranges::move(own, std::back_inserter(columns));
  result.tables.push_back({"rows", "", std::move(columns)});
  return result;
}

}  // namespace linkfit
