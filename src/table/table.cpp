#include "linkfit/table.h"

#include <algorithm>
#include <unordered_map>

#include "base/errors.h"

namespace linkfit {

Table::Table(std::vector<Field> fields, std::vector<Batch> batches)
    : fields_(std::move(fields)), batches_(std::move(batches)) {
  for (const Batch& batch : batches_) {
    spilled_ |= batch.release != nullptr;
    if (batch.columns.size() != fields_.size()) {
      refuse("A batch has {} columns and the table {} fields. Give each batch a column a field.",
             batch.columns.size(), fields_.size());
    }
  }
}

Table& Table::append(Field field, Column column, std::size_t rows,
                     std::shared_ptr<const void> owner) {
  if (batches_.size() > 1) {
    refuse("Column '{}' cannot be added to a table of several batches. Put it in each batch.",
           field.name);
  }
  if (batches_.empty()) batches_.push_back({rows});
  if (rows != batches_[0].rows) {
    refuse("Column '{}' has {} rows and the table {}. Give every column the same length.",
           field.name, rows, batches_[0].rows);
  }
  fields_.push_back(std::move(field));
  batches_[0].columns.push_back(std::move(column));
  if (owner) batches_[0].owners.push_back(std::move(owner));
  return *this;
}

Table& Table::add(std::string name, std::vector<double> values) {
  auto owned = std::make_shared<const std::vector<double>>(std::move(values));
  add(std::move(name), std::span(*owned));
  batches_[0].owners.push_back(std::move(owned));
  return *this;
}

Table& Table::add_sparse(std::string name, std::size_t rows, std::span<const std::int32_t> at,
                         std::span<const double> values, std::shared_ptr<const void> owner) {
  const bool inside = at.empty() || (at.front() >= 0 && std::cmp_less(at.back(), rows));
  if (at.size() != values.size() || !inside ||
      std::ranges::adjacent_find(at, std::greater_equal()) != at.end()) {
    refuse(
        "The entries of the sparse column '{}' don't fit its {} rows. Give each value one row, in "
        "rising order from 0.",
        name, rows);
  }
  static constexpr std::int32_t kNone = 0;  // an empty span may point nowhere
  return append({std::move(name)},
                {.values = values.data(),
                 .entry_rows = at.empty() ? &kNone : at.data(),
                 .entries = at.size()},
                rows, std::move(owner));
}

Table& Table::add_text(std::string name, const std::vector<std::optional<std::string>>& values) {
  auto codes = std::make_shared<std::vector<std::int32_t>>();
  codes->reserve(values.size());
  Labels labels;
  std::unordered_map<std::string_view, std::int32_t> code_of;
  for (const std::optional<std::string>& value : values) {
    if (!value) {
      codes->push_back(-1);
      continue;
    }
    const auto [entry, fresh] = code_of.try_emplace(*value, labels.size());
    if (fresh) labels.push_back(*value);
    codes->push_back(entry->second);
  }
  add_factor(std::move(name), std::span(*codes), std::move(labels));
  fields_.back().ordered = false;
  batches_[0].owners.push_back(std::move(codes));
  return *this;
}

std::size_t Table::rows() const {
  std::size_t rows = 0;
  for (const Batch& batch : batches_) rows += batch.rows;
  return rows;
}

void Table::scan(const std::function<void(const Batch&)>& visit) const {
  for (const Batch& batch : batches_) {
    visit(batch);
    if (batch.release) batch.release();
  }
}

}  // namespace linkfit
