#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "present/cells.h"
#include "present/formats.h"

namespace linkfit::present {
namespace {

/// Whether a spreadsheet would run the text as a formula. A signed number is harmless.
bool looks_like_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return false;
  if (text[start] == '=' || text[start] == '@') return true;
  if (text[start] != '+' && text[start] != '-') return false;
  if (text.find_first_of("0123456789.", start) != start + 1) return true;
  double number = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data() + start + 1, end, number).ptr != end;
}

void put_csv(Output& out, std::string_view text) {
  const bool formula = looks_like_formula(text);
  // Spreadsheets in some countries split at semicolons, and some at tabs.
  if (!formula && text.find_first_of(",;\t\"\r\n") == std::string_view::npos) {
    out << text;
    return;
  }
  out << (formula ? "\"'" : "\"");
  for (const char letter : text) out.repeat(letter, letter == '"' ? 2 : 1);
  out << "\"";
}

void put_csv(Output& out, const std::vector<std::string>& terms) { put_csv(out, sum_of(terms)); }

void put_csv(Output& out, double value) {
  if (std::isnan(value)) {
    out << "NA";
  } else if (std::isinf(value)) {
    out << (value > 0 ? "Inf" : "-Inf");
  } else {
    out.number(value);
  }
}

void put_csv(Output& out, const ResultColumn& column, std::size_t row) {
  using Style = ResultColumn::Style;
  const auto* lists = std::get_if<2>(&column.cells);
  if (column.style == Style::verdict && !std::isnan(std::get<0>(column.cells)[row])) {
    out << (std::get<0>(column.cells)[row] != 0 ? "TRUE" : "FALSE");
  } else if (column.style == Style::hidden && lists != nullptr) {
    put_csv(out, fmt::to_string(fmt::join((*lists)[row], " ")));
  } else {
    std::visit([&](const auto& cells) { put_csv(out, cells[row]); }, column.cells);
  }
}

/// The columns of all the tables, side by side where they share a key.
struct Sheet {
  std::vector<std::string_view> keys;
  /// For each table, its column under each key; null where it has none.
  std::vector<std::vector<const ResultColumn*>> columns;
};

Sheet lay_out(std::span<const ResultTable> tables) {
  Sheet sheet;
  for (const ResultTable& table : tables) {
    auto& placed = sheet.columns.emplace_back(sheet.keys.size(), nullptr);
    const std::size_t earlier = sheet.keys.size();
    for (const ResultColumn& column : table.columns) {
      std::size_t j = 0;
      while (j < earlier && (sheet.keys[j] != column.key || placed[j] != nullptr)) ++j;
      if (j < earlier) {
        placed[j] = &column;
      } else {
        sheet.keys.emplace_back(column.key);
        placed.push_back(&column);
      }
    }
  }
  for (auto& placed : sheet.columns) placed.resize(sheet.keys.size());
  return sheet;
}

}  // namespace

void write_csv(Output& out, const Result& result) {
  std::span tables(result.tables);
  if (const auto bulk = std::ranges::find_if(tables, &ResultTable::bulk); bulk != tables.end())
    tables = {bulk, 1};
  const Sheet sheet = lay_out(tables);
  if (sheet.keys.empty()) return;
  const bool several = tables.size() > 1;
  const auto put_line = [&](std::string_view table, const auto& put_cell) {
    if (several) put_csv(out, table);
    for (std::size_t j = 0; j < sheet.keys.size(); ++j) {
      if (several || j > 0) out << ',';
      put_cell(j);
    }
    out << "\n";
  };
  put_line("table", [&](std::size_t j) { put_csv(out, sheet.keys[j]); });
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const std::size_t rows = row_count(tables[t]);
    for (std::size_t row = 0; row < rows; ++row) {
      put_line(tables[t].key, [&](std::size_t j) {
        if (const ResultColumn* column = sheet.columns[t][j]) put_csv(out, *column, row);
      });
    }
  }
}

}  // namespace linkfit::present
