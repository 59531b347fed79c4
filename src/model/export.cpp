// A model as one SQL expression, which takes the steps of `predict` in the same order.

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/probability.h"
#include "base/sql_math.h"
#include "formula/design_sql.h"
#include "model/mean_sql.h"
#include "model/question.h"
#include "model/random_effects.h"
#include "model/rows.h"

namespace linkfit {
namespace {

using sql::Sql;

sql::Dialect dialect_named(const std::string& name) {
  const std::vector<std::string> names{"postgresql", "sqlite", "duckdb"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse("There is no SQL dialect '{}'. {}", name, suggest(name, names));
  return static_cast<sql::Dialect>(found - names.begin());
}

/// Each level's value is written out, and a database reads them all for each query.
void check_levels(const ModelState& model, Groups groups) {
  constexpr std::size_t kMostValues = 250'000;
  std::size_t values = model.shape.size();
  if (groups == Groups::own) {
    for (const GroupEffects& own : *model.effects) values += own.modes.size();
  }
  if (values <= kMostValues) return;
  refuse(
      "The model has {} coefficients and group effects, and an SQL expression holds at most {}. "
      "Merge rare levels with pool(), or use predict.",
      values, kMostValues);
}

class Exporter {
 public:
  Exporter(const ModelState& model, const SqlOptions& options)
      : model_(model),
        traits_(model.family->traits()),
        use_{.groups = groups_of(model, options.groups, Groups::own, Groups::none),
             .unseen = unseen_of(options.unseen, Unseen::missing)},
        design_(model.design, use_),
        on_link_(choice_of("--type", options.type, {"response", "link"}) == "link"),
        outcome_(outcome_of(options)) {
    check_levels(model, use_.groups);
    if (use_.unseen == Unseen::error)
      refuse(
          "An expression cannot stop at an unseen level. Use --unseen missing, reference or "
          "pooled.");
  }

  Sql expression() {
    const Basis& basis = *model_.basis;
    // Every mean is NULL where the first predictor is, unless a limit or a class takes its place.
    const bool strict = basis.limit.empty() && model_.unestimable.empty() && !has_classes();
    SqlList eta = predictors(basis.scaled_from_solver(model_.coefficients), strict);
    for (std::size_t k = 0; k < eta.size(); ++k)
      eta[k] = eta[k] + design_.offset(*model_.shape.predictors[k].layout, strict && k == 0);
    if (use_.groups == Groups::own) add_effects(eta);
    drift_ = predictors(to_dense(basis.limit, model_.shape.size()));
    if (!basis.limit.empty()) eta = limits_in_sql(model_, eta, drift_);
    const Sql answer = where_estimable(on_link_ ? link_of(eta) : response_of(eta));
    return sql::choose({{design_.complete(), answer}});
  }

 private:
  [[nodiscard]] bool has_classes() const { return traits_.support.type == Support::Type::classes; }

  [[nodiscard]] std::optional<std::size_t> outcome_of(const SqlOptions& options) const {
    const bool by_class = has_classes() && !(on_link_ && traits_.ordered);
    if (!by_class && options.outcome)
      refuse("This prediction is not one for each class. Leave out --outcome.");
    if (!by_class || (!options.outcome && !on_link_)) return std::nullopt;
    const std::span classes = std::span(classes_of(model_)).subspan(on_link_ ? 1 : 0);
    if (!options.outcome)
      refuse("Each class after the first has its own predictor. Name one with --outcome: {}.",
             list_of(classes));
    const auto found = std::ranges::find(classes, *options.outcome);
    if (found == classes.end()) {
      refuse("There is no {} '{}'. {}", on_link_ ? "predictor for a class" : "class",
             *options.outcome, suggest(*options.outcome, classes));
    }
    return found - classes.begin();
  }

  /// Each predictor's part of a vector in scaled coordinates, without offsets.
  SqlList predictors(const Vector& scaled, bool strict = false) {
    const Vector weights = scaled.cwiseProduct(model_.basis->scale);
    SqlList sums;
    for (const Shape::Part& part : model_.shape.predictors) {
      const auto own = [&](const Vector& all) {
        return std::span(all.data() + part.first, part.size());
      };
      sums.push_back(design_.combination(*part.layout, own(weights), own(model_.basis->centre),
                                         strict && sums.empty()));
    }
    return sums;
  }

  void add_effects(SqlList& eta) {
    const Layout& layout = model_.design.layout();
    std::vector<SqlList> terms(eta.size());
    for (const GroupEffects& own : *model_.effects) {
      const Matrix effects = own.modes * own.coding.transpose();
      std::vector<std::int64_t> keys = own.keys;
      keys.resize(effects.rows());
      if (own.keys.empty()) std::ranges::iota(keys, 0);
      for (Index c = 0; c < own.width(); ++c) {
        const auto [term, column, predictor] = own.columns[c];
        const PredictorLayout& columns = layout.random[term].columns;
        std::vector<double> unit(columns.column_names.size());
        unit[column] = 1;
        terms[predictor].push_back(design_.by_group(layout.groupings[own.grouping].factors, keys,
                                                    {effects.col(c).data(), keys.size()}) *
                                   design_.combination(columns, unit));
      }
    }
    for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = eta[k] + sum(terms[k]);
  }

  [[nodiscard]] Sql at_limit(std::size_t k) const { return abs(drift_[k]) > model_.basis->tie; }

  /// `value`, or the target's limits where separation has taken `on_scale` far enough.
  [[nodiscard]] static Sql or_limit(const Sql& value, const Sql& moved, const Sql& on_scale,
                                    double below, double above, const Target& target) {
    return sql::choose({{sql::all_of({moved, on_scale < below}), target.limit(-1).fit},
                        {sql::all_of({moved, on_scale > above}), target.limit(1).fit}},
                       value);
  }

  [[nodiscard]] Sql link_of(const SqlList& eta) const {
    const std::size_t k = outcome_.value_or(0);
    return or_limit(eta[k], at_limit(k), eta[k], 0, 0,
                    *question_of(model_, {.type = "link"}).target);
  }

  [[nodiscard]] Sql response_of(const SqlList& eta) const {
    const Question question = question_of(model_, {});
    const Target& target = *question.target;
    if (traits_.link_gives_mean)
      return or_limit(inverse_link_in_sql(model_, eta[0]), at_limit(0), eta[0], 0, 0, target);
    SqlList limits;
    limits.reserve(eta.size());
    for (std::size_t k = 0; k < eta.size(); ++k) limits.push_back(at_limit(k));
    const Sql moved = sql::any_of(limits);
    if (!has_classes()) {
      const Sql log_mean = log_mean_in_sql(model_, eta);
      return or_limit(exp(log_mean), moved, log_mean, -kAtLimit, kAtLimit, target);
    }
    const SqlList chances = chances_in_sql(model_, eta);
    if (outcome_) {
      const Sql& chance = chances[*outcome_];
      return or_limit(chance, moved, chance, std::exp(-kAtLimit), 1, target);
    }
    sql::Arms arms;
    arms.reserve(chances.size());
    for (std::size_t c = 0; c < chances.size(); ++c)
      arms.emplace_back(chances[c], Sql::text(classes_of(model_)[c]));
    return look_up(greatest(chances), std::move(arms));
  }

  /// As `ModelRows` has it.
  Sql where_estimable(const Sql& answer) {
    const SqlList moved = predictors(to_dense(model_.unestimable, model_.shape.size()));
    SqlList unknown;
    unknown.reserve(moved.size());
    for (const Sql& own : moved) unknown.push_back(abs(own) > estimable_tolerance(model_));
    if (model_.spec.hurdle.empty()) return sql::choose({{!sql::any_of(unknown), answer}});
    const Sql stopped = sql::all_of({!unknown.back(), drift_.back() < -model_.basis->tie});
    return sql::choose({{!sql::any_of(unknown), answer}, {stopped, on_link_ ? kUndefined : 0}});
  }

  const ModelState& model_;
  const Family::Traits& traits_;
  Use use_;
  formula::DesignSql design_;
  bool on_link_;
  std::optional<std::size_t> outcome_;  ///< a class, or on the link's scale its predictor
  SqlList drift_;
};

}  // namespace

std::string Model::sql(const SqlOptions& options) const {
  const sql::Dialect dialect = dialect_named(options.dialect);
  return written(Exporter(*state_, options).expression(), dialect);
}

}  // namespace linkfit
