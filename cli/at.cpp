#include "at.h"

#include <algorithm>
#include <string_view>

#include "base/errors.h"

namespace linkfit::cli {
namespace {

void check_size(std::size_t rows) {
  constexpr std::size_t kMostRows = 1'000'000;
  if (rows > kMostRows) {
    refuse("--at stands for more than {} rows. Put them in a data file.", kMostRows);
  }
}

/// The place of the first `mark` outside double quotes.
std::size_t find_unquoted(std::string_view text, char mark) {
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (text[i] == mark && !quoted) return i;
  }
  return std::string_view::npos;
}

/// Without the spaces and quotes round it. Inside quotes, two quotes stand for one.
std::string unquoted(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return std::string(text);
  std::string inner;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == '"' ? 2 : 1) inner += text[i];
  return inner;
}

/// Every row of `a` with every row of `b`.
Points crossed(const Points& a, const Points& b) {
  for (const std::string& name : b.names) {
    if (!std::ranges::contains(a.names, name)) continue;
    refuse(
        "--at gives '{}' more than once for the same row. Repeat --at with the same columns each "
        "time, or list values as in '{}=1,2'.",
        name, name);
  }
  check_size(a.rows.size() * b.rows.size());
  Points both{a.names, {}};
  both.names.append_range(b.names);
  for (const auto& left : a.rows) {
    for (const auto& right : b.rows) {
      auto& row = both.rows.emplace_back(left);
      row.append_range(right);
    }
  }
  return both;
}

Points all_crossed(const std::vector<Points>& parts) {
  Points all{{}, {{}}};
  for (const Points& part : parts) all = crossed(all, part);
  return all;
}

Points points_of(std::string_view word) {
  if (std::ranges::count(word, '"') % 2 != 0) {
    refuse("--at '{}' has a double quote that is never closed. Close it.", word);
  }
  std::vector<Points> columns;
  for (std::size_t start = 0; start <= word.size();) {
    std::string_view item = word.substr(start);
    item = item.substr(0, find_unquoted(item, ','));
    start += item.size() + 1;
    // The sign in a level such as ">=65" starts no column.
    const std::size_t equals = find_unquoted(item, '=');
    if (equals != std::string_view::npos && equals > 0 && item[equals - 1] != '<' &&
        item[equals - 1] != '>') {
      columns.push_back({{unquoted(item.substr(0, equals))}, {}});
      item.remove_prefix(equals + 1);
    }
    std::string value = unquoted(item);
    if (columns.empty() || value.empty()) {
      refuse("--at '{}' lacks a column or a value. Write it as 'Time=6' or 'Time=2,6,Sex=male'.",
             word);
    }
    columns.back().rows.push_back({std::move(value)});
  }
  return all_crossed(columns);
}

/// Adds the rows of `more`, which has the same columns in any order.
void append(Points& points, const Points& more) {
  for (const auto& given : more.rows) {
    auto& row = points.rows.emplace_back();
    for (const std::string& name : points.names) {
      row.push_back(given[std::ranges::find(more.names, name) - more.names.begin()]);
    }
  }
  check_size(points.rows.size());
}

}  // namespace

Points points_at(const std::vector<std::string>& words) {
  std::vector<Points> groups;
  for (const std::string& word : words) {
    Points points = points_of(word);
    const auto same = std::ranges::find_if(groups, [&](const Points& group) {
      return std::ranges::is_permutation(group.names, points.names);
    });
    if (same == groups.end()) {
      groups.push_back(std::move(points));
    } else {
      append(*same, points);
    }
  }
  return all_crossed(groups);
}

}  // namespace linkfit::cli
