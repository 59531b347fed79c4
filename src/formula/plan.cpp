#include "formula/plan.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;
using Op = Expression::Op;

template <class Visit>
void for_each_name(const Syntax& syntax, const Visit& visit) {
  if (syntax.form == Form::name) visit(syntax);
  for (const Syntax& part : syntax.parts) for_each_name(part, visit);
}

const External* external_named(const DesignSpec& spec, const Syntax& syntax) {
  const auto found = std::ranges::find(spec.externals, syntax.text, &External::name);
  return syntax.form == Form::name && found != spec.externals.end() ? &*found : nullptr;
}

std::array<const std::string*, 5> option_columns(const DesignSpec& spec) {
  return {&spec.weights, &spec.freq, &spec.offset, &spec.exposure, &spec.cluster};
}

/// One side of a random term's bar.
Terms expand_side(const Syntax& side) {
  const auto refuse_side = [&]() -> std::span<const Syntax> {
    side.place.refuse(
        "A random effect cannot hold a '.', an offset or another random effect. Name its columns, "
        "as in (1 + x | group).");
  };
  Terms terms = expand(side, nullptr, refuse_side);
  if (!terms.bars.empty() || !terms.offsets.empty()) refuse_side();
  return terms;
}

/// Shows the operands of a chain of `joint`, or else the whole.
template <class Visit>
void for_each_operand(const Syntax& syntax, std::initializer_list<Operator> joints,
                      const Visit& visit) {
  const auto joins = [&](const Syntax& part) { return std::ranges::count(joints, part.joint) > 0; };
  if (syntax.form == Form::group) return for_each_operand(syntax.parts[0], joints, visit);
  if (syntax.form != Form::chain || !std::ranges::all_of(syntax.parts | std::views::drop(1), joins))
    return visit(syntax);
  for (const Syntax& part : syntax.parts) for_each_operand(part, joints, visit);
}

/// The formulas of a spec, parsed and expanded.
class Formulas {
 public:
  /// `.` stands for `saved_dot`, or without that for the fields that have no other part.
  Formulas(const DesignSpec& spec, const FieldIndex& fields, const Labels* saved_dot)
      : spec_(spec), fields_(fields), saved_dot_(saved_dot) {
    if (spec.formulas.empty()) refuse("There is no formula. Give one, such as y ~ x.");
    parsed_.reserve(spec.formulas.size());
    for (const std::string& text : spec.formulas) {
      const bool two_sided = parsed_.emplace_back(parse_formula(text)).left.has_value();
      if (two_sided != (parsed_.size() == 1)) {
        Place{text}.refuse(two_sided
                               ? "Only the main formula has a response. Start this one at '~'."
                               : "The formula has no response. Put one before the '~'.");
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return parsed_.size(); }
  [[nodiscard]] const Syntax& response() const { return *parsed_[0].left; }
  [[nodiscard]] const std::vector<Syntax>& dot() const { return dot_; }
  Terms terms(std::size_t formula) {
    const auto& [left, right] = parsed_[formula];
    return expand(formula == 0 && absorbed() != nullptr ? right.parts[0] : right,
                  left ? &*left : nullptr, [this] { return expand_dot(); });
  }
  /// What stands after the main formula's `|`, if it has one outside brackets.
  [[nodiscard]] const Syntax* absorbed() const {
    const Syntax& right = parsed_[0].right;
    const bool parted = right.form == Form::chain && right.parts.size() == 2 &&
                        right.parts[1].joint == Operator::bar;
    return parted ? &right.parts[1] : nullptr;
  }

 private:
  static void take_groups(const Syntax& syntax, Words& taken) {
    if (syntax.joint == Operator::bar || syntax.joint == Operator::double_bar)
      return for_each_name(syntax, [&](const Syntax& name) { taken.add(name.text); });
    if (syntax.form == Form::call) return;
    for (const Syntax& part : syntax.parts) take_groups(part, taken);
  }

  std::span<const Syntax> expand_dot() {
    if (!dot_.empty()) return dot_;
    if (saved_dot_ != nullptr) {
      for (const std::string& name : *saved_dot_) dot_.push_back({.text = name});
      return dot_;
    }
    Words taken;
    taken.add("");
    for (const std::string* name : option_columns(spec_)) taken.add(*name);
    for_each_name(response(), [&](const Syntax& name) { taken.add(name.text); });
    for (const Formula& formula : parsed_) take_groups(formula.right, taken);
    for (const Field& field : fields_.fields()) {
      if (taken.find(field.name) < 0) dot_.push_back({.text = field.name});
    }
    return dot_;
  }

  const DesignSpec& spec_;
  const FieldIndex& fields_;
  const Labels* saved_dot_;
  std::vector<Formula> parsed_;
  std::vector<Syntax> dot_;
};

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
      if (std::ranges::count(grouping.factors, slot) > 0) return;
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

namespace linkfit {

bool compiles(const std::string& expression, const std::vector<Field>& fields) {
  using namespace formula;
  std::vector<Input> inputs;
  Words words;
  const FieldIndex index(fields);
  try {
    return Compiler(index, inputs, words).compile(parse_expression(expression)).op !=
           Expression::Op::constant;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<std::string> columns_used(const DesignSpec& spec,
                                      const std::vector<std::string>& available) {
  using namespace formula;
  std::vector<Field> fields;
  fields.reserve(available.size());
  for (const std::string& name : available) fields.push_back({name});
  const FieldIndex index(fields);
  std::vector<bool> used(fields.size());
  const auto use = [&](const Syntax& name) {
    if (const External* external = external_named(spec, name);
        external != nullptr && !external->suffixes.empty()) {
      for (const std::string& suffix : external->suffixes)
        used[index.at(external->name + suffix)] = true;
      return;
    }
    if (const int position = index.resolve(name); position >= 0) used[position] = true;
  };
  Formulas formulas(spec, index, nullptr);
  for (std::size_t formula = 0; formula < formulas.size(); ++formula) {
    // Variables that are only removed count too: `learn` checks that they are there.
    const Terms terms = formulas.terms(formula);
    for (const Syntax* variable : terms.variables) for_each_name(*variable, use);
    for (const Syntax* bar : terms.bars) {
      for (const Syntax& side : bar->parts) {
        const Terms own = expand_side(side);
        for (const Syntax* variable : own.variables) for_each_name(*variable, use);
      }
    }
  }
  if (formulas.absorbed() != nullptr) for_each_name(*formulas.absorbed(), use);
  for (const std::string* name : option_columns(spec)) {
    if (!name->empty()) used[index.at(*name)] = true;
  }
  if (!spec.where.empty()) for_each_name(parse_expression(spec.where), use);
  std::vector<std::string> names;
  for (std::size_t position = 0; position < used.size(); ++position) {
    if (used[position]) names.push_back(available[position]);
  }
  return names;
}

}  // namespace linkfit
