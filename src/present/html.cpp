// A fragment of HTML without styles of its own, so that it takes those of the page or notebook.

#include "present/cells.h"
#include "present/formats.h"

namespace linkfit::present {

std::string html_escaped(std::string_view text) {
  constexpr std::string_view kMarkup = "&<>\"'";
  std::string safe;
  for (const char letter : printable(text)) {
    if (!kMarkup.contains(letter)) {
      safe += letter;
    } else {
      safe += "&#" + std::to_string(letter) + ';';
    }
  }
  return safe;
}

namespace {

void put_html_lines(Output& out, const std::vector<Line>& lines) {
  for (const Line& line : lines) {
    out << (&line == lines.data() ? "<p>" : "<br>\n");
    if (!line.label.empty()) out << "<b>" << html_escaped(line.label) << ":</b> ";
    out << (line.verbatim ? "<code>" : "") << html_escaped(line.text)
        << (line.verbatim ? "</code>" : "");
  }
  if (!lines.empty()) out << "</p>\n";
}

void put_html_table(Output& out, const ResultTable& table) {
  const std::vector<Cells> columns = cells_of(table);
  const auto put_row = [&](std::string_view tag, const auto& cell_of) {
    out << "<tr>";
    for (const Cells& cells : columns) {
      out << '<' << tag << " style=\"text-align:" << (cells.numeric() ? "right" : "left") << "\">"
          << html_escaped(cell_of(cells)) << "</" << tag << '>';
    }
    out << "</tr>\n";
  };
  out << "<table>\n";
  if (!table.title.empty()) out << "<caption>" << html_escaped(table.title) << "</caption>\n";
  out << "<thead>\n";
  put_row("th", [](const Cells& cells) { return cells.label(); });
  out << "</thead>\n<tbody>\n";
  for (std::size_t row = 0; row < row_count(table); ++row)
    put_row("td", [&](const Cells& cells) { return cells[row]; });
  out << "</tbody>\n</table>\n";
}

}  // namespace

void write_html(Output& out, const Result& result) {
  // The second and third classes keep notebooks from reading dollar signs as mathematics.
  out << "<div class=\"linkfit tex2jax_ignore mathjax_ignore\">\n";
  put_body(out, result, put_html_lines, put_html_table);
  for (const Note& note : result.notes) put_html_lines(out, {{"Note", note.message}});
  out << "</div>\n";
}

}  // namespace linkfit::present
