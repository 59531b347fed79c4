#include "named/conform.h"

#include <algorithm>
#include <cmath>

#include "formula/tables.h"
#include "formula/text.h"
#include "table/read.h"

namespace linkfit {
namespace {

void spell_out(Column& column, Batch& batch) {
  std::vector<double> buffer(batch.rows);
  const double* values = read_numbers(column, {0, batch.rows}, buffer.data());
  const auto codes = std::make_shared<std::vector<std::int32_t>>(batch.rows, -1);
  const auto labels = std::make_shared<Labels>();
  formula::KeyMap seen;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double value = values[row];
    if (std::isnan(value)) continue;
    const std::size_t code = seen.number(value);
    (*codes)[row] = static_cast<std::int32_t>(code);
    if (code < labels->size()) continue;
    labels->push_back(formula::number_label(value));
  }
  column = {.storage = Storage::int32, .values = codes->data(), .labels = labels};
  batch.owners.push_back(codes);
}

/// False if some row's label is not a number.
bool parse(Column& column, Batch& batch) {
  std::vector<std::optional<double>> numbers;
  std::ranges::transform(*column.labels, std::back_inserter(numbers), formula::parse_number);
  std::vector<std::int32_t> codes(batch.rows);
  read_codes(column, {0, batch.rows}, codes.data());
  const auto values = std::make_shared<std::vector<double>>(batch.rows, std::nan(""));
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (codes[row] < 0) continue;
    const std::optional<double> number =
        codes[row] < std::ssize(numbers) ? numbers[codes[row]] : std::nullopt;
    if (!number) return false;
    (*values)[row] = *number;
  }
  column = {Storage::float64, values->data()};
  batch.owners.push_back(values);
  return true;
}

}  // namespace

std::optional<Table> conformed(const Source& data, const std::vector<Field>& inputs) {
  if (data.resident() == nullptr) return std::nullopt;
  std::optional<Table> table;
  for (std::size_t j = 0; j < data.fields().size(); ++j) {
    const Field& field = data.fields()[j];
    const auto input = std::ranges::find(inputs, field.name, &Field::name);
    if (input == inputs.end() || input->kind == field.kind || input->kind == Kind::logical ||
        field.kind == Kind::logical || !field.doubt.empty() || !input->doubt.empty())
      continue;
    const Source& so_far = table ? *table : data;
    std::vector<Field> fields = so_far.fields();
    std::vector<Batch> batches = *so_far.resident();
    fields[j].kind = input->kind;
    for (Batch& batch : batches) {
      if (input->kind == Kind::text) {
        spell_out(batch.columns[j], batch);
      } else if (!parse(batch.columns[j], batch)) {
        return table;  // and the model says what is wrong
      }
    }
    table = Table(std::move(fields), std::move(batches));
  }
  return table;
}

}  // namespace linkfit
