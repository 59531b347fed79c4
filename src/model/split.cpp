#include "model/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "formula/tables.h"
#include "formula/text.h"
#include "table/read.h"
#include "table/shared_labels.h"

namespace linkfit {
namespace {

using Codes = std::vector<std::int32_t>;

/// One column in the order of the levels.
struct SortedColumn {
  void add(const Field& field, const Column& column, std::span<const std::size_t> places,
           std::size_t size) {
    const auto put = [&](const auto* values, auto& all) {
      all.resize(size + 1);  // the last place takes the rows without a level
      for (std::size_t row = 0; row < places.size(); ++row) all[places[row]] = values[row];
    };
    if (field.kind != Kind::number) return put(words.read(column, places.size()).data(), codes);
    std::vector<double> buffer(places.size());
    put(read_numbers(column, {0, places.size()}, buffer.data()), numbers);
  }
  [[nodiscard]] Column from(std::size_t first) const {
    if (codes.empty()) return {Storage::float64, &numbers[first]};
    return {.storage = Storage::int32, .values = &codes[first], .labels = words.labels};
  }

  std::vector<double> numbers;
  Codes codes;
  SharedLabels words;
};

}  // namespace

Codes levels_of_rows(const Source& data, std::size_t by, std::size_t most, Labels& levels) {
  const Field& field = data.fields()[by];
  SharedLabels words;
  formula::KeyMap seen;
  std::vector<double> keys;
  Codes rows;
  data.scan([&](const Batch& batch) {
    std::vector<double> buffer(batch.rows);
    const double* values = buffer.data();
    if (field.kind == Kind::number) {
      values = read_numbers(batch.columns[by], {0, batch.rows}, buffer.data());
    } else {
      std::ranges::transform(words.read(batch.columns[by], batch.rows), buffer.begin(),
                             [](std::int32_t code) { return code < 0 ? std::nan("") : code; });
    }
    for (const double key : std::span(values, batch.rows)) {
      rows.push_back(std::isnan(key) ? -1 : static_cast<std::int32_t>(seen.number(key + 0.0)));
      if (rows.back() == std::ssize(keys)) keys.push_back(key);
      if (keys.size() > most)
        refuse("{} has over {} levels. Choose a column that parts the rows into fewer groups.",
               field.name, most);
    }
  });
  const auto label = [&](double key) -> std::string {
    if (field.kind == Kind::logical) return key != 0 ? "TRUE" : "FALSE";
    return field.kind == Kind::number ? formula::number_label(key)
                                      : (*words.labels)[static_cast<std::size_t>(key)];
  };
  std::vector<std::tuple<std::u32string, double, std::size_t>> order;
  order.reserve(keys.size());
  for (const double key : keys)
    order.emplace_back(
        field.kind == Kind::text && !field.ordered ? formula::collation_key(label(key)) : U"", key,
        order.size());
  std::ranges::sort(order);
  Codes level_of(keys.size());
  for (const auto& [text, key, number] : order) {
    level_of[number] = static_cast<std::int32_t>(levels.size());
    levels.push_back(label(key));
  }
  for (std::int32_t& row : rows) row = row < 0 ? -1 : level_of[row];
  return rows;
}

Split::Split(const Source& data, std::size_t by, std::span<const std::size_t> columns,
             Workers& workers) {
  constexpr std::size_t kMostGroups = 1'000'000;
  const Codes rows = levels_of_rows(data, by, kMostGroups, levels);
  std::vector<std::size_t> starts(levels.size() + 1);
  for (const std::int32_t level : rows) ++(level < 0 ? missing : starts[level + 1]);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const auto sorted = std::make_shared<std::vector<SortedColumn>>(columns.size());
  std::vector<std::size_t> next = starts;
  auto level = rows.begin();
  data.scan([&](const Batch& batch) {
    std::vector<std::size_t> places(batch.rows);
    for (std::size_t& place : places) {
      place = *level < 0 ? starts.back() : next[*level]++;
      ++level;
    }
    workers.for_each(columns.size(), [&](std::size_t j) {
      (*sorted)[j].add(data.fields()[columns[j]], batch.columns[columns[j]], places, starts.back());
    });
  });

  std::vector<Field> fields;
  for (const std::size_t column : columns) fields.push_back(data.fields()[column]);
  for (std::size_t g = 0; g < levels.size(); ++g) {
    Batch batch{starts[g + 1] - starts[g], {}, {sorted}};
    for (const SortedColumn& column : *sorted) batch.columns.push_back(column.from(starts[g]));
    tables.emplace_back(fields, std::vector{std::move(batch)});
  }
}

}  // namespace linkfit
