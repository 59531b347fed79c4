#include "read/blocks.h"

#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <optional>

#include "base/buffer.h"
#include "base/errors.h"
#include "read/cells.h"

namespace linkfit::cli {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{128} << 10;
constexpr std::size_t kStartBytes = std::size_t{64} << 10;

std::size_t read_into(const Input& input, arrow::io::InputStream& stream, char* out,
                      std::size_t size) {
  return input.check(stream.Read(static_cast<std::int64_t>(size), out));
}

std::string_view whole_lines(std::string_view text) {
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

/// Enough whole lines to find the layout in.
std::string read_start(const TextFile& file, int skip) {
  constexpr std::size_t kLeastLines = 20;
  const std::shared_ptr<arrow::io::InputStream> stream = file.open();
  std::string start;
  for (std::size_t size = kStartBytes; size <= kBlockBytes; size *= 2) {
    const std::size_t held = start.size();
    start.resize(size);
    start.resize(held + read_into(file.input(), *stream, start.data() + held, size - held));
    if (start.size() < size) return start + '\n';
    if (count_lines(start) >= kLeastLines + std::max(skip, 0)) break;
  }
  if (whole_lines(start).empty()) file.refuse_endless_row(0);
  return std::string(whole_lines(start));
}

arrow::csv::ParseOptions parse_options(const TextFile& file) {
  arrow::csv::ParseOptions options;
  options.delimiter = file.layout().delimiter;
  options.newlines_in_values = true;
  return options;
}

bool is_blank_row(std::string_view row, char delimiter) {
  return std::ranges::all_of(row, [&](char c) { return c == delimiter || c == ' ' || c == '\t'; });
}

[[noreturn]] void refuse_ragged(const TextFile& file, const arrow::csv::InvalidRow& row,
                                std::size_t offset) {
  const std::string_view remedy =
      row.actual_columns > row.expected_columns
          ? "Put quotes round cells that hold the delimiter, or give every column a name"
          : "Complete the row, or remove it if it is not data";
  refuse(
      "Line {} of {} has {} {} where the header has {}: {}. {}. If the layout was misjudged, give "
      "--delimiter or --skip.",
      file.line_at(offset), file.input().name(), row.actual_columns,
      row.actual_columns == 1 ? "cell" : "cells", row.expected_columns, shown(row.text), remedy);
}

}  // namespace

std::size_t count_lines(std::string_view text) {
  std::size_t lines = 0;
  for (std::size_t at = text.find('\n'); at != kNowhere; at = text.find('\n', at + 1)) ++lines;
  for (std::size_t at = text.find('\r'); at != kNowhere; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++lines;
  }
  return lines;
}

TextFile::TextFile(Input input, const ReadOptions& options)
    : input_(std::move(input)), encoding_(options.encoding) {
  const std::string start = read_start(*this, options.skip);
  check_encoding(start, 0);
  layout_ = find_layout(start, options);
  const std::size_t stored = input_.check(input_.open()->GetSize());
  const bool as_stored = input_.format() == FileFormat::text && encoding_.empty();
  may_be_long_ = as_stored ? stored >= kBlockBytes : stored >= kStartBytes;
  if (!layout_.names.empty()) return;
  if (options.skip > 0) {
    refuse("There is no header in {} after {} lines. Give --skip a smaller number.", input_.name(),
           options.skip);
  }
  if (std::ranges::count(start, '"') % 2 == 1) refuse_endless_row(start.find('"'));
  refuse("{} is empty. Give a table with a header row and rows of data.", input_.name());
}

std::shared_ptr<arrow::io::InputStream> TextFile::open() const {
  return input_.open_text(encoding_);
}

std::size_t TextFile::line_at(std::size_t offset) const {
  const std::shared_ptr<arrow::io::InputStream> stream = open();
  std::string chunk(kPieceBytes, '\0');
  std::size_t line = 1;
  bool after_return = false;
  while (offset > 0) {
    const std::string_view text(
        chunk.data(), read_into(input_, *stream, chunk.data(), std::min(offset, chunk.size())));
    if (text.empty()) break;
    line += count_lines(text) - (after_return && text.front() == '\n' ? 1 : 0);
    after_return = text.back() == '\r';
    offset -= text.size();
  }
  return line;
}

void TextFile::check_encoding(std::string_view lines, std::size_t offset) const {
  // Zero bytes are valid UTF-8, but come from UTF-16 or from files that are not text.
  const auto is_text = [](std::string_view text) {
    return arrow::util::ValidateUTF8(text) && text.find('\0') == kNowhere;
  };
  arrow::util::InitializeUTF8();
  if (is_text(lines)) return;
  std::size_t at = 0;
  while (at < lines.size()) {
    const std::size_t end = std::min(lines.find_first_of("\r\n", at), lines.size());
    if (!is_text(lines.substr(at, end - at))) break;
    at = end + 1;
  }
  refuse(
      "Line {} of {} holds bytes that are not UTF-8 text. Name the file's encoding, as in "
      "--encoding windows-1252 or --encoding utf-16, or save it as CSV in UTF-8.",
      line_at(offset + at), input_.name());
}

void TextFile::refuse_endless_row(std::size_t offset) const {
  refuse(
      "The row at line {} of {} does not end: a quote in it is never closed, or it is longer than "
      "the limit of {} MB. Close the quote, and write a quote inside a quoted cell twice.",
      line_at(offset), input_.name(), kBlockBytes >> 20);
}

BlockReader::BlockReader(const TextFile& file)
    : file_(file), stream_(file.open()), offset_(file.layout().body) {
  file.input().check(stream_->Advance(static_cast<std::int64_t>(offset_)));
}

Block BlockReader::next(std::shared_ptr<char>& buffer) {
  if (!buffer) buffer = allocate<char>(kBlockBytes);
  char* bytes = buffer.get();
  std::size_t size = rest_.copy(bytes, rest_.size());
  size += read_into(file_.input(), *stream_, bytes + size, kBlockBytes - size);
  done_ = size < kBlockBytes;
  if (done_) bytes[size++] = '\n';
  const std::string_view text(bytes, size);
  const Block block{offset_, done_ ? text : text.substr(0, whole_rows(text))};
  if (block.text.empty()) file_.refuse_endless_row(offset_);
  rest_ = text.substr(block.text.size());
  offset_ += block.text.size();
  return block;
}

std::size_t BlockReader::whole_rows(std::string_view text) const {
  if (text.find('"') == kNowhere) return whole_lines(text).size();
  std::shared_ptr<arrow::Buffer> whole;
  std::shared_ptr<arrow::Buffer> partial;
  file_.input().check(arrow::csv::MakeChunker(parse_options(file_))
                          ->Process(std::make_shared<arrow::Buffer>(text), &whole, &partial));
  return whole->size();
}

Piece::Piece(const arrow::csv::BlockParser& parser, std::string_view text)
    : parser_(parser), text_(text), rows_(parser.num_rows()) {
  std::vector<bool> blank(rows_, true);
  std::size_t blanks = rows_;
  for (int column = 0; column < parser.num_cols() && blanks > 0; ++column) {
    std::size_t row = 0;
    visit(column, [&](std::string_view cell) {
      if (blank[row] && !trim(cell).empty()) {
        blank[row] = false;
        --blanks;
      }
      ++row;
    });
  }
  rows_ -= blanks;
  if (blanks > 0) blank_ = std::move(blank);
}

void for_each_piece(const TextFile& file, const Block& block,
                    const std::function<bool(const Piece&)>& visit) {
  std::optional<arrow::csv::InvalidRow> ragged;
  arrow::csv::ParseOptions options = parse_options(file);
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    if (is_blank_row(row.text, options.delimiter)) return arrow::csv::InvalidRowResult::Skip;
    ragged.emplace(row);
    return arrow::csv::InvalidRowResult::Error;
  };
  const std::size_t width = file.layout().names.size();
  std::size_t reach = kPieceBytes;
  for (std::size_t at = 0; at < block.text.size();) {
    const std::string_view ahead = block.text.substr(at, reach);
    arrow::csv::BlockParser parser(options, static_cast<std::int32_t>(width), -1,
                                   static_cast<std::int32_t>((ahead.size() / width) + 1));
    std::uint32_t size = 0;
    const arrow::Status status = parser.Parse(ahead, &size);
    if (ragged) {
      const std::size_t offset = block.offset + (ragged->text.data() - block.text.data());
      file.check_encoding(ragged->text, offset);
      refuse_ragged(file, *ragged, offset);
    }
    file.input().check(status);
    if (size == 0) {
      if (at + reach >= block.text.size()) file.refuse_endless_row(block.offset + at);
      reach *= 2;
      continue;
    }
    file.check_encoding(ahead.substr(0, size), block.offset + at);
    if (!visit(Piece(parser, ahead.substr(0, size)))) return;
    at += size;
  }
}

}  // namespace linkfit::cli
