// From terms and levels to the model's columns: their coding, their number and their names.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "formula/bounds.h"
#include "formula/plan.h"

namespace linkfit::formula {
namespace {

/// What one variable brings to a term. The term's columns are all the combinations, with the
/// first variable varying fastest.
struct Axis {
  const Variable* variable;
  const Labels* levels;  ///< null for numbers
  int dropped;           ///< 1 if the first level has no column
  int size;              ///< columns
  bool scored = false;   ///< a factor whose columns are `Scores`, and so are worked on as numbers
  const Labels* suffixes =
      nullptr;  ///< of the columns' names, if they are neither levels nor numbers
};

bool sums_to_zero(const Plan& plan, int variable) {
  const auto interacts = [&](const Term& term) {
    return term.size() > 1 && std::ranges::contains(term, variable);
  };
  return plan.spec.sum_contrasts && std::ranges::any_of(plan.terms, [&](const auto& terms) {
           return std::ranges::any_of(terms, interacts);
         });
}

const Contrast* contrast_of(const Plan& plan, const Variable& variable) {
  const auto found = std::ranges::find(plan.spec.contrasts, variable.name, &Contrast::variable);
  return found != plan.spec.contrasts.end() ? &*found : nullptr;
}

/// Column j sets level j against the last.
void add_sum_scores(int factor, Layout& layout) {
  const std::size_t levels = layout.levels[factor].size();
  for (std::size_t j = 0; j + 1 < levels; ++j) {
    std::vector<double> of_level(levels);
    of_level[j] = 1;
    of_level.back() = -1;
    layout.scores.push_back({factor, std::move(of_level)});
  }
}

void add_given_scores(int factor, const Contrast& contrast, Layout& layout) {
  const auto finite = [](double value) { return std::isfinite(value); };
  if (contrast.suffixes.empty() ||
      contrast.values.size() != contrast.levels.size() * contrast.suffixes.size() ||
      !std::ranges::all_of(contrast.values, finite)) {
    refuse(
        "The contrast of '{}' is not a matrix of numbers with a row for each level. Give it one.",
        contrast.variable);
  }
  const std::size_t first = layout.scores.size();
  layout.scores.resize(first + contrast.suffixes.size(), {factor, {}});
  for (const std::string& level : layout.levels[factor]) {
    const std::size_t row = std::ranges::find(contrast.levels, level) - contrast.levels.begin();
    if (row == contrast.levels.size())
      refuse("The contrast of '{}' has no row for the level '{}'. Add one.", contrast.variable,
             level);
    for (std::size_t j = 0; j < contrast.suffixes.size(); ++j)
      layout.scores[first + j].of_level.push_back(
          contrast.values[(j * contrast.levels.size()) + row]);
  }
}

void add_scores(Plan& plan) {
  plan.first_scores.assign(plan.layout.levels.size(), -1);
  for (int index = 0; index < std::ssize(plan.variables); ++index) {
    const Variable& variable = plan.variables[index];
    if (!variable.is_factor() || (variable.role != Role::predictor && variable.role != Role::slope))
      continue;
    plan.first_scores[variable.slot] = static_cast<int>(plan.layout.scores.size());
    if (sums_to_zero(plan, index)) {
      add_sum_scores(variable.slot, plan.layout);
    } else if (const Contrast* contrast = contrast_of(plan, variable)) {
      add_given_scores(variable.slot, *contrast, plan.layout);
    }
  }
}

/// Decides which factors of a formula's terms have a column for every level.
///
/// A factor loses its first level if the rest of its term is empty or lies within an earlier
/// term. Without an intercept, the first factor of all keeps it.
class Coder {
 public:
  Coder(const Plan& plan, bool intercept, const std::vector<Term>& terms)
      : plan_(plan), terms_(terms), spans_constant_(intercept) {
    if (!plan.layout.levels.empty()) earlier_with_.resize(plan.variables.size());
  }

