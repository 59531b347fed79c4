// The functions that a formula can call, and their arguments.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/compiler.h"
#include "formula/levels.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Op = Expression::Op;

std::vector<double> numbers_of(Compiler& compiler, const Syntax& argument) {
  Expression given = compiler.constants(argument);
  if (given.kind == Kind::text ||
      std::ranges::any_of(given.values, [](double value) { return std::isnan(value); })) {
    argument.place.refuse("Only numbers can stand here. Remove any text or NA.");
  }
  return std::move(given.values);
}

double number_of(Compiler& compiler, const Syntax& argument) {
  const std::vector<double> values = numbers_of(compiler, argument);
  if (values.size() != 1 || !std::isfinite(values[0])) {
    argument.place.refuse("One finite number is needed here.");
  }
  return values[0];
}

int whole_of(Compiler& compiler, const Syntax& argument, int least, int most) {
  const double value = number_of(compiler, argument);
  if (value < least || value > most || value != std::floor(value)) {
    argument.place.refuse(fmt::format("A whole number from {} to {} is needed here.", least, most));
  }
  return static_cast<int>(value);
}

bool flag_of(Compiler& compiler, const Syntax* argument, bool otherwise) {
  return argument != nullptr ? number_of(compiler, *argument) != 0 : otherwise;
}

std::vector<double> sorted_numbers_of(Compiler& compiler, const Syntax& argument) {
  std::vector<double> values = numbers_of(compiler, argument);
  std::sort(values.begin(), values.end());
  return values;
}

std::vector<double> keys_of(Compiler& compiler, const Syntax& argument) {
  return compiler.convert(argument, compiler.constants(argument), Kind::text).values;
}

Expression identity(Compiler& compiler, const Syntax& call) {
  return compiler.compile(*match_arguments(call, {"x"})[0]);
}

Expression combine(Compiler& compiler, const Syntax& call) {
  std::vector<Expression> parts;
  Expression all{.kind = Kind::logical};
  for (const Syntax& part : call.parts) {
    const Kind kind = parts.emplace_back(compiler.constants(part)).kind;
    if (kind != Kind::logical && all.kind != Kind::text) all.kind = kind;
  }
  if (parts.empty()) call.place.refuse("c() is empty. Give it at least one value.");
  for (Expression& part : parts) {
    const std::vector<double> values = compiler.convert(call, std::move(part), all.kind).values;
    all.values.append_range(values);
  }
  return all;
}

Expression sequence(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"from", "to", "by", "length.out"}, 2);
  const double from = number_of(compiler, *given[0]);
  const double to = number_of(compiler, *given[1]);
  double step = from <= to ? 1 : -1;
  if (given[2] != nullptr && given[3] != nullptr) {
    call.place.refuse("seq() takes 'by' or 'length.out', not both. Remove one.");
  }
  if (given[2] != nullptr) step = number_of(compiler, *given[2]);
  if (given[3] != nullptr) {
    step = (to - from) / (whole_of(compiler, *given[3], 2, kMostIntervals) - 1);
  }
  Expression values = compiler.sequence(call, from, to, step);
  if (given[3] != nullptr) values.values.back() = to;
  return values;
}

Expression logarithm(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "base"});
  Expression x = compiler.operand(*given[0]);
  if (given[1] == nullptr) return compiler.map(call, "log", std::move(x), Kind::number);
  return compiler.join(call, "logb", std::move(x), compiler.operand(*given[1]), Kind::number);
}

Expression rounding(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "digits"});
  Expression x = compiler.operand(*given[0]);
  Expression digits{.values = {call.function() == "round" ? 0.0 : 6.0}};
  if (given[1] != nullptr) digits = compiler.operand(*given[1]);
  return compiler.join(call, call.function(), std::move(x), std::move(digits), Kind::number);
}

Expression angle(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"y", "x"}, 2);
  Expression y = compiler.operand(*given[0]);
  return compiler.join(call, "atan2", std::move(y), compiler.operand(*given[1]), Kind::number);
}

