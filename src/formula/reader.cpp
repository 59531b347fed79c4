#include "formula/reader.h"

#include <array>
#include <utility>

#include "base/errors.h"
#include "formula/scans.h"
#include "formula/text.h"
#include "formula/transcript.h"

namespace linkfit::formula {

bool Block::all_valid(int input) const {
  const Column& values = column(input);
  if (values.validity == nullptr) return true;
  const std::size_t first = values.validity_offset + rows.first;
  std::uint8_t bits = 0xFF;
  for (std::size_t byte = first / 8; byte <= (first + rows.count - 1) / 8; ++byte) {
    bits &= values.validity[byte];
  }
  return bits == 0xFF;
}

bool Block::all_coded(int input) const {
  return all_valid(input) && codes_below(column(input), rows, dictionary(input).keys.size());
}

void Block::read_codes(int input, std::int32_t* codes) const {
  if (all_coded(input)) return linkfit::read_codes(column(input), rows, codes);
  // Doubles hold a code of any width without wrapping round.
  std::array<double, kBlockRows> buffer;
  const double* values = read_numbers(column(input), rows, buffer.data());
  const std::size_t labels = dictionary(input).keys.size();
  for (std::size_t i = 0; i < rows.count; ++i) {
    if (values[i] >= static_cast<double>(labels)) {
      refuse("Column '{}' has the code {} in row {}, but only {} labels. Number them from 0.",
             reader.input(input).name, values[i], row_number(i), labels);
    }
    codes[i] = static_cast<std::int32_t>(values[i] >= 0 ? values[i] : -1);
  }
}

Reader::Reader(const Source& source, std::vector<int> positions, const std::vector<Input>& inputs,
               Words& words, Workers& workers, Transcript* transcript)
    : source_(source),
      inputs_(inputs),
      positions_(std::move(positions)),
      words_(words),
      workers_(workers),
      transcript_(transcript),
      resident_{this, {}, transcript != nullptr ? transcript->first_row : 0} {
  const std::vector<Batch>* batches = source.resident();
  if (batches == nullptr) return;
  resident_.batches.reserve(batches->size());
  for (const Batch& batch : *batches) {
    resident_.batches.push_back(open(batch, resident_.first_row + resident_.rows));
    resident_.rows += batch.rows;
  }
}

void Reader::scan(const std::function<void(const Stretch&)>& visit) {
  if (resident() != nullptr) return visit(resident_);
  std::size_t first_row = 0;
  source_.scan([&](const Batch& batch) {
    visit({this, {open(batch, first_row)}, first_row, batch.rows});
    first_row += batch.rows;
  });
}

std::vector<double> Reader::label_order(int input) const {
  const auto history = histories_.find(input);
  if (history == histories_.end()) return {};
  return {history->second.order.begin(), history->second.order.end()};
}

std::vector<std::string> Reader::unmet() const {
  constexpr std::size_t kMostMessages = 5;
  std::vector<std::string> messages;
  for (int input = 0; input < std::ssize(inputs_); ++input) {
    const auto history = histories_.find(input);
    if (history == histories_.end() || history->second.spelling.empty()) continue;
    const auto& spelling = history->second.spelling;
    for (const std::string& text : inputs_[input].sought) {
      if (text.empty() || text == "NA") continue;  // a file's are read as missing
      const auto met = spelling.find(fold_case(text));
      if (met != spelling.end() && (met->second == text || !as_answer(text).empty())) continue;
      Labels labels;
      for (const auto& [folded, label] : spelling) labels.push_back(label);
      std::ranges::sort(labels);
      messages.push_back(
          fmt::format("{} is never '{}'. {}", inputs_[input].name, text, suggest(text, labels)));
      if (messages.size() == kMostMessages) return messages;
    }
  }
  return messages;
}

ReadBatch Reader::open(const Batch& batch, std::size_t first_row) {
  ReadBatch opened{&batch, first_row};
  for (int input = 0; input < std::ssize(inputs_); ++input) {
    if (positions_[input] < 0 || inputs_[input].kind == Kind::number) continue;
    opened.dictionaries.resize(inputs_.size());
    opened.dictionaries[input] = dictionary(input, column(opened, input));
  }
  return opened;
}

std::shared_ptr<const Dictionary> Reader::dictionary(int input, const Column& column) {
  static const auto logical = std::make_shared<const Dictionary>(Dictionary{nullptr, {0, 1}, {}});
  static const auto no_labels = std::make_shared<const Labels>();
  if (inputs_[input].kind == Kind::logical) return logical;

  const std::shared_ptr<const Labels>& labels = column.labels ? column.labels : no_labels;
  History& history = histories_[input];
  if (history.latest && (history.latest->labels == labels || *history.latest->labels == *labels)) {
    return history.latest;
  }
  Dictionary fresh{labels, {}, {}};
  fresh.keys.reserve(labels->size());
  for (const std::string& label : *labels) fresh.keys.push_back(words_.add(label));
  const std::size_t first = !labels->empty() && labels->front() == kNoLevel ? 1 : 0;
  if (inputs_[input].ordered) merge_order(history, std::span(fresh.keys).subspan(first));
  if (inputs_[input].compared) {
    check_spellings(input, std::span(*labels).subspan(first));
    for (const std::string& label : *labels) {
      const std::string_view answer = as_answer(label);
      fresh.compared_keys.push_back(words_.add(answer.empty() ? label : answer));
    }
  }
  history.latest = std::make_shared<const Dictionary>(std::move(fresh));
  return history.latest;
}

/// A new label goes just before the label that follows it in its batch, or else last.
void Reader::merge_order(History& history, std::span<const double> keys) {
  auto next = history.order.end();
  for (std::size_t i = keys.size(); i-- > 0;) {
    const auto [entry, fresh] = history.place_in_order.try_emplace(keys[i]);
    if (fresh) entry->second = history.order.insert(next, keys[i]);
    next = entry->second;
  }
}

void Reader::check_spellings(int input, std::span<const std::string> labels) {
  History& history = histories_[input];
  for (const std::string& label : labels) {
    if (history.spelling.empty()) history.first_label = label;
    history.only_answers = history.only_answers && same_answer_pair(history.first_label, label);
    const std::string& known = history.spelling.try_emplace(fold_case(label), label).first->second;
    if (known != label) history.clash = {known, label};
  }
  if (!history.clash.empty() && !history.only_answers) {
    refuse_spellings(inputs_[input].name, history.clash[0], history.clash[1]);
  }
}

void refuse_spellings(std::string_view name, std::string_view one, std::string_view other) {
  refuse(
      "'{0}' has the levels '{1}' and '{2}', which differ only in case. Spell them alike in the "
      "data, or write factor({0}) to keep them apart.",
      name, one, other);
}

}  // namespace linkfit::formula
