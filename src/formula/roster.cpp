#include "formula/roster.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/tables.h"
#include "table/read.h"

namespace linkfit::formula {
namespace {

void gather_labels(const std::string& name, const Labels& labels, Words& words) {
  for (const std::string& label : labels) words.add(label);
  if (words.all().size() <= kMostColumns) return;
  refuse(
      "Column '{}' has over {} different texts, and every partition must know them all. Turn it "
      "into numbers, or leave it out of the model.",
      name, kMostColumns);
}

bool has_a_number(const Column& column, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    double value = 0;
    if (!std::isnan(*read_numbers(column, {row, 1}, &value))) return true;
  }
  return false;
}

Roster::Listing listing_of(const Table& rows, std::size_t j) {
  Roster::Listing listing{rows.fields()[j]};
  Words words;
  const Labels* latest = nullptr;
  for (const Batch& batch : rows.batches()) {
    const Column& column = batch.columns[j];
    if (listing.field.kind != Kind::text) {
      listing.blank = listing.blank && !has_a_number(column, batch.rows);
    } else if (column.labels && column.labels.get() != latest) {
      latest = column.labels.get();
      gather_labels(listing.field.name, *latest, words);
      listing.blank = words.size() == 0;
    }
  }
  if (listing.field.kind == Kind::text) listing.labels = std::make_shared<Labels>(words.all());
  return listing;
}

Roster::Listing joint_listing(std::span<const Roster> parts, std::size_t j) {
  Roster::Listing all = parts[0].columns[j];
  std::shared_ptr<const Labels> longest = std::make_shared<Labels>();
  Words words;
  for (const Roster& part : parts) {
    const auto& [field, blank, labels] = part.columns[j];
    if (blank) continue;
    if (all.blank) all = part.columns[j];
    if (field.kind != all.field.kind) {
      refuse(
          "Column '{}' holds one kind of value in some partitions and another in others, such as "
          "numbers and text. Convert it to one type.",
          field.name);
    }
    if (all.field.doubt.empty()) all.field.doubt = field.doubt;
    all.field.ordered &= field.ordered;
    if (!labels) continue;
    gather_labels(field.name, *labels, words);
    if (labels->size() > longest->size()) longest = labels;
  }
  if (all.field.kind != Kind::text) return all;
  // Levels keep their order only if some partition lists them all.
  const bool listed = longest->size() == words.all().size();
  all.labels = listed ? longest : std::make_shared<Labels>(words.all());
  all.field.ordered &= listed;
  return all;
}

}  // namespace

Roster Roster::of(const Table& rows) {
  Roster roster{{rows.rows()}, {}};
  for (std::size_t j = 0; j < rows.fields().size(); ++j)
    roster.columns.push_back(listing_of(rows, j));
  return roster;
}

Roster Roster::join(std::span<const Roster> parts) {
  Roster all;
  std::vector<Roster> filled;
  for (const Roster& part : parts) {
    all.sizes.push_back(part.sizes.at(0));
    if (all.sizes.back() == 0) continue;  // it need not even have the columns
    filled.push_back(part);
    const auto name = [](const Listing& listing) { return listing.field.name; };
    if (!std::ranges::equal(part.columns, filled[0].columns, {}, name, name)) {
      refuse("Partition {} has other columns than those before it. Give them all the same.",
             all.sizes.size() - 1);
    }
  }
  if (filled.empty()) refuse("The data has no rows. Give it at least one.");
  for (std::size_t j = 0; j < filled[0].columns.size(); ++j)
    all.columns.push_back(joint_listing(filled, j));
  return all;
}

Table Roster::before(const Table& rows) const {
  std::vector<Field> fields;
  std::vector<Batch> batches(1);
  for (const Listing& listing : columns) {
    fields.push_back(listing.field);
    batches[0].columns.push_back({.storage = Storage::int32, .labels = listing.labels});
  }
  for (Batch batch : rows.batches()) {
    if (batch.rows == 0) continue;
    for (std::size_t j = 0; j < fields.size(); ++j) {
      if (rows.fields().at(j).kind == fields[j].kind) continue;
      // The column is blank here. Zeros serve as its values, and as the bits that mark them
      // missing.
      const auto zeros = std::make_shared<const std::vector<std::uint8_t>>(batch.rows);
      batch.columns[j] = {Storage::int8, zeros->data(), zeros->data()};
      batch.owners.push_back(zeros);
    }
    batches.push_back(std::move(batch));
  }
  return {std::move(fields), std::move(batches)};
}

void carry(Wire& wire, Roster::Listing& listing) {
  auto& [name, kind, ordered, doubt] = listing.field;
  wire(name, kind, ordered, doubt, listing.blank, listing.labels);
}

void carry(Wire& wire, Roster& roster) { wire(roster.sizes, roster.columns); }

}  // namespace linkfit::formula
