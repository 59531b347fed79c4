#include "formula/plan.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/formulas.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;
using Op = Expression::Op;

/// Shows the operands of a chain of `joint`, or else the whole.
template <class Visit>
void for_each_operand(const Syntax& syntax, std::initializer_list<Operator> joints,
                      const Visit& visit) {
  const auto joins = [&](const Syntax& part) { return std::ranges::contains(joints, part.joint); };
  if (syntax.form == Form::group) return for_each_operand(syntax.parts[0], joints, visit);
  if (syntax.form != Form::chain || !std::ranges::all_of(syntax.parts | std::views::drop(1), joins))
    return visit(syntax);
  for (const Syntax& part : syntax.parts) for_each_operand(part, joints, visit);
}

class Planner {
 public:
  Planner(Plan& plan, const FieldIndex& fields, bool saved)
      : plan_(plan),
        fields_(fields),
        saved_(saved),
        formulas_(plan.spec, fields, saved ? &plan.dot : nullptr),
        compiler_(fields, plan.inputs, plan.words) {}

  std::vector<int> run() {
    std::vector<std::pair<int, const Syntax*>> bars;
    for (std::size_t formula = 0; formula < formulas_.size(); ++formula) {
      Terms terms = formulas_.terms(formula);
      if (formula == 0) {
        plan_.variables.reserve(terms.variables.size() + 2);
        add_response(formulas_.response());
      }
      for (const Syntax* bar : terms.bars) bars.emplace_back(formula, bar);
      shares_ = formulas_.size() > 1 || !bars.empty();
      add_predictor(std::move(terms));
    }
    if (const Syntax* absorbed = formulas_.absorbed()) {
      if (!bars.empty()) {
        absorbed->place.refuse(
            "Absorbed factors don't go with random effects. Make them random too, as in + (1 | "
            "group), or ordinary terms.");
      }
      for_each_operand(*absorbed, {Operator::plus}, [&](const Syntax& own) { add_absorbed(own); });
    }
    for (const auto& [formula, bar] : bars) add_random(formula, *bar);
    add_options();
    if (!saved_) {
      for (const Syntax& column : formulas_.dot()) plan_.dot.push_back(column.text);
    }
    plan_.level_indices.resize(plan_.layout.levels.size());
    return compiler_.take_positions();
  }

 private:
  /// Returns the variable's slot.
  int add(std::string name, Role role, Expression expression) {
    Layout& layout = plan_.layout;
    const bool factor = expression.is_factor();
    const int slot = factor ? static_cast<int>(layout.levels.size()) : layout.numbers;
    if (factor) layout.levels.emplace_back();
    if (!factor) layout.numbers += expression.width();
    const bool viewed = expression.op == Op::input &&
                        factor == (plan_.inputs[expression.input].kind != Kind::number);
    plan_.variables.push_back({std::move(name), role, std::move(expression), slot, viewed});
    return slot;
  }

  int add_numbers(const Syntax& syntax, Role role) {
    return add(name_of(syntax), role, compiler_.numbers(syntax));
  }

  [[nodiscard]] std::string name_of(const Syntax& syntax) const {
    return external_named(plan_.spec, syntax) != nullptr ? syntax.text : deparse(syntax);
  }

  /// A whole term or response, which must read a column.
  Expression variable(const Syntax& syntax, bool may_be_basis) {
    Expression expression = may_be_basis ? compiler_.compile(syntax) : compiler_.column(syntax);
    if (expression.op == Op::constant) {
      for_each_name(syntax, [&](const Syntax& name) { (void)fields_.at(name.text, name.place); });
      syntax.place.refuse("This is the same in every row. Use a column of the data in it.");
    }
    return expression;
  }

  void add_response(const Syntax& left) {
    using Shape = ResponseLayout::Form;
    ResponseLayout& response = plan_.layout.response;
    response.name = name_of(left);
    if (left.function() == "cbind") {
      if (left.parts.size() != 2) {
        left.place.refuse("cbind() takes two columns. Write cbind(successes, failures).");
      }
      response.form = Shape::pair;
      response.first = add_numbers(left.parts[0], Role::count);
      response.second = add_numbers(left.parts[1], Role::count);
    } else if (left.function() == "Surv") {
      const auto given = match_arguments(left, {"time", "event"});
      response.form = Shape::survival;
      response.first = add_numbers(*given[0], Role::response);
      response.second = given[1] != nullptr ? add_event(left, *given[1])
                                            : add("event", Role::event, {.values = {1}});
    } else {
      Expression expression = variable(left, false);
      response.alphabetical = expression.op == Op::input && expression.kind == Kind::text &&
                              !expression.declared_factor && expression.references.empty() &&
                              !plan_.inputs[expression.input].ordered;
      if (plan_.spec.response_is_class && expression.kind == Kind::number)
        expression.declared_factor = true;
      response.form = expression.is_factor() ? Shape::factor : Shape::number;
      response.first = add(response.name, Role::response, std::move(expression));
    }
  }

