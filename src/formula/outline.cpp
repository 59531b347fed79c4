#include "formula/outline.h"

#include <algorithm>
#include "formula/plan.h"

namespace linkfit {

Outline Design::outline() const {
  using namespace formula;
  const Plan& plan = *state_;
  Outline outline;
  std::vector<int> place(plan.variables.size(), -1);
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Variable& variable = plan.variables[index];
    if (variable.role == Role::offset || variable.role == Role::exposure) {
      outline.offsets.push_back(variable.role == Role::offset ? variable.name
                                                              : "log(" + variable.name + ")");
      if (std::ranges::contains(plan.layout.predictors[0].offsets, variable.slot))
        outline.main_offsets.push_back(outline.offsets.back());
    }
    if (variable.role != Role::predictor && variable.role != Role::absorbed) continue;
    place[index] = static_cast<int>(outline.variables.size());
    Outline::Variable own{variable.name,
                          {},
                          variable.is_factor() ? variable.slot : -1,
                          variable.expression.op == Expression::Op::input,
                          variable.role == Role::absorbed};
    for (const int input : inputs_of(variable.expression))
      own.inputs.push_back(plan.inputs[input].name);
    outline.variables.push_back(std::move(own));
  }
  for (std::size_t formula = 0; formula < plan.terms.size(); ++formula) {
    const PredictorLayout& layout = plan.layout.predictors[formula];
    std::vector<Outline::Term>& terms = outline.terms.emplace_back();
    int first = layout.first_term();
    for (const Term& term : plan.terms[formula]) {
      Outline::Term own{.name = {}, .variables = {}, .first = first};
      for (const int index : term) {
        own.name.append(own.name.empty() ? "" : ":").append(plan.variables[index].name);
        own.variables.push_back(place[index]);
      }
      std::ranges::sort(own.variables);
      first = own.end = layout.term_ends[terms.size()];
      terms.push_back(std::move(own));
    }
  }
  return outline;
}

}  // namespace linkfit