Expression parallel_extreme(Compiler& compiler, const Syntax& call) {
  std::string_view kernel = call.function();
  const auto option = std::ranges::find(call.parts, "na.rm", &Syntax::label);
  if (option != call.parts.end() && flag_of(compiler, &*option, false)) {
    kernel = kernel == "pmin" ? "fmin" : "fmax";
  }
  std::optional<Expression> result;
  for (const Syntax& part : call.parts) {
    if (part.label == "na.rm") continue;
    Expression x = compiler.operand(part);
    result = result ? compiler.join(call, kernel, std::move(*result), std::move(x), Kind::number)
                    : std::move(x);
  }
  if (!result) call.place.refuse("There is nothing to compare. Give at least one argument.");
  return std::move(*result);
}

Expression is_na(Compiler& compiler, const Syntax& call) {
  return compiler.map(call, "is.na", compiler.column(*match_arguments(call, {"x"})[0]),
                      Kind::logical);
}

Expression if_else(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"test", "yes", "no"}, 3);
  Expression result{.op = Op::choose, .kind = Kind::logical};
  result.arguments.push_back(compiler.numbers(*given[0]));
  for (const int branch : {1, 2}) {
    const Kind kind = result.arguments.emplace_back(compiler.column(*given[branch])).kind;
    if (kind != Kind::logical && result.kind != Kind::text) result.kind = kind;
  }
  for (const int branch : {1, 2}) {
    Expression& value = result.arguments[branch];
    if (value.op == Op::constant) value = compiler.convert(call, std::move(value), result.kind);
    if (value.kind != Kind::text && (result.kind == Kind::text || value.declared_factor)) {
      given[branch]->place.refuse(
          "ifelse() cannot mix numbers with categories. Make both results numbers, or both text.");
    }
  }
  return result;
}

Expression as_numeric(Compiler& compiler, const Syntax& call) {
  Expression x = compiler.column(*match_arguments(call, {"x"})[0]);
  const bool has_levels = x.declared_factor || !x.references.empty() ||
                          (x.op == Op::input && compiler.input(x.input).ordered);
  if (has_levels || x.kind == Kind::text) {
    auto transform = has_levels ? make_level_numbers(x) : make_number_parser();
    x = transformed(call, std::move(transform), std::move(x));
  }
  x.kind = Kind::number;
  if (call.function() != "as.integer") return x;
  return compiler.map(call, "trunc", std::move(x), Kind::number);
}

Expression as_logical(Compiler& compiler, const Syntax& call) {
  Expression x = compiler.numbers(*match_arguments(call, {"x"})[0]);
  return compiler.join(call, "!=", std::move(x), {.values = {0}}, Kind::logical);
}

Expression factor(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "levels", "labels"});
  Expression x = compiler.column(*given[0], true);
  x.declared_factor = true;
  if (given[1] == nullptr && given[2] == nullptr) return x;
  std::vector<double> labels = keys_of(compiler, *given[given[2] != nullptr ? 2 : 1]);
  Labels names;
  for (const double key : labels) names.push_back(label_of(key, Kind::text, compiler.words()));
  if (given[1] == nullptr) {
    auto relabelling = make_relabelling(x, std::move(names));
    return transformed(call, std::move(relabelling), std::move(x), Kind::text);
  }
  const auto levels = compiler.convert(*given[1], compiler.constants(*given[1]), x.kind).values;
  if (labels.size() == 1 && levels.size() > 1) {
    labels.resize(levels.size());
    for (std::size_t i = 0; i < levels.size(); ++i) {
      labels[i] = compiler.words().add(names[0] + std::to_string(i + 1));
    }
  }
  if (labels.size() != levels.size()) {
    call.place.refuse(fmt::format("There are {} labels for {} levels. Give one label a level.",
                                  labels.size(), levels.size()));
  }
  return transformed(call, make_recoding(levels, std::move(labels)), std::move(x), Kind::text);
}

Expression relevel(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "ref"}, 2);
  Expression x = compiler.column(*given[0]);
  if (!x.is_factor()) {
    given[0]->place.refuse(
        fmt::format("relevel() needs a factor. Write factor({}).", deparse(*given[0])));
  }
  const Expression reference = compiler.constants(*given[1]);
  if (reference.kind != Kind::number && reference.values.size() == 1) {
    x.references.emplace_back(label_of(reference.values[0], reference.kind, compiler.words()));
  } else if (reference.values.size() == 1 && reference.values[0] >= 1) {
    x.references.emplace_back(whole_of(compiler, *given[1], 1, kMostColumns));
  } else {
    given[1]->place.refuse("'ref' is one level. Put its label in quotes, as in ref = \"0\".");
  }
  return x;
}

