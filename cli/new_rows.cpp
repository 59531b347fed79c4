#include "new_rows.h"

#include <algorithm>
#include <ranges>

#include <iostream>
#include <sstream>
#include "arguments.h"
#include "at.h"
#include "base/errors.h"
#include "model_file.h"

namespace linkfit::cli {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void add_new(Names& names, const Names& more) {
  for (const std::string& name : more) {
    if (!has(names, name)) names.push_back(name);
  }
}

}  // namespace

std::vector<Option> predict_options(PredictOptions& options) {
  return {{"--type", "TYPE",
           "response (the mean; default), link, or a part that the model has: count, "
           "zero, extra-zero, probability or quantile",
           &options.type},
          {"--quantile", "P", "Which quantile (default: 0.5); may be repeated", &options.quantiles},
          {"--interval", "KIND",
           "confidence (for the mean; default), prediction (for a new observation) or none",
           &options.interval},
          {"--groups", "WHICH",
           "With random effects: each row's own groups (default), new ones, or none (the "
           "population)",
           &options.groups},
          {"--unseen", "POLICY",
           "For a level that the model was not fitted on: error (default), missing, reference (as "
           "the first level) or pooled (as pool()'s rare ones)",
           &options.unseen}};
}

std::vector<Option> NewRows::options(std::vector<Option> first, const std::vector<Option>& last) {
  first.insert(first.end(),
               {{"--at", "COL=VALUE",
                 "Use these values, in place of a file. Commas separate values and columns. "
                 "Repeating a column "
                 "adds rows, and different columns are crossed",
                 &at_, true},
                {"--keep", "COL", "Show a column of the data too; may be repeated", &keep_}});
  first.append_range(last);
  return first;
}

std::vector<OptionGroup> NewRows::groups(const std::vector<Option>& own) {
  return {{"Options", options({{"MODEL", "", "A file made by 'linkfit fit --save'", &model_path_},
                               {"DATA", "", kDataHelp, &data_path_}},
                              own)},
          data_options(reading_)};
}

std::vector<Option> NewRows::beside_formula(const std::vector<Option>& own) {
  return options({{"--predict", "FILE", "Predict the rows of this file", &data_path_}}, own);
}

bool NewRows::given() const {
  if (data_path_ && !at_.empty()) refuse("--predict and --at both give rows. Use one of them.");
  return data_path_ || !at_.empty();
}

Result NewRows::print_by_batch(const Table& table,
                               const std::function<Result(const Table&)>& answer) {
  Result all;
  std::size_t done = 0;
  table.scan([&](Batch batch) {
    batch.release = nullptr;
    const std::size_t rows = batch.rows;
    const std::string where = fmt::format("Among rows {} to {}", done + 1, done + rows);
    Result result;
    try {
      result = answer(Table(table.fields(), {std::move(batch)}));
    } catch (const InputError& error) {
      refuse("{}, counted from the first of them: {}", where, error.what());
    }
    for (ResultColumn& column : result.tables[0].columns) {
      if (column.key != "row" || column.label != "Row") continue;
      for (double& row : std::get<0>(column.cells)) row += static_cast<double>(done);
    }
    for (const Note& note : result.notes) {
      if (!std::ranges::contains(all.notes, note.code, &Note::code))
        all.notes.push_back(
            {note.code, fmt::format("{}: {} Later rows may have more.", where, note.message)});
    }
    std::ostringstream text;
    write(text, result, Format::csv);
    if (done == 0) {
      std::cout << text.view();
    } else {  // without the header, which a quoted name may spread over lines
      std::ostringstream header;
      for (ResultColumn& column : result.tables[0].columns) column.cells = std::vector<double>();
      write(header, result, Format::csv);
      std::cout << text.view().substr(header.view().size());
    }
    done += rows;
  });
  return all;
}

Model NewRows::model() const {
  Model model = load_model(model_path_);
  if (data_path_ && !at_.empty()) refuse("The model takes either DATA or --at. Give only one.");
  const auto inputs =
      model.inputs() | std::views::transform(&Field::name) | std::ranges::to<Names>();
  if (!data_path_ && at_.empty() && !inputs.empty()) {
    refuse("The model needs values of {}. Give either DATA or --at, as in --at '{}=VALUE'.",
           list_of(inputs), inputs[0]);
  }
  return model;
}

Data NewRows::read(const std::vector<Field>& inputs, const std::vector<Field>& required,
                   const Control& control) {
  reading_.threads = control.threads;
  choose_columns(inputs);
  for (const Field& field : required) required_.push_back(field.name);
  add_new(required_, keep_);
  Data data = data_path_ ? read_file() : read_at();
  add_new(shown_, keep_);
  return data;
}

/// A column that is only shown is read as text, so that it appears as it was typed.
void NewRows::choose_columns(const std::vector<Field>& inputs) {
  for (const Field& input : inputs) {
    wanted_.push_back(input.name);
    if (input.kind == Kind::text) reading_.as_text.push_back(input.name);
  }
  for (const std::string& name : keep_) {
    if (has(wanted_, name)) continue;
    wanted_.push_back(name);
    reading_.as_text.push_back(name);
  }
}

Data NewRows::read_file() const {
  const auto pick = [&](const Names& available) {
    for (const std::string& name : required_) {
      if (has(available, name)) continue;
      refuse("The data has no column '{}', which {} needs. {}", name,
             has(keep_, name) ? "--keep" : "the model", suggest(name, available));
    }
    Names found = wanted_;
    std::erase_if(found, [&](const std::string& name) { return !has(available, name); });
    // A model with no inputs still needs a column, to count the rows by.
    return found.empty() && !available.empty() ? Names{available.front()} : found;
  };
  return read_data(*data_path_, pick, reading_);
}

Data NewRows::read_at() {
  const Points points = points_at(at_);
  for (const std::string& name : points.names) {
    if (has(wanted_, name) || wanted_.empty()) continue;
    refuse("--at names '{}', which the model does not use. {}", name, suggest(name, wanted_));
  }
  Names missing = required_;
  std::erase_if(missing, [&](const std::string& name) { return has(points.names, name); });
  if (!missing.empty()) {
    refuse("--at gives no value for {}. Add one, as in --at '{}=VALUE'.", list_of(missing),
           missing.front());
  }
  if (at_.empty()) return {Table({}, {Batch{.rows = 1}}), {}};
  shown_ = points.names;
  return {table_of_cells(points.names, points.rows, reading_), {}};
}

}  // namespace linkfit::cli
