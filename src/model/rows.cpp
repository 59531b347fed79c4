#include "model/rows.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/errors.h"
#include "pass/pass.h"

namespace linkfit {
namespace {

ResultColumn kept_column(const Source& data, std::size_t index) {
  const Field& field = data.fields()[index];
  std::vector<double> numbers;
  std::vector<std::string> texts;
  std::vector<std::int32_t> codes;
  data.scan([&](const Batch& batch) {
    const Column& column = batch.columns[index];
    if (field.kind == Kind::number) {
      numbers.resize(numbers.size() + batch.rows);
      double* const to = numbers.data() + numbers.size() - batch.rows;
      const double* values = read_numbers(column, {0, batch.rows}, to);
      if (values != to) std::copy_n(values, batch.rows, to);
      return;
    }
    static const Labels kLogical{"FALSE", "TRUE"};
    const Labels& labels = field.kind == Kind::logical ? kLogical : *column.labels;
    codes.resize(batch.rows);
    read_codes(column, {0, batch.rows}, codes.data());
    for (const std::int32_t code : codes) {
      texts.push_back(code >= 0 && code < std::ssize(labels) ? labels[code] : "");
    }
  });
  if (field.kind != Kind::number) return {field.name, field.name, std::move(texts)};
  return {field.name, field.name, std::move(numbers), ResultColumn::Style::data};
}

/// What the fitted data say about a row.
enum Known : std::uint8_t {
  kNothing,
  kAll,
  /// No row like it passed the hurdle: it is 0, and its other predictors are unknown.
  kOnlyHurdle,
};

}  // namespace

std::string some_rows(std::size_t count) {
  return fmt::format("{} row{}", count, count == 1 ? "" : "s");
}

Unseen unseen_of(const std::string& option, Unseen usual) {
  const std::vector<std::string> names{"error", "missing", "reference", "pooled"};
  if (choice_of("--unseen", option, names).empty()) return usual;
  return static_cast<Unseen>(std::ranges::find(names, option) - names.begin());
}

std::vector<Note> unseen_notes(const UnseenRows& rows, std::string_view model) {
  std::vector<std::string> fates;
  if (rows.pooled > 0)
    fates.push_back("the pooled level stands for it in " + some_rows(rows.pooled));
  if (rows.reference > 0)
    fates.push_back("the reference level stands for it in " + some_rows(rows.reference));
  if (rows.missing > 0) fates.push_back("there is no result for " + some_rows(rows.missing));
  if (fates.empty()) return {};
  return {{"unseen_levels", fmt::format("Where {} has a level that {} was not fitted on, {}.",
                                        fmt::join(rows.variables, " or "), model, list_of(fates))}};
}

double estimable_tolerance(const ModelState& model) {
  double tolerance = 1e-7;
  for (const auto [column, weight] : model.unestimable) {
    tolerance +=
        1e-12 * std::abs(weight * model.basis->centre[column] * model.basis->scale[column]);
  }
  return tolerance;
}

std::size_t count_rows(const Source& data) {
  std::size_t rows = 0;
  data.scan([&](const Batch& batch) { rows += batch.rows; });
  return rows;
}

std::vector<ResultColumn> kept_columns(const Source& data, const std::vector<std::string>& names,
                                       const std::vector<ResultColumn>& taken) {
  std::vector<std::string> available;
  for (const Field& field : data.fields()) available.push_back(field.name);
  std::vector<ResultColumn> columns;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(available, name);
    if (found == available.end()) {
      refuse("The data have no column '{}'. {}", name, suggest(name, available));
    }
    if (std::ranges::contains(columns, name, &ResultColumn::label)) continue;
    ResultColumn column = kept_column(data, found - available.begin());
    while (std::ranges::count(taken, column.key, &ResultColumn::key) +
           std::ranges::contains(columns, column.key, &ResultColumn::key)) {
      column.key.insert(0, "data_");
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

ModelRows::ModelRows(const ModelState& model, Block& block,
                     const std::vector<Combination>& unestimable)
    : model_(model), block_(block), eta_(model.family->size()), estimable_(block.rows(), kAll) {
  const double tolerance = estimable_tolerance(model);
  const std::size_t last = eta_.size() - 1;
  double* const moved = block.terms().value;
  for (std::size_t k = 0; k < eta_.size() && !model.unestimable.empty(); ++k) {
    std::fill_n(moved, block.padded(), 0.0);
    block.add(k, unestimable[k], moved);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      if (std::abs(moved[i]) <= tolerance) continue;
      const bool stopped =
          !model.spec.hurdle.empty() && k != last && at_limit(last, i) && block.eta()[last][i] < 0;
      estimable_[i] = stopped ? kOnlyHurdle : kNothing;
    }
  }
}

std::span<double> ModelRows::predictors(std::size_t i) {
  for (std::size_t k = 0; k < eta_.size(); ++k) eta_[k] = block_.eta()[k][i];
  if (estimable_[i] == kOnlyHurdle) std::fill(eta_.begin(), eta_.end() - 1, kUndefined);
  return eta_;
}

const double* ModelRows::weights() const {
  const ResponseLayout& response = model_.design.layout().response;
  double* const buffer = block_.terms().value;
  if (response.form != ResponseLayout::Form::pair) {
    return block_.product(response.weights < 0 ? std::vector<int>{} : std::vector{response.weights},
                          buffer);
  }
  const double* successes = block_.product({response.first}, buffer);
  const double* failures = block_.product({response.second}, block_.terms().score(0));
  std::transform(successes, successes + block_.rows(), failures, buffer, std::plus());
  return buffer;
}

bool ModelRows::at_limit(std::size_t k, std::size_t i) const {
  return !model_.basis->limit.empty() && std::abs(block_.drift()[k][i]) > model_.basis->tie;
}

bool ModelRows::at_limit(std::size_t i) const {
  for (std::size_t k = 0; k < eta_.size(); ++k) {
    if (at_limit(k, i)) return true;
  }
  return false;
}

RowTally visit_frames(const ModelState& model, const Frames& frames, Groups groups,
                      std::span<const double> value_of_level, Workers& workers,
                      const std::function<void(ModelRows&)>& use) {
  std::atomic<std::size_t> complete = 0;
  std::atomic<std::size_t> unestimable = 0;
  std::atomic<std::size_t> at_limit = 0;
  std::atomic<std::size_t> strangers = 0;
  Pass(frames, model.shape, *model.family, value_of_level, workers)
      .given(model.effects, groups)
      .each_block(model.basis, model.coefficients, model.unestimable,
                  [&](Block& block, const std::vector<Combination>& direction) {
                    ModelRows own(model, block, direction);
                    complete += block.rows();
                    for (std::size_t i = 0; i < block.rows(); ++i) {
                      if (std::ranges::any_of(block.groups, [&](const RowEffects& group) {
                            return group.levels[i] < 0;
                          }))
                        ++strangers;
                      if (!own.estimable(i)) {
                        ++unestimable;
                      } else if (own.at_limit(i)) {
                        ++at_limit;
                      }
                    }
                    use(own);
                  });
  return {complete, unestimable, at_limit, strangers};
}

std::vector<Note> visit_rows(const ModelState& model, const Source& data, Use purpose,
                             std::size_t rows, const Control& control,
                             const std::function<void(ModelRows&)>& use) {
  Workers workers(control);
  UnseenRows unseen;
  purpose.tally = &unseen;
  const auto [shown, unestimable, at_limit, strangers] = visit_frames(
      model, model.design.apply(data, workers, purpose), purpose.groups, {}, workers, use);

  std::vector<Note> notes = unseen_notes(unseen, "the model");
  const std::size_t complete = shown + unseen.missing;
  if (complete < rows) {
    notes.push_back(
        {"rows_dropped",
         fmt::format("There is no result for {} with a missing value{}.",
                     some_rows(rows - complete), purpose.trials ? " or no weight" : "")});
  }
  if (unestimable > 0) {
    notes.push_back(
        {"aliased", fmt::format("There is no result for {} with a combination of values "
                                "that the fitted data say nothing about.",
                                some_rows(unestimable))});
  }
  if (strangers > 0 && purpose.groups == Groups::own) {
    notes.push_back({"new_groups", fmt::format("The result for {} is that of a typical group, as "
                                               "the model has not seen the row's own.",
                                               some_rows(strangers))});
  }
  const auto separation = std::ranges::find(model.estimates.notes, "separation", &Note::code);
  if (at_limit > 0 && separation != model.estimates.notes.end()) {
    notes.push_back(
        {"separation", fmt::format("The result for {} rests on an infinite estimate. {}",
                                   some_rows(at_limit), separation->message)});
  }
  return notes;
}

}  // namespace linkfit
