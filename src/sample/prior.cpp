#include "sample/prior.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "base/errors.h"

namespace linkfit {
namespace {

using Kind = Prior::Kind;

struct Argument {
  std::string_view name;
  double Prior::* member;
  bool inverted = false;

  [[nodiscard]] double convert(double value) const { return inverted ? 1 / value : value; }
};
constexpr Argument kLocation{"location", &Prior::location};
constexpr Argument kScale{"scale", &Prior::scale};
constexpr Argument kRate{"rate", &Prior::scale, true};
constexpr Argument kDf{"df", &Prior::shape};
constexpr Argument kEta{"eta", &Prior::shape};

struct Form {
  Kind kind;
  std::string_view name;
  std::vector<Argument> arguments;
  std::string_view example;
};

/// A kind is printed by its first name.
const std::vector<Form>& forms() {
  static const std::vector<Form> all = {
      {Kind::normal, "normal", {kLocation, kScale}, "(0, 2.5)"},
      {Kind::student_t, "student_t", {kDf, kLocation, kScale}, "(3, 0, 2.5)"},
      {Kind::student_t, "t", {kDf, kLocation, kScale}, "(3, 0, 2.5)"},
      {Kind::cauchy, "cauchy", {kLocation, kScale}, "(0, 2.5)"},
      {Kind::flat, "flat", {}, ""},
      {Kind::half_normal, "half_normal", {kScale}, "(1)"},
      {Kind::half_student_t, "half_student_t", {kDf, kScale}, "(3, 2.5)"},
      {Kind::half_student_t, "half_t", {kDf, kScale}, "(3, 2.5)"},
      {Kind::half_cauchy, "half_cauchy", {kScale}, "(1)"},
      {Kind::exponential, "exponential", {kRate}, "(1)"},
      {Kind::lkj, "lkj", {kEta}, "(2)"},
  };
  return all;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

/// In lower case, without what separates its words.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (c == '_' || c == '-' || c == ' ') continue;
    letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return letters;
}

const Form& form_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Form& form : forms()) {
    if (letters_of(form.name) == letters_of(name)) return form;
    names.emplace_back(form.name);
  }
  refuse("There is no prior '{}'. {}", name, suggest(name, names));
}

[[noreturn]] void refuse_form(std::string_view text, std::string_view fault, const Form& form) {
  if (form.arguments.empty()) refuse("The prior '{}' {}. Write {} alone.", text, fault, form.name);
  std::vector<std::string_view> names(form.arguments.size());
  std::ranges::transform(form.arguments, names.begin(), &Argument::name);
  refuse("The prior '{0}' {1}. Write {2}({3}), as in {2}{4}.", text, fault, form.name,
         fmt::join(names, ", "), form.example);
}

std::vector<std::string_view> split_at_commas(std::string_view list) {
  std::vector<std::string_view> items;
  for (std::size_t start = 0; !list.empty() && start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    items.push_back(trimmed(list.substr(start, end - start)));
    start = end + 1;
  }
  return items;
}

/// NaN unless all of the text is a number.
double number_in(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == text.data() + text.size() ? value : std::nan("");
}

/// What is wrong with an argument's value, if anything.
std::string_view need_of(const Argument& argument, double value) {
  if (!std::isfinite(value)) return "a finite number";
  if (argument.member == &Prior::location) return "";
  if (value <= 0) return "a positive number";
  return value < 1e-100 || value > 1e100 ? "a number between 1e-100 and 1e100" : "";
}

Prior::LogDensity student(double z, double df, double scale) {
  return {-(df + 1) / 2 * std::log1p(z * z / df), -(df + 1) * z / (df + (z * z)) / scale};
}

}  // namespace

Prior Prior::parse(std::string_view text) {
  text = trimmed(text);
  const std::size_t open = text.find('(');
  const Form& form = form_named(trimmed(text.substr(0, open)));
  std::vector<std::string_view> items;
  if (open != std::string_view::npos) {
    if (!text.ends_with(')')) refuse_form(text, "does not end with ')'", form);
    items = split_at_commas(trimmed(text.substr(open + 1, text.size() - open - 2)));
  }
  if (items.size() != form.arguments.size()) {
    const bool few = items.size() < form.arguments.size();
    refuse_form(text, few ? "has too few numbers" : "has too many numbers", form);
  }
  Prior prior{form.kind};
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Argument& argument = form.arguments[i];
    const double value = number_in(items[i]);
    if (const std::string_view need = need_of(argument, value); !need.empty()) {
      refuse_form(text, fmt::format("needs {} for its {}, not '{}'", need, argument.name, items[i]),
                  form);
    }
    prior.*argument.member = argument.convert(value);
  }
  return prior;
}

std::string Prior::text() const {
  const Form& form = *std::ranges::find(forms(), kind, &Form::kind);
  if (form.arguments.empty()) return std::string(form.name);
  std::vector<double> values(form.arguments.size());
  std::ranges::transform(form.arguments, values.begin(), [&](const Argument& argument) {
    return argument.convert(this->*argument.member);
  });
  return fmt::format("{}({:.4g})", form.name, fmt::join(values, ", "));
}

bool Prior::is_positive() const {
  return kind == Kind::half_normal || kind == Kind::half_student_t || kind == Kind::half_cauchy ||
         kind == Kind::exponential;
}

Prior::LogDensity Prior::at(double x) const {
  if (x < 0 && is_positive()) return {-std::numeric_limits<double>::infinity(), 0};
  const double z = (x - location) / scale;
  switch (kind) {
    case Kind::normal:
    case Kind::half_normal:
      return {-z * z / 2, -z / scale};
    case Kind::student_t:
    case Kind::half_student_t:
      return student(z, shape, scale);
    case Kind::cauchy:
    case Kind::half_cauchy:
      return student(z, 1, scale);
    case Kind::exponential:
      return {-z, -1 / scale};
    case Kind::flat:
    case Kind::lkj:
      break;
  }
  return {0, 0};
}

double Prior::curvature() const {
  return kind == Kind::flat || kind == Kind::lkj ? 0 : 1 / (scale * scale);
}

TermPrior parse_term_prior(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return {"", Prior::parse(text)};
  const std::string_view term = trimmed(text.substr(0, equals));
  const std::string_view prior = trimmed(text.substr(equals + 1));
  if (term.empty() || prior.empty()) {
    refuse("'{}' has nothing {} its '='. Write TERM=PRIOR, as in dose=normal(0, 1).", text,
           term.empty() ? "before" : "after");
  }
  if (std::ranges::count(prior, ')') > std::ranges::count(prior, '(')) {
    refuse(
        "'{}' has no prior after its last '='. Write TERM=PRIOR with numbers that have no "
        "names, as in dose=normal(0, 1).",
        text);
  }
  return {std::string(term), Prior::parse(prior)};
}

}  // namespace linkfit
