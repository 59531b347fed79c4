// JSON is written as it goes, with a row to a line: a tree of ten million rows would not fit.

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "present/formats.h"

namespace linkfit::present {
namespace {

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void put(Output& out, const std::string& text) { out << json_string(text); }

void put(Output& out, std::int64_t value) { out << std::to_string(value); }

void put(Output& out, double value) {
  if (std::isnan(value)) {
    out << "null";
  } else if (std::isinf(value)) {
    out << (value > 0 ? R"("Infinity")" : R"("-Infinity")");
  } else {
    out.number(value);
  }
}

void put(Output& out, const std::vector<std::string>& texts) {
  out << '[';
  for (const std::string& text : texts)
    out << (&text == texts.data() ? "" : ", ") << json_string(text);
  out << ']';
}

template <class PutMembers>
void put_objects(Output& out, const std::string& key, std::size_t count, PutMembers put_members) {
  out << "  " << json_string(key) << ": [";
  for (std::size_t i = 0; i < count; ++i) {
    out << (i == 0 ? "\n    {" : ",\n    {");
    put_members(i);
    out << '}';
  }
  out << (count == 0 ? "]" : "\n  ]");
}

void put_table(Output& out, const std::string& key, const ResultTable& table) {
  std::vector<std::string> leads;
  leads.reserve(table.columns.size());
  for (const ResultColumn& column : table.columns) {
    leads.push_back((leads.empty() ? "" : ", ") + json_string(column.key) + ": ");
  }
  put_objects(out, key, row_count(table), [&](std::size_t row) {
    for (std::size_t j = 0; j < leads.size(); ++j) {
      out << leads[j];
      const ResultColumn& column = table.columns[j];
      if (column.style == ResultColumn::Style::verdict &&
          !std::isnan(std::get<0>(column.cells)[row])) {
        out << (std::get<0>(column.cells)[row] != 0 ? "true" : "false");
      } else {
        std::visit([&](const auto& cells) { put(out, cells[row]); }, column.cells);
      }
    }
  });
}

/// The object that a key belongs to, with its dot; empty for the result itself.
std::string object_of(const std::string& key) { return key.substr(0, key.find('.') + 1); }

/// Returns whether the object has any member.
bool put_members(Output& out, const Result& result, const std::string& object) {
  bool any = false;
  for (const NamedValue& named : result.values) {
    if (object_of(named.key) != object) continue;
    out << (std::exchange(any, true) ? ",\n  " : "  ")
        << json_string(named.key.substr(object.size())) << ": ";
    std::visit([&](const auto& value) { put(out, value); }, named.value);
  }
  for (const ResultTable& table : result.tables) {
    if (object_of(table.key) != object) continue;
    out << (std::exchange(any, true) ? ",\n" : "");
    put_table(out, table.key.substr(object.size()), table);
  }
  return any;
}

void put_result(Output& out, const Result& result) {
  out << "{\n";
  std::set<std::string> objects;
  for (const NamedValue& named : result.values) objects.insert(object_of(named.key));
  for (const ResultTable& table : result.tables) objects.insert(object_of(table.key));
  objects.erase("");
  for (const std::string& object : objects) {
    out << "  " << json_string(object.substr(0, object.size() - 1)) << ": {\n";
    put_members(out, result, object);
    out << "\n  },\n";
  }
  if (put_members(out, result, "")) out << ",\n";
  if (!result.parts.empty()) {
    out << "  " << json_string(result.parts_key) << ": [\n";
    for (const Result& part : result.parts) {
      put_result(out, part);
      out << (&part == &result.parts.back() ? "\n  ],\n" : ",\n");
    }
  }
  put_objects(out, "notes", result.notes.size(), [&](std::size_t i) {
    out << R"("code": )" << json_string(result.notes[i].code) << R"(, "message": )"
        << json_string(result.notes[i].message);
  });
  out << "\n}";
}

}  // namespace

void write_json(Output& out, const Result& result) {
  put_result(out, result);
  out << '\n';
}

}  // namespace linkfit::present
