#pragma once

// Delimited text in blocks of whole rows, one for each batch, and a block in pieces that stay in
// the cache from the parser to the columns.

#include <arrow/csv/parser.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "read/input.h"
#include "read/layout.h"

namespace linkfit::cli {

/// Also the limit on the length of a row.
constexpr std::size_t kBlockBytes = std::size_t{8} << 20;

std::size_t count_lines(std::string_view text);

/// Delimited text whose layout is known.
class TextFile {
 public:
  /// Refuses a file without a header.
  TextFile(Input input, const ReadOptions& options);

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Whether there may be several blocks, and so work for several threads.
  [[nodiscard]] bool may_be_long() const { return may_be_long_; }
  [[nodiscard]] std::shared_ptr<arrow::io::InputStream> open() const;
  /// The number of the line at an offset of the text. It reads the file again, so is for messages.
  [[nodiscard]] std::size_t line_at(std::size_t offset) const;
  /// Refuses whole lines, found at `offset`, that are not UTF-8.
  void check_encoding(std::string_view lines, std::size_t offset) const;
  [[noreturn]] void refuse_endless_row(std::size_t offset) const;

 private:
  Input input_;
  std::string encoding_;
  Layout layout_;
  bool may_be_long_ = false;
};

/// Whole rows, the last with its line end.
struct Block {
  std::size_t offset = 0;
  std::string_view text;
};

/// Cuts the rows below the header into blocks. Where it cuts depends on the text alone.
class BlockReader {
 public:
  explicit BlockReader(const TextFile& file);

  [[nodiscard]] bool done() const { return done_; }
  /// The block lies in `buffer`, which is allocated if it is empty.
  Block next(std::shared_ptr<char>& buffer);

 private:
  [[nodiscard]] std::size_t whole_rows(std::string_view text) const;

  const TextFile& file_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  std::string rest_;  ///< the start of the row that the last block cut short
  std::size_t offset_;
  bool done_ = false;
};

/// Parsed rows, without the blank ones.
class Piece {
 public:
  Piece(const arrow::csv::BlockParser& parser, std::string_view text);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  template <class Take>
  void each_cell(std::size_t column, Take take) const {
    if (blank_.empty()) return visit(column, take);
    std::size_t row = 0;
    visit(column, [&](std::string_view cell) {
      if (!blank_[row++]) take(cell);
    });
  }

 private:
  template <class Take>
  void visit(std::size_t column, Take take) const {
    std::ignore = parser_.VisitColumn(static_cast<std::int32_t>(column),
                                      [&](const std::uint8_t* data, std::uint32_t size, bool) {
                                        take({reinterpret_cast<const char*>(data), size});
                                        return arrow::Status::OK();
                                      });
  }

  const arrow::csv::BlockParser& parser_;
  std::string_view text_;
  std::size_t rows_;
  std::vector<bool> blank_;  ///< for each parsed row; empty if none is
};

/// Shows the pieces in turn until `visit` returns false. Refuses ragged rows and open quotes.
void for_each_piece(const TextFile& file, const Block& block,
                    const std::function<bool(const Piece&)>& visit);

}  // namespace linkfit::cli
