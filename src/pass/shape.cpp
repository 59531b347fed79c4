#include "pass/shape.h"

namespace linkfit {
namespace {

constexpr int kLeastSparse = 4;     // columns in a group
constexpr int kLeastDiagonal = 48;  // below this, elimination saves nothing

/// The design's formulas are the main one, then that of the zeros, then that of the dispersion.
const PredictorLayout& layout_for(const Predictor& predictor, const Layout& layout) {
  static const PredictorLayout kConstant{{"(Intercept)"}, {{{}, {}, {0}}}, {}, true, 1};
  switch (predictor.role) {
    case Predictor::Role::main:
      return layout.predictors[0];
    case Predictor::Role::zero:
      return layout.predictors[1];
    case Predictor::Role::dispersion:
      return layout.predictors.back();
    default:
      return kConstant;
  }
}

}  // namespace

bool is_coupled(const Layout& layout) {
  double largest = 0;
  double others = 0;
  for (std::size_t group = 1; group <= layout.absorbed.size(); ++group) {
    const auto width =
        static_cast<double>(layout.predictors[0].groups[group].column_of_cell.size() - 1);
    others += std::min(largest, width);
    largest = std::max(largest, width);
  }
  return largest * others > 4e6 || largest * others * others > 4e8;
}

Shape::Shape(const Layout& layout, const Family& family)
    : layout(&layout), coupled(is_coupled(layout)) {
  int widest = kLeastDiagonal - 1;
  groups.reserve(layout.predictors[0].groups.size() + family.size());
  for (const Predictor& predictor : family.traits().predictors) {
    const Part part{&layout_for(predictor, layout), size(), predictor.unit_free};
    group_of_column.resize(part.first + part.size());
    for (const ColumnGroup& columns : part.layout->groups) {
      const int group = static_cast<int>(groups.size());
      int width = 0;
      for (const int column : columns.column_of_cell) {
        if (column < 0) continue;
        group_of_column[part.first + column] = group;
        ++width;
      }
      groups.push_back({&columns, static_cast<int>(predictors.size()), width >= kLeastSparse});
      const bool absorbed = predictors.empty() && group <= std::ssize(layout.absorbed);
      if (width > widest && (absorbed || layout.absorbed.empty())) {
        widest = width;
        diagonal_group = group;
      }
    }
    predictors.push_back(part);
  }
  if (diagonal_group < 0) return;
  groups[diagonal_group].leading = true;
  for (std::size_t group = 1; coupled && group <= layout.absorbed.size(); ++group)
    groups[group].leading = groups[group].sparse = true;
}

const std::string& Shape::name_of(int column) const {
  const Part& part = predictors[predictor_of(column)];
  return part.layout->column_names[column - part.first];
}

bool Shape::in_constant(int column) const {
  const Part& part = predictors[predictor_of(column)];
  return column - part.first < part.layout->constant_columns;
}

}  // namespace linkfit
