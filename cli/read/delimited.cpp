#include "read/delimited.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <mutex>

#include "base/errors.h"
#include "base/workers.h"
#include "read/blocks.h"
#include "read/columns.h"
#include "read/totals.h"
#include "read/xlsx.h"

namespace linkfit::cli {
namespace {

/// Which of the picked columns have been found to be text, by any thread in any file.
using TextFlags = std::vector<std::atomic<bool>>;

/// What came of one block.
struct Converted {
  Batch batch;
  std::string ending;        ///< the text of its last rows
  std::string rows_in_cell;  ///< a quoted cell that seems to have swallowed rows
  std::exception_ptr failure;
};

/// One file on its way to batches.
struct Reading {
  TextFile file;
  std::string sheet_advice{};
  std::vector<std::size_t> places{};  ///< of the picked columns
  char decimal = 0;                   ///< 0 until it is known
  std::deque<Converted> blocks{};
};

Reading start_reading(const Input& input, const ReadOptions& options) {
  const char decimal = options.decimal.empty() ? '\0' : decimal_mark(options.decimal);
  if (input.format() != FileFormat::xlsx) return {TextFile(input, options), "", {}, decimal};
  Sheet sheet = read_sheet(input, options);
  const ReadOptions as_written{.delimiter = ",", .skip = std::min(options.skip, 0)};
  return {TextFile(Input::of_bytes(sheet.name, std::move(sheet.csv)), as_written),
          sheet.advice,
          {},
          decimal_mark(options.decimal)};
}

/// Asks which columns to read. If that fails, the header or the sheet may be the wrong one.
std::vector<std::string> ask(const PickColumns& pick, const Reading& reading) {
  const Layout& layout = reading.file.layout();
  try {
    return pick(layout.names);
  } catch (const InputError& error) {
    std::string advice = reading.sheet_advice;
    if (advice.empty() && layout.doubtful_header) {
      advice = fmt::format(
          "The header of {} was taken to be the row that starts with {}. Add a "
          "header if it has none, or give --skip the number of lines above the right one.",
          reading.file.input().name(), shown(layout.names.front()));
    }
    if (advice.empty()) throw;
    const std::string_view message = error.what();
    refuse("{}{}{}", message, message.ends_with('.') || message.ends_with('?') ? ' ' : '\n',
           advice);
  }
}

/// Whether a digit follows the mark anywhere: a quick way past text that holds only whole numbers.
bool has_fraction(std::string_view text, char mark) {
  for (std::size_t at = text.find(mark); at < text.size() - 1; at = text.find(mark, at + 1)) {
    if (is_digit(text[at + 1])) return true;
  }
  return false;
}

/// Reads on until a cell shows the decimal mark. The picked columns have the first say.
char find_decimal(const Reading& reading, std::vector<Note>& notes) {
  const Layout& layout = reading.file.layout();
  const std::string& source = reading.file.input().name();
  if (layout.delimiter == ',') return '.';
  DecimalVotes picked;
  DecimalVotes all;
  const auto undecided = [&] { return all.points + all.commas == 0; };
  std::shared_ptr<char> buffer;
  for (BlockReader reader(reading.file); !reader.done() && undecided();) {
    const Block block = reader.next(buffer);
    if (!has_fraction(block.text, '.') && !has_fraction(block.text, ',')) continue;
    for_each_piece(reading.file, block, [&](const Piece& piece) {
      for (const std::size_t place : reading.places) {
        piece.each_cell(place, [&](std::string_view cell) { picked.count(cell); });
      }
      for (std::size_t place = 0; place < layout.names.size(); ++place) {
        piece.each_cell(place, [&](std::string_view cell) { all.count(cell); });
      }
      return undecided();
    });
  }
  const DecimalVotes& votes = picked.points + picked.commas > 0 ? picked : all;
  if (votes.commas > votes.points) {
    if (layout.delimiter != ';' && picked.commas + picked.unsure_comma.size() > 0) {
      notes.push_back(
          {"decimal_mark", fmt::format("Commas in the numbers of {} were read as "
                                       "decimal marks. Give --decimal '.' if they are not.",
                                       source)});
    }
    return ',';
  }
  if (!undecided()) return '.';
  // Semicolons are the delimiter of countries that write a thousand as 1.000.
  if (!picked.unsure_comma.empty() || (!picked.unsure_point.empty() && layout.delimiter == ';')) {
    refuse(
        "The decimal mark of {} is ambiguous: {} could be a fraction or have a thousands "
        "separator. Give --decimal ',' or --decimal '.', and save numbers without separators.",
        source, shown(picked.unsure_comma.empty() ? picked.unsure_point : picked.unsure_comma));
  }
  if (!picked.unsure_point.empty()) {
    notes.push_back(
        {"decimal_mark", fmt::format("The point in numbers such as {} in {} was read "
                                     "as a decimal mark. Remove it if it is a thousands separator.",
                                     shown(picked.unsure_point), source)});
  }
  return '.';
}

/// Finds most text columns before any block is converted, which saves converting it twice.
void flag_text_in_sample(const Reading& reading, const CellRules& rules, TextFlags& is_text) {
  const Layout& layout = reading.file.layout();
  for (const Record& row : layout.sample) {
    if (row.cells.size() != layout.names.size()) continue;
    double value = 0;
    for (std::size_t j = 0; j < is_text.size(); ++j) {
      if (!rules.read_number(row.cells[reading.places[j]], value)) is_text[j] = true;
    }
  }
}

/// Two stray quotes in a column, such as ditto marks, make one cell of the rows between them. It
/// then has a row's worth of delimiters for each line end.
std::string find_rows_in_cell(const Piece& piece, const Layout& layout) {
  const std::size_t width = layout.names.size();
  std::string found;
  if (width < 2 || !piece.text().contains('"') || count_lines(piece.text()) == piece.rows()) {
    return found;
  }
  for (std::size_t place = 0; place < width; ++place) {
    piece.each_cell(place, [&](std::string_view cell) {
      const std::size_t lines = found.empty() ? count_lines(cell) : 0;
      if (lines == 0) return;
      const std::size_t delimiters = std::ranges::count(cell, layout.delimiter);
      if (delimiters == lines * (width - 1)) found = cell;
    });
  }
  return found;
}

/// The last few records of a piece's text.
std::vector<Record> last_records(const TextFile& file, std::string_view text) {
  constexpr std::size_t kEndingRows = 4;  // a totals row may have notes below it
  std::vector<Record> records;
  for_each_piece(file, {0, text}, [&](const Piece& piece) {
    records.assign(std::min(piece.rows(), kEndingRows), {});
    for (std::size_t place = 0; place < file.layout().names.size(); ++place) {
      std::size_t left = piece.rows();
      piece.each_cell(place, [&](std::string_view cell) {
        if (left <= records.size()) records[records.size() - left].cells.emplace_back(trim(cell));
        --left;
      });
    }
    return true;
  });
  return records;
}

Converted convert(const Reading& reading, const Block& block, const CellRules& rules,
                  TextFlags& is_text) {
  const Layout& layout = reading.file.layout();
  // A row takes a line end and a byte for each cell, at the least.
  const std::size_t capacity =
      std::min(count_lines(block.text), block.text.size() / layout.names.size());
  BatchBuilder builder(capacity, {is_text.begin(), is_text.end()}, rules);
  Converted converted;
  std::string_view last_rows;
  for_each_piece(reading.file, block, [&](const Piece& piece) {
    for (std::size_t j = 0; j < reading.places.size(); ++j) {
      const auto each_cell = [&](const auto& take) { piece.each_cell(reading.places[j], take); };
      if (!builder.write(j, each_cell)) is_text[j] = true;
    }
    builder.advance(piece.rows());
    if (piece.rows() > 0) last_rows = piece.text();
    if (converted.rows_in_cell.empty()) converted.rows_in_cell = find_rows_in_cell(piece, layout);
    return true;
  });
  converted.batch = std::move(builder).finish();
  converted.ending = last_rows;
  return converted;
}

/// Whether the block was converted with every column of the type that it now has.
bool is_current(const Converted& block, const TextFlags& is_text) {
  return std::ranges::equal(block.batch.columns, is_text, [](const Column& column, bool text) {
    return (column.labels != nullptr) == text;
  });
}

/// Converts the blocks that are new or not current. Threads take turns at reading, and each
/// converts what it read while the others read on.
void convert_blocks(Reading& reading, const CellRules& rules, TextFlags& is_text, Spill& spill,
                    Workers& workers) {
  BlockReader reader(reading.file);
  std::mutex turn;
  std::size_t next = 0;
  std::atomic<bool> failed = false;
  const auto work = [&](std::size_t) {
    std::shared_ptr<char> buffer;
    while (true) {
      std::unique_lock lock(turn);
      if (reader.done() || failed) return;
      const bool fresh = next == reading.blocks.size();
      Converted& converted = fresh ? reading.blocks.emplace_back() : reading.blocks[next];
      ++next;
      try {
        const Block block = reader.next(buffer);
        lock.unlock();
        if (fresh || !is_current(converted, is_text)) {
          converted = convert(reading, block, rules, is_text);
          converted.batch = spill.keep(std::move(converted.batch));
        }
      } catch (...) {
        converted.failure = std::current_exception();
        failed = true;
      }
    }
  };
  workers.for_each(reading.file.may_be_long() ? workers.threads() : 1, work);
  for (const Converted& block : reading.blocks) {
    if (block.failure) std::rethrow_exception(block.failure);
  }
}

/// Takes the batches, and says what else there is to say of the file.
Part finish_reading(Reading& reading, std::vector<Note>& notes) {
  const Layout& layout = reading.file.layout();
  Part part{reading.file.input().name(), reading.decimal};
  std::string_view ending;
  std::string_view rows_in_cell;
  for (Converted& block : reading.blocks) {
    if (block.batch.rows > 0) ending = block.ending;
    if (rows_in_cell.empty()) rows_in_cell = block.rows_in_cell;
    part.batches.push_back(std::move(block.batch));
  }
  if (!reading.sheet_advice.empty()) notes.push_back({"sheet", reading.sheet_advice});
  if (const std::size_t titles = layout.titles.size(); titles > 0) {
    const std::vector<std::string>& cells = layout.titles.front().cells;
    notes.push_back(
        {"title_rows", fmt::format("Passed over {} {} above the header of {}, starting "
                                   "with {}.",
                                   titles, titles == 1 ? "row" : "rows", part.source,
                                   shown(*std::ranges::find_if_not(cells, &std::string::empty)))});
  }
  if (!rows_in_cell.empty()) {
    notes.push_back({"stray_quotes",
                     fmt::format("A quoted cell of {} seems to hold whole rows, which "
                                 "were not read as data: {}. Remove the quotes if they are strays.",
                                 part.source, shown(rows_in_cell))});
  }
  check_totals(part, layout, last_records(reading.file, ending), notes);
  return part;
}

}  // namespace

Data read_delimited(const std::vector<Input>& inputs, const PickColumns& pick,
                    const ReadOptions& options) {
  std::vector<Reading> readings;
  readings.reserve(inputs.size());
  for (const Input& input : inputs) readings.push_back(start_reading(input, options));
  const Reading& first = readings.front();
  const std::vector<std::string>& available = first.file.layout().names;
  const std::vector<std::size_t> places =
      find_columns(available, ask(pick, first), first.file.input().name());

  std::vector<std::string> names;
  TextFlags is_text(places.size());
  for (std::size_t j = 0; j < places.size(); ++j) {
    names.push_back(available[places[j]]);
    is_text[j] = wanted_as_text(names[j], options);
  }

  std::vector<Note> notes;
  Workers workers(options.threads);
  Spill spill(options.memory, options.needs_memory);
  for (Reading& reading : readings) {
    reading.places =
        match_columns(available, places, reading.file.layout().names, reading.file.input().name());
    if (reading.decimal == 0) reading.decimal = find_decimal(reading, notes);
    const CellRules rules(reading.decimal, options.na);
    flag_text_in_sample(reading, rules, is_text);
    convert_blocks(reading, rules, is_text, spill, workers);
  }
  // Every cell has been seen, so the types are final.
  std::vector<Part> parts;
  for (Reading& reading : readings) {
    const auto current = [&] {
      return std::ranges::all_of(
          reading.blocks, [&](const Converted& block) { return is_current(block, is_text); });
    };
    if (!current())
      convert_blocks(reading, CellRules(reading.decimal, options.na), is_text, spill, workers);
    if (!current()) {
      refuse("{} changed while it was read. Try again once it is complete.",
             reading.file.input().name());
    }
    parts.push_back(finish_reading(reading, notes));
  }
  Table table = settle_columns(names, std::move(parts), options, &spill);
  if (table.rows() == 0) {
    refuse("{} has a header but no rows of data. {}", first.file.input().name(),
           first.sheet_advice.empty() ? "Check that it was saved whole." : first.sheet_advice);
  }
  return {std::move(table), std::move(notes)};
}

}  // namespace linkfit::cli
