#pragma once

// SQL expressions as a graph, which is written out for one database at the end.
//
// A value is a double, a text or a condition, and NULL where there is none. Operations on constants
// are carried out at once. A part that is shared may be computed ahead of any CASE around it, so
// each must be safe by itself: none raises an error, whatever its arguments.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace linkfit::sql {

enum class Dialect : std::uint8_t { postgresql, sqlite, duckdb };
/// One for each dialect. `@0`, `@1`... stand for the arguments.
using Patterns = std::array<std::string, 3>;

struct Node;

class Sql {
 public:
  /// NaN is NULL.
  Sql(double number);  // NOLINT(google-explicit-constructor)
  /// A pattern is closed: a call, a CASE or in parentheses. It is infinite only if an argument is.
  Sql(std::string pattern, std::vector<Sql> arguments);
  Sql(const Patterns& patterns, std::vector<Sql> arguments);
  static Sql text(std::string text);
  static Sql name(std::string column);

  [[nodiscard]] std::optional<double> constant() const;
  /// The same, for one that may be infinite. `finite_form` is NULL there, and shorter than a test.
  [[nodiscard]] Sql unbounded(std::optional<Sql> finite_form = {}) const;
  [[nodiscard]] const Node& node() const { return *node_; }

 private:
  explicit Sql(Node node);
  friend Sql finite(const Sql& x);
  friend Sql indicator(const Sql& condition);
  std::shared_ptr<const Node> node_;
};

struct Node {
  enum class Form : std::uint8_t { number, text, name, operation };
  Form form = Form::operation;
  double number = 0;
  std::vector<std::string> texts{};  ///< a literal, a name, or one pattern or three
  std::vector<Sql> arguments{};
  int depth = 0;
  bool bounded = true;
  bool is_indicator = false;  ///< 1 or 0, for the condition that is its argument
  std::optional<Sql> finite_form{};
};

/// The text of the expression. Its length is linear in the size of the graph: where repeating the
/// shared parts would cost too much, they are named in a subquery.
std::string written(const Sql& expression, Dialect dialect);

// Columns of the table.

Sql number_column(std::string name);
Sql logical_column(std::string name);  ///< as 1 and 0
Sql text_column(std::string name);
/// A `text_column` that spells a floating-point 500 as PostgreSQL does, and not as 500.0.
Sql without_point_zero(const Sql& column);

// Conditions.

Sql operator<(const Sql& a, const Sql& b);
Sql operator<=(const Sql& a, const Sql& b);
inline Sql operator>(const Sql& a, const Sql& b) { return b < a; }
inline Sql operator>=(const Sql& a, const Sql& b) { return b <= a; }
Sql equal(const Sql& a, const Sql& b);
Sql unequal(const Sql& a, const Sql& b);
Sql is_present(const Sql& x);
Sql is_among(const Sql& x, std::vector<Sql> values);
Sql operator!(const Sql& condition);
Sql all_of(std::vector<Sql> conditions);
Sql any_of(std::vector<Sql> conditions);
/// From a condition to 1 or 0, and back.
Sql indicator(const Sql& condition);
Sql truth(const Sql& number);

// Choices.

using Arms = std::vector<std::pair<Sql, Sql>>;
/// The value of the first arm whose condition holds. The default is NULL.
Sql choose(Arms arms, std::optional<Sql> otherwise = {});
/// The value of the first arm whose key is equal to x. Keys that are literals must differ.
Sql look_up(const Sql& x, Arms arms, std::optional<Sql> otherwise = {});
/// NULL where x is infinite.
Sql finite(const Sql& x);

// Arithmetic.

Sql operator-(const Sql& x);
Sql operator+(const Sql& a, const Sql& b);
Sql operator-(const Sql& a, const Sql& b);
Sql operator*(const Sql& a, const Sql& b);
/// NULL where b is 0.
Sql operator/(const Sql& a, const Sql& b);
/// In nested groups, since the databases limit the depth of an expression.
Sql sum(std::vector<Sql> terms);

}  // namespace linkfit::sql