Expression pool(Compiler& compiler, const Syntax& call) {
  constexpr int kUsualLeast = 20;
  const auto given = match_arguments(call, {"x", "min", "other"});
  Expression x = compiler.column(*given[0], true);
  x.declared_factor = true;
  const int least = given[1] != nullptr
                        ? whole_of(compiler, *given[1], 1, std::numeric_limits<int>::max())
                        : kUsualLeast;
  std::string other = "other";
  if (given[2] != nullptr) {
    const std::vector<double> keys = keys_of(compiler, *given[2]);
    if (keys.size() != 1 || std::isnan(keys[0]))
      given[2]->place.refuse("'other' is one label. Write it as in other = \"rare\".");
    other = compiler.words()[keys[0]];
  }
  auto transform = make_pool(x, least, std::move(other));
  return transformed(call, std::move(transform), std::move(x), Kind::text);
}

Expression cut(Compiler& compiler, const Syntax& call) {
  const auto given =
      match_arguments(call, {"x", "breaks", "labels", "include.lowest", "right", "dig.lab"}, 2);
  Expression x = compiler.numbers(*given[0]);
  CutOptions options{.breaks = sorted_numbers_of(compiler, *given[1])};
  options.intervals = static_cast<int>(options.breaks.size()) - 1;
  if (options.intervals == 0) {
    options = {.intervals = whole_of(compiler, *given[1], 2, kMostIntervals)};
  } else if (options.intervals > kMostIntervals) {
    given[1]->place.refuse(
        fmt::format("cut() makes at most {} intervals. Use fewer breaks.", kMostIntervals));
  } else if (std::ranges::adjacent_find(options.breaks) != options.breaks.end()) {
    given[1]->place.refuse("A break is given twice. Remove one.");
  }
  if (given[2] != nullptr) {
    const Expression labels = compiler.constants(*given[2]);
    options.numbered = labels.kind == Kind::logical && labels.values == std::vector{0.0};
    if (!options.numbered) options.labels = compiler.convert(call, labels, Kind::text).values;
    if (!options.numbered && std::ssize(options.labels) != options.intervals) {
      given[2]->place.refuse(
          fmt::format("There are {} intervals. Give one label an interval.", options.intervals));
    }
  }
  options.include_lowest = flag_of(compiler, given[3], false);
  options.right = flag_of(compiler, given[4], true);
  if (given[5] != nullptr) options.digits = whole_of(compiler, *given[5], 1, 17);
  const Kind kind = options.numbered ? Kind::number : Kind::text;
  return transformed(call, make_cut(std::move(options)), std::move(x), kind);
}

template <Statistic kStatistic>
Expression summary(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "na.rm"});
  if (given[1] != nullptr && given[1]->label.empty()) {
    given[1]->place.refuse(
        "This summarises one column. To compare values row by row, use pmin() or pmax().");
  }
  return transformed(call, make_summary(kStatistic), compiler.numbers(*given[0]), Kind::number,
                     Op::summary);
}

Expression scale(Compiler& compiler, const Syntax& call) {
  const auto given = match_arguments(call, {"x", "center", "scale"});
  // TRUE learns the value, FALSE makes it neutral, and a number gives it.
  const auto setting = [&](const Syntax* argument, double neutral) -> std::optional<double> {
    if (argument == nullptr) return std::nullopt;
    const double value = number_of(compiler, *argument);
    if (compiler.constants(*argument).kind != Kind::logical) return value;
    return value != 0 ? std::nullopt : std::optional(neutral);
  };
  Expression x = compiler.numbers(*given[0]);
  const std::optional<double> centre = setting(given[1], 0);
  return transformed(call, make_scale(centre, setting(given[2], 1)), std::move(x));
}

Expression polynomials(Compiler& compiler, const Syntax& call) {
  if (std::ranges::count(call.parts, "", &Syntax::label) > 2 ||
      (call.parts.size() > 2 && call.parts[1].label.empty() && call.parts[2].label == "degree")) {
    call.place.refuse("poly() takes one variable. For two, write poly(x, 2) * poly(z, 2).");
  }
  const auto given = match_arguments(call, {"x", "degree", "raw"});
  Expression x = compiler.numbers(*given[0]);
  const int degree =
      given[1] != nullptr ? whole_of(compiler, *given[1], 1, kMostPolynomialDegree) : 1;
  return transformed(call, make_polynomials(degree, flag_of(compiler, given[2], false)),
                     std::move(x), Kind::number, Op::basis);
}