  /// Shows each term's axes in turn.
  template <class Visit>
  void for_each_term(Visit visit) {
    std::vector<Axis> axes;
    for (const Term& term : terms_) {
      axes.clear();
      for (const int index : term) axes.push_back(axis(term, index));
      if (!earlier_with_.empty()) {
        for (const int index : term) earlier_with_[index].push_back(&term);
      }
      visit(std::span<const Axis>(axes));
    }
  }

 private:
  Axis axis(const Term& term, int index) {
    const Variable& variable = plan_.variables[index];
    if (!variable.is_factor()) {
      return {&variable, nullptr,
              0,         variable.expression.width(),
              false,     variable.suffixes.empty() ? nullptr : &variable.suffixes};
    }
    const Labels& levels = plan_.layout.levels[variable.slot];
    const int dropped = std::exchange(spans_constant_, true) && has_margin(term, index) ? 1 : 0;
    const int size = std::max(static_cast<int>(levels.size()), 2) - dropped;
    if (dropped == 1 && sums_to_zero(plan_, index)) {
      // Uncorrelated random slopes would be another model in another coding.
      return is_random() ? Axis{&variable, &levels, dropped, size}
                         : Axis{&variable, nullptr, 0, size, true};
    }
    if (const Contrast* contrast = contrast_of(plan_, variable);
        dropped == 1 && contrast != nullptr)
      return {&variable,          nullptr, 0, static_cast<int>(contrast->suffixes.size()), true,
              &contrast->suffixes};
    return {&variable, &levels, dropped, size};
  }

  [[nodiscard]] bool is_random() const {
    return std::ranges::any_of(plan_.random_terms,
                               [&](const auto& own) { return &own == &terms_; });
  }

  [[nodiscard]] bool has_margin(const Term& term, int factor) const {
    const std::vector<const Term*>* candidates = nullptr;
    for (const int index : term) {
      const auto& with = earlier_with_[index];
      if (index != factor && (candidates == nullptr || with.size() < candidates->size())) {
        candidates = &with;
      }
    }
    if (candidates == nullptr) return true;
    return std::ranges::any_of(*candidates, [&](const Term* earlier) {
      if (earlier->size() + 1 < term.size()) return false;
      // Both list their variables in the formula's order.
      auto next = earlier->begin();
      return std::ranges::all_of(term, [&](int index) {
        return index == factor || (next = std::find(next, earlier->end(), index)) != earlier->end();
      });
    });
  }

