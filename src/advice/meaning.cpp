#include "advice/meaning.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numbers>
#include <set>

#include "base/errors.h"
#include "model/question.h"

namespace linkfit {
namespace {

std::string sentence(const std::vector<std::string>& conditions, std::string rest) {
  if (!conditions.empty()) return fmt::format("Where {}, {}.", list_of(conditions), rest);
  // A name keeps its case.
  if (rest.starts_with("each ") || rest.starts_with("the ") || rest.starts_with("going ") ||
      rest.starts_with("doubling "))
    rest[0] = static_cast<char>(std::toupper(rest[0]));
  return rest + '.';
}

}  // namespace

std::string plain_name(const Outline::Variable& variable) {
  return variable.plain ? variable.inputs[0] : variable.name;
}

std::string without_comma(std::string words) {
  if (words.ends_with(',')) words.pop_back();
  return words;
}

Meanings::Meanings(const Study& study, const Inputs& inputs)
    : study_(study), inputs_(inputs), outline_(study.model().design.outline()) {}

std::string Meanings::of_term(const Outline::Term& term) const {
  const std::vector<Outline::Term>& terms = outline_.terms[0];
  std::vector<std::string> factors;
  std::vector<std::string> numbers;
  std::vector<int> factors_alone;
  for (const int index : term.variables) {
    const Outline::Variable& variable = outline_.variables[index];
    (variable.factor >= 0 ? factors : numbers).push_back(plain_name(variable));
    if (variable.factor >= 0) factors_alone.push_back(index);
  }
  const auto has = [&](const std::vector<int>& variables) {
    return std::ranges::contains(terms, variables, &Outline::Term::variables);
  };
  if (term.variables.size() == 1) {
    std::string text = fmt::format("Each level of {} has its own effect.", list_of(factors));
    if (factors.empty()) {
      const bool curved = term.end - term.first > 1 || outline_.has_sibling(term.variables[0]);
      text = curved
                 ? fmt::format("It is {}a curve in {}.",
                               outline_.has_sibling(term.variables[0]) ? "part of " : "",
                               list_of(outline_.variables[term.variables[0]].inputs))
                 : fmt::format("{} counts as a number: every equal step in it has the same effect.",
                               numbers[0]);
    }
    const bool interacts = std::ranges::any_of(terms, [&](const Outline::Term& other) {
      return std::ranges::any_of(other.variables, [&](int index) {
        return outline_.share_inputs(index, term.variables[0]) &&
               (other.variables.size() > 1 || outline_.variables[index].inputs.size() > 1);
      });
    });
    return text + (terms.size() > 1 && !interacts
                       ? " That effect is the same whatever the other predictors are."
                       : "");
  }
  if (numbers.empty()) {
    return std::ranges::all_of(term.variables, [&](int index) { return has({index}); })
               ? fmt::format(
                     "The effect of {} depends on {}, so each combination of their levels has its "
                     "own.",
                     factors[0], list_of(std::span(factors).subspan(1)))
               : fmt::format(
                     "Each combination of {} has its own effect. The predictions are those of the "
                     "model with * in place of the colon.",
                     list_of(factors));
  }
  if (factors.empty())
    return fmt::format("The effect of {} changes steadily with {}.", numbers[0],
                       list_of(std::span(numbers).subspan(1)));
  const std::string slopes = fmt::format("The effect of {} differs between the levels of {}.",
                                         list_of(numbers), list_of(factors));
  return slopes +
         (has(factors_alone)
              ? ""
              : fmt::format(" Those have no term of their own, so they all agree where {} is 0.",
                            numbers[0]));
}

const std::vector<Outline::Term>& Meanings::terms_of(int column) const {
  const Shape& shape = study_.shape();
  return outline_
      .terms[shape.predictors[shape.predictor_of(column)].layout - shape.layout->predictors.data()];
}

/// Null for the intercept.
const Outline::Term* Meanings::term_of(int column) const {
  const int own = column - study_.shape().predictors[study_.shape().predictor_of(column)].first;
  const std::vector<Outline::Term>& terms = terms_of(column);
  const auto found = std::ranges::upper_bound(terms, own, {}, &Outline::Term::end);
  return found != terms.end() && found->first <= own ? &*found : nullptr;
}

/// A step of one unit, unless that is far from the size of the data's own.
Meanings::Change Meanings::step_of(const Outline::Variable& variable) const {
  const std::string& column = variable.inputs[0];
  if (variable.name == "log(" + column + ")") return {"doubling " + column, std::numbers::ln2};
  if (variable.name == "scale(" + column + ")")
    return {"each standard deviation more of " + column};
  const Input& input = inputs_.all()[inputs_.index_of(column)];
  if (variable.plain && input.binary) return {"going from " + column + " 0 to 1"};
  if (!variable.plain || !(input.spread > 0) || (input.spread > 0.3 && input.spread < 30))
    return {"each unit more of " + variable.name};
  const double size = std::pow(10, std::floor(std::log10(input.spread)));
  return {fmt::format("each {:g} more of {}", size, column), size};
}

std::string Meanings::at_reference(int variable) const {
  const Outline::Variable& own = outline_.variables[variable];
  const bool several = std::ranges::any_of(outline_.terms[0], [&](const Outline::Term& term) {
    return term.variables == std::vector{variable} && term.end - term.first > 1;
  });
  if (own.factor < 0) return (several ? "every column of " : "") + own.name + " is 0";
  return fmt::format("{} is {}", plain_name(own),
                     study_.shape().layout->scores.empty()
                         ? study_.shape().layout->levels[own.factor][0]
                         : "at its baseline");
}

Meanings::Reading Meanings::read(int column) const {
  Reading reading;
  const Outline::Term* term = term_of(column);
  if (term == nullptr) return reading;
  const Shape& shape = study_.shape();
  const ColumnGroup& group = *shape.group_of(column).columns;
  const int own = column - shape.predictors[shape.predictor_of(column)].first;
  const auto cell = static_cast<std::size_t>(std::ranges::find(group.column_of_cell, own) -
                                             group.column_of_cell.begin());
  const auto in_group =
      std::ranges::count_if(group.column_of_cell, [](int other) { return other >= 0; });
  for (const int index : term->variables) {
    const Outline::Variable& variable = outline_.variables[index];
    if (variable.factor < 0) {
      if (in_group < term->end - term->first || outline_.has_sibling(index))
        reading.obscure = fmt::format(
            "It is one part of a curve in {}, and means little alone. The plot of effects shows "
            "the whole.",
            list_of(variable.inputs));
      reading.changes.push_back(step_of(variable));
      reading.changed.insert(index);
      continue;
    }
    const auto place = std::ranges::find(group.factors, variable.factor);
    if (place == group.factors.end())
      return {.changes = {},
              .obscure = fmt::format(
                  "It is one contrast among the levels of {}. Their marginal means show them all.",
                  plain_name(variable))};
    std::size_t stride = 1;
    for (auto earlier = group.factors.begin(); earlier != place; ++earlier)
      stride *= shape.layout->levels[*earlier].size();
    const Labels& levels = shape.layout->levels[variable.factor];
    const std::size_t level = cell / stride % levels.size();
    // A factor whose first level has a column is not set against it.
    if (group.column_of_cell[cell - (level * stride)] >= 0) {
      reading.conditions.push_back(fmt::format("{} is {}", plain_name(variable), levels[level]));
    } else {
      reading.changed.insert(index);
      reading.changes.push_back(
          {fmt::format("going from {} {} to {}", plain_name(variable), levels[0], levels[level])});
    }
  }
  return reading;
}

/// Where a term has a column for every cell beside an intercept, the cell that is aliased is the
/// baseline.
std::optional<int> Meanings::aliased_cell(int column) const {
  const Shape::Part& part = study_.shape().predictors[study_.shape().predictor_of(column)];
  for (const Outline::Term& term : terms_of(column)) {
    const int last = part.first + term.end - 1;
    const bool concerns = term_of(column) == nullptr || term_of(column) == &term;
    if (concerns && !study_.maximum().identified[last] && read(last).changes.empty() &&
        read(last).obscure.empty())
      return last;
  }
  return std::nullopt;
}

/// Otherwise its value depends on which of some aliased columns was dropped.
bool Meanings::is_estimable(int column) const {
  const ModelState& model = study_.model();
  if (model.unestimable.empty() || (study_.maximum().aliases.size() == 1 && aliased_cell(column)))
    return true;
  const SparseVector weights = Readout(model.shape, *model.basis).scaled({{column, 1}});
  double size = 0;
  for (const Entry& entry : weights) size += std::abs(entry.value);
  return std::abs(dot(weights, to_dense(model.unestimable, model.shape.size()))) < 1e-7 * size;
}

/// Any other term with all the variables that change adds to the change, unless its further
/// variables are at their references.
std::set<int> Meanings::partners_of(int column, const Reading& reading) const {
  const std::vector<int>& own = term_of(column)->variables;
  const int first = study_.shape().predictors[study_.shape().predictor_of(column)].first;
  std::set<int> partners;
  for (const Outline::Term& other : terms_of(column)) {
    if (!std::ranges::includes(other.variables, reading.changed)) continue;
    const Reading its = read(first + other.first);
    for (const int index : other.variables) {
      if (!std::ranges::contains(own, index) &&
          (its.changes.empty() || its.changed.contains(index)))
        partners.insert(index);
    }
  }
  return partners;
}

std::string Meanings::interval(double lower, double upper) const {
  return std::isnan(lower + upper) ? ""
                                   : fmt::format(" ({} to {})", roughly(std::min(lower, upper)),
                                                 roughly(std::max(lower, upper)));
}

/// The intercept, or a level in its place.
std::string Meanings::of_baseline(int column, Reading reading, double estimate, double error,
                                  double multiple) const {
  const ModelState& model = study_.model();
  const int predictor = model.shape.predictor_of(column);
  std::set<int> others;
  for (const Outline::Term& term : terms_of(column))
    others.insert(term.variables.begin(), term.variables.end());
  int cell = column;
  if (const std::optional<int> baseline = aliased_cell(column)) reading = read(cell = *baseline);
  if (const Outline::Term* term = term_of(cell))
    std::erase_if(others, [&](int index) { return std::ranges::contains(term->variables, index); });
  bool remote = false;
  for (const int index : others) {
    const Outline::Variable& variable = outline_.variables[index];
    const bool is_power =
        outline_.has_sibling(index) && variable.name.starts_with("I(" + variable.inputs[0] + "^");
    if (!is_power) reading.conditions.push_back(at_reference(index));
    remote |= variable.plain && variable.factor < 0 &&
              inputs_.all()[inputs_.index_of(variable.inputs[0])].positive;
  }
  if (predictor != 0 && !model.shape.predictors[predictor].layout->offsets.empty())
    reading.conditions.emplace_back("the offset is 0");
  const Scale scale(model, predictor);
  const bool as_mean = predictor == 0 && model.family->traits().link_gives_mean;
  const Prediction shown = as_mean
                               ? question_of(model, {}).target->predict(estimate, error, multiple)
                               : Prediction{scale.shown(estimate), kUndefined,
                                            scale.shown(estimate - (multiple * error)),
                                            scale.shown(estimate + (multiple * error))};
  const std::string quantity = as_mean ? mean_in_words(model) : scale.quantity;
  return sentence(
             reading.conditions,
             fmt::format("{} {} {}{}", quantity, quantity.starts_with("the odds") ? "are" : "is",
                         roughly(shown.fit), interval(shown.lower, shown.upper))) +
         (remote ? " No row is like that, so this only anchors the other terms." : "");
}

std::string Meanings::of_column(int column, double estimate, double error, double multiple) const {
  const ModelState& model = study_.model();
  const std::optional<int> baseline = aliased_cell(column);
  if (baseline == column)
    return "It is the baseline, which the intercept describes, so it needs no coefficient.";
  if (!study_.maximum().identified[column])
    return "It can't be estimated: in these rows it is a combination of earlier columns, or zero.";
  if (!std::isfinite(estimate))
    return "It has no finite estimate, as some rows are predicted perfectly. The note on "
           "separation says what to do.";
  if (!is_estimable(column))
    return "It means nothing alone: a combination of levels has no rows, or other columns repeat "
           "this one.";
  Reading reading = read(column);
  if (!reading.obscure.empty()) return reading.obscure;
  const bool has_intercept =
      model.shape.predictors[model.shape.predictor_of(column)].layout->intercept;
  if (reading.changes.empty() && (model.shape.in_constant(column) || !has_intercept))
    return of_baseline(column, std::move(reading), estimate, error, multiple);
  if (reading.changes.empty()) {
    const std::string from =
        baseline ? "rows where " + list_of(read(*baseline).conditions) : "the baseline";
    reading = {{{fmt::format("going from {} to rows where {}", from, list_of(reading.conditions))}},
               {term_of(column)->variables.begin(), term_of(column)->variables.end()}};
  }

  const Outline::Term& term = *term_of(column);
  const std::set<int> partners = partners_of(column, reading);
  const bool has_others = std::ranges::any_of(terms_of(column), [&](const Outline::Term& other) {
    return &other != &term && !other.contains(term) && !term.contains(other);
  });
  for (const int partner : partners) reading.conditions.push_back(at_reference(partner));

  const Scale scale(model, model.shape.predictor_of(column));
  double size = 1;
  for (const Change& change : reading.changes) size *= change.size;
  const double lower = size * (estimate - (multiple * error));
  const double upper = size * (estimate + (multiple * error));
  std::string effect = scale.change_by(size * estimate);
  if (reading.changes.size() > 1) {
    Scale of_effect = scale;
    of_effect.quantity = fmt::format("the {} {}", scale.multiplies ? "ratio for" : "effect of",
                                     reading.changes[0].words);
    for (std::size_t i = 1; i + 1 < reading.changes.size(); ++i)
      of_effect.quantity =
          fmt::format("how {} alters {}", reading.changes[i].words, of_effect.quantity);
    effect = of_effect.change_by(size * estimate);
  }
  const std::string limits = interval(scale.shown(lower), scale.shown(upper));
  effect.insert(std::min(effect.rfind(", which is "), effect.size()), limits);
  return sentence(reading.conditions,
                  fmt::format("{} {}{}", reading.changes.back().words, effect,
                              has_others && partners.empty() && reading.changes.size() == 1
                                  ? ", all else equal"
                                  : "")) +
         (lower < 0 && upper > 0 ? " The data allow for no effect too." : "");
}

}  // namespace linkfit
