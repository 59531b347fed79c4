// GitHub's Markdown, which Pandoc reads too.

#include "present/cells.h"
#include "present/formats.h"

namespace linkfit::present {
namespace {

std::string for_markdown(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_{}[]<>|#&~$^@";
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool makes_link =
        text.substr(i).starts_with("://") || (text[i] == '.' && text.substr(0, i).ends_with("www"));
    if (makes_link || kMarkup.contains(text[i])) safe += '\\';
    safe += text[i];
  }
  return safe;
}

/// At the start of a block, spaces would make code, and `-` or `1.` a list.
std::string escaped_block(std::string_view text) {
  std::string safe = for_markdown(printable(text));
  safe.erase(0, safe.find_first_not_of(' '));
  const std::size_t mark = safe.find_first_not_of("0123456789");
  if (mark != std::string::npos && safe.find_first_of(mark == 0 ? "+-" : ".)", mark) == mark) {
    safe.insert(mark, 1, '\\');
  }
  return safe;
}

void put_markdown_lines(Output& out, const std::vector<Line>& lines) {
  if (!lines.empty()) out.paragraph();
  for (const Line& line : lines) {
    if (line.verbatim) {  // code within the item above
      out << "\n      " << printable(line.text) << "\n\n";
    } else if (line.label.empty()) {
      out << "- " << escaped_block(line.text) << '\n';
    } else {
      out << "- **" << escaped_block(line.label) << ":** " << for_markdown(printable(line.text))
          << '\n';
    }
  }
}

void put_markdown_table(Output& out, const ResultTable& table) {
  if (!table.title.empty()) {
    out.paragraph();
    out << "### " << for_markdown(printable(table.title)) << '\n';
  }
  const std::vector<Cells> columns = cells_of(table);
  const auto put_row = [&](const auto& cell_of) {
    for (const Cells& cells : columns) out << "| " << cell_of(cells) << ' ';
    out << "|\n";
  };
  out.paragraph();
  put_row([](const Cells& cells) { return for_markdown(cells.label()); });
  put_row([](const Cells& cells) { return cells.numeric() ? "--:" : ":--"; });
  for (std::size_t row = 0; row < row_count(table); ++row) {
    put_row([&](const Cells& cells) { return for_markdown(cells[row]); });
  }
}

}  // namespace

void write_markdown(Output& out, const Result& result) {
  put_body(out, result, put_markdown_lines, put_markdown_table);
  for (const Note& note : result.notes) {
    out.paragraph();
    out << "> **Note:** " << for_markdown(printable(note.message)) << '\n';
  }
}

}  // namespace linkfit::present
