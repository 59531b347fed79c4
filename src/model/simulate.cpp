#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/probability.h"
#include "model/new_rows.h"
#include "model/random_effects.h"
#include "model/summary.h"

namespace linkfit {
namespace {

constexpr int kMostDraws = 100'000;
constexpr double kMostCells = 5e8;

using Form = ResponseLayout::Form;

/// The label of each value that is drawn, if the draws are to be shown as labels.
Labels labels_of(const ModelState& model) {
  const Layout& layout = model.design.layout();
  if (layout.response.form != Form::factor) return {};
  const Labels& levels = layout.levels[layout.response.first];
  const Support::Type type = model.family->traits().support.type;
  if (type == Support::Type::classes) return levels;
  if (type != Support::Type::proportion || levels.size() != 2 || layout.response.weights >= 0)
    return {};
  return levels[1] == model.success ? levels : Labels{levels[1], levels[0]};
}

std::string description(const ModelState& model, bool as_labels) {
  const ResponseLayout& response = model.design.layout().response;
  if (response.form == Form::pair) return "the successes of " + response.name;
  if (response.form == Form::survival) return "uncensored times of " + response.name;
  if (as_labels || model.success.empty()) return response.name;
  return fmt::format("1 where {} is {}, and 0 otherwise", response.name, model.success);
}

}  // namespace

void check_trials(const Family& family, double weight) {
  if (family.traits().support.type == Support::Type::proportion && weight != std::round(weight))
    refuse("A row has {} trials, which cannot be drawn. Give whole numbers of trials.", weight);
}

Result Model::simulate(const Source& data, const SimulateOptions& options,
                       const Control& control) const {
  const double dispersion = state_->estimates.dispersion;
  return simulate_rows(*state_, data, options, control, Groups::redrawn, [&](ModelRows& rows) {
    return [&](std::size_t i, std::size_t number) {
      const std::span eta = rows.predictors(i);
      add_new_effects(rows.block(), i, scramble(options.seed) + number, dispersion, eta);
      return Row{eta, 1, dispersion};
    };
  });
}

Result simulate_rows(const ModelState& model, const Source& data, const SimulateOptions& options,
                     const Control& control, Groups usual,
                     const std::function<DrawParameters(ModelRows&)>& parameters_for) {
  const Family& family = *model.family;
  const ResponseLayout& response = model.design.layout().response;
  if (!family.traits().has_likelihood) {
    refuse(
        "This {} model states a mean and a variance but no distribution, so nothing can be drawn "
        "from it. Fit a family with a likelihood, such as negbin for counts.",
        family.traits().name);
  }
  if (model.spec.penalty && std::isnan(model.estimates.dispersion)) {
    refuse(
        "A penalised fit has no estimate of the {} family's spread, so nothing can be drawn from "
        "it. Fit the formula without the penalty.",
        family.traits().name);
  }
  if (!std::isfinite(model.estimates.dispersion) || model.estimates.dispersion <= 0) {
    refuse(
        "The model fits every row exactly, so it has no spread to draw from. Fit it to more rows, "
        "or with fewer terms.");
  }
  const std::size_t rows = count_rows(data);
  if (options.draws < 1 || options.draws > kMostDraws ||
      options.draws * static_cast<double>(rows) > kMostCells) {
    refuse(
        "{} draws of {} rows were asked for. Ask for 1 to {} draws, and {:g} values in all at "
        "most.",
        options.draws, rows, kMostDraws, kMostCells);
  }

  std::vector<std::vector<double>> draws(options.draws, std::vector<double>(rows, kUndefined));
  const auto draw = [&](ModelRows& own) {
    const Block& block = own.block();
    const double* weights = own.weights();
    const DrawParameters parameters = parameters_for(own);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (!own.estimable(i)) continue;
      const std::size_t at = block.source_row(i);
      check_trials(family, weights[i]);
      Random random = random_stream(options.seed, at);
      for (std::size_t number = 0; number < draws.size(); ++number) {
        Row row = parameters(i, number);
        row.weight = weights[i];
        const double y = family.draw(row, random);
        draws[number][at] = response.form == Form::pair ? std::round(y * weights[i]) : y;
      }
    }
  };
  const Labels labels = labels_of(model);
  Result result{.values = {{"draws", std::int64_t{options.draws}}, seed_value(options.seed)},
                .heading = {{"Drawn", description(model, !labels.empty())}}};
  result.notes =
      visit_rows(model, data, {true, groups_of(model, options.groups, usual, Groups::redrawn)},
                 rows, control, draw);

  std::vector<ResultColumn> own;
  for (std::vector<double>& values : draws) {
    const std::size_t number = own.size() + 1;
    ResultColumn& column = own.emplace_back(
        ResultColumn{fmt::format("draw_{}", number), fmt::format("Draw {}", number), {}});
    if (labels.empty()) {
      if (family.traits().support.type != Support::Type::continuous)
        column.style = ResultColumn::Style::data;
      column.cells = std::move(values);
      continue;
    }
    auto& texts = column.cells.emplace<std::vector<std::string>>();
    for (const double y : values)
      texts.push_back(std::isnan(y) ? "" : labels[static_cast<std::size_t>(y)]);
  }
  std::vector<ResultColumn> columns = kept_columns(data, options.keep, own);
  std::ranges::move(own, std::back_inserter(columns));
  result.tables.push_back({"rows", "", std::move(columns)});
  return result;
}

}  // namespace linkfit