  int add_event(const Syntax& call, const Syntax& event) {
    return add(deparse(event), Role::event,
               transformed(call, make_event_coding(), compiler_.numbers(event)));
  }

  /// Makes the terms refer to the plan's variables. Returns those, or -1, for the terms' own.
  std::vector<int> bind(Terms& terms, Role role) {
    std::vector<int> variable_of(terms.variables.size(), -1);
    for (Term& term : terms.terms) {
      for (int& index : term) {
        int& variable = variable_of[index];
        if (variable < 0)
          variable = predictor_variable(terms.names[index], *terms.variables[index], role);
        index = variable;
      }
    }
    return variable_of;
  }

  /// `(x | a/b)` is `(x | b:a) + (x | a)`.
  void add_random(int formula, const Syntax& bar) {
    Terms left = expand_side(bar.parts[0]);
    const Terms right = expand_side(bar.parts[1]);
    if ((left.terms.empty() && !left.intercept) || right.terms.empty()) {
      bar.place.refuse(
          "A random effect needs an intercept or a term before the '|', and a column of groups "
          "after it. Write it as in (1 | group).");
    }
    bind(left, Role::slope);
    for (Term term : std::views::reverse(right.terms)) {
      if (right.terms.size() > 1) std::ranges::reverse(term);
      Grouping grouping;
      for (const int index : term) {
        grouping.name += (grouping.name.empty() ? "" : ":") + name_of(*right.variables[index]);
        grouping.factors.push_back(group_factor(*right.variables[index], Role::group));
      }
      std::vector<Grouping>& all = plan_.layout.groupings;
      const auto known = std::ranges::find_if(all, [&](const Grouping& other) {
        return std::ranges::is_permutation(other.factors, grouping.factors);
      });
      plan_.layout.random.push_back(
          {formula,
           static_cast<int>(known - all.begin()),
           bar.parts[1].joint == Operator::bar,
           {.column_names = {}, .groups = {}, .offsets = {}, .intercept = left.intercept}});
      plan_.random_terms.push_back(left.terms);
      if (known == all.end()) all.push_back(std::move(grouping));
      if (plan_.random_terms.size() > kMostRandomTerms)
        bar.place.refuse(fmt::format("The limit is {} random terms. Use fewer.", kMostRandomTerms));
    }
  }

  /// `a^b` and `a:b` have a level for each combination.
  void add_absorbed(const Syntax& term) {
    Grouping grouping;
    for_each_operand(term, {Operator::power, Operator::colon}, [&](const Syntax& factor) {
      if ((factor.form != Form::name && factor.form != Form::call) || factor.text == "." ||
          factor.function() == "offset") {
        factor.place.refuse(
            "Only factors can be absorbed. Write them as in y ~ x | firm + region^year, with all "
            "else before the '|', and a model of the zeros in --zero-inflated or --hurdle.");
      }
      const int slot = group_factor(factor, Role::absorbed);
      if (std::ranges::contains(grouping.factors, slot)) return;
      grouping.name += (grouping.name.empty() ? "" : "^") + name_of(factor);
      grouping.factors.push_back(slot);
    });
    plan_.layout.absorbed.push_back(std::move(grouping));
    if (plan_.layout.absorbed.size() > kMostAbsorbed)
      term.place.refuse(fmt::format("The limit is {} absorbed terms. Use fewer.", kMostAbsorbed));
  }

  /// Any column can label groups, numbers too.
  int group_factor(const Syntax& syntax, Role role) {
    const std::string name = name_of(syntax);
    for (const Variable& known : plan_.variables) {
      if (known.role == role && known.name == name) return known.slot;
    }
    Expression labels = compiler_.column(syntax, true);
    if (labels.op == Op::constant)
      syntax.place.refuse("This is the same in every row. Name a column of groups.");
    labels.declared_factor |= labels.kind == Kind::number;
    return add(name, role, std::move(labels));
  }

