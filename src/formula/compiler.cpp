#include "formula/compiler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/levels.h"
#include "formula/text.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;
using Op = Expression::Op;

Expression constant(double value, Kind kind) { return {.kind = kind, .values = {value}}; }

/// Refuses what is not one value a row.
void require_single(const Syntax& syntax, const Expression& expression) {
  if (expression.op == Op::basis) {
    syntax.place.refuse(fmt::format(
        "'{}' is a set of columns, and cannot be part of an expression. Make it a term of its own.",
        expression.transform->name));
  }
  if (expression.op == Op::constant && expression.values.size() != 1) {
    syntax.place.refuse(
        "Several values stand where each row needs one. To test for any of them, use %in%.");
  }
}

void require_numeric(const Syntax& syntax, const Expression& expression) {
  if (expression.op == Op::basis) require_single(syntax, expression);
  if (expression.kind == Kind::text || expression.declared_factor) {
    syntax.place.refuse(fmt::format(
        "'{}' is {}, but numbers are needed here. Use a column of numbers, or as.numeric().",
        deparse(syntax), expression.declared_factor ? "a factor" : "text"));
  }
}

}  // namespace

FieldIndex::FieldIndex(std::span<const Field> fields) : fields_(fields) {
  position_of_name_.reserve(fields.size());
  for (int position = 0; position < std::ssize(fields); ++position) {
    const int id = names_.add(fields[position].name);
    if (id < std::ssize(position_of_name_)) {
      position_of_name_[id] = -1;
    } else {
      position_of_name_.push_back(position);
    }
  }
}

int FieldIndex::at(std::string_view name, const Place& place) const {
  const int id = names_.find(name);
  if (id >= 0 && position_of_name_[id] >= 0) return position_of_name_[id];
  const std::string message =
      id >= 0 ? fmt::format("The data has several columns named '{}'. Rename all but one.", name)
              : fmt::format("The data has no column '{}'. {}", name, suggest(name, names_.all()));
  if (!place.text.empty()) place.refuse(message);
  throw InputError(message);
}

int FieldIndex::resolve(const Syntax& name) const {
  const std::string_view text = name.text;
  if ((text == "T" || text == "F" || text == "pi") && !has(text)) return -1;
  if (text == "." && !has(text)) {
    name.place.refuse("'.' stands for the other columns only as a term. Name a column here.");
  }
  if ((name.joint == Operator::equal || name.joint == Operator::unequal) && !has(text)) {
    name.place.refuse(fmt::format("The data has no column '{0}'. {1} For a level, write \"{0}\".",
                                  text, suggest(text, names_.all())));
  }
  return at(text, name.place);
}

std::vector<const Syntax*> match_arguments(const Syntax& call,
                                           std::initializer_list<std::string_view> parameters,
                                           std::size_t required) {
  const Labels names(parameters.begin(), parameters.end());
  std::vector<const Syntax*> matched(names.size());
  for (const Syntax& argument : call.parts) {
    if (argument.label.empty()) continue;
    const auto abbreviated = [&](const std::string& name) {
      return name.starts_with(argument.label);
    };
    auto found = std::ranges::find(names, argument.label);
    if (found == names.end() && std::ranges::count_if(names, abbreviated) == 1) {
      found = std::ranges::find_if(names, abbreviated);
    }
    if (found == names.end()) {
      argument.place.refuse(fmt::format("{}() has no argument '{}'. {}", call.text, argument.label,
                                        suggest(argument.label, names)));
    }
    if (std::exchange(matched[found - names.begin()], &argument) != nullptr) {
      argument.place.refuse(fmt::format("The argument '{}' is given twice. Remove one.", *found));
    }
  }
  for (const Syntax& argument : call.parts) {
    if (!argument.label.empty()) continue;
    const auto free = std::ranges::find(matched, nullptr);
    if (free == matched.end()) {
      argument.place.refuse(
          fmt::format("{}() takes only {}. Remove this argument.", call.text, list_of(names)));
    }
    *free = &argument;
  }
  for (std::size_t i = 0; i < matched.size(); ++i) {
    const Syntax* argument = matched[i];
    if (argument != nullptr && argument->form == Form::keyword && argument->text == "NULL") {
      matched[i] = nullptr;
    }
    if (i < required && matched[i] == nullptr) {
      call.place.refuse(fmt::format("{}() needs the argument '{}'. Add it.", call.text, names[i]));
    }
  }
  return matched;
}

Expression transformed(const Syntax& call, std::shared_ptr<Transform> transform,
                       Expression argument, Kind kind, Op op) {
  transform->name = deparse(call);
  Expression result{.op = op, .kind = kind, .declared_factor = kind == Kind::text};
  result.arguments.push_back(std::move(argument));
  result.transform = std::move(transform);
  return result;
}

