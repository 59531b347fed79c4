// JSON is written as it goes, with a row to a line: a tree of ten million rows would not fit.

#include <cmath>
#include <nlohmann/json.hpp>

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

void put_table(Output& out, const ResultTable& table) {
  std::vector<std::string> leads;
  leads.reserve(table.columns.size());
  for (const ResultColumn& column : table.columns) {
    leads.push_back((leads.empty() ? "" : ", ") + json_string(column.key) + ": ");
  }
  put_objects(out, table.key, row_count(table), [&](std::size_t row) {
    for (std::size_t j = 0; j < leads.size(); ++j) {
      out << leads[j];
      std::visit([&](const auto& cells) { put(out, cells[row]); }, table.columns[j].cells);
    }
  });
}

}  // namespace

void write_json(Output& out, const Result& result) {
  out << "{\n";
  for (const NamedValue& named : result.values) {
    out << "  " << json_string(named.key) << ": ";
    std::visit([&](const auto& value) { put(out, value); }, named.value);
    out << ",\n";
  }
  for (const ResultTable& table : result.tables) {
    put_table(out, table);
    out << ",\n";
  }
  put_objects(out, "notes", result.notes.size(), [&](std::size_t i) {
    out << R"("code": )" << json_string(result.notes[i].code) << R"(, "message": )"
        << json_string(result.notes[i].message);
  });
  out << "\n}\n";
}

}  // namespace linkfit::present
