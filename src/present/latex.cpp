// A fragment for \input, which needs no package.

#include <fmt/format.h>

#include "present/cells.h"
#include "present/formats.h"

namespace linkfit::present {
namespace {

/// What stands for a character that is not itself in LaTeX, or nothing.
std::string_view command_for(char letter) {
  switch (letter) {
      // clang-format off
    case '#': return "\\#";
    case '$': return "\\$";
    case '%': return "\\%";
    case '&': return "\\&";
    case '_': return "\\_";
    case '{': return "\\{";
    case '}': return "\\}";
    case '\\': return "\\textbackslash{}";
    case '^': return "\\textasciicircum{}";
    case '~': return "\\textasciitilde{}";
    case '<': return "\\textless{}";
    case '>': return "\\textgreater{}";
    case '|': return "\\textbar{}";
    case '`': return "\\textasciigrave{}";
    case '"': return "\\texttt{\\char34}";
    // The \\ that ends a row would take these as its arguments.
    case '[': return "{[}";
    case '*': return "{*}";
    default: return {};
      // clang-format on
  }
}

std::string for_latex(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (letter == '-' && safe.ends_with('-')) safe += "{}";  // two would join into a dash
    const std::string_view command = command_for(letter);
    safe += command.empty() ? std::string_view(&letter, 1) : command;
  }
  return safe;
}

std::string mathematics(const std::string& number) {
  if (number == "NA") return number;
  if (number.ends_with("Inf")) return number == "Inf" ? "$\\infty$" : "$-\\infty$";
  const std::size_t e = number.find('e');
  if (e == std::string::npos) return fmt::format("${}$", number);
  return fmt::format("${} \\times 10^{{{}}}$", number.substr(0, e),
                     std::stoi(number.substr(e + 1)));
}

void put_latex_lines(Output& out, const std::vector<Line>& lines) {
  if (!lines.empty()) out.paragraph();
  for (const Line& line : lines) {
    out << "\\noindent ";
    if (!line.label.empty()) out << "\\textbf{" << for_latex(line.label) << ":} ";
    out << (line.verbatim ? "\\texttt{" + for_latex(line.text) + '}' : for_latex(line.text))
        << "\\par\n";
  }
}

void put_latex_table(Output& out, const ResultTable& table) {
  const std::vector<Cells> columns = cells_of(table);
  const auto put_row = [&](const auto& cell_of) {
    for (const Cells& cells : columns) {
      out << cell_of(cells) << (&cells == &columns.back() ? " \\\\\n" : " & ");
    }
  };
  out.paragraph();
  out << "\\begin{center}\n";
  if (!table.title.empty()) out << "\\textbf{" << for_latex(table.title) << "}\\par\\smallskip\n";
  out << "\\begin{tabular}{";
  for (const Cells& cells : columns) out << (cells.numeric() ? 'r' : 'l');
  out << "}\n\\hline\n";
  put_row([](const Cells& cells) { return for_latex(cells.label()); });
  out << "\\hline\n";
  for (std::size_t row = 0; row < row_count(table); ++row) {
    put_row([&](const Cells& cells) {
      return cells.numeric() ? mathematics(cells[row]) : for_latex(cells[row]);
    });
  }
  out << "\\hline\n\\end{tabular}\n\\end{center}\n";
}

}  // namespace

void write_latex(Output& out, const Result& result) {
  put_body(out, result, put_latex_lines, put_latex_table);
  for (const Note& note : result.notes) put_latex_lines(out, {{"Note", note.message}});
}

}  // namespace linkfit::present