Compiler::Compiler(const FieldIndex& fields, std::vector<Input>& inputs, Words& words)
    : fields_(fields), inputs_(inputs), words_(words), input_of_field_(fields.fields().size(), -1) {
  constexpr std::size_t kUsualInputs = 12;
  inputs_.reserve(kUsualInputs);
  positions_.reserve(kUsualInputs);
}

Expression Compiler::compile(const Syntax& syntax) {
  switch (syntax.form) {
    case Form::name:
      return name(syntax, false);
    case Form::number:
      return constant(syntax.number, Kind::number);
    case Form::string:
      return constant(words_.add(syntax.text), Kind::text);
    case Form::keyword:
      if (syntax.text == "NULL") syntax.place.refuse("NULL is not a value. Write NA for a gap.");
      if (syntax.text == "NA") return constant(kMissing, Kind::logical);
      return constant(syntax.text == "TRUE" ? 1 : 0, Kind::logical);
    case Form::call:
      return compile_call(*this, syntax);
    case Form::group:
      return compile(syntax.parts[0]);
    case Form::unary: {
      Expression x = operand(syntax.parts[0]);
      if (syntax.sign == Operator::bang) return map(syntax, "!", std::move(x), Kind::logical);
      if (syntax.sign == Operator::minus) return map(syntax, "negate", std::move(x), Kind::number);
      return x;
    }
    case Form::chain:
      break;
  }
  return chain(syntax);
}

Expression Compiler::column(const Syntax& syntax, bool inside_factor) {
  Expression expression = syntax.form == Form::name ? name(syntax, inside_factor) : compile(syntax);
  require_single(syntax, expression);
  return expression;
}

Expression Compiler::numbers(const Syntax& syntax) {
  Expression expression = operand(syntax);
  require_single(syntax, expression);
  return expression;
}

Expression Compiler::operand(const Syntax& syntax) {
  Expression expression = compile(syntax);
  require_numeric(syntax, expression);
  expression.kind = Kind::number;
  expression.references.clear();
  return expression;
}

Expression Compiler::constants(const Syntax& syntax) {
  Expression expression = compile(syntax);
  if (expression.op != Op::constant) {
    syntax.place.refuse("This cannot depend on the data. Write the values out, as in c(1, 2).");
  }
  return expression;
}

Expression Compiler::name(const Syntax& syntax, bool inside_factor) {
  const int position = fields_.resolve(syntax);
  if (position < 0) {
    if (syntax.text == "pi") return constant(std::numbers::pi, Kind::number);
    return constant(syntax.text == "T" ? 1 : 0, Kind::logical);
  }
  const Field& field = fields_.fields()[position];
  if (!field.doubt.empty() && !inside_factor) throw InputError(field.doubt);
  int& input = input_of_field_[position];
  if (input < 0) {
    input = static_cast<int>(inputs_.size());
    inputs_.push_back({field.name, field.kind, field.kind == Kind::text && field.ordered});
    positions_.push_back(position);
  }
  return {.op = Op::input, .kind = field.kind, .input = input};
}

Expression Compiler::chain(const Syntax& syntax) {
  Expression left = compile(syntax.parts[0]);
  for (std::size_t i = 1; i < syntax.parts.size(); ++i) {
    // Arithmetic stays flat however long it is, but each %in% adds a level.
    if (syntax.parts[i].joint == Operator::in && i > 2) {
      syntax.parts[i].place.refuse("Put what stands before this %in% in parentheses.");
    }
    left = step(syntax, std::move(left), syntax.parts[i]);
  }
  return left;
}

Expression Compiler::step(const Syntax& chain, Expression left, const Syntax& right) {
  using enum Operator;
  const Operator op = right.joint;
  if (op == equal || op == unequal || op == in) return comparison(chain, std::move(left), right);
  if (op == double_bar || op == double_ampersand) {
    chain.place.refuse(fmt::format("'{}' does not work row by row. Write '{}'.", spelling(op),
                                   spelling(op).front()));
  }
  if (op >= less && op <= at_least && left.kind == Kind::text) {
    chain.place.refuse(
        fmt::format("'{}' is text, which has no '{}'. Use '==', '!=' or %in% c(...).",
                    deparse(chain.parts[0]), spelling(op)));
  }
  require_numeric(chain.parts[0], left);
  Expression other = operand(right);
  if (op != colon) {
    const Kind kind = op < plus ? Kind::logical : Kind::number;
    return join(chain, spelling(op), std::move(left), std::move(other), kind);
  }
  if (left.values.size() != 1 || other.values.size() != 1) {
    chain.place.refuse("Inside a call, ':' is a range of two numbers. Write '*' to multiply.");
  }
  const double from = left.values[0];
  const double to = other.values[0];
  return sequence(chain, from, to, from <= to ? 1 : -1);
}

