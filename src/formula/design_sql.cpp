#include "formula/design_sql.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/errors.h"

namespace linkfit::formula {

namespace {

void refuse_external(const DesignSpec& spec, const std::string& input) {
  for (const External& external : spec.externals) {
    const auto is_its = [&](const std::string& suffix) { return input == external.name + suffix; };
    if (input != external.name && std::ranges::none_of(external.suffixes, is_its)) continue;
    refuse(
        "The model's term {} was computed in R, so a database cannot compute it. Make it a column "
        "of the data, and fit again.",
        external.name);
  }
}

}  // namespace

DesignSql::DesignSql(const Design& design, Use use)
    : plan_(design.plan()),
      unseen_(use.unseen),
      inputs_(plan_.inputs.size()),
      of_number_(plan_.layout.numbers, -1),
      of_factor_(plan_.layout.levels.size(), -1) {
  for (const Variable& variable : plan_.variables) {
    const bool random = variable.role == Role::slope || variable.role == Role::group;
    if (!variable.predicts() && !(random && use.groups == Groups::own)) continue;
    std::vector<int>& places = variable.is_factor() ? of_factor_ : of_number_;
    std::fill_n(places.begin() + variable.slot, variable.expression.width(), written_.size());
    written_.push_back(write(variable));
  }
}

/// A row with an infinite variable is an error to `predict`, and here has no result.
DesignSql::Written DesignSql::write(const Variable& variable) {
  const Expression& expression = variable.expression;
  Written own{&variable};
  if (variable.is_factor()) {
    const Labels& labels = plan_.layout.levels[variable.slot];
    Sql level = value(expression);
    if (expression.takes_unseen() && variable.role != Role::group && unseen_ != Unseen::pooled) {
      const Sql seen = expression.transform->has_seen_in_sql(value(expression.arguments[0]));
      const Sql stand_in = unseen_ == Unseen::reference ? Sql::text(labels[0]) : kMissing;
      level = sql::choose({{seen, level}, {is_present(level), stand_in}});
    }
    own.levels.emplace(level, labels, expression);
  } else if (expression.op == Expression::Op::basis) {
    own.argument = finite(value(expression.arguments[0]));
    own.columns = expression.transform->in_sql(*own.argument, Kind::number, plan_.words);
  } else {
    own.columns = {finite(value(expression))};
  }
  return own;
}

Sql DesignSql::value(const Expression& expression) {
  using enum Expression::Op;
  const std::vector<Expression>& arguments = expression.arguments;
  switch (expression.op) {
    case constant:
      return literal_of(expression.values[0], expression.kind, plan_.words);
    case input:
    case compared: {
      const Input& own = plan_.inputs[expression.input];
      std::optional<Sql>& column = inputs_[expression.input];
      if (!column) {
        refuse_external(plan_.spec, own.name);
        column = own.kind == Kind::text      ? sql::text_column(own.name)
                 : own.kind == Kind::logical ? sql::logical_column(own.name)
                                             : sql::number_column(own.name);
      }
      if (expression.op == input) return *column;
      return {
          "CASE WHEN lower(@0) IN ('yes', 'no', 'true', 'false', 'y', 'n') THEN lower(@0) ELSE "
          "@0 END",
          {*column}};
    }
    case map: {
      const Sql x = value(arguments[0]);
      return kernel_in_sql(expression.kernels[0], x, x);
    }
    case fold: {
      Sql left = value(arguments[0]);
      for (std::size_t step = 0; step < expression.kernels.size(); ++step)
        left = kernel_in_sql(expression.kernels[step], left, value(arguments[step + 1]));
      return left;
    }
    case choose: {
      const Sql test = truth(value(arguments[0]));
      return sql::choose({{test, value(arguments[1])}, {!test, value(arguments[2])}});
    }
    case summary:
      return expression.transform->learnt.numbers[0];
    case columns:  // only R makes these, so this refuses
      return value(arguments[0]);
    case transform:
    case basis:
      break;
  }
  return expression.transform->in_sql(value(arguments[0]), arguments[0].kind, plan_.words)[0];
}

DesignSql::Written& DesignSql::owner_of(int number) {
  return written_[number < 0 ? of_factor_[plan_.layout.scores[-1 - number].factor]
                             : of_number_[number]];
}

Sql DesignSql::number(int index, bool strict) {
  Written& own = owner_of(index);
  if (index < 0) {
    const std::vector<double>& scores = plan_.layout.scores[-1 - index].of_level;
    const auto known = scores_.find({index, strict});
    if (known != scores_.end()) return known->second;
    return scores_
        .emplace(std::pair(index, strict), by_level(own, {scores.begin(), scores.end()}, strict))
        .first->second;
  }
  own.tested |= strict;
  return own.columns[index - own.variable->slot];
}

/// A list of all the levels is NULL for any other, and so tests the factor.
Sql DesignSql::by_level(Written& factor, const std::vector<Sql>& values, bool strict) {
  strict = strict && unseen_ == Unseen::missing;
  factor.tested |= strict;
  std::vector<std::pair<int, Sql>> arms;
  for (int level = strict ? 0 : 1; level < std::ssize(values); ++level) {
    if (strict || !values[0].constant() || values[level].constant() != values[0].constant())
      arms.emplace_back(level, values[level]);
  }
  return factor.levels->look_up(arms, strict ? std::nullopt : std::optional(values[0]));
}

/// The cells from `first` on in which only these factors vary, the first fastest.
Sql DesignSql::by_cell(std::span<const int> factors, std::size_t first, bool strict,
                       const std::function<Sql(std::size_t)>& of_cell) {
  if (factors.empty()) return of_cell(first);
  const std::span inner = factors.first(factors.size() - 1);
  std::size_t stride = 1;
  for (const int factor : inner) stride *= plan_.layout.levels[factor].size();
  std::vector<Sql> values;
  values.reserve(plan_.layout.levels[factors.back()].size());
  for (std::size_t level = 0; level < plan_.layout.levels[factors.back()].size(); ++level)
    values.push_back(by_cell(inner, first + (level * stride), strict, of_cell));
  return by_level(written_[of_factor_[factors.back()]], values, strict);
}

/// A spline's columns each have all its pieces, and a contrast's all its levels. One sum of them
/// is no longer than one of them.
std::vector<DesignSql::Bundle> DesignSql::bundles_of(const PredictorLayout& layout) {
  std::vector<Bundle> bundles;
  std::map<std::tuple<std::vector<int>, std::vector<int>, const Written*>, std::size_t> places;
  const auto size_of = [&](int number) -> std::size_t {
    const Written& own = owner_of(number);
    if (number < 0) return plan_.layout.levels[own.variable->slot].size();
    return own.argument && own.variable->expression.transform->sums_in_sql() ? own.columns.size()
                                                                             : 0;
  };
  for (const ColumnGroup& group : layout.groups) {
    Bundle own{group.numbers, group.factors};
    const auto largest = std::ranges::max_element(own.numbers, {}, size_of);
    int merged = 0;
    if (largest != own.numbers.end() && size_of(*largest) > 0) {
      merged = *largest;
      own.merged = &owner_of(merged);
      own.numbers.erase(largest);
    }
    const auto [place, fresh] =
        places.try_emplace({own.numbers, own.factors, own.merged}, bundles.size());
    if (fresh) bundles.push_back(std::move(own));
    bundles[place->second].groups.emplace_back(merged, &group);
  }
  return bundles;
}

Sql DesignSql::combination(const PredictorLayout& layout, std::span<const double> weights,
                           std::span<const double> centres, bool strict) {
  std::vector<Sql> terms;
  for (const Bundle& bundle : bundles_of(layout)) {
    const auto of = [](std::span<const double> all, const ColumnGroup* group, std::size_t cell) {
      const int column = group->column_of_cell[cell];
      return column < 0 || all.empty() ? 0 : all[column];
    };
    bool any = false;
    double shift = 0;
    for (const auto& [index, group] : bundle.groups) {
      for (std::size_t cell = 0; cell < group->column_of_cell.size(); ++cell) {
        any = any || of(weights, group, cell) != 0;
        shift += of(weights, group, cell) * of(centres, group, cell);
      }
    }
    if (!any) continue;
    Sql product = 1;
    for (const int index : bundle.numbers) product = product * number(index, strict);
    const ColumnGroup* only = bundle.groups[0].second;
    // A column far from zero, such as a date, would lose digits unless it is centred first.
    constexpr double kHarmlessShift = 10;
    if (bundle.merged == nullptr && bundle.factors.empty() && std::abs(shift) > kHarmlessShift) {
      terms.push_back(of(weights, only, 0) * (product - of(centres, only, 0)));
      continue;
    }
    const auto of_cell = [&](std::size_t cell) -> Sql {
      if (bundle.merged == nullptr) return of(weights, only, cell);
      Written& merged = *bundle.merged;
      const int slot = merged.variable->slot;
      std::vector<double> sums(merged.levels ? plan_.layout.levels[slot].size()
                                             : merged.columns.size());
      for (const auto& [index, group] : bundle.groups) {
        const double weight = of(weights, group, cell);
        if (index >= 0) sums[index - slot] = weight;
        for (std::size_t level = 0; index < 0 && level < sums.size(); ++level)
          sums[level] += weight * plan_.layout.scores[-1 - index].of_level[level];
      }
      if (merged.levels) return by_level(merged, {sums.begin(), sums.end()}, strict);
      if (!strict && std::ranges::count(sums, 0.0) == std::ssize(sums)) return 0;
      merged.tested |= strict;
      return merged.variable->expression.transform->sum_in_sql(*merged.argument, sums);
    };
    terms.push_back(by_cell(bundle.factors, 0, strict, of_cell) * product);
    terms.emplace_back(-shift);
  }
  return sum(std::move(terms));
}

Sql DesignSql::offset(const PredictorLayout& layout, bool strict) {
  std::vector<Sql> terms;
  terms.reserve(layout.offsets.size());
  for (const int index : layout.offsets) terms.push_back(number(index, strict));
  return sum(std::move(terms));
}

Sql DesignSql::by_group(std::span<const int> factors, std::span<const std::int64_t> keys,
                        std::span<const double> values) const {
  if (factors.empty()) return values[0];
  std::int64_t stride = 1;
  for (const int factor : factors.subspan(1)) stride *= std::ssize(plan_.layout.levels[factor]);
  std::vector<std::pair<int, Sql>> arms;
  for (std::size_t first = 0, end = 0; first < keys.size(); first = end) {
    while (end < keys.size() && keys[end] / stride == keys[first] / stride) ++end;
    const Sql own = by_group(factors.subspan(1), keys.subspan(first, end - first),
                             values.subspan(first, end - first));
    if (own.constant() != 0)
      arms.emplace_back(keys[first] / stride % std::ssize(plan_.layout.levels[factors[0]]), own);
  }
  return written_[of_factor_[factors[0]]].levels->look_up(arms, 0);
}

Sql DesignSql::complete() const {
  std::vector<Sql> tests;
  for (const Written& own : written_) {
    if (own.tested) continue;
    if (!own.levels) {
      tests.push_back(is_present(own.argument.value_or(own.columns[0])));
    } else if (own.variable->role == Role::group || unseen_ != Unseen::missing) {
      tests.push_back(own.levels->is_present());
    } else {
      tests.push_back(own.levels->is_known());
    }
  }
  return sql::all_of(std::move(tests));
}

}  // namespace linkfit::formula
