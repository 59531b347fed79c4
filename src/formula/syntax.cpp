#include "formula/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/text.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;

struct OperatorTraits {
  std::string_view spelling;
  int precedence;
  bool spaced;
};
constexpr int kComparisonPrecedence = 4;
constexpr int kSignPrecedence = 9;
/// In the order of `Operator`.
constexpr std::array<OperatorTraits, 21> kOperators{{
    {"", 0, false},   {"|", 1, true},    {"||", 1, true},  {"&", 2, true},    {"&&", 2, true},
    {"!", 3, false},  {"==", 4, true},   {"!=", 4, true},  {"<", 4, true},    {"<=", 4, true},
    {">", 4, true},   {">=", 4, true},   {"+", 5, true},   {"-", 5, true},    {"*", 6, true},
    {"/", 6, false},  {"%in%", 7, true}, {"%%", 7, false}, {"%/%", 7, false}, {":", 8, false},
    {"^", 10, false},
}};

const OperatorTraits& traits(Operator op) { return kOperators[static_cast<std::size_t>(op)]; }

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }

/// Beyond ASCII, everything but the common blocks of punctuation and symbols.
bool is_letter(char32_t c) {
  if (c < 0x80) return (c | 32) >= 'a' && (c | 32) <= 'z';
  if (c < 0xC0) return c == U'ª' || c == U'µ' || c == U'º';
  return c != U'×' && c != U'÷' && (c < 0x2000 || c > 0x303F);
}

/// Where the name that starts at `at` ends, which is `at` if none starts there.
std::size_t end_of_name(std::string_view text, std::size_t at) {
  if (at + 1 < text.size() && text[at] == '.' && is_digit(text[at + 1])) return at;
  const std::size_t start = at;
  for (std::size_t next = at; at < text.size(); at = next) {
    const char32_t c = next_character(text, next);
    if (!is_letter(c) && c != '.' && (at == start || (!is_digit(c) && c != '_'))) break;
  }
  return at;
}

bool is_keyword(std::string_view word) {
  return word == "TRUE" || word == "FALSE" || word == "NA" || word == "NULL";
}

bool needs_backticks(std::string_view name) {
  static constexpr std::array<std::string_view, 11> kReserved{
      "if", "else", "repeat", "while", "function", "for", "next", "break", "in", "Inf", "NaN"};
  return name.empty() || end_of_name(name, 0) != name.size() || is_keyword(name) ||
         std::ranges::find(kReserved, name) != kReserved.end();
}

constexpr std::string_view kEscapeLetters = "ntr";
constexpr std::string_view kEscaped = "\n\t\r";

