#pragma once

// A formula's text as a tree, and the tree as R would print it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace linkfit::formula {

enum class Operator : std::uint8_t {
  none,
  bar,
  double_bar,
  ampersand,
  double_ampersand,
  bang,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  plus,
  minus,
  times,
  divide,
  in,
  modulo,
  quotient,
  colon,
  power,
};

std::string_view spelling(Operator op);

/// A place in the text of a formula, which must outlive it.
struct Place {
  std::string_view text;
  std::size_t at = 0;

  /// Throws an `InputError` of the message, then the text with a caret under this place.
  [[noreturn]] void refuse(std::string_view message) const;
};

struct Syntax {
  enum class Form : std::uint8_t {
    name,
    number,
    string,
    keyword,  ///< TRUE, FALSE, NA or NULL
    call,     ///< `text(parts...)`
    group,    ///< `(parts[0])`
    unary,    ///< `sign parts[0]`
    /// Operands of one precedence, joined from the left. A sum of any length is one level deep,
    /// so the limit on nesting bounds every recursion over the tree.
    chain,
  };
  Form form = Form::name;
  Operator sign = Operator::none;
  Operator joint = Operator::none;  ///< the operator before this operand of a chain
  Place place{};
  double number = 0;
  std::string text{};
  std::string label{};  ///< of an argument given by name
  std::vector<Syntax> parts{};

  /// The function called, without a `package::` before it. Empty if this is not a call.
  [[nodiscard]] std::string_view function() const;
};

struct Formula {
  std::optional<Syntax> left;
  Syntax right;
};

Formula parse_formula(std::string_view text);
Syntax parse_expression(std::string_view text);

/// With R's spacing, quotes and backticks, whatever was typed.
std::string deparse(const Syntax& syntax);

}  // namespace linkfit::formula
