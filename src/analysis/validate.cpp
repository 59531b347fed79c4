// The measures of a cross-validation, as a result.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/held_out.h"
#include "model/summary.h"

namespace linkfit {
namespace {

struct Measure {
  std::string key;
  std::string label;
  std::string meaning;
  /// A mean over rows is one sum over another. Any other measure is of the forecasts' order.
  double Losses::* sum = nullptr;
  double Losses::* over = &Losses::weight;
  double sign = 1;

  [[nodiscard]] double of(const Losses& losses, std::span<const Forecast> ordered) const {
    if (sum != nullptr) return (sign * losses.*sum / losses.*over) + 0.0;
    return key == "auc" ? concordance(ordered, true) : (2 * concordance(ordered, false)) - 1;
  }
};

std::vector<Measure> measures_for(const ModelState& model) {
  using enum Support::Type;
  const Family::Traits& traits = model.family->traits();
  const Support& support = traits.support;
  std::vector<Measure> measures{
      {"deviance", "Deviance", "for a unit of weight; lower is better", &Losses::deviance}};
  if (traits.has_likelihood) {
    measures.push_back({"log_loss", "Log loss",
                        "minus the log-likelihood of an observation; lower is better",
                        &Losses::log_lik, &Losses::count, -1});
  }
  if (model.design.layout().response.form == ResponseLayout::Form::survival) return measures;
  if (support.type == proportion || support.type == classes) {
    measures.push_back({"brier", "Brier score", "the squared error of the chances; lower is better",
                        &Losses::squares});
  } else {
    measures.push_back({"mse", "MSE", "the mean squared error; lower is better", &Losses::squares});
  }
  if (support.type == proportion) {
    measures.push_back(
        {"auc", "AUC", "how often a success is ranked above a failure; 0.5 is chance"});
  } else if (support.type == classes) {
    measures.push_back(
        {"accuracy", "Accuracy", "how often the likeliest class is right", &Losses::hits});
  } else if (support.lower == 0) {
    measures.push_back({"gini", "Gini", "how well the predicted rates rank the rows; 0 is chance"});
  }
  return measures;
}

struct Measured {
  Measure measure;
  std::vector<double> by_fold{};
  double estimate = kUndefined;
  double std_error = kUndefined;
  double in_sample = kUndefined;
};

/// The mean of the folds' values, by their weights, and its error from their spread.
void average_folds(const std::vector<HeldFold>& folds, Measured& own) {
  std::vector<std::pair<double, double>> parts;
  double total = 0;
  for (std::size_t k = 0; k < folds.size(); ++k) {
    const double weight = folds[k].card.losses.*own.measure.over;
    if (weight > 0) parts.emplace_back(weight, own.by_fold[k]);
    total += weight;
  }
  own.estimate = 0;
  for (const auto& [weight, value] : parts) own.estimate += weight / total * value;
  double squares = 0;
  for (const auto& [weight, value] : parts)
    squares += weight / total * std::pow(value - own.estimate, 2);
  own.std_error = std::sqrt(squares / (static_cast<double>(parts.size()) - 1));
}

ResultTable held_rows(const std::vector<HeldFold>& folds, bool classes) {
  struct HeldRow {
    std::size_t row;
    std::size_t fold;
    std::size_t place;
  };
  std::vector<HeldRow> entries;
  for (std::size_t k = 0; k < folds.size(); ++k) {
    for (std::size_t i = 0; i < folds[k].rows.size(); ++i)
      entries.push_back({folds[k].rows[i], k, i});
  }
  std::ranges::stable_sort(entries, {}, &HeldRow::row);
  const auto fit = [&](const HeldRow& own) { return folds[own.fold].card.fits[own.place]; };
  const auto column = [&](const std::string& key, auto cell) {
    return ResultColumn{key, key, cells_of(entries, cell), ResultColumn::Style::data};
  };
  ResultTable table{"rows", "", {}, true};
  table.columns.push_back(
      column("row", [](const HeldRow& own) { return static_cast<double>(own.row + 1); }));
  table.columns.push_back(
      column("fold", [](const HeldRow& own) { return static_cast<double>(own.fold + 1); }));
  if (!folds[0].copies.empty())
    table.columns.push_back(
        column("freq", [&](const HeldRow& own) { return folds[own.fold].copies[own.place]; }));
  const auto likeliest = [&](const HeldRow& own) {
    return std::isnan(fit(own)) ? "" : folds[own.fold].classes[static_cast<std::size_t>(fit(own))];
  };
  table.columns.push_back(classes ? column("fit", likeliest) : column("fit", fit));
  return table;
}

Scorecard own_scores(const Study& study) {
  const Frames& frames = study.fitting().learnt.frames;
  std::vector<std::size_t> rows(frames.kept().size());
  std::ranges::iota(rows, 0);
  return score_rows(study.fitting(), study.model(), frames, rows, false);
}

void add_measures(const std::vector<Measured>& all, const std::vector<HeldFold>& folds,
                  Result& result) {
  using Style = ResultColumn::Style;
  const auto key = [](const Measured& own) { return own.measure.key; };
  result.tables.push_back(
      {"measures",
       "",
       {{"measure", "", cells_of(all, key), Style::hidden},
        {"label", "Measure", cells_of(all, [](const Measured& own) { return own.measure.label; })},
        {"estimate", "Held out", cells_of(all, &Measured::estimate)},
        {"std_error", "Std. error", cells_of(all, &Measured::std_error)},
        {"in_sample", "In sample", cells_of(all, &Measured::in_sample)}}});
  std::vector<double> numbers(folds.size());
  std::ranges::iota(numbers, 1);
  ResultTable by_fold{
      "by_fold",
      "Each fold",
      {{"fold", "Fold", std::move(numbers), Style::count},
       {"nobs", "Observations",
        cells_of(folds, [](const HeldFold& fold) { return fold.card.losses.count; }),
        Style::count}}};
  for (const Measured& own : all) {
    result.values.push_back({own.measure.key, own.estimate});
    result.footing.push_back({own.measure.label, own.measure.meaning});
    by_fold.columns.push_back({own.measure.key, own.measure.label, own.by_fold});
  }
  result.tables.push_back(std::move(by_fold));
}

}  // namespace

Result validate(const Spec& spec, const Source& data, const ValidateOptions& options,
                const Control& control) {
  const NamedValue seed = seed_value(options.seed);
  const Study study = Study::of_predictions(spec, data, control);
  HeldOut held(study, options);
  std::vector<HeldFold>& folds = held.folds;
  Scorecard own = own_scores(study);
  const std::vector<Measure> measures = measures_for(study.model());
  if (measures.back().sum == nullptr) {
    study.workers().for_each(folds.size() + 1, [&](std::size_t k) {
      put_in_order(k == 0 ? own.forecasts : folds[k - 1].card.forecasts);
    });
  }

  Result result{.values = {whole_number("nobs", study.estimates().nobs),
                           whole_number("folds", static_cast<double>(folds.size())), seed},
                .heading = heading_of(study.model()),
                .notes = study.estimates().notes};
  result.heading.push_back(
      {"Folds",
       fmt::format("{}, of {}, with seed {}", folds.size(),
                   held.group.empty() ? "rows" : "whole groups of " + held.group, options.seed)});
  result.notes.append_range(held.notes);

  std::vector<Measured> all;
  for (const Measure& measure : measures) {
    const auto of = [&](const HeldFold& fold) {
      return measure.of(fold.card.losses, fold.card.forecasts);
    };
    Measured& measured = all.emplace_back(Measured{measure, cells_of(folds, of)});
    measured.in_sample = measure.of(own.losses, own.forecasts);
    average_folds(folds, measured);
    const auto is_tiny = [](const HeldFold& fold) { return fold.card.forecasts.size() == 1; };
    if (measure.sum != nullptr ||
        (!std::isnan(measured.estimate) && std::ranges::none_of(folds, is_tiny)))
      continue;
    measured.estimate = measure.of({}, held.forecasts());
    measured.std_error = kUndefined;
    result.notes.push_back(
        {"ranked_together",
         fmt::format("Some folds have too few rows or outcomes to rank, so the {} is that of all "
                     "the held-out rows together. It tends to be too low. Use fewer --folds.",
                     measure.label)});
  }
  add_measures(all, folds, result);
  if (options.predictions)
    result.tables.push_back(
        held_rows(folds, study.family().traits().support.type == Support::Type::classes));
  return result;
}

}  // namespace linkfit
