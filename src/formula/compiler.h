#pragma once

// From syntax to expressions: names are bound to columns, kinds are checked, and constants are
// worked out.

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formula/expression.h"
#include "formula/syntax.h"
#include "formula/tables.h"

namespace linkfit::formula {

/// Finds fields by name.
class FieldIndex {
 public:
  explicit FieldIndex(std::span<const Field> fields);

  /// The field's position. Refuses a name that no field has, or several, pointing at `place` if
  /// it has a text.
  [[nodiscard]] int at(std::string_view name, const Place& place = {}) const;
  /// The same for a name in an expression, but -1 for one of R's constants that no field hides.
  [[nodiscard]] int resolve(const Syntax& name) const;
  [[nodiscard]] bool has(std::string_view name) const { return names_.find(name) >= 0; }
  [[nodiscard]] std::span<const Field> fields() const { return fields_; }

 private:
  std::span<const Field> fields_;
  Words names_;
  std::vector<int> position_of_name_;  ///< -1 if several fields have it
};

/// A call's arguments in the order of `parameters`, or null: by name, then by the start of a
/// name, then by position. The first `required` must be given.
std::vector<const Syntax*> match_arguments(const Syntax& call,
                                           std::initializer_list<std::string_view> parameters,
                                           std::size_t required = 1);

/// `transform`, which goes by the name of `call`, applied to `argument`.
Expression transformed(const Syntax& call, std::shared_ptr<Transform> transform,
                       Expression argument, Kind kind = Kind::number,
                       Expression::Op op = Expression::Op::transform);

class Compiler {
 public:
  /// Columns join `inputs` as they are met, and strings join `words`.
  Compiler(const FieldIndex& fields, std::vector<Input>& inputs, Words& words);

  /// Anything: a vector of constants and a basis too.
  Expression compile(const Syntax& syntax);
  /// One value a row. A column in doubt is refused unless this is the argument of `factor()`.
  Expression column(const Syntax& syntax, bool inside_factor = false);
  /// One number a row. A logical counts as 0 or 1.
  Expression numbers(const Syntax& syntax);
  /// Numbers for arithmetic, which may also be a vector of constants.
  Expression operand(const Syntax& syntax);
  Expression constants(const Syntax& syntax);

  /// The kernel `name` of one operand.
  Expression map(const Syntax& syntax, std::string_view name, Expression x, Kind kind);
  /// The kernel `name` of two operands.
  Expression join(const Syntax& syntax, std::string_view name, Expression left, Expression right,
                  Kind kind);
  /// Constants as values of another kind, as R converts them to compare: 6 and "6".
  Expression convert(const Syntax& syntax, Expression constants, Kind kind);
  /// from, from + step, ... as far as `to`.
  Expression sequence(const Syntax& syntax, double from, double to, double step);

  [[nodiscard]] Words& words() const { return words_; }
  [[nodiscard]] const Input& input(int index) const { return inputs_[index]; }
  /// The position among the fields of each input.
  [[nodiscard]] std::vector<int> take_positions() { return std::move(positions_); }

 private:
  Expression name(const Syntax& syntax, bool inside_factor);
  Expression chain(const Syntax& syntax);
  Expression step(const Syntax& chain, Expression left, const Syntax& right);
  Expression comparison(const Syntax& chain, Expression left, const Syntax& right);
  void ignore_case_of_answers(Expression& left, Expression& right);
  void spend(const Syntax& syntax, double constants);

  const FieldIndex& fields_;
  std::vector<Input>& inputs_;
  Words& words_;
  std::vector<int> positions_;
  std::vector<int> input_of_field_;
  double constants_ = 0;
};

/// In calls.cpp, with every function that a formula can call.
Expression compile_call(Compiler& compiler, const Syntax& call);

}  // namespace linkfit::formula