/// Precedence climbing, straight from the characters.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    if (text.size() > kMostFormulaBytes) {
      refuse("The formula is {} bytes long, and the limit is {}. Write '.' for all the columns.",
             text.size(), kMostFormulaBytes);
    }
    advance(0);
  }

  Formula formula() {
    constexpr std::string_view kShape = "Write the response, then '~', then the terms: y ~ x + z.";
    if (!text_.contains('~')) {
      const std::size_t at = std::min(text_.find('='), text_.size());
      Place{text_, at}.refuse(fmt::format("The formula has no '~'. {}", kShape));
    }
    Formula formula;
    if (peek() != '~') formula.left = expression(0);
    if (!take('~')) unexpected();
    formula.right = whole();
    return formula;
  }

  Syntax whole() {
    Syntax syntax = expression(0);
    if (at_ < text_.size()) unexpected();
    return syntax;
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] Place here() const { return {text_, at_}; }
  void advance(std::size_t bytes) {
    at_ += bytes;
    while (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) ++at_;
  }
  bool take(char c) {
    if (peek() != c) return false;
    advance(1);
    return true;
  }

  [[noreturn]] void unexpected() const {
    if (peek() == ')') here().refuse("This ')' closes nothing. Remove it, or add its '('.");
    if (peek() == '~') here().refuse("A '~' cannot stand here. A formula has just one.");
    if (peek() == '=') here().refuse("A single '=' cannot stand here. Write '==' to compare.");
    here().refuse(
        "An operator such as '+' is expected here. If this is part of a column's name, put the "
        "whole name in backticks: `body weight`.");
  }

  /// The longest operator that starts here, and its length.
  [[nodiscard]] std::pair<Operator, std::size_t> next_operator() const {
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with("**")) return {Operator::power, 2};
    std::pair<Operator, std::size_t> longest{Operator::none, 0};
    for (std::size_t i = 1; i < kOperators.size() && !rest.empty(); ++i) {
      const std::string_view word = kOperators[i].spelling;
      if (word[0] == rest[0] && word.size() > longest.second && rest.starts_with(word)) {
        longest = {static_cast<Operator>(i), word.size()};
      }
    }
    return longest;
  }

  /// Operands joined by operators that bind tighter than `floor`.
  Syntax expression(int floor) {
    if (++depth_ > kMostNesting) {
      here().refuse(fmt::format("The formula is nested over {} deep. Simplify it.", kMostNesting));
    }
    Syntax left = operand();
    int chained = 0;  // the precedence of the chain that `left` has become
    while (true) {
      const auto [op, length] = next_operator();
      const int precedence = traits(op).precedence;
      if (precedence <= floor || op == Operator::bang) break;
      if (precedence != chained) {
        Syntax chain{.form = Form::chain, .place = here()};
        chain.parts.reserve(op == Operator::plus ? 6 : 2);
        chain.parts.push_back(std::move(left));
        left = std::move(chain);
        chained = precedence;
      } else if (precedence == kComparisonPrecedence) {
        here().refuse("Comparisons cannot be chained. Join them with '&': a < x & x < b.");
      }
      advance(length);
      // a^b^c is a^(b^c).
      left.parts.push_back(expression(op == Operator::power ? precedence - 1 : precedence));
      left.parts.back().joint = op;
    }
    --depth_;
    return left;
  }

  Syntax operand() {
    Syntax syntax{.place = here()};
    const char first = peek();
    if (const std::size_t end = end_of_name(text_, at_); end > at_) {
      word(syntax, end);
    } else if (is_digit(first) || first == '.') {
      number(syntax);
    } else if (first == '`' || first == '"' || first == '\'') {
      syntax.form = first == '`' ? Form::name : Form::string;
      syntax.text = quoted();
    } else if (take('(')) {
      syntax.form = Form::group;
      syntax.parts.push_back(expression(0));
      close(syntax.place);
    } else if (first == '-' || first == '+' || first == '!') {
      syntax.form = Form::unary;
      syntax.sign = first == '!' ? Operator::bang : first == '-' ? Operator::minus : Operator::plus;
      advance(1);
      const int floor = first == '!' ? traits(Operator::bang).precedence : kSignPrecedence;
      syntax.parts.push_back(expression(floor));
    } else if (at_ == text_.size()) {
      here().refuse("The formula ends too soon. Add a name or a number, or remove the operator.");
    } else {
      here().refuse("A name, a number or '(' is expected here.");
    }
    return syntax;
  }

  void word(Syntax& syntax, std::size_t end) {
    if (text_.substr(end).starts_with("::")) end = end_of_name(text_, end + 2);
    const std::string_view name = text_.substr(at_, end - at_);
    syntax.text = name;
    advance(name.size());
    if (is_keyword(name)) {
      syntax.form = Form::keyword;
    } else if (name == "Inf") {
      syntax.form = Form::number;
      syntax.number = std::numeric_limits<double>::infinity();
    } else if (const Place opening = here(); take('(')) {
      syntax.form = Form::call;
      if (take(')')) return;
      syntax.parts.push_back(argument());
      while (take(',')) syntax.parts.push_back(argument());
      close(opening);
    }
  }

  Syntax argument() {
    Syntax syntax = expression(0);
    if (peek() != '=' || (syntax.form != Form::name && syntax.form != Form::string)) return syntax;
    advance(1);
    Syntax value = expression(0);
    value.label = std::move(syntax.text);
    return value;
  }

  void close(Place opening) {
    if (at_ == text_.size() || peek() == '~') {
      opening.refuse("This '(' is never closed. Add a ')'.");
    }
    if (!take(')')) unexpected();
  }

  void number(Syntax& syntax) {
    const bool hex = peek() == '0' && (peek(1) | 32) == 'x' && peek(2) != '-';
    const char* start = text_.data() + at_;
    const auto [end, error] =
        std::from_chars(start + (hex ? 2 : 0), text_.data() + text_.size(), syntax.number,
                        hex ? std::chars_format::hex : std::chars_format::general);
    if (error != std::errc{}) here().refuse("This is not a number that fits in a double.");
    const std::size_t length = end - start;
    syntax.form = Form::number;
    advance(length + (peek(length) == 'L' ? 1 : 0));
  }

  std::string quoted() {
    const Place opening = here();
    const char quote = text_[at_++];
    std::string text;
    for (; at_ < text_.size() && peek() != quote; ++at_) {
      if (peek() != '\\' || at_ + 1 == text_.size()) {
        text += peek();
        continue;
      }
      const char c = text_[++at_];
      const std::size_t escape = kEscapeLetters.find(c);
      if (escape == std::string_view::npos && (is_letter(c) || is_digit(c))) {
        here().refuse(R"(This escape is not known. Type the character itself, or '\\' for '\'.)");
      }
      text += escape == std::string_view::npos ? c : kEscaped[escape];
    }
    if (!take(quote)) opening.refuse(fmt::format("This {0} is never closed. Add a {0}.", quote));
    return text;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

void print_quoted(std::string_view text, char quote, std::string& out) {
  out += quote;
  for (const char c : text) {
    const std::size_t escape = kEscaped.find(c);
    if (escape != std::string_view::npos || c == quote || c == '\\') out += '\\';
    out += escape == std::string_view::npos ? c : kEscapeLetters[escape];
  }
  out += quote;
}

void print_name(std::string_view name, std::string& out) {
  if (needs_backticks(name)) return print_quoted(name, '`', out);
  out += name;
}

void print(const Syntax& syntax, std::string& out) {
  switch (syntax.form) {
    case Form::name:
      return print_name(syntax.text, out);
    case Form::string:
      return print_quoted(syntax.text, '"', out);
    case Form::number:
      out += number_text(syntax.number);
      return;
    case Form::keyword:
      out += syntax.text;
      return;
    case Form::unary:
      out += spelling(syntax.sign);
      return print(syntax.parts[0], out);
    case Form::chain:
      for (const Syntax& part : syntax.parts) {
        const std::string_view space = traits(part.joint).spaced ? " " : "";
        out.append(space).append(spelling(part.joint)).append(space);
        print(part, out);
      }
      return;
    case Form::call:
    case Form::group:
      out.append(syntax.text).append("(");
      for (const Syntax& part : syntax.parts) {
        if (&part != syntax.parts.data()) out += ", ";
        if (!part.label.empty()) {
          print_name(part.label, out);
          out += " = ";
        }
        print(part, out);
      }
      out += ')';
  }
}

}  // namespace

