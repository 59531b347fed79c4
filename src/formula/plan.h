#pragma once

// A design's formulas compiled against a set of fields: which variables there are, what part
// each plays, and where frames hold it.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formula/compiler.h"
#include "formula/design.h"
#include "formula/expression.h"
#include "formula/levels.h"
#include "formula/terms.h"

namespace linkfit::formula {

/// Prediction needs the first four, and the next two for random effects.
enum class Role : std::uint8_t {
  predictor,
  absorbed,
  offset,
  exposure,  ///< its expression is the log
  slope,     ///< a predictor that only random terms have
  group,
  response,
  count,  ///< either half of `cbind`
  event,
  weights,
  freq,
  cluster,
};

struct Variable {
  std::string name;
  Role role = Role::predictor;
  Expression expression;
  /// Its place in `Frame::factors`, or that of its first column in `Frame::numbers`.
  int slot = 0;
  /// A frame shows the source's own column, and nothing is computed.
  bool viewed = false;
  Labels suffixes{};  ///< of the names of its columns, if they are not numbered

  [[nodiscard]] bool is_factor() const { return expression.is_factor(); }
  [[nodiscard]] bool predicts() const { return role <= Role::exposure; }
};

struct Plan {
  DesignSpec spec;
  Labels dot;  ///< the columns that `.` stands for, if a formula has one
  std::vector<Input> inputs;
  Words words;
  std::vector<Variable> variables;
  std::optional<Expression> where;
  /// For each formula: terms of indices into `variables`, in the order that names show them.
  std::vector<std::vector<Term>> terms;
  std::vector<std::vector<Term>> random_terms;  ///< the same for each of `Layout::random`
  std::vector<LevelIndex> level_indices;        ///< for each of `Frame::factors`
  std::vector<int> first_scores;                ///< where those of each begin in `Layout::scores`
  Layout layout;
};

/// Compiles `plan.spec`, and returns the position among the fields of each input. What is left to
/// learn or to load is the transforms, the levels and the layout's columns.
std::vector<int> compile_plan(Plan& plan, const FieldIndex& fields);

/// The same for a saved design, whose `plan.dot` is known and whose fields are only those it read.
void recompile_plan(Plan& plan, const FieldIndex& fields);

/// Shows each expression that has a transform, inner ones first.
void for_each_transform(const Expression& expression,
                        const std::function<void(const Expression&)>& visit);

// columns.cpp

/// Refuses a design that is too large. Before the levels are known, each factor counts for as
/// little as it could.
void check_size(const Plan& plan);

/// Fills in the columns of `plan.layout.predictors` from the terms and the levels.
void lay_out_columns(Plan& plan);

/// The columns of these terms, with the intercept and the offsets of `planned`.
PredictorLayout columns_of(const Plan& plan, const PredictorLayout& planned,
                           const std::vector<Term>& terms);

}  // namespace linkfit::formula

namespace linkfit {

struct Design::State : formula::Plan {};

}  // namespace linkfit
