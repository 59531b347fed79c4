#include <fmt/ranges.h>

#include <array>

#include "linkfit/figure.h"

namespace linkfit {
namespace {

using Cell = std::variant<double, std::string>;

/// A key that ends in $ is a column of text.
ResultTable table_of(std::string key, std::initializer_list<std::string_view> columns) {
  ResultTable table{std::move(key), "", {}};
  for (const std::string_view column : columns) {
    table.columns.push_back({std::string(column.substr(0, column.find('$'))), "", {}});
    if (column.ends_with('$')) table.columns.back().cells = std::vector<std::string>();
  }
  return table;
}

/// Returns the row's number.
double add_row(ResultTable& table, std::initializer_list<Cell> cells) {
  auto column = table.columns.begin();
  for (const Cell& cell : cells) {
    std::visit([&]<class T>(
                   const T& value) { std::get<std::vector<T>>(column++->cells).push_back(value); },
               cell);
  }
  return static_cast<double>(
      std::visit([](const auto& all) { return all.size(); }, table.columns[0].cells) - 1);
}

}  // namespace

Result tabulate(const Figure& figure) {
  static const std::array<std::string, 6> kMarks{"points", "crosses", "labels",
                                                 "lines",  "dashes",  "areas"};
  ResultTable panels = table_of("panels", {"title$", "x_label$", "x_low", "x_high", "upright",
                                           "y_label$", "y_low", "y_high"});
  ResultTable ticks = table_of("ticks", {"panel", "axis$", "at", "label$"});
  ResultTable layers = table_of("layers", {"panel", "mark$", "colour$", "opacity", "size"});
  ResultTable marks = table_of("marks", {"layer", "x", "y", "size", "text$"});
  ResultTable keys = table_of("keys", {"label$", "colour$"});
  for (const auto& [title, x, y, own_layers] : figure.panels) {
    const double panel = add_row(
        panels, {title, x.label, x.low, x.high, x.upright ? 1.0 : 0.0, y.label, y.low, y.high});
    for (const auto& [name, axis] : {std::pair("x", &x), {"y", &y}}) {
      for (std::size_t i = 0; i < axis->ticks.size(); ++i)
        add_row(ticks, {panel, name, axis->ticks[i], axis->tick_labels[i]});
    }
    for (const Layer& own : own_layers) {
      if (own.x.empty()) continue;
      const double layer = add_row(layers, {panel, kMarks[static_cast<std::size_t>(own.mark)],
                                            own.colour, own.opacity, own.size});
      for (std::size_t i = 0; i < own.x.size(); ++i)
        add_row(marks, {layer, own.x[i], own.y[i], own.sizes.empty() ? own.size : own.sizes[i],
                        own.texts.empty() ? "" : own.texts[i]});
    }
  }
  for (const Key& key : figure.keys) add_row(keys, {key.label, key.colour});
  return {.values = {{"columns", std::int64_t{figure.columns}},
                     {"width", figure.width},
                     {"height", figure.height},
                     {"legend", figure.legend},
                     {"caption", fmt::to_string(fmt::join(figure.caption, "\n"))}},
          .tables = {panels, ticks, layers, marks, keys},
          .notes = figure.notes};
}

}  // namespace linkfit
