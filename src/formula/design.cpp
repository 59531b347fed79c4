#include "formula/design.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/plan.h"
#include "formula/sample.h"
#include "formula/scans.h"
#include "formula/survey.h"
#include "formula/text.h"
#include "formula/transcript.h"

namespace linkfit {
namespace formula {

void carry(Wire& wire, Learnt& learnt) { wire(learnt.numbers, learnt.labels); }

}  // namespace formula

namespace {

using namespace formula;

void learn_transforms(const Expression& expression, Reader& reader, const Expression* where,
                      const Expression* freq, const RowMask& only) {
  if (expression.arguments.empty()) return;
  for_each_transform(expression, [&](const Expression& call) {
    Transform& transform = *call.transform;
    const auto learn = [&] {
      return transform.learn({reader, call.arguments[0], where, freq, only.get()});
    };
    if (transform.learns())
      transform.learnt =
          reader.transcript() != nullptr ? reader.transcript()->settle(learn) : learn();
    const auto finite = [](double number) { return std::isfinite(number); };
    if (!std::ranges::all_of(transform.learnt.numbers, finite) ||
        !transform.prepare(reader.words())) {
      refuse(
          "The values in '{}' are too large or too close together to compute with. Rescale them.",
          transform.name);
    }
  });
}

void learn_transforms(const Plan& plan, Reader& reader) {
  const auto found = std::ranges::find(plan.variables, Role::freq, &Variable::role);
  const Expression* freq = found != plan.variables.end() ? &found->expression : nullptr;
  if (plan.where) learn_transforms(*plan.where, reader, nullptr, freq, nullptr);
  const Expression* where = plan.where && !plan.spec.learn_before_where ? &*plan.where : nullptr;
  for (const Variable& variable : plan.variables)
    learn_transforms(variable.expression, reader, where, freq, plan.spec.teachers);
}

bool is_plain_predictor(const Variable& variable) {
  return variable.role == Role::predictor && variable.viewed && !variable.is_factor();
}

/// Trusts the plain floating-point predictors of a large stretch, if a few runs of rows spread
/// over it are finite in all of them. Returns whether any is trusted.
bool trust_after_spot_check(const Plan& plan, const Stretch& stretch, std::vector<Care>& care) {
  constexpr std::size_t kLeastRows = 20'000;
  constexpr std::size_t kRuns = 8;
  constexpr std::size_t kRunRows = 64;
  if (stretch.rows < kLeastRows) return false;
  Evaluator evaluator;
  const Evaluator::Buffer buffer(evaluator);
  std::vector<Care> trusting = care;
  bool clean = true;
  for (std::size_t index = 0; index < care.size() && clean; ++index) {
    const Expression& expression = plan.variables[index].expression;
    const auto plain_floats = [&](const ReadBatch& batch) {
      const Column& column = stretch.reader->column(batch, expression.input);
      return column.validity == nullptr &&
             (column.storage == Storage::float64 || column.storage == Storage::float32);
    };
    if (!is_plain_predictor(plan.variables[index]) ||
        !std::ranges::all_of(stretch.batches, plain_floats)) {
      continue;
    }
    trusting[index] = Care::trust;
    for (std::size_t run = 0; run < kRuns; ++run) {
      const std::size_t first = run * (stretch.rows - kRunRows) / (kRuns - 1);
      stretch.for_rows(first, kRunRows, [&](const Block& block) {
        const double* values = evaluator.evaluate(expression, block, buffer.data());
        clean = clean && surely_finite(values, block.rows.count);
      });
    }
  }
  if (!clean || trusting == care) return false;
  care = std::move(trusting);
  return true;
}

/// A sparse predictor whose entries are finite need not be written out to be checked.
void trust_sparse(const Plan& plan, const Stretch& stretch, std::vector<Care>& care) {
  for (std::size_t index = 0; index < care.size(); ++index) {
    const Variable& variable = plan.variables[index];
    const auto finite = [&](const ReadBatch& batch) {
      return is_sparse_and_finite(stretch.reader->column(batch, variable.expression.input));
    };
    if (is_plain_predictor(variable) && std::ranges::all_of(stretch.batches, finite))
      care[index] = Care::trust;
  }
}

void finish_counts(const Plan& plan, const Labels& unmet, Census& census) {
  RowCounts& rows = census.rows;
  Words names;
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    if (census.variables[index].missing) names.add(plan.variables[index].name);
  }
  rows.incomplete_in = names.all();
  if (rows.kept > 0) return;
  std::vector<std::string> reasons;
  if (rows.excluded > 0) reasons.push_back(fmt::format("{} fail the filter", rows.excluded));
  if (rows.incomplete > 0) {
    reasons.push_back(fmt::format("{} have a missing value in ", rows.incomplete) +
                      list_of(names.all()));
  }
  if (rows.weightless > 0) {
    reasons.push_back(fmt::format("{} have a weight, frequency or total of zero", rows.weightless));
  }
  if (reasons.empty()) refuse("The data has no rows. Give it at least one.");
  refuse("No rows are left to fit: {}. {}", list_of(reasons),
         unmet.empty() ? "Check those columns, or fit without them." : unmet[0]);
}

void learn_levels(Plan& plan, const Labels& unmet, const Census& census, const Reader& reader) {
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Variable& variable = plan.variables[index];
    if (!variable.is_factor()) continue;
    const KeyMap& found = census.variables[index].keys;
    if (found.size() > kMostColumns) {
      refuse("'{}' has over {} levels, as an identifier would. Remove it from the formula.",
             variable.name, kMostColumns);
    }
    const bool is_group = variable.role == Role::group || variable.role == Role::absorbed;
    if (!is_group && found.size() > kIdentifierLevels && 2 * found.size() > census.rows.kept) {
      refuse(
          "'{}' has {} levels in {} rows, as an identifier would. Remove it from the formula, "
          "or merge its levels.",
          variable.name, found.size(), census.rows.kept);
    }
    const bool is_response = variable.role == Role::response;
    const std::vector<double> keys = found.keys();
    Labels& levels = plan.layout.levels[variable.slot];
    levels = arrange_levels(variable.name, variable.expression, keys, reader, is_response);
    if (levels.size() < 2 && !is_response && !is_group) {
      refuse(
          "'{}' has only the level '{}' in the rows that are fitted, so there is nothing to "
          "contrast it with. {}",
          variable.name, levels[0], unmet.empty() ? "Remove it from the formula." : unmet[0]);
    }
    LevelIndex& level_index = plan.level_indices[variable.slot];
    if (!level_index.assign(levels, variable.expression, is_response, plan.words)) {
      refuse("The values of '{}' are too large to serve as levels. Rescale them.", variable.name);
    }
    level_index.remember(keys, plan.words);
  }
}

