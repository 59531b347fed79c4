#include <fmt/compile.h>

#include <array>

#include "base/errors.h"
#include "present/formats.h"

namespace linkfit {
namespace present {

void Output::number(double value) {
  std::array<char, 32> digits;
  pending_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

void Output::flush() {
  stream_.write(pending_.data(), static_cast<std::streamsize>(pending_.size()));
  pending_.clear();
}

}  // namespace present

void write(std::ostream& out, const Result& result, Format format) {
  using namespace present;
  for (const ResultTable& table : result.tables) {
    for (const ResultColumn& column : table.columns) {
      if (row_count(column) == row_count(table)) continue;
      refuse("Column '{}' has {} rows and table '{}' has {}. Give every column the same length.",
             column.key, row_count(column), table.key, row_count(table));
    }
  }
  Output output(out);
  switch (format) {
    case Format::text:
      write_text(output, result);
      break;
    case Format::json:
      write_json(output, result);
      break;
    case Format::csv:
      write_csv(output, result);
      break;
    case Format::markdown:
      write_markdown(output, result);
      break;
    case Format::latex:
      write_latex(output, result);
      break;
    case Format::html:
      write_html(output, result);
      break;
  }
  output.flush();
}

}  // namespace linkfit
