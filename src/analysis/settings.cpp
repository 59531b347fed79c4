#include "analysis/settings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.h"
#include "formula/syntax.h"
#include "model/rows.h"
#include "model/summary.h"

namespace linkfit {
namespace {

/// Adds the names from left to right. False if a dot stands for some.
bool list_names(const formula::Syntax& syntax, Labels& names) {
  if (syntax.text == ".") return false;
  if (syntax.form == formula::Syntax::Form::name) names.push_back(syntax.text);
  return std::ranges::all_of(syntax.parts,
                             [&](const formula::Syntax& part) { return list_names(part, names); });
}

}  // namespace

Column Input::column(std::vector<std::int32_t> settings, Batch& batch) const {
  if (field.kind == Kind::number) {
    const auto values = std::make_shared<std::vector<double>>(
        cells_of(settings, [&](std::int32_t i) { return numbers[i]; }));
    batch.owners.push_back(values);
    return {Storage::float64, values->data()};
  }
  if (field.kind == Kind::logical) {
    for (std::int32_t& code : settings) code = labels[code] == "TRUE" ? 1 : 0;
  }
  const auto codes = std::make_shared<std::vector<std::int32_t>>(std::move(settings));
  batch.owners.push_back(codes);
  return {.storage = Storage::int32,
          .values = codes->data(),
          .labels = field.kind == Kind::text ? std::make_shared<const Labels>(labels) : nullptr};
}

Inputs::Inputs(const Study& study) : study_(study), counts_(count_rows(study.data())) {
  study.fitting().view.pass.each_block({}, [&](Block& block) {
    block.load_response();
    for (std::size_t i = 0; i < block.rows(); ++i) counts_[block.source_row(i)] = block.freq(i);
  });
  const Outline outline = study.model().design.outline();
  const std::vector<Labels>& levels = study.shape().layout->levels;
  for (const Field& field : study.model().design.inputs()) inputs_.push_back({field});
  // The design lists them by term, and so puts those that only interact last.
  Labels mentioned;
  if (list_names(formula::parse_formula(study.model().spec.formula).right, mentioned)) {
    std::ranges::stable_sort(inputs_, {}, [&](const Input& input) {
      return std::ranges::find(mentioned, input.field.name);
    });
  }
  study.share(inputs_.size(), [&](std::size_t index, Workers& /*workers*/) {
    Input& input = inputs_[index];
    int users = 0;
    const Outline::Variable* factor = nullptr;  // that reads it alone; for choice, as it stands
    for (const Outline::Variable& variable : outline.variables) {
      if (!std::ranges::contains(variable.inputs, input.field.name)) continue;
      ++users;
      input.stepped |= variable.factor >= 0;
      if (variable.factor >= 0 && variable.inputs.size() == 1 &&
          (factor == nullptr || variable.plain))
        factor = &variable;
    }
    input.in_terms = users > 0;
    input.variable = input.field.name;
    const bool by_levels =
        factor != nullptr && (factor->plain || (users == 1 && input.field.kind == Kind::number));
    input.categorical = by_levels || input.field.kind != Kind::number;
    if (by_levels) {
      input.variable = factor->name;
      input.factor = factor->factor;
      input.labels = levels[factor->factor];
      if (input.field.kind == Kind::number) list_levels(*factor, input);
    } else if (input.categorical) {
      list_values(input);
    } else {
      summarise(input);
    }
  });
}

std::size_t Inputs::index_of(const std::string& column) const {
  return std::ranges::find(inputs_, column, [](const Input& input) { return input.field.name; }) -
         inputs_.begin();
}

ResultColumn Inputs::values_of(const Input& input) const {
  return std::move(kept_columns(study_.data(), {input.field.name}, {})[0]);
}

void Inputs::summarise(Input& input) const {
  const std::vector<double> values = std::get<0>(values_of(input).cells);
  const double nobs = study_.estimates().nobs;
  const double origin =
      values[std::ranges::find_if(counts_, [](double count) { return count > 0; }) -
             counts_.begin()];
  double sum = 0;
  double squares = 0;
  input.binary = true;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (counts_[row] == 0 || std::isnan(values[row])) continue;
    sum += counts_[row] * (values[row] - origin);
    squares += counts_[row] * (values[row] - origin) * (values[row] - origin);
    input.least = std::min(input.least, values[row]);
    input.most = std::max(input.most, values[row]);
    input.binary &= values[row] == 0 || values[row] == 1;
  }
  input.positive = input.least > 0;
  input.numbers = {origin + (sum / nobs)};
  input.labels = {brief(input.numbers[0])};
  input.spread = std::sqrt(std::max(squares - (sum * sum / nobs), 0.0) / nobs);

