#include "read/partitions.h"

#include <arrow/util/uri.h>

#include <algorithm>
#include <filesystem>

#include <cmath>
#include "base/errors.h"
#include "formula/text.h"
#include "read/columns.h"
#include "table/read.h"

namespace linkfit::cli {

Partitions::Partitions(const std::vector<Input>& inputs, const ReadOptions& options) {
  std::vector<std::vector<std::string>> rows;
  for (const Input& input : inputs) {
    std::vector<std::string> keys;
    std::vector<std::string>& values = rows.emplace_back();
    for (const std::filesystem::path& part : std::filesystem::path(input.folders())) {
      const std::size_t equals = part.native().find('=');
      if (equals == std::string::npos) continue;
      keys.push_back(arrow::util::UriUnescape(part.native().substr(0, equals)));
      values.push_back(arrow::util::UriUnescape(part.native().substr(equals + 1)));
    }
    if (rows.size() == 1) keys_ = keys;
    if (keys != keys_)
      refuse(
          "{} and {} are partitioned by different columns. Write the folder anew, or name a part "
          "of it.",
          inputs[0].name(), input.name());
  }
  for (std::size_t j = 0; j < keys_.size(); ++j) {
    std::vector<std::optional<std::string>> texts;
    std::vector<double> numbers;
    for (const std::vector<std::string>& row : rows) {
      const bool missing = row[j] == "__HIVE_DEFAULT_PARTITION__";
      texts.push_back(missing ? std::nullopt : std::optional(row[j]));
      if (const auto number = missing ? std::nan("") : formula::parse_number(row[j]))
        numbers.push_back(*number);
    }
    if (numbers.size() == rows.size() && !wanted_as_text(keys_[j], options)) {
      values_.add(keys_[j], std::move(numbers));
    } else {
      values_.add_text(keys_[j], texts);
    }
  }
}

std::vector<std::string> Partitions::after(std::vector<std::string> names) const {
  for (const std::string& key : keys_) {
    if (!std::ranges::contains(names, key)) names.push_back(key);
  }
  return names;
}

void Partitions::add(const std::string& key, std::size_t input, std::vector<Field>& fields,
                     std::vector<Batch>& batches) const {
  const std::size_t index = std::ranges::find(keys_, key) - keys_.begin();
  const Column& all = values_.batches()[0].columns[index];
  fields.push_back(values_.fields()[index]);
  Column column{.storage = Storage::int8};
  std::shared_ptr<const void> owner;
  if (fields.back().kind == Kind::number) {
    owner = std::make_shared<double>(static_cast<const double*>(all.values)[input]);
    column = {.values = owner.get(), .stride = 0};
  } else {
    std::int32_t code = 0;
    read_codes(all, {input, 1}, &code);
    column.labels =
        std::make_shared<const Labels>(code < 0 ? Labels{} : Labels{(*all.labels)[code]});
    std::size_t most = 0;
    for (const Batch& batch : batches) most = std::max(most, batch.rows);
    const auto codes = std::make_shared<std::vector<std::int8_t>>(most, code < 0 ? -1 : 0);
    column.values = codes->data();
    owner = codes;
  }
  for (Batch& batch : batches) {
    batch.columns.push_back(column);
    batch.owners.push_back(owner);
  }
}

}  // namespace linkfit::cli
