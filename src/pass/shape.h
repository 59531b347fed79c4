#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "family/family.h"
#include "formula/layout.h"

namespace linkfit {

/// The columns of all a model's predictors, numbered one predictor after the other. It points into
/// the layout, which must outlive it.
struct Shape {
  struct Part {
    const PredictorLayout* layout;
    int first;  ///< its first model column
    bool unit_free;

    [[nodiscard]] int size() const { return static_cast<int>(layout->column_names.size()); }
  };
  struct Group {
    const ColumnGroup* columns;
    int predictor;
    /// A sparse group is worked on as a code for each row. A dense one is cheaper written out.
    bool sparse;
    bool leading = false;  ///< its columns are in the information's leading block
  };

  Shape(const Layout& layout, const Family& family);

  [[nodiscard]] int size() const { return static_cast<int>(group_of_column.size()); }
  [[nodiscard]] const Group& group_of(int column) const { return groups[group_of_column[column]]; }
  [[nodiscard]] int predictor_of(int column) const { return group_of(column).predictor; }
  [[nodiscard]] const std::string& name_of(int column) const;
  /// The column holds only 0 and 1.
  [[nodiscard]] bool is_indicator(int column) const {
    return group_of(column).columns->numbers.empty();
  }
  /// The column is one of those that add up to its predictor's constant.
  [[nodiscard]] bool in_constant(int column) const;
  [[nodiscard]] bool is_hidden(int column) const {
    const Part& part = predictors[predictor_of(column)];
    return column - part.first < part.layout->hidden;
  }
  [[nodiscard]] bool absorbs() const { return !layout->absorbed.empty(); }

  const Layout* layout;
  std::vector<Part> predictors;
  std::vector<Group> groups;
  std::vector<int> group_of_column;
  /// The group whose block of the information is kept as a diagonal, or -1. With absorbed factors
  /// it is the largest of those.
  int diagonal_group = -1;
  bool coupled;  ///< the other absorbed factors lead too
};

/// Whether a table of the largest absorbed factor's levels against the others', or eliminating with
/// it, would cost more than iterating over the rows (see coupling.h).
bool is_coupled(const Layout& layout);

/// The columns that add up to the part's constant are all in use, so centring changes no model.
inline bool has_constant(const Shape::Part& part, const std::vector<bool>& in_use) {
  const auto first = in_use.begin() + part.first;
  const int columns = part.layout->constant_columns;
  return columns > 0 && std::count(first, first + columns, true) == columns;
}

}  // namespace linkfit