/// How a finished design reads a source.
struct Reading {
  std::shared_ptr<const Plan> plan;
  std::vector<int> positions;
  std::vector<Care> care;
  bool filter;
  RowMask only;
  Use use{};

  template <class Take>
  void scan(const Source& source, Workers& workers, Take take) const {
    Words words = plan->words;
    Reader(source, positions, plan->inputs, words, workers).scan([&](const Stretch& stretch) {
      std::vector<Frame> frames = survey(*plan, stretch, {care, filter, only});
      encode_factors(*plan, stretch, care, false, frames, use);
      take(std::move(frames));
    });
  }
};

Frames streamed_frames(Reading reading, const Source& source, Workers& workers) {
  return Frames([reading = std::move(reading), &source, &workers](const Frames::Visit& visit) {
    reading.scan(source, workers, [&](const std::vector<Frame>& frames) { visit(frames); });
  });
}

bool is_read(const Variable& variable, Use use) {
  if (use.response && variable.role >= Role::response) return variable.role != Role::cluster;
  if (variable.role == Role::slope) return use.groups != Groups::none;
  if (variable.role == Role::group) return use.groups <= Groups::redrawn;
  const bool gives_trials = variable.role == Role::count || variable.role == Role::weights;
  return variable.predicts() || (use.trials && gives_trials);
}

std::vector<bool> inputs_read(const Plan& plan, Use use) {
  std::vector<bool> needed(plan.inputs.size());
  for (const Variable& variable : plan.variables) {
    if (!is_read(variable, use)) continue;
    for (const int input : inputs_of(variable.expression)) needed[input] = true;
  }
  return needed;
}

std::string_view contents(Kind kind) {
  if (kind == Kind::logical) return "TRUE and FALSE";
  return kind == Kind::text ? "text or categories" : "numbers";
}

}  // namespace

Frames::Frames(std::vector<Frame> resident)
    : scan_([frames = std::move(resident)](const Visit& visit) { visit(frames); }),
      resident_(true) {}

std::vector<std::uint8_t> Frames::kept() const {
  std::vector<std::uint8_t> kept;
  scan([&](std::span<const Frame> frames) {
    for (const Frame& frame : frames) {
      kept.append_range(frame.keep);
      kept.resize(frame.first_row + frame.rows, 1);
    }
  });
  return kept;
}