  // One far value swells the deviation beyond the distance over which the mean changes.
  std::vector<double> sample;
  const std::size_t stride = 1 + (study_.fitting().learnt.rows.kept / 1000);
  for (std::size_t row = 0; row < values.size(); row += stride) {
    if (counts_[row] > 0 && !std::isnan(values[row])) sample.push_back(values[row]);
  }
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  if (sample.size() >= 8)
    input.spread =
        std::min(input.spread, sample[3 * sample.size() / 4] - sample[sample.size() / 4]);
}

/// The value of any row with a level stands for that level.
void Inputs::list_levels(const Outline::Variable& factor, Input& input) const {
  const std::vector<double> values = std::get<0>(values_of(input).cells);
  input.numbers.resize(input.labels.size());
  std::array<std::int32_t, kBlockRows> levels;
  study_.fitting().in_order({}, [&](Block& block) {
    block.read_cells({factor.factor}, levels.data());
    for (std::size_t i = 0; i < block.rows(); ++i)
      input.numbers[levels[i]] = values[block.source_row(i)];
  });
}

void Inputs::list_values(Input& input) const {
  const std::vector<std::string> texts = std::get<1>(values_of(input).cells);
  std::set<std::string> distinct;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (counts_[row] > 0 && !texts[row].empty()) distinct.insert(texts[row]);
  }
  input.labels.assign(distinct.begin(), distinct.end());
}

std::size_t Inputs::find(const std::string& name, std::string_view option) const {
  const auto found = std::ranges::find_if(inputs_, [&](const Input& input) {
    return input.in_terms && (input.field.name == name || input.variable == name);
  });
  if (found == inputs_.end()) {
    std::vector<std::string> names;
    for (const Input& input : inputs_) {
      if (input.in_terms) names.push_back(input.field.name);
    }
    refuse("{} takes a column that the formula's terms use, and '{}' is none. {}", option, name,
           names.empty() ? "Put it after the ~." : suggest(name, names));
  }
  return found - inputs_.begin();
}

void Inputs::sweep(std::size_t index, std::size_t count) {
  Input& input = inputs_[index];
  input.numbers.resize(count);
  for (std::size_t i = 0; i < count; ++i)
    input.numbers[i] =
        std::lerp(input.least, input.most, static_cast<double>(i) / static_cast<double>(count - 1));
  input.labels = cells_of(input.numbers, [](double value) { return brief(value); });
}

std::vector<double> Inputs::positions(std::size_t index, bool as_settings) const {
  const Input& input = inputs_[index];
  std::vector<double> found(counts_.size(), kUndefined);
  if (input.factor >= 0) {
    study_.fitting().view.pass.each_block({}, [&](Block& block) {
      std::array<std::int32_t, 2 * kBlockRows> levels;
      block.read_cells({input.factor}, levels.data());
      for (std::size_t i = 0; i < block.rows(); ++i) found[block.source_row(i)] = levels[i];
    });
    return found;
  }
  const ResultColumn values = values_of(input);
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (counts_[row] == 0) continue;
    if (const auto* texts = std::get_if<1>(&values.cells)) {
      found[row] = static_cast<double>(std::ranges::lower_bound(input.labels, (*texts)[row]) -
                                       input.labels.begin());
      continue;
    }
    const double value = std::get<0>(values.cells)[row];
    const auto nearest = std::ranges::min_element(
        input.numbers, {}, [&](double setting) { return std::abs(setting - value); });
    found[row] = as_settings ? static_cast<double>(nearest - input.numbers.begin()) : value;
  }
  return found;
}

std::size_t Inputs::vary(const std::string& name, std::string_view option) {
  constexpr std::size_t kFewValues = 12;
  const std::size_t index = find(name, option);
  Input& input = inputs_[index];
  if (input.categorical) return index;

  const std::vector<double> values = std::get<0>(values_of(input).cells);
  std::vector<std::pair<double, double>> sorted;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (counts_[row] > 0 && !std::isnan(values[row]))
      sorted.emplace_back(values[row], counts_[row]);
  }
  std::ranges::sort(sorted);
  std::set<double> distinct;
  std::set<double> quartiles;
  double below = 0;
  const double quarter = study_.estimates().nobs / 4;
  for (const auto& [value, count] : sorted) {
    if (distinct.size() <= kFewValues) distinct.insert(value);
    for (const double cut : {quarter, 2 * quarter, 3 * quarter}) {
      if (below < cut && below + count >= cut) quartiles.insert(value);
    }
    below += count;
  }
  const std::set<double>& chosen = distinct.size() <= kFewValues ? distinct : quartiles;
  input.numbers.assign(chosen.begin(), chosen.end());
  input.labels =
      cells_of(input.numbers, [](double value) { return fmt::format("{:.10g}", value); });
  return index;
}

}  // namespace linkfit
