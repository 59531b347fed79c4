#include "present/cells.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace linkfit::present {
namespace {

// Outside this range, an estimate is clearer with an exponent.
constexpr double kSmallestPlain = 1e-4;
constexpr double kLargestPlain = 1e10;

bool is_plain(double value) {
  return std::abs(value) >= kSmallestPlain && std::abs(value) < kLargestPlain;
}

/// The decimals that show so many significant digits of a number that is not zero.
int decimals_for(int digits, double value) {
  return std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value)))));
}

/// Enough for five digits of the smallest number, or four where that is below 0.1.
int shared_decimals(const std::vector<double>& numbers) {
  double smallest = kLargestPlain;
  for (const double value : numbers) {
    if (is_plain(value)) smallest = std::min(smallest, std::abs(value));
  }
  return decimals_for(smallest < 0.1 ? 4 : 5, smallest);
}

std::string rounded(double value, std::chars_format form, int decimals) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, form, decimals).ptr};
}

std::string estimate(double value, int decimals) {
  if (value == 0) return rounded(0, std::chars_format::fixed, decimals);
  if (!is_plain(value)) return rounded(value, std::chars_format::scientific, 4);
  // A small neighbour does not stretch a large number past seven digits.
  return rounded(value, std::chars_format::fixed, std::min(decimals, decimals_for(7, value)));
}

std::string statistic(double value) {
  const bool plain = std::abs(value) < kLargestPlain;
  return rounded(std::abs(value) < 0.005 ? 0 : value,
                 plain ? std::chars_format::fixed : std::chars_format::scientific, 2);
}

/// A tail that has underflowed is not zero.
std::string p_value(double value) {
  return value < 1e-300 ? "<1e-300" : fmt::format("{:#.3g}", value);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\n' || letter == '\r' || letter == '\t') {
      shown += ' ';
    } else if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::string sum_of(const std::vector<std::string>& terms) {
  return terms.empty() ? "1" : fmt::to_string(fmt::join(terms, " + "));
}

std::size_t display_width(std::string_view text) {
  // fmt pads by display width, so the padding that it adds gives the width away.
  const std::size_t field = 2 * text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

Cells::Cells(const ResultColumn& column)
    : column_(&column), numbers_(std::get_if<std::vector<double>>(&column.cells)) {
  if (numeric()) decimals_ = shared_decimals(*numbers_);
}

std::string Cells::label() const {
  return printable(column_->label.empty() ? column_->key : column_->label);
}

std::string Cells::operator[](std::size_t row) const {
  if (const auto* texts = std::get_if<1>(&column_->cells)) return printable((*texts)[row]);
  if (const auto* lists = std::get_if<2>(&column_->cells)) return printable(sum_of((*lists)[row]));
  const double value = (*numbers_)[row];
  if (!numeric()) return std::isnan(value) ? "-" : std::array{"FAILS", "ok"}[value != 0 ? 1 : 0];
  if (std::isnan(value)) return "NA";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  switch (column_->style) {
    case ResultColumn::Style::estimate:
      return estimate(value, decimals_);
    case ResultColumn::Style::statistic:
      return statistic(value);
    case ResultColumn::Style::p_value:
      return p_value(value);
    case ResultColumn::Style::count:
      return fmt::format("{:.0f}", value);
    default:
      return fmt::to_string(value);
  }
}

std::vector<Cells> cells_of(const ResultTable& table) {
  std::vector<Cells> shown;
  for (const ResultColumn& column : table.columns) {
    if (column.style != ResultColumn::Style::prose && column.style != ResultColumn::Style::hidden)
      shown.emplace_back(column);
  }
  return shown;
}

std::vector<Line> prose_of(const ResultTable& table) {
  const auto prose =
      std::ranges::find(table.columns, ResultColumn::Style::prose, &ResultColumn::style);
  std::vector<Line> lines;
  if (prose == table.columns.end()) return lines;
  const Cells names(table.columns[0]);
  std::size_t row = 0;
  for (const std::string& text : std::get<1>(prose->cells)) {
    const std::size_t end = text.find('\n');
    lines.push_back({names[row++], text.substr(0, end)});
    if (end != std::string::npos) lines.push_back({"", text.substr(end + 1), true});
  }
  return lines;
}

}  // namespace linkfit::present