Expression Compiler::comparison(const Syntax& chain, Expression left, const Syntax& right) {
  const bool membership = right.joint == Operator::in;
  Expression other = membership ? constants(right) : column(right);
  require_single(chain.parts[0], left);
  if ((left.kind == Kind::text) != (other.kind == Kind::text)) {
    if (other.op == Op::constant) {
      other = convert(right, std::move(other), left.kind);
    } else if (left.op == Op::constant) {
      left = convert(chain.parts[0], std::move(left), other.kind);
    } else {
      chain.place.refuse("This compares text with numbers. Convert the text with as.numeric().");
    }
  }
  if (left.kind == Kind::text) ignore_case_of_answers(left, other);
  if (membership) {
    return transformed(chain, make_membership(other.values), std::move(left), Kind::logical);
  }
  return join(chain, spelling(right.joint), std::move(left), std::move(other), Kind::logical);
}

/// So that `smoker == "yes"` holds for Yes and YES, which as a term would be one level.
void Compiler::ignore_case_of_answers(Expression& left, Expression& right) {
  const auto plain = [](const Expression& side) {
    return side.op == Op::constant || (side.op == Op::input && !side.declared_factor);
  };
  if (!plain(left) || !plain(right)) return;
  for (Expression* side : {&left, &right}) {
    if (side->op == Op::input) {
      side->op = Op::compared;
      Input& input = inputs_[side->input];
      input.compared = true;
      for (const double key : (side == &left ? right : left).values) {
        if (!std::isnan(key)) input.sought.emplace_back(words_[key]);
      }
    }
    for (double& key : side->values) {
      const std::string_view answer = std::isnan(key) ? "" : as_answer(words_[key]);
      if (!answer.empty()) key = words_.add(answer);
    }
  }
}

Expression Compiler::map(const Syntax& syntax, std::string_view name, Expression x, Kind kind) {
  if (x.op == Op::constant) return join(syntax, name, x, x, kind);
  Expression result{.op = Op::map, .kind = kind, .kernels = {kernel_named(name)}};
  result.arguments.push_back(std::move(x));
  return result;
}

Expression Compiler::join(const Syntax& syntax, std::string_view name, Expression left,
                          Expression right, Kind kind) {
  const Kernel kernel = kernel_named(name);
  if (left.op == Op::constant && right.op == Op::constant) {
    const std::size_t count = std::max(left.values.size(), right.values.size());
    spend(syntax, static_cast<double>(count));
    for (std::vector<double>* values : {&left.values, &right.values}) {
      if (values->size() == 1) values->resize(count, double{values->front()});
      if (values->size() != count) {
        syntax.place.refuse("These vectors differ in length. Make them alike, or one a number.");
      }
    }
    std::vector<double> values(count);
    kernel(left.values.data(), right.values.data(), values.data(), count);
    classify_nans(left.values.data(), right.values.data(), values.data(), count);
    return {.kind = kind, .values = std::move(values)};
  }
  require_single(syntax, left);
  require_single(syntax, right);
  Expression result{.op = Op::fold, .kind = kind};
  if (left.op == Op::fold) {
    result.arguments = std::move(left.arguments);
    result.kernels = std::move(left.kernels);
  } else {
    result.arguments.push_back(std::move(left));
  }
  result.arguments.push_back(std::move(right));
  result.kernels.push_back(kernel);
  return result;
}

Expression Compiler::convert(const Syntax& syntax, Expression constants, Kind kind) {
  const Kind from = std::exchange(constants.kind, kind);
  if ((from == Kind::text) == (kind == Kind::text)) return constants;
  for (double& value : constants.values) {
    if (std::isnan(value)) continue;
    const std::string label = label_of(value, from, words_);
    if (kind == Kind::text) {
      value = words_.add(label);
    } else if (kind == Kind::logical && (label == "TRUE" || label == "FALSE")) {
      value = label == "TRUE" ? 1 : 0;
    } else if (const std::optional<double> number = parse_number(label)) {
      value = *number;
    } else {
      syntax.place.refuse(
          fmt::format("\"{}\" is text, but is matched with a column that is not. Write {}.", label,
                      kind == Kind::logical ? "TRUE or FALSE" : "a number"));
    }
  }
  return constants;
}

Expression Compiler::sequence(const Syntax& syntax, double from, double to, double step) {
  constexpr double kRounding = 1e-10;
  const double steps = from == to ? 0 : std::floor(((to - from) / step) + kRounding);
  if (!(steps >= 0)) syntax.place.refuse("This sequence never reaches its end. Check its step.");
  spend(syntax, steps + 1);
  Expression result;
  for (int i = 0; i <= steps; ++i) {
    const double value = from + (i * step);
    result.values.push_back(step > 0 ? std::min(value, to) : std::max(value, to));
  }
  return result;
}

void Compiler::spend(const Syntax& syntax, double constants) {
  constants_ += constants;
  if (constants_ > kMostConstants) {
    syntax.place.refuse(
        fmt::format("The formula makes over {} constants. Use comparisons instead of long ranges.",
                    kMostConstants));
  }
}

}  // namespace linkfit::formula