  void add_predictor(Terms terms) {
    const std::vector<int> variable_of = bind(terms, Role::predictor);
    PredictorLayout& predictor = plan_.layout.predictors.emplace_back();
    // Absorbed factors hold the intercept, whatever the terms say.
    predictor.hidden = plan_.terms.empty() && formulas_.absorbed() != nullptr ? 1 : 0;
    predictor.intercept = terms.intercept || predictor.hidden > 0;
    for (const int index : terms.offsets) {
      const Syntax& argument = *match_arguments(*terms.variables[index], {"object"})[0];
      predictor.offsets.push_back(add_numbers(argument, Role::offset));
    }
    // A variable that is only removed is not read, but a slip in its name must not pass.
    for (std::size_t index = 0; index < variable_of.size() && !saved_; ++index) {
      const Syntax& syntax = *terms.variables[index];
      if (variable_of[index] >= 0 || fields_.has(syntax.text) ||
          external_named(plan_.spec, syntax) != nullptr)
        continue;
      for_each_name(syntax, [&](const Syntax& name) { (void)fields_.resolve(name); });
    }
    plan_.terms.push_back(std::move(terms.terms));
  }

  /// Formulas share the variables that they have in common.
  int predictor_variable(const std::string& name, const Syntax& syntax, Role role) {
    const int fresh = static_cast<int>(plan_.variables.size());
    if (shares_) {
      const int id = shared_names_.add(name);
      if (id < std::ssize(shared_variables_)) return shared_variables_[id];
      shared_variables_.push_back(fresh);
    }
    const External* external = external_named(plan_.spec, syntax);
    if (external == nullptr || external->suffixes.empty()) {
      add(external != nullptr ? external->name : name, role, variable(syntax, true));
      return fresh;
    }
    Expression columns{.op = Op::columns};
    for (const std::string& suffix : external->suffixes)
      columns.arguments.push_back(compiler_.numbers({.text = external->name + suffix}));
    add(external->name, role, std::move(columns));
    plan_.variables.back().suffixes = external->suffixes;
    return fresh;
  }

  int add_option(const std::string& name, Role role) {
    if (name.empty()) return -1;
    const Field& field = fields_.fields()[fields_.at(name)];
    if (field.kind == Kind::text && field.doubt.empty()) {
      refuse(
          "Column '{}' is text, but weights, frequencies, offsets and exposures are numbers. "
          "Name a column of numbers.",
          name);
    }
    const Syntax column{.text = name};
    Expression expression = compiler_.numbers(column);
    if (role == Role::exposure) {
      expression = compiler_.map(column, "log", std::move(expression), Kind::number);
    }
    return add(name, role, std::move(expression));
  }

  void add_options() {
    const DesignSpec& spec = plan_.spec;
    for (const int slot :
         {add_option(spec.offset, Role::offset), add_option(spec.exposure, Role::exposure)}) {
      if (slot >= 0) plan_.layout.predictors[0].offsets.push_back(slot);
    }
    plan_.layout.response.weights = add_option(spec.weights, Role::weights);
    plan_.layout.response.freq = add_option(spec.freq, Role::freq);
    if (!spec.cluster.empty()) {
      // Only equality matters, so a label's own number serves, and no levels are kept.
      (void)fields_.at(spec.cluster);
      Expression key = compiler_.column({.text = spec.cluster}, true);
      key.kind = Kind::number;
      plan_.layout.response.cluster = add(spec.cluster, Role::cluster, std::move(key));
    }
    if (spec.where.empty()) return;
    const Syntax where = parse_expression(spec.where);
    plan_.where = compiler_.column(where);
    if (plan_.where->kind != Kind::logical) {
      where.place.refuse("A filter must be TRUE or FALSE in each row. Write a test, as in x > 0.");
    }
  }

  Plan& plan_;
  const FieldIndex& fields_;
  bool saved_;
  Formulas formulas_;
  Compiler compiler_;
  bool shares_ = false;
  Words shared_names_;
  std::vector<int> shared_variables_;
};

}  // namespace

std::vector<int> compile_plan(Plan& plan, const FieldIndex& fields) {
  return Planner(plan, fields, false).run();
}

void recompile_plan(Plan& plan, const FieldIndex& fields) { Planner(plan, fields, true).run(); }

void for_each_transform(const Expression& expression,
                        const std::function<void(const Expression&)>& visit) {
  for (const Expression& argument : expression.arguments) for_each_transform(argument, visit);
  if (expression.transform) visit(expression);
}

}  // namespace linkfit::formula