LearntDesign Design::learn(const DesignSpec& spec, const Source& source, Check check,
                           Workers& workers, Transcript* transcript) {
  auto state = std::make_shared<State>();
  Plan& plan = *state;
  plan.spec = spec;
  std::vector<int> positions = compile_plan(plan, FieldIndex(source.fields()));
  check_size(plan);
  Reader reader(source, std::move(positions), plan.inputs, plan.words, workers, transcript);
  learn_transforms(plan, reader);

  const Stretch* resident = reader.resident();
  std::vector<Care> care(plan.variables.size(), Care::check);
  Census census{{}, std::vector<Census::Findings>(care.size())};
  if (resident != nullptr) trust_sparse(plan, *resident, care);
  census.rows.unchecked = check == Check::on_trust && resident != nullptr &&
                          trust_after_spot_check(plan, *resident, care);
  std::vector<Frame> frames;
  Labels unmet;
  try {
    const SurveyOptions options{care, true, spec.only, &census};
    if (resident != nullptr) {
      frames = survey(plan, *resident, options);
    } else {
      reader.scan([&](const Stretch& stretch) { survey(plan, stretch, options); });
    }
    if (transcript != nullptr) transcript->pool(census, [] {}, formula::merge);
    if (transcript == nullptr) unmet = reader.unmet();
    finish_counts(plan, unmet, census);
    learn_levels(plan, unmet, census, reader);
    if (!plan.layout.levels.empty()) check_size(plan);
  } catch (const InputError&) {
    // The fault may lie in a row that a missing predictor would have left out.
    if (census.rows.unchecked) return learn(spec, source, Check::always, workers);
    throw;
  }
  lay_out_columns(plan);

  if (resident != nullptr) {
    // A partition that was computed again may have a level that it lacked before.
    encode_factors(plan, *resident, care, transcript == nullptr, frames);
    return {Design(std::move(state)), Frames(std::move(frames)), std::move(census.rows),
            std::move(unmet)};
  }
  for (std::size_t index = 0; index < care.size(); ++index) {
    const bool clean = !census.variables[index].irregular;
    if (clean && is_plain_predictor(plan.variables[index])) care[index] = Care::trust;
  }
  return {Design(state),
          streamed_frames({state, reader.positions(), std::move(care), true, spec.only}, source,
                          workers),
          std::move(census.rows), std::move(unmet)};
}

const DesignSpec& Design::spec() const { return state_->spec; }
const Layout& Design::layout() const { return state_->layout; }
const formula::Plan& Design::plan() const { return *state_; }

PredictorLayout Design::columns_with(const std::vector<bool>& terms) const {
  std::vector<Term> chosen;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (terms[index]) chosen.push_back(state_->terms[0][index]);
  }
  return columns_of(*state_, layout().predictors[0], chosen);
}

std::vector<Field> Design::inputs(Use use) const {
  const std::vector<bool> needed = inputs_read(*state_, use);
  std::vector<Field> fields;
  for (std::size_t index = 0; index < needed.size(); ++index) {
    const Input& input = state_->inputs[index];
    if (!needed[index]) continue;
    Field& field = fields.emplace_back(Field{input.name, input.kind, input.ordered});
    for (const std::string& text : input.sought) {
      if (const auto value = formula::parse_number(text);
          value && text != formula::number_label(*value))
        field.doubt = fmt::format("No number is spelt as '{}' is.", text);
    }
  }
  return fields;
}

Frames Design::apply(const Source& source, Workers& workers, Use use, const RowMask& only) const {
  const FieldIndex index(source.fields());
  const std::vector<bool> needed = inputs_read(*state_, use);
  Reading reading{state_, std::vector<int>(needed.size(), -1), {}, false, only, use};
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) continue;
    const Input& input = state_->inputs[i];
    for (const External& external : state_->spec.externals) {
      if (index.has(input.name) || !input.name.starts_with(external.name)) continue;
      refuse(
          "The model's term {} was computed in R, and the data has no column '{}' with its values. "
          "Add that column, or predict in R.",
          external.name, input.name);
    }
    if (!index.has(input.name) && !inputs_read(*state_, {use.trials})[i]) {
      refuse(
          "The data has no column '{}', which the random effects need. Add it, or use --groups "
          "none for the population.",
          input.name);
    }
    reading.positions[i] = index.at(input.name);
    const Field& field = source.fields()[reading.positions[i]];
    if (field.kind != input.kind) {
      refuse("Column '{}' holds {}, but the model was fitted on {}. {}", input.name,
             contents(field.kind), contents(input.kind),
             field.doubt.empty() ? "Give it the same kind of values." : field.doubt);
    }
  }
  for (const Variable& variable : state_->variables) {
    reading.care.push_back(is_read(variable, use) ? Care::check : Care::skip);
  }
  if (source.resident() == nullptr) return streamed_frames(std::move(reading), source, workers);
  std::vector<Frame> all;
  reading.scan(source, workers, [&](std::vector<Frame> frames) { all = std::move(frames); });
  return Frames(std::move(all));
}

}  // namespace linkfit
