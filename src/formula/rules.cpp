#include "formula/rules.h"

#include "base/errors.h"
#include "formula/text.h"

namespace linkfit::formula {
namespace {

std::string_view rule_of(Role role) {
  switch (role) {
    case Role::exposure:
      return "An exposure must be positive and finite.";
    case Role::count:
      return "The counts in cbind() must be finite and not negative.";
    case Role::event:
      return "An event must be coded TRUE/FALSE, 1/0, or 2/1 throughout.";
    case Role::weights:
      return "A weight must be finite and not negative.";
    case Role::freq:
      return "A frequency must be a whole number that is not negative.";
    default:
      return "Only finite values can be used.";
  }
}

}  // namespace

void refuse_value(const Variable& variable, const Block& block, std::size_t i, double value) {
  const Block row{block.reader, block.batch, {block.rows.first + i, 1}};
  const Expression& expression = variable.expression;
  Evaluator evaluator;
  const auto value_of = [&](const Expression& part) {
    double room = 0;
    return *evaluator.evaluate(part, row, &room);
  };
  if (variable.role == Role::exposure || variable.role == Role::event) {
    if (!expression.arguments.empty()) value = value_of(expression.arguments[0]);
  }
  std::vector<std::string> causes;
  for (const int index : inputs_of(expression)) {
    const Input& input = block.reader.input(index);
    if (input.name == variable.name || variable.viewed) continue;
    const double cause = value_of({.op = Expression::Op::input, .input = index});
    causes.push_back(
        fmt::format("{} is {}", input.name, label_of(cause, input.kind, block.reader.words())));
  }
  refuse("'{}' is {} in row {}{}{}. {} Correct the data or the formula, or leave the row out.",
         variable.name, std::isnan(value) ? "not defined" : number_text(value), block.row_number(i),
         causes.empty() ? "" : ", where ", list_of(causes), rule_of(variable.role));
}

}  // namespace linkfit::formula
