#include "formula/formulas.h"

#include <algorithm>
#include <array>

#include "base/errors.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;

std::array<const std::string*, 5> option_columns(const DesignSpec& spec) {
  return {&spec.weights, &spec.freq, &spec.offset, &spec.exposure, &spec.cluster};
}

void take_groups(const Syntax& syntax, Words& taken) {
  if (syntax.joint == Operator::bar || syntax.joint == Operator::double_bar)
    return for_each_name(syntax, [&](const Syntax& name) { taken.add(name.text); });
  if (syntax.form == Form::call) return;
  for (const Syntax& part : syntax.parts) take_groups(part, taken);
}

}  // namespace

Formulas::Formulas(const DesignSpec& spec, const FieldIndex& fields, const Labels* saved_dot)
    : spec_(spec), fields_(fields), saved_dot_(saved_dot) {
  if (spec.formulas.empty()) refuse("There is no formula. Give one, such as y ~ x.");
  parsed_.reserve(spec.formulas.size());
  for (const std::string& text : spec.formulas) {
    const bool two_sided = parsed_.emplace_back(parse_formula(text)).left.has_value();
    if (two_sided != (parsed_.size() == 1)) {
      Place{text}.refuse(two_sided ? "Only the main formula has a response. Start this one at '~'."
                                   : "The formula has no response. Put one before the '~'.");
    }
  }
}

Terms Formulas::terms(std::size_t formula) {
  const auto& [left, right] = parsed_[formula];
  return expand(formula == 0 && absorbed() != nullptr ? right.parts[0] : right,
                left ? &*left : nullptr, [this] { return expand_dot(); });
}

const Syntax* Formulas::absorbed() const {
  const Syntax& right = parsed_[0].right;
  const bool parted =
      right.form == Form::chain && right.parts.size() == 2 && right.parts[1].joint == Operator::bar;
  return parted ? &right.parts[1] : nullptr;
}

std::span<const Syntax> Formulas::expand_dot() {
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

const External* external_named(const DesignSpec& spec, const Syntax& syntax) {
  const auto found = std::ranges::find(spec.externals, syntax.text, &External::name);
  return syntax.form == Form::name && found != spec.externals.end() ? &*found : nullptr;
}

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
