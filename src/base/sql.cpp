#include "base/sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <tuple>

#include "base/errors.h"
#include "base/rounding.h"

namespace linkfit::sql {
namespace {

constexpr double kNull = std::numeric_limits<double>::quiet_NaN();

constexpr std::size_t kMostInTurn = 48;

bool is(const Sql& x, double value) { return x.constant() == value; }
bool is_null(const Sql& x) { return std::isnan(x.constant().value_or(0)); }

template <class Operation>
Sql infix(const Sql& a, std::string_view sign, const Sql& b, Operation operation) {
  if (is_null(a) || is_null(b)) return kNull;
  if (a.constant() && b.constant())
    return static_cast<double>(operation(*a.constant(), *b.constant()));
  return {fmt::format("(@0 {} @1)", sign), {a, b}};
}

/// `@first`, and the others below `end`.
std::string places(std::size_t first, std::size_t end, std::string_view separator) {
  std::string text;
  for (std::size_t i = first; i < end; ++i)
    text += fmt::format("{}@{}", i > first ? separator : "", i);
  return text;
}

Sql joined(std::vector<Sql> parts, std::string_view separator) {
  constexpr std::ptrdiff_t kMostInGroup = 32;
  while (parts.size() > 1) {
    std::vector<Sql> groups;
    for (auto first = parts.begin(); first != parts.end();) {
      const std::ptrdiff_t size = std::min(kMostInGroup, parts.end() - first);
      groups.push_back(
          size == 1 ? *first : Sql('(' + places(0, size, separator) + ')', {first, first + size}));
      first += size;
    }
    parts = std::move(groups);
  }
  return parts[0];
}

/// `decisive` is the value of one condition that settles them all.
Sql connected(std::vector<Sql> conditions, std::string_view word, double decisive) {
  if (std::ranges::any_of(conditions, [&](const Sql& own) { return is(own, decisive); }))
    return decisive;
  std::erase_if(conditions, [&](const Sql& own) { return is(own, 1 - decisive); });
  return conditions.empty() ? 1 - decisive : joined(std::move(conditions), word);
}

Sql case_of(std::vector<Sql> arguments, Arms arms, std::optional<Sql> otherwise) {
  const auto is_empty = [](const auto& arm) { return is_null(arm.second); };
  if (otherwise && is_null(*otherwise)) otherwise.reset();
  while (!otherwise && !arms.empty() && is_empty(arms.back())) arms.pop_back();
  if (arms.empty()) return otherwise.value_or(kNull);
  std::string pattern = arguments.empty() ? "CASE" : "CASE @0";
  for (auto& [key, value] : arms) {
    pattern += fmt::format(" WHEN @{} THEN @{}", arguments.size(), arguments.size() + 1);
    arguments.push_back(std::move(key));
    arguments.push_back(std::move(value));
  }
  if (otherwise) {
    pattern += fmt::format(" ELSE @{}", arguments.size());
    arguments.push_back(std::move(*otherwise));
  }
  return {pattern + " END", std::move(arguments)};
}

using ArmSpan = std::span<const Arms::value_type>;

/// SQLite compares each key of a CASE with all the others as it reads them, which takes minutes for
/// 100,000. It doesn't do that to the rows of a VALUES.
Sql from_values(const Sql& x, ArmSpan arms, const std::optional<Sql>& otherwise) {
  std::vector arguments{x};
  std::string pattern = "(WITH lf_levels(`lf key`, `lf value`) AS (VALUES ";
  for (const auto& [key, value] : arms) {
    const std::size_t at = arguments.size();
    pattern += fmt::format("{}(@{}, @{})", at > 1 ? ", " : "", at, at + 1);
    arguments.insert(arguments.end(), {key, value});
  }
  const Sql found(pattern + ") SELECT `lf value` FROM lf_levels WHERE `lf key` = @0)",
                  std::move(arguments));
  return otherwise ? Sql("coalesce(@0, @1)", {found, *otherwise}) : found;
}

/// A database tries the arms of a CASE in turn, so many of them, in order, become a search tree.
Sql search(const Sql& x, ArmSpan arms, const std::function<Sql(ArmSpan)>& leaf) {
  constexpr std::size_t kMostBranches = 16;
  if (arms.size() <= kMostInTurn) return leaf(arms);
  const std::size_t each = std::max(parts_for(arms.size(), kMostBranches), kMostInTurn);
  Arms branches;
  for (; arms.size() > each; arms = arms.subspan(each))
    branches.emplace_back(x < arms[each].first, search(x, arms.first(each), leaf));
  return case_of({}, std::move(branches), search(x, arms, leaf));
}

}  // namespace

Sql::Sql(Node node) {
  constexpr int kMostDepth = 800;
  for (const Sql& argument : node.arguments) {
    node.depth = std::max(node.depth, argument.node().depth + 1);
  }
  if (node.depth > kMostDepth) {
    refuse(
        "A term chains over {} operations, which is too deep for a database. Make part of it a "
        "column of the data.",
        kMostDepth);
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Sql::Sql(double number)
    : Sql(Node{.form = Node::Form::number, .number = number, .bounded = !std::isinf(number)}) {}

Sql::Sql(std::string pattern, std::vector<Sql> arguments)
    : Sql([&] {
        const bool bounded =
            std::ranges::all_of(arguments, [](const Sql& own) { return own.node().bounded; });
        return Node{
            .texts = {std::move(pattern)}, .arguments = std::move(arguments), .bounded = bounded};
      }()) {}

Sql::Sql(const Patterns& patterns, std::vector<Sql> arguments) : Sql("", std::move(arguments)) {
  Node own = node();
  own.texts.assign(patterns.begin(), patterns.end());
  *this = Sql(std::move(own));
}

Sql Sql::text(std::string text) {
  return Sql(Node{.form = Node::Form::text, .texts = {std::move(text)}});
}

Sql Sql::name(std::string column) {
  return Sql(Node{.form = Node::Form::name, .texts = {std::move(column)}});
}

std::optional<double> Sql::constant() const {
  return node_->form == Node::Form::number ? std::optional(node_->number) : std::nullopt;
}

Sql Sql::unbounded(std::optional<Sql> finite_form) const {
  if (constant()) return *this;
  Node own = node();
  own.bounded = false;
  own.finite_form = std::move(finite_form);
  return Sql(std::move(own));
}

/// SQLite stores NaN as NULL, and to the others it is the greatest of the numbers. SQLite would
/// cast a text such as NA to 0, but finds it equal to a number only if it spells one.
Sql number_column(std::string name) {
  return {Patterns{"nullif(@0::float8, 'NaN')",
                   "CASE WHEN CAST(@0 AS REAL) = @0 THEN CAST(@0 AS REAL) END",
                   "nullif(@0::DOUBLE, 'NaN')"},
          {Sql::name(std::move(name))}};
}

Sql logical_column(std::string name) {
  return {Patterns{"@0::int::float8",
                   "CASE WHEN upper(@0) IN ('TRUE', '1', '1.0') THEN 1e0 WHEN upper(@0) IN "
                   "('FALSE', '0', '0.0') THEN 0e0 END",
                   "@0::BOOLEAN::DOUBLE"},
          {Sql::name(std::move(name))}};
}

Sql text_column(std::string name) { return {"CAST(@0 AS TEXT)", {Sql::name(std::move(name))}}; }

Sql without_point_zero(const Sql& column) {
  const auto where = [](std::string_view types) {
    return fmt::format(
        "CASE WHEN typeof(@0) IN ({}) THEN rtrim(replace(replace(@1 || ' ', '.0 ', ''), '.0e', "
        "'e')) ELSE @1 END",
        types);
  };
  return {Patterns{"@1", where("'real'"), where("'DOUBLE', 'FLOAT'")},
          {column.node().arguments[0], column}};
}

Sql operator<(const Sql& a, const Sql& b) { return infix(a, "<", b, std::less()); }
Sql operator<=(const Sql& a, const Sql& b) { return infix(a, "<=", b, std::less_equal()); }
Sql equal(const Sql& a, const Sql& b) { return infix(a, "=", b, std::equal_to()); }
Sql unequal(const Sql& a, const Sql& b) { return infix(a, "<>", b, std::not_equal_to()); }

Sql is_present(const Sql& x) {
  return x.constant() ? Sql(is_null(x) ? 0 : 1) : Sql("(@0 IS NOT NULL)", {x});
}

Sql is_among(const Sql& x, std::vector<Sql> values) {
  if (values.empty()) return unequal(x, x);
  values.insert(values.begin(), x);
  std::string pattern = "(@0 IN (" + places(1, values.size(), ", ") + "))";
  return {std::move(pattern), std::move(values)};
}

Sql operator!(const Sql& condition) {
  return condition.constant() ? Sql(1 - *condition.constant()) : Sql("(NOT @0)", {condition});
}

Sql all_of(std::vector<Sql> conditions) { return connected(std::move(conditions), " AND ", 0); }
Sql any_of(std::vector<Sql> conditions) { return connected(std::move(conditions), " OR ", 1); }

Sql indicator(const Sql& condition) {
  if (condition.constant()) return condition;
  return Sql(Node{.texts = {"CAST(@0 AS int)::float8", "CAST(@0 AS REAL)", "CAST(@0 AS DOUBLE)"},
                  .arguments = {condition},
                  .is_indicator = true});
}

Sql truth(const Sql& number) {
  return number.node().is_indicator ? number.node().arguments[0] : unequal(number, 0);
}

Sql choose(Arms arms, std::optional<Sql> otherwise) {
  const auto sure = std::ranges::find_if(arms, [](const auto& arm) { return is(arm.first, 1); });
  if (sure != arms.end()) otherwise = sure->second;
  arms.erase(sure, arms.end());
  std::erase_if(arms, [](const auto& arm) { return arm.first.constant().has_value(); });
  return case_of({}, std::move(arms), std::move(otherwise));
}

Sql look_up(const Sql& x, Arms arms, std::optional<Sql> otherwise) {
  const auto is_literal = [](const auto& arm) {
    return !is_null(arm.first) && arm.first.node().form != Node::Form::operation;
  };
  if (arms.size() <= kMostInTurn || !std::ranges::all_of(arms, is_literal))
    return case_of({x}, std::move(arms), std::move(otherwise));
  std::ranges::sort(arms, {}, [](const auto& arm) {
    return std::tie(arm.first.node().number, arm.first.node().texts);
  });
  // Texts are in the order of their bytes, whatever the database's own language.
  const Patterns bytewise{R"((@0 COLLATE "C"))", "(@0 COLLATE BINARY)", R"((@0 COLLATE "binary"))"};
  const Sql key = arms[0].first.constant() ? x : Sql(bytewise, {x});
  Sql cases = search(
      key, arms, [&](ArmSpan own) { return case_of({key}, {own.begin(), own.end()}, otherwise); });
  constexpr std::size_t kManyKeys = 1000;
  const auto is_plain = [](const auto& arm) {
    return !is_null(arm.second) && arm.second.node().form != Node::Form::operation;
  };
  if (arms.size() <= kManyKeys || !std::ranges::all_of(arms, is_plain)) return cases;
  const Sql tables =
      search(key, arms, [&](ArmSpan own) { return from_values(key, own, otherwise); });
  return {Patterns{"@0", "@1", "@0"}, {cases, tables}};
}

Sql finite(const Sql& x) {
  if (x.node().bounded) return x;
  if (x.constant()) return kNull;
  if (x.node().finite_form) return finite(*x.node().finite_form);
  return Sql(Node{.texts = {"CASE WHEN abs(@0) < @1 THEN @0 END"},
                  .arguments = {x, std::numeric_limits<double>::infinity()}});
}

Sql operator-(const Sql& x) { return x.constant() ? Sql(-*x.constant()) : Sql("(- @0)", {x}); }

Sql operator+(const Sql& a, const Sql& b) {
  if (is(a, 0)) return b;
  return is(b, 0) ? a : infix(a, "+", b, std::plus());
}

Sql operator-(const Sql& a, const Sql& b) { return is(b, 0) ? a : infix(a, "-", b, std::minus()); }

Sql operator*(const Sql& a, const Sql& b) {
  if (is(a, 1)) return b;
  return is(b, 1) ? a : infix(a, "*", b, std::multiplies());
}

Sql operator/(const Sql& a, const Sql& b) {
  if (is(b, 0) || is_null(a)) return kNull;
  if (is(b, 1)) return a;
  return b.constant() ? infix(a, "/", b, std::divides()) : Sql("(@0 / nullif(@1, 0))", {a, b});
}

Sql sum(std::vector<Sql> terms) {
  double constant = 0;
  for (const Sql& term : terms) constant += term.constant().value_or(0);
  std::erase_if(terms, [](const Sql& term) { return term.constant().has_value(); });
  if (constant != 0 || terms.empty()) terms.insert(terms.begin(), constant);
  return joined(std::move(terms), " + ");
}

}  // namespace linkfit::sql
