#include "read/columns.h"

#include <algorithm>
#include <unordered_set>

#include "base/buffer.h"
#include "base/errors.h"
#include "read/doubt.h"

namespace linkfit::cli {
namespace {

/// 1 for TRUE and 0 for FALSE in any case, and -1 for other text.
std::int8_t truth_of(const std::string& label) {
  if (label.size() != 4 && label.size() != 5) return -1;
  const std::string word = lower(label);
  if (word == "true") return 1;
  return word == "false" ? 0 : -1;
}

bool is_logical(const std::vector<Part>& parts, std::size_t column) {
  const auto is_truth = [](const std::string& label) { return truth_of(label) >= 0; };
  return std::ranges::all_of(parts, [&](const Part& part) {
    return std::ranges::all_of(part.batches, [&](const Batch& batch) {
      return std::ranges::all_of(*batch.columns[column].labels, is_truth);
    });
  });
}

void make_logical(Batch& batch, std::size_t index) {
  Column& column = batch.columns[index];
  std::vector<std::int8_t> truths(column.labels->size());
  std::ranges::transform(*column.labels, truths.begin(), truth_of);
  const auto* codes = static_cast<const std::int32_t*>(column.values);
  const std::shared_ptr<std::int8_t> values = allocate<std::int8_t>(batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    values.get()[row] = codes[row] < 0 ? std::int8_t{-1} : truths[codes[row]];
  }
  column = {Storage::int8, values.get()};
  batch.owners.push_back(values);
}

}  // namespace

std::vector<std::size_t> find_columns(const std::vector<std::string>& names,
                                      const std::vector<std::string>& picked,
                                      const std::string& source) {
  const std::unordered_set<std::string_view> wanted(picked.begin(), picked.end());
  std::unordered_map<std::string_view, std::size_t> found;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (!wanted.contains(names[place])) continue;
    const auto [earlier, fresh] = found.try_emplace(names[place], place);
    if (!fresh && !names[place].empty()) {
      refuse(
          "The name {} is a duplicate in {}: columns {} and {} both have it. Rename one of them.",
          shown(names[place]), source, earlier->second + 1, place + 1);
    }
    places.push_back(place);
  }
  for (const std::string& name : picked) {
    if (!found.contains(name)) {
      refuse("There is no column '{}' in {}. {}", name, source, suggest(name, names));
    }
  }
  return places;
}

std::vector<std::size_t> match_columns(const std::vector<std::string>& first_names,
                                       const std::vector<std::size_t>& places,
                                       const std::vector<std::string>& names,
                                       const std::string& source) {
  if (names == first_names) return places;
  std::vector<std::string> picked;
  picked.reserve(places.size());
  for (const std::size_t place : places) picked.push_back(first_names[place]);
  std::unordered_map<std::string_view, std::size_t> place_of;
  for (const std::size_t place : find_columns(names, picked, source)) {
    place_of.emplace(names[place], place);
  }
  std::vector<std::size_t> matched;
  matched.reserve(picked.size());
  for (const std::string& name : picked) matched.push_back(place_of.at(name));
  return matched;
}

BatchBuilder::BatchBuilder(std::size_t capacity, const std::vector<bool>& is_text,
                           const CellRules& rules)
    : rules_(rules) {
  constexpr std::size_t kCacheLine = 64;
  const auto bytes_of = [&](bool text) {
    const std::size_t bytes = capacity * (text ? sizeof(std::int32_t) : sizeof(double));
    return (bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
  };
  std::size_t total = 0;
  for (const bool text : is_text) total += bytes_of(text);
  memory_ = allocate<char>(total);  // one block, so that it can have huge pages
  char* next = memory_.get();
  for (const bool text : is_text) {
    targets_.push_back({next, text ? std::make_unique<Dictionary>() : nullptr});
    next += bytes_of(text);
  }
}

std::int32_t BatchBuilder::encode(Dictionary& dictionary, std::string_view cell) const {
  const std::string_view text = trim(cell);
  if (const auto known = dictionary.code_of.find(text); known != dictionary.code_of.end()) {
    return known->second;
  }
  if (rules_.is_missing(text)) return -1;
  std::string label = composed(text);
  const auto [entry, fresh] = dictionary.code_of.try_emplace(label, dictionary.labels.size());
  const std::int32_t code = entry->second;
  if (label != text) dictionary.code_of.emplace(text, code);
  if (fresh) dictionary.labels.push_back(std::move(label));
  return code;
}

Batch BatchBuilder::finish() && {
  Batch batch{rows_, {}, {memory_}};
  for (Target& target : targets_) {
    Column column{target.text ? Storage::int32 : Storage::float64, target.values};
    if (target.text) column.labels = std::make_shared<const Labels>(std::move(target.text->labels));
    batch.columns.push_back(std::move(column));
  }
  return batch;
}

Table settle_columns(const std::vector<std::string>& names, std::vector<Part> parts,
                     const ReadOptions& options, Spill* spill) {
  std::vector<Field> fields;
  for (std::size_t column = 0; column < names.size(); ++column) {
    Field& field = fields.emplace_back(Field{names[column]});
    if (!parts.front().batches.front().columns[column].labels) continue;
    field.kind = Kind::text;
    if (wanted_as_text(field.name, options)) continue;
    if (!is_logical(parts, column)) {
      field.doubt = find_doubt(field.name, parts, column);
      continue;
    }
    field.kind = Kind::logical;
    for (Part& part : parts) {
      for (Batch& batch : part.batches) {
        make_logical(batch, column);
        if (!batch.release) continue;
        Batch own = spill->keep({batch.rows, {batch.columns[column]}, {batch.owners.back()}});
        batch.columns[column] = own.columns[0];
        batch.owners.back() = own.owners[0];
        batch.release();
        batch.release = [first = batch.release, second = own.release] {
          first();
          second();
        };
      }
    }
  }
  return join(std::move(fields), std::move(parts));
}

Table join(std::vector<Field> fields, std::vector<Part> parts) {
  std::vector<Batch> batches;
  for (Part& part : parts) {
    for (Batch& batch : part.batches) {
      if (batch.rows > 0) batches.push_back(std::move(batch));
    }
  }
  return {std::move(fields), std::move(batches)};
}

bool wanted_as_text(const std::string& name, const ReadOptions& options) {
  return std::ranges::find(options.as_text, name) != options.as_text.end();
}

Table table_of_cells(const std::vector<std::string>& names,
                     const std::vector<std::vector<std::string>>& rows,
                     const ReadOptions& options) {
  find_columns(names, names, "the values given");
  const char decimal = decimal_mark(options.decimal);
  const CellRules rules(decimal, options.na);
  std::vector<bool> is_text(names.size());
  for (std::size_t j = 0; j < names.size(); ++j) is_text[j] = wanted_as_text(names[j], options);
  for (const std::vector<std::string>& row : rows) {
    if (row.size() != names.size()) {
      refuse("A row has {} values for {} names. Give one for each.", row.size(), names.size());
    }
    double value = 0;
    for (std::size_t j = 0; j < names.size(); ++j) {
      if (!rules.read_number(row[j], value)) is_text[j] = true;
    }
  }
  BatchBuilder builder(rows.size(), is_text, rules);
  for (std::size_t j = 0; j < names.size(); ++j) {
    builder.write(j, [&](const auto& take) {
      for (const std::vector<std::string>& row : rows) take(row[j]);
    });
  }
  builder.advance(rows.size());
  return settle_columns(names, {Part{"", decimal, {std::move(builder).finish()}}}, options);
}

}  // namespace linkfit::cli