std::string_view spelling(Operator op) { return traits(op).spelling; }

void Place::refuse(std::string_view message) const {
  constexpr std::size_t kContext = 60;  // bytes shown on each side of the caret
  const auto inside_character = [&](std::size_t i) {
    return i < text.size() && (text[i] & 0xC0) == 0x80;
  };
  std::size_t first = at - std::min(at, kContext);
  std::size_t last = std::min(text.size(), at + kContext);
  while (first < at && inside_character(first)) ++first;
  while (last > at && inside_character(last)) --last;
  std::string line = first > 0 ? "..." : "";
  std::size_t column = line.size();
  for (std::size_t i = first; i < last; ++i) {
    line += static_cast<unsigned char>(text[i]) < ' ' ? ' ' : text[i];
    if (i < at && !inside_character(i)) ++column;
  }
  if (last < text.size()) line += "...";
  linkfit::refuse("{}\n  {}\n  {}^", message, line, std::string(column, ' '));
}

std::string_view Syntax::function() const {
  if (form != Form::call) return {};
  return std::string_view(text).substr(text.rfind(':') + 1);
}

Formula parse_formula(std::string_view text) { return Parser(text).formula(); }

Syntax parse_expression(std::string_view text) { return Parser(text).whole(); }

std::string deparse(const Syntax& syntax) {
  std::string text;
  print(syntax, text);
  return text;
}

}  // namespace linkfit::formula