  const Plan& plan_;
  const std::vector<Term>& terms_;
  bool spans_constant_;
  std::vector<std::vector<const Term*>> earlier_with_;  ///< by variable
};

/// Counted in doubles, which do not wrap round.
struct Size {
  double groups = 1;
  double cells = 1;    ///< of each group
  double columns = 1;  ///< of each group
  double name_bytes = 0;
};

Size size_of(std::span<const Axis> axes) {
  Size size;
  for (const Axis& axis : axes) {
    size.name_bytes += static_cast<double>(axis.variable->name.size() + 1);
    if (axis.levels == nullptr) {
      size.groups *= axis.size;
      continue;
    }
    size.cells *= axis.size + axis.dropped;
    size.columns *= axis.size;
    for (const std::string& level : *axis.levels) {
      size.name_bytes += static_cast<double>(level.size()) / axis.size;
    }
  }
  return size;
}

std::string term_name(std::span<const Axis> axes) {
  std::string name;
  for (const Axis& axis : axes) name.append(name.empty() ? "" : ":").append(axis.variable->name);
  return name;
}

void add_names(std::span<const Axis> axes, int columns, std::vector<std::string>& names) {
  for (int column = 0; column < columns; ++column) {
    std::string& name = names.emplace_back();
    int rest = column;
    for (const Axis& axis : axes) {
      const int place = rest % axis.size;
      rest /= axis.size;
      if (&axis != axes.data()) name += ':';
      name += axis.variable->name;
      if (axis.levels != nullptr) {
        name += (*axis.levels)[place + axis.dropped];
      } else if (axis.suffixes != nullptr) {
        name += (*axis.suffixes)[place];
      } else if (axis.size > 1) {
        name += std::to_string(place + 1);
      }
    }
  }
}

/// The group for one combination of the columns of the term's numeric variables.
ColumnGroup make_group(const Plan& plan, std::span<const Axis> axes, int combination,
                       int first_column) {
  ColumnGroup group{.numbers = {}, .factors = {}, .column_of_cell = {first_column}};
  std::vector<int>& cells = group.column_of_cell;
  int stride = 1;
  for (const Axis& axis : axes) {
    const auto moved = [&](int column, int place) {
      return column < 0 || place < 0 ? -1 : column + (place * stride);
    };
    if (axis.levels == nullptr) {
      const int place = combination % axis.size;
      combination /= axis.size;
      const int slot = axis.variable->slot;
      group.numbers.push_back(axis.scored ? -1 - (plan.first_scores[slot] + place) : slot + place);
      for (int& column : cells) column = moved(column, place);
    } else {
      group.factors.push_back(axis.variable->slot);
      const std::vector<int> inner = std::exchange(cells, {});
      cells.reserve(inner.size() * axis.levels->size());
      for (int place = -axis.dropped; place < axis.size; ++place) {
        for (const int column : inner) cells.push_back(moved(column, place));
      }
    }
    stride *= axis.size;
  }
  return group;
}

std::vector<Axis> absorbed_axes(const Plan& plan, const Grouping& term) {
  std::vector<Axis> axes;
  for (const int slot : term.factors) {
    const auto variable = std::ranges::find_if(
        plan.variables, [&](const Variable& own) { return own.is_factor() && own.slot == slot; });
    const Labels& levels = plan.layout.levels[slot];
    axes.push_back({&*variable, &levels, 0, std::max(static_cast<int>(levels.size()), 1)});
  }
  return axes;
}

/// Each cell but the first has a column.
void add_absorbed_columns(const Plan& plan, PredictorLayout& predictor) {
  std::vector<std::string>& names = predictor.column_names;
  for (const Grouping& term : plan.layout.absorbed) {
    const std::vector<Axis> axes = absorbed_axes(plan, term);
    const int first = static_cast<int>(names.size());
    add_names(axes, static_cast<int>(size_of(axes).cells), names);
    names.erase(names.begin() + first);
    predictor.groups.emplace_back(make_group(plan, axes, 0, first - 1)).column_of_cell[0] = -1;
  }
  predictor.hidden = static_cast<int>(names.size());
}

void check_absorbed_size(const Plan& plan) {
  for (const Grouping& term : plan.layout.absorbed) {
    if (size_of(absorbed_axes(plan, term)).cells <= kMostColumns) continue;
    refuse(
        "The absorbed term '{}' has over {} combinations of levels. Paste them into one column, "
        "which has only those that occur.",
        term.name, kMostColumns);
  }
}

void check_random_size(const Plan& plan) {
  std::vector<double> widths(plan.layout.groupings.size());
  for (std::size_t index = 0; index < plan.random_terms.size(); ++index) {
    const RandomTerm& term = plan.layout.random[index];
    double& width = widths[term.grouping];
    if (term.columns.intercept) ++width;
    Coder(plan, term.columns.intercept, plan.random_terms[index])
        .for_each_term([&](std::span<const Axis> axes) {
          width += size_of(axes).groups * size_of(axes).columns;
        });
    if (width <= kMostRandomColumns) continue;
    refuse(
        "Each {0} would have {1:.0f} random effects, and the limit is {2}. For a factor f of many "
        "levels, write (1 | {0}) + (1 | {0}:f).",
        plan.layout.groupings[term.grouping].name, width, kMostRandomColumns);
  }
}

}  // namespace

void check_size(const Plan& plan) {
  check_random_size(plan);
  check_absorbed_size(plan);
  constexpr std::string_view kRemedy = "Use fewer terms, or merge levels of the factors.";
  double columns = 0;
  double cells = 0;
  double name_bytes = 0;
  double largest = 1;
  for (std::size_t formula = 0; formula < plan.terms.size(); ++formula) {
    if (plan.layout.predictors[formula].intercept) ++columns;
    Coder(plan, plan.layout.predictors[formula].intercept, plan.terms[formula])
        .for_each_term([&](std::span<const Axis> axes) {
          const Size size = size_of(axes);
          if (size.cells > kMostColumns) {
            refuse("The term '{}' has over {} combinations of levels. {}", term_name(axes),
                   kMostColumns, kRemedy);
          }
          columns += size.groups * size.columns;
          cells += size.groups * size.cells;
          name_bytes += size.groups * size.columns * size.name_bytes;
          largest = std::max(largest, size.columns);
          if (columns > kMostColumns) {
            refuse("With the term '{}', the model has over {} columns. {}", term_name(axes),
                   kMostColumns, kRemedy);
          }
        });
  }
  const double others = plan.spec.wide ? 0 : columns - largest;
  if (others > kMostDenseColumns) {
    refuse(
        "The model has {:.0f} columns besides those of its largest factor, and the limit is {}. {}",
        others, kMostDenseColumns, kRemedy);
  }
  if (largest * others > kMostCrossProducts) {
    refuse(
        "The model has {:.0f} columns for its largest factor and {:.0f} others, and the limit "
        "on their product is {}. {}",
        largest, others, kMostCrossProducts, kRemedy);
  }
  if (cells > kMostCellsInAll) {
    refuse("The terms have over {} combinations of levels in all. {}", kMostCellsInAll, kRemedy);
  }
  if (name_bytes > kMostNameBytes) {
    refuse(
        "The names of the model's columns would take over {} bytes. Shorten the names and levels.",
        kMostNameBytes);
  }
}

PredictorLayout columns_of(const Plan& plan, const PredictorLayout& planned,
                           const std::vector<Term>& terms) {
  PredictorLayout predictor{{}, {}, planned.offsets, planned.intercept};
  predictor.column_names.reserve(terms.size() + 1);
  predictor.groups.reserve(terms.size() + 1);
  predictor.term_ends.reserve(terms.size());
  if (predictor.intercept) {
    predictor.column_names.emplace_back("(Intercept)");
    predictor.groups.push_back(make_group(plan, {}, 0, 0));
    predictor.constant_columns = 1;
  }
  if (planned.hidden > 0) add_absorbed_columns(plan, predictor);
  Coder(plan, planned.intercept, terms).for_each_term([&](std::span<const Axis> axes) {
    const Size size = size_of(axes);
    const int first = static_cast<int>(predictor.column_names.size());
    add_names(axes, static_cast<int>(size.groups * size.columns), predictor.column_names);
    predictor.term_ends.push_back(static_cast<int>(predictor.column_names.size()));
    for (int combination = 0; combination < size.groups; ++combination) {
      predictor.groups.push_back(make_group(plan, axes, combination, first));
    }
    if (first == 0 && predictor.groups[0].numbers.empty()) {
      predictor.constant_columns = static_cast<int>(size.columns);
    }
  });
  return predictor;
}

void lay_out_columns(Plan& plan) {
  add_scores(plan);
  for (std::size_t formula = 0; formula < plan.terms.size(); ++formula) {
    plan.layout.predictors[formula] =
        columns_of(plan, plan.layout.predictors[formula], plan.terms[formula]);
  }
  for (std::size_t index = 0; index < plan.random_terms.size(); ++index) {
    PredictorLayout& columns = plan.layout.random[index].columns;
    columns = columns_of(plan, columns, plan.random_terms[index]);
  }
}

}  // namespace linkfit::formula
