// A path as a `Result`.

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "model/path_state.h"
#include "model/summary.h"

namespace linkfit {
namespace {

/// For each step, the coefficients that no larger lambda had.
std::vector<std::string> entrants_of(const Path& path) {
  constexpr std::size_t kMostNamed = 3;
  const PathState& state = path.state();
  std::vector<bool> seen(path.terms().size());
  seen[0] = state.blank.shape.predictors[0].layout->intercept;
  std::vector<std::string> by_place;
  for (const net::Minimum& minimum : state.trace.minima) {
    std::vector<std::string> names;
    for (const Entry& entry : minimum.coefficients) {
      if (!seen[entry.index]) names.push_back(path.terms()[entry.index]);
      seen[entry.index] = true;
    }
    by_place.push_back(list_of(names, kMostNamed));
  }
  return cells_of(state.places, [&](std::size_t place) { return by_place[place]; });
}

ResultTable table_of_steps(const Path& path) {
  using Style = ResultColumn::Style;
  const std::vector<PathStep>& steps = path.steps();
  const auto explained = [&](const PathStep& step) {
    constexpr double kRounding = 1e-13;
    const double share = 1 - (step.deviance / path.state().trace.null_deviance);
    return std::abs(share) < kRounding ? 0 : share;
  };
  ResultTable table{
      "steps",
      "",
      {{"lambda", "Lambda", cells_of(steps, &PathStep::lambda)},
       {"nonzero", "Not 0",
        cells_of(steps, [](const PathStep& step) { return static_cast<double>(step.nonzero); }),
        Style::count},
       {"deviance", "Deviance", cells_of(steps, &PathStep::deviance)},
       {"explained", "Explained", cells_of(steps, explained)},
       {"objective", "Objective", cells_of(steps, &PathStep::objective), Style::hidden}}};
  if (path.state().choice) {
    table.columns.push_back({"cv_deviance", "Held out", cells_of(steps, &PathStep::cv_deviance)});
    table.columns.push_back(
        {"cv_std_error", "Std. error", cells_of(steps, &PathStep::cv_std_error)});
  }
  table.columns.push_back({"enters", "Enters", entrants_of(path)});
  return table;
}

/// A column for each of the steps, and a row for each coefficient that some of them has.
ResultTable table_at_steps(const Path& path, const std::vector<std::size_t>& shown) {
  std::vector<int> rows;
  for (const std::size_t step : shown) {
    for (const Entry& entry : path.state().minimum(step).coefficients) rows.push_back(entry.index);
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  ResultTable table{"coefficients",
                    "Coefficients that are not 0",
                    {{"term", "Term", cells_of(rows, [&](int j) { return path.terms()[j]; })}}};
  for (const std::size_t step : shown) {
    const std::vector<double> all = path.coefficients(step);
    table.columns.push_back({shown.size() == 1 ? "estimate" : fmt::format("estimate_{}", step + 1),
                             "At " + brief(path.steps()[step].lambda),
                             cells_of(rows, [&](int j) { return all[j]; })});
  }
  return table;
}

ResultTable table_of_estimates(const Path& path) {
  std::vector<double> steps;
  std::vector<double> lambdas;
  std::vector<double> columns;
  std::vector<std::string> terms;
  std::vector<double> estimates;
  for (std::size_t step = 0; step < path.steps().size(); ++step) {
    for (const auto [column, value] : path.state().minimum(step).coefficients) {
      steps.push_back(static_cast<double>(step + 1));
      lambdas.push_back(path.steps()[step].lambda);
      columns.push_back(column + 1);
      terms.push_back(path.terms()[column]);
      estimates.push_back(value);
    }
  }
  return {"estimates",
          "",
          {{"step", "Step", std::move(steps), ResultColumn::Style::count},
           {"lambda", "Lambda", std::move(lambdas)},
           {"column", "Column", std::move(columns), ResultColumn::Style::count},
           {"term", "Term", std::move(terms)},
           {"estimate", "Estimate", std::move(estimates)}},
          true};
}

Result part_for_step(const Path& path, std::size_t index) {
  const PathStep& step = path.steps()[index];
  Result part{.values = {{"lambda", step.lambda},
                         {"deviance", step.deviance},
                         {"objective", step.objective},
                         whole_number("nonzero", step.nonzero)},
              .tables = {{"coefficients",
                          "",
                          {{"term", "Term", path.terms()},
                           {"estimate", "Estimate", path.coefficients(index)}}}}};
  if (path.state().choice) {
    part.values.push_back({"cv_deviance", step.cv_deviance});
    part.values.push_back({"cv_std_error", step.cv_std_error});
  }
  return part;
}

void describe_choice(const Path& path, const PathState::Choice& choice, Result& result) {
  const PathOptions& options = path.state().options;
  const int folds = options.folds.value_or(0);
  result.heading.push_back(
      {"Folds", fmt::format("{}{}, seed {}", folds,
                            options.group.empty() ? "" : " by " + options.group, options.seed)});
  result.values.push_back(whole_number("folds", folds));
  result.values.push_back(seed_value(options.seed));
  for (const auto& [key, label, index] :
       {std::tuple("lambda_min", "Least held-out deviance", choice.least),
        {"lambda_1se", "Within a std. error", choice.within_error}}) {
    const PathStep& step = path.steps()[index];
    result.values.push_back({key, step.lambda});
    result.footing.push_back(
        {label,
         fmt::format("lambda = {}, with {} coefficient{}{}", brief(step.lambda), step.nonzero,
                     step.nonzero == 1 ? "" : "s", index == path.chosen() ? " (chosen)" : "")});
  }
}

}  // namespace

Result Path::summary(bool nested) const {
  constexpr std::size_t kMostSideBySide = 6;
  const ModelState& blank = state_->blank;
  const ElasticNet penalty = blank.spec.penalty.value_or(ElasticNet{});
  Result result{.values = {{"formula", blank.spec.formula},
                           {"family", blank.family->traits().name},
                           {"link", blank.family->link().name()},
                           whole_number("nobs", blank.estimates.nobs),
                           {"l1_ratio", penalty.l1_ratio},
                           {"null_deviance", blank.estimates.null_deviance}},
                .heading = heading_of(blank),
                .tables = {table_of_steps(*this)},
                .notes = notes()};
  if (const auto& choice = state_->choice) describe_choice(*this, *choice, result);

  std::vector<std::size_t> shown;
  if (const std::optional<std::size_t> step = chosen()) {
    result.values.push_back({"lambda", steps()[*step].lambda});
    shown.push_back(*step);
  } else if (steps().size() <= kMostSideBySide) {
    while (shown.size() < steps().size()) shown.push_back(shown.size());
  }
  if (!shown.empty()) result.tables.push_back(table_at_steps(*this, shown));

  if (!nested) {
    result.tables.push_back(table_of_estimates(*this));
    return result;
  }
  result.parts_key = "path";
  for (std::size_t step = 0; step < steps().size(); ++step)
    result.parts.push_back(part_for_step(*this, step));
  return result;
}

}  // namespace linkfit