Expression spline(Compiler& compiler, const Syntax& call) {
  SplineOptions options{.natural = call.function() == "ns"};
  auto given =
      options.natural
          ? match_arguments(call, {"x", "df", "knots", "intercept", "Boundary.knots"})
          : match_arguments(call, {"x", "df", "knots", "degree", "intercept", "Boundary.knots"});
  if (options.natural) given.insert(given.begin() + 3, nullptr);
  Expression x = compiler.numbers(*given[0]);
  if (given[3] != nullptr) options.degree = whole_of(compiler, *given[3], 1, kMostSplineDegree);
  options.intercept = flag_of(compiler, given[4], false);
  if (given[2] != nullptr) {
    options.knots = sorted_numbers_of(compiler, *given[2]);
    options.knot_count = static_cast<int>(options.knots.size());
    if (options.width() > kMostSplineColumns) {
      given[2]->place.refuse(
          fmt::format("A spline has at most {} columns. Use fewer knots.", kMostSplineColumns));
    }
  } else if (given[1] != nullptr) {
    const int least = options.width();
    options.knot_count = whole_of(compiler, *given[1], least, kMostSplineColumns) - least;
  }
  if (given[5] != nullptr) {
    const auto& ends = options.boundary = sorted_numbers_of(compiler, *given[5]);
    if (ends.size() != 2 || ends[0] == ends[1] || !std::isfinite(ends[1] - ends[0])) {
      given[5]->place.refuse("Boundary.knots is two different finite numbers, as in c(0, 10).");
    }
  }
  return transformed(call, make_spline(std::move(options)), std::move(x), Kind::number, Op::basis);
}

Expression misplaced(Compiler& /*compiler*/, const Syntax& call) {
  call.place.refuse(fmt::format(
      "{}() cannot stand here. Write it as {}.", call.text,
      call.function() == "offset" ? "a term of its own" : "the whole left side of the formula"));
}

struct Function {
  std::string_view name;
  Expression (*compile)(Compiler&, const Syntax&);
};

constexpr std::array<Function, 32> kFunctions{{
    {"I", identity},
    {"log", logarithm},
    {"factor", factor},
    {"as.factor", factor},
    {"relevel", relevel},
    {"cut", cut},
    {"pool", pool},
    {"scale", scale},
    {"poly", polynomials},
    {"ns", spline},
    {"bs", spline},
    {"ifelse", if_else},
    {"is.na", is_na},
    {"as.numeric", as_numeric},
    {"as.double", as_numeric},
    {"as.integer", as_numeric},
    {"as.logical", as_logical},
    {"pmin", parallel_extreme},
    {"pmax", parallel_extreme},
    {"round", rounding},
    {"signif", rounding},
    {"atan2", angle},
    {"mean", summary<Statistic::mean>},
    {"sd", summary<Statistic::sd>},
    {"median", summary<Statistic::median>},
    {"min", summary<Statistic::min>},
    {"max", summary<Statistic::max>},
    {"c", combine},
    {"seq", sequence},
    {"offset", misplaced},
    {"cbind", misplaced},
    {"Surv", misplaced},
}};

}  // namespace

Expression compile_call(Compiler& compiler, const Syntax& call) {
  const std::string_view name = call.function();
  for (const Function& function : kFunctions) {
    if (function.name == name) return function.compile(compiler, call);
  }
  for (const NamedKernel& function : unary_functions()) {
    if (function.name != name) continue;
    return compiler.map(call, name, compiler.operand(*match_arguments(call, {"x"})[0]),
                        Kind::number);
  }
  if (name == "C") call.place.refuse("There is no function 'C'. For categories, write factor().");
  Labels known;
  for (const Function& function : kFunctions) known.emplace_back(function.name);
  for (const NamedKernel& function : unary_functions()) known.emplace_back(function.name);
  call.place.refuse(fmt::format("There is no function '{}'. {}", name, suggest(name, known)));
}

}  // namespace linkfit::formula
