#include "formula/levels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>

#include "base/errors.h"
#include "formula/text.h"

namespace linkfit::formula {
namespace {

/// By value if all look like numbers, and otherwise as a dictionary would.
void sort_labels(Labels& labels) {
  const bool numeric = std::ranges::all_of(
      labels, [](const std::string& label) { return parse_number(label).has_value(); });
  std::vector<std::tuple<double, std::u32string, std::string>> sorted;
  sorted.reserve(labels.size());
  for (std::string& label : labels) {
    const double value = numeric ? parse_number(label).value_or(0) : 0;
    std::u32string key = collation_key(label);
    sorted.emplace_back(value, std::move(key), std::move(label));
  }
  std::sort(sorted.begin(), sorted.end());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = std::move(std::get<2>(sorted[i]));
}

/// Values that print alike are one level. A column of whole numbers is printed in full, as R
/// prints integers: 100000, not 1e+05.
Labels numeric_levels(std::string_view name, const Expression& factor,
                      std::span<const double> keys) {
  const bool whole = factor.op == Expression::Op::input && std::ranges::all_of(keys, [](double x) {
                       return std::isfinite(x) && x == std::floor(x);
                     });
  Labels labels;
  for (const double key : keys) {
    if (whole && std::abs(key) >= 0x1p53) {
      refuse("'{}' has whole numbers too large to tell apart, such as {}. Store them as text.",
             name, number_text(key));
    }
    labels.push_back(whole ? std::to_string(static_cast<std::int64_t>(key)) : number_text(key));
  }
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

bool ignores_case(const Labels& labels, const Expression& factor, bool is_response) {
  if (factor.kind != Kind::text || factor.declared_factor) return false;
  return is_response || std::ranges::all_of(labels, [&](const std::string& label) {
           return same_answer_pair(labels[0], label);
         });
}

/// Keeps the first of labels that differ only in case if `merge`, and otherwise refuses them.
void settle_spellings(std::string_view name, Labels& labels, bool merge) {
  std::unordered_map<std::u32string, std::size_t> first;
  first.reserve(labels.size());
  Labels settled;
  for (std::string& label : labels) {
    const auto [entry, fresh] = first.try_emplace(fold_case(label), settled.size());
    if (fresh) {
      settled.push_back(std::move(label));
    } else if (!merge) {
      refuse_spellings(name, settled[entry->second], label);
    }
  }
  labels = std::move(settled);
}

void move_to_front(std::string_view name, Labels& labels,
                   const std::variant<std::string, int>& reference, bool any_case) {
  auto level = labels.end();
  if (const auto* label = std::get_if<std::string>(&reference)) {
    level = any_case ? std::ranges::find(labels, fold_case(*label), fold_case)
                     : std::ranges::find(labels, *label);
    if (level == labels.end()) {
      refuse("'{}' has no level '{}' in the rows that are fitted. {}", name, *label,
             suggest(*label, labels));
    }
  } else {
    const int position = std::get<int>(reference);
    if (position > std::ssize(labels)) {
      refuse(R"('{0}' has only {1} levels, and ref = {2} is a position. For a label, write "{2}".)",
             name, labels.size(), position);
    }
    level = labels.begin() + position - 1;
  }
  std::rotate(labels.begin(), level, level + 1);
}

/// A factor's levels are text to the model, but a database may hold them as numbers or booleans,
/// which it spells in its own way: 500.0, or true. This respells them as the levels.
Sql spelt_as_levels(const Sql& x, const Labels& labels) {
  const auto is_truth = [](const std::string& label) {
    return label == "TRUE" || label == "FALSE";
  };
  if (std::ranges::all_of(labels, is_truth)) {
    const Sql upper("upper(@0)", {x});
    return sql::look_up(
        upper, {{Sql::text("1"), Sql::text("TRUE")}, {Sql::text("0"), Sql::text("FALSE")}}, upper);
  }
  sql::Arms with_exponents;
  for (const std::string& label : labels) {
    const std::optional<double> value = parse_number(label);
    if (!value) return x;
    const std::string in_full = fmt::format("{}", *value);
    if (label == in_full) continue;
    if (label != number_text(*value) || std::ranges::contains(labels, in_full)) return x;
    with_exponents.emplace_back(Sql::text(in_full), Sql::text(label));
  }
  const Sql trimmed = sql::without_point_zero(x);
  return with_exponents.empty() ? trimmed
                                : sql::look_up(trimmed, std::move(with_exponents), trimmed);
}

}  // namespace

std::string label_of(double key, Kind kind, const Words& words) {
  if (std::isnan(key)) return "NA";
  if (kind == Kind::logical) return key != 0 ? "TRUE" : "FALSE";
  return kind == Kind::text ? words[key] : number_text(key);
}

Sql literal_of(double key, Kind kind, const Words& words) {
  return kind == Kind::text && !std::isnan(key) ? Sql::text(words[key]) : Sql(key);
}

std::vector<double> prescribed_order(const Expression& factor, const Reader& reader) {
  if (factor.op == Expression::Op::input) return reader.label_order(factor.input);
  return factor.transform ? factor.transform->level_order() : std::vector<double>{};
}

Labels arrange_levels(std::string_view name, const Expression& factor, std::vector<double> keys,
                      const Reader& reader, bool is_response) {
  Labels labels;
  if (factor.kind == Kind::number) {
    labels = numeric_levels(name, factor, keys);
  } else {
    std::vector<double> order = prescribed_order(factor, reader);
    const bool sorted = order.empty();
    std::erase_if(order, [&](double key) { return !std::ranges::binary_search(keys, key); });
    if (factor.kind == Kind::logical && is_response) keys = {0, 1};
    for (const double key : sorted ? keys : order) {
      labels.push_back(label_of(key, factor.kind, reader.words()));
    }
    if (sorted && factor.kind == Kind::text) sort_labels(labels);
  }
  const bool any_case = ignores_case(labels, factor, is_response);
  if (factor.kind == Kind::text && !factor.declared_factor)
    settle_spellings(name, labels, any_case);
  for (const auto& reference : factor.references) move_to_front(name, labels, reference, any_case);
  return labels;
}

bool LevelIndex::assign(const Labels& labels, const Expression& factor, bool is_response,
                        Words& words) {
  kind_ = factor.kind;
  const bool any_case = ignores_case(labels, factor, is_response);
  for (int level = 0; level < std::ssize(labels); ++level) {
    const std::string& label = labels[level];
    std::optional<double> key;
    if (kind_ == Kind::text) key = words.add(label);
    if (kind_ == Kind::number) key = parse_number(label);
    if (kind_ == Kind::logical && (label == "TRUE" || label == "FALSE")) key = label == "TRUE";
    if (!key || level_of_key_.find(*key) >= 0) return false;
    level_of_key_.add(*key, level);
    if (any_case) level_of_folded_.emplace(fold_case(label), level);
  }
  return !labels.empty();
}

void LevelIndex::remember(std::span<const double> keys, const Words& words) {
  for (const double key : keys) {
    if (const int level = find(key, words); level >= 0) level_of_key_.add(key, level);
  }
}

int LevelIndex::find_by_label(double key, const Words& words) const {
  if (kind_ == Kind::number)
    return level_of_key_.find(parse_number(number_text(key)).value_or(key));
  if (level_of_folded_.empty()) return -1;
  const auto found = level_of_folded_.find(fold_case(words[key]));
  return found == level_of_folded_.end() ? -1 : found->second;
}

LevelsSql::LevelsSql(const Sql& x, const Labels& labels, const Expression& factor)
    : labels_(&labels),
      kind_(factor.kind),
      any_case_(ignores_case(labels, factor, false)),
      exact_(kind_ != Kind::number ||
             (factor.op == Expression::Op::input &&
              std::ranges::all_of(labels,
                                  [](const std::string& label) {
                                    return label.find_first_not_of("-0123456789") ==
                                           std::string::npos;
                                  }))),
      x_(kind_ == Kind::number ? finite(x) : x) {
  if (kind_ == Kind::text && factor.op == Expression::Op::input) x_ = spelt_as_levels(x_, labels);
  if (any_case_) x_ = Sql("lower(@0)", {x_});
}

Sql LevelsSql::key(int level) const {
  const std::string& label = (*labels_)[level];
  if (kind_ == Kind::text) return Sql::text(any_case_ ? std::string(as_answer(label)) : label);
  return kind_ == Kind::logical ? static_cast<double>(label == "TRUE")
                                : parse_number(label).value_or(kMissing);
}

Sql LevelsSql::look_up(const std::vector<std::pair<int, Sql>>& values,
                       std::optional<Sql> otherwise) const {
  sql::Arms arms;
  for (const auto& [level, value] : values) {
    arms.emplace_back(key(level), value);
    if (exact_) continue;
    // The least and the greatest number that print so are within 50 steps of it.
    const double middle = *arms.back().first.constant();
    const auto end = [&](double side) {
      double inside = middle;
      double outside = middle + (side * std::abs(middle) * 1e-14);
      for (int turn = 0; turn < 8; ++turn) {
        const double between = std::midpoint(inside, outside);
        (parse_number(number_text(between)) == middle ? inside : outside) = between;
      }
      return inside;
    };
    arms.back().first = Sql("(@0 BETWEEN @1 AND @2)", {x_, end(-1), end(1)});
  }
  return exact_ ? sql::look_up(x_, std::move(arms), std::move(otherwise))
                : choose(std::move(arms), std::move(otherwise));
}

Sql LevelsSql::is_known() const {
  std::vector<Sql> keys;
  std::vector<std::pair<int, Sql>> ones;
  for (int level = 0; level < std::ssize(*labels_); ++level) {
    keys.push_back(key(level));
    ones.emplace_back(level, 1);
  }
  return exact_ ? is_among(x_, std::move(keys)) : sql::is_present(look_up(ones));
}

}  // namespace linkfit::formula
