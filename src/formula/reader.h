#pragma once

// A source as a design reads it: the columns it uses, in blocks that fit the cache, with the
// labels of every batch numbered alike.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/rounding.h"
#include "base/workers.h"
#include "formula/tables.h"
#include "linkfit/table.h"
#include "table/read.h"

namespace linkfit::formula {

inline constexpr std::size_t kBlockRows = 2048;
/// Tasks start at multiples of this, whatever the number of threads.
inline constexpr std::size_t kTaskRows = 16 * kBlockRows;

/// A column that a design reads.
struct Input {
  std::string name;
  Kind kind = Kind::number;
  bool ordered = false;
  /// Text that is compared outside `factor()`, where spellings that differ in case would mislead.
  bool compared = false;
  Labels sought{};  ///< the texts that it is compared with
};

/// What the codes of a text or logical column stand for in expressions: a word's number, 0 or 1.
struct Dictionary {
  std::shared_ptr<const Labels> labels;
  std::vector<double> keys;
  /// For a compared input: the keys, with yes/no answers in lower case.
  std::vector<double> compared_keys;
};

struct ReadBatch {
  const Batch* batch = nullptr;
  std::size_t first_row = 0;
  /// For each input, or empty if all are numbers. Neighbours with equal labels share one.
  std::vector<std::shared_ptr<const Dictionary>> dictionaries{};
};

class Reader;
struct Transcript;

/// At most `kBlockRows` rows of one batch.
struct Block {
  const Reader& reader;
  const ReadBatch& batch;
  Rows rows;

  [[nodiscard]] const Column& column(int input) const;
  [[nodiscard]] const Dictionary& dictionary(int input) const { return *batch.dictionaries[input]; }
  /// As users count: from 1, through the whole source.
  [[nodiscard]] std::size_t row_number(std::size_t i) const {
    return batch.first_row + rows.first + i + 1;
  }
  /// Whether the validity bitmap, if any, surely marks no row as missing.
  [[nodiscard]] bool all_valid(int input) const;
  /// Whether every row surely has a code, and that code a label.
  [[nodiscard]] bool all_coded(int input) const;
  /// Negative where missing. A code without a label is refused.
  void read_codes(int input, std::int32_t* codes) const;
};

/// The batches that are in memory together: all of them, or one.
struct Stretch {
  const Reader* reader = nullptr;
  std::vector<ReadBatch> batches{};
  std::size_t first_row = 0;
  std::size_t rows = 0;

  [[nodiscard]] std::size_t tasks() const { return parts_for(rows, kTaskRows); }
  [[nodiscard]] std::size_t index_of(const Block& block) const {
    return &block.batch - batches.data();
  }

  /// Shows rows [first, first + count) of the stretch, or as many of them as there are.
  template <class Visit>
  void for_rows(std::size_t first, std::size_t count, Visit&& visit) const {
    const std::size_t end = first_row + std::min(rows, first + count);
    std::size_t row = first_row + first;
    if (row >= end) return;
    auto batch = std::ranges::upper_bound(batches, row, {}, &ReadBatch::first_row) - 1;
    while (row < end) {
      const std::size_t within = row - batch->first_row;
      const std::size_t size = std::min({kBlockRows, end - row, batch->batch->rows - within});
      if (size > 0) visit(Block{*reader, *batch, {within, size}});
      row += size;
      if (within + size == batch->batch->rows) ++batch;
    }
  }
  template <class Visit>
  void for_task(std::size_t task, Visit&& visit) const {
    for_rows(task * kTaskRows, kTaskRows, visit);
  }
};

class Reader {
 public:
  /// `positions` has each input's place among the source's fields, or -1 if it is not to be read.
  /// Labels are added to `words` as their batches arrive.
  Reader(const Source& source, std::vector<int> positions, const std::vector<Input>& inputs,
         Words& words, Workers& workers, Transcript* transcript = nullptr);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  void scan(const std::function<void(const Stretch&)>& visit);
  /// All the rows, if the source is resident.
  [[nodiscard]] const Stretch* resident() const {
    return source_.resident() != nullptr ? &resident_ : nullptr;
  }

  [[nodiscard]] const Input& input(int index) const { return inputs_[index]; }
  [[nodiscard]] const Column& column(const ReadBatch& batch, int input) const {
    return batch.batch->columns[positions_[input]];
  }
  /// The keys of an ordered input's labels, in an order that fits the batches seen so far.
  [[nodiscard]] std::vector<double> label_order(int input) const;
  /// A message for each text that an input is compared with, and that no batch so far has had.
  [[nodiscard]] std::vector<std::string> unmet() const;
  [[nodiscard]] const std::vector<int>& positions() const { return positions_; }
  [[nodiscard]] Words& words() const { return words_; }
  [[nodiscard]] Workers& workers() const { return workers_; }
  /// Set if the source, which is then resident, has only some of the rows.
  [[nodiscard]] Transcript* transcript() const { return transcript_; }

 private:
  /// What is remembered of a text input from batch to batch.
  struct History {
    std::shared_ptr<const Dictionary> latest;
    std::list<double> order;
    std::unordered_map<double, std::list<double>::iterator> place_in_order;
    std::unordered_map<std::u32string, std::string> spelling;
    std::string first_label;
    bool only_answers = true;
    Labels clash;
  };

  ReadBatch open(const Batch& batch, std::size_t first_row);
  std::shared_ptr<const Dictionary> dictionary(int input, const Column& column);
  static void merge_order(History& history, std::span<const double> keys);
  void check_spellings(int input, std::span<const std::string> labels);

  const Source& source_;
  std::span<const Input> inputs_;
  std::vector<int> positions_;
  Words& words_;
  Workers& workers_;
  Transcript* transcript_;
  std::unordered_map<int, History> histories_;
  Stretch resident_;
};

inline const Column& Block::column(int input) const { return reader.column(batch, input); }

/// Refuses two labels of one column that differ only in case.
[[noreturn]] void refuse_spellings(std::string_view name, std::string_view one,
                                   std::string_view other);

}  // namespace linkfit::formula
