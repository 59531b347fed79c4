#include "pass/plan.h"

#include <algorithm>

#include "pass/evaluator.h"

namespace linkfit {

Plan::Plan(const Shape& shape, BasisPtr basis_ptr, bool with_silent)
    : shape(shape),
      basis(std::move(basis_ptr)),
      has_silent(with_silent || !basis->blends.empty() || !basis->limit.empty()),
      parts(shape.predictors.size()) {
  std::vector<int> position_of(shape.size(), -1);
  for (int position = 0; position < basis->size(); ++position) {
    position_of[basis->columns[position]] = position;
  }
  for (const Basis::Blend& blend : basis->blends) {
    const int column = basis->columns[blend.position];
    position_of[column] = -1;
    Part& part = parts[shape.predictor_of(column)];
    part.blends.emplace_back(part.dense.size(), Combination{});
    part.dense.push_back({-1, 0, column, blend.position, 0, 1});
  }

  parts[0].dense.reserve(shape.groups.size());
  const auto list = [&](int group, bool used) {
    const auto& [columns, predictor, sparse, leading] = shape.groups[group];
    const int first = shape.predictors[predictor].first;
    const int cells = static_cast<int>(columns->column_of_cell.size());
    Part& part = parts[predictor];
    Sparse table{group, 1, std::vector<int>(sparse ? cells : 0, -1)};
    bool any_used = false;
    for (int cell = 0; cell < cells; ++cell) {
      if (columns->column_of_cell[cell] < 0) continue;
      const int column = first + columns->column_of_cell[cell];
      const int position = position_of[column];
      any_used |= position >= 0;
      if (sparse) {
        table.position_of_cell[cell] = position;
        table.scale = basis->scale[column];
      } else if ((position >= 0) == used) {
        part.dense.push_back(
            {group, cell, column, position, basis->centre[column], basis->scale[column]});
      }
    }
    if (sparse && any_used == used) part.sparse.push_back(std::move(table));
  };
  const int groups = basis->centre.size() == 0 ? 0 : static_cast<int>(shape.groups.size());
  for (int group = 0; group < groups; ++group) list(group, true);
  for (Part& part : parts) {
    part.dense_used = part.dense.size();
    part.sparse_used = part.sparse.size();
  }
  if (!has_silent) return;
  for (int group = 0; group < groups; ++group) list(group, false);

  std::vector<std::size_t> arranged(parts.size());
  for (const Basis::Blend& blend : basis->blends) {
    const int k = shape.predictor_of(basis->columns[blend.position]);
    parts[k].blends[arranged[k]++].second = std::move(arrange_scaled(blend.scaled)[k]);
  }
  std::vector<Combination> limit = arrange_scaled(basis->limit);
  for (std::size_t k = 0; k < parts.size(); ++k) parts[k].limit = std::move(limit[k]);
}

void Plan::arrange_solver(const Vector& solver, std::vector<Combination>& out) const {
  out.resize(parts.size());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const Part& part = parts[k];
    Combination& own = out[k];
    own.dense.resize(part.dense_used);
    own.weights.resize(part.dense_used);
    for (std::size_t j = 0; j < part.dense_used; ++j) {
      own.dense[j] = static_cast<int>(j);
      own.weights[j] = solver[part.dense[j].position];
    }
    own.tables.resize(part.sparse_used);
    for (std::size_t g = 0; g < part.sparse_used; ++g) {
      const std::vector<int>& positions = part.sparse[g].position_of_cell;
      own.tables[g].sparse = static_cast<int>(g);
      own.tables[g].of_cell.resize(positions.size());
      std::ranges::transform(positions, own.tables[g].of_cell.begin(),
                             [&](int position) { return position < 0 ? 0 : solver[position]; });
    }
  }
}

std::vector<Combination> Plan::arrange_scaled(const SparseVector& scaled) const {
  const Vector weight = to_dense(scaled, shape.size());
  std::vector<Combination> out(parts.size());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const Part& part = parts[k];
    for (std::size_t j = 0; j < part.dense.size(); ++j) {
      if (part.dense[j].group < 0 || weight[part.dense[j].column] == 0) continue;
      out[k].dense.push_back(static_cast<int>(j));
      out[k].weights.push_back(weight[part.dense[j].column]);
    }
    for (std::size_t g = 0; g < part.sparse.size(); ++g) {
      Combination::Table table{static_cast<int>(g), {}};
      for (const int column : shape.groups[part.sparse[g].group].columns->column_of_cell) {
        table.of_cell.push_back(column < 0 ? 0 : weight[shape.predictors[k].first + column]);
      }
      if (std::ranges::any_of(table.of_cell, [](double value) { return value != 0; })) {
        out[k].tables.push_back(std::move(table));
      }
    }
  }
  return out;
}

PassCost::PassCost(const Shape& shape, const Basis& basis) {
  double dense = 0;
  double sparse = 0;
  int last_group = -1;
  for (const int column : basis.columns) {
    const int group = shape.group_of_column[column];
    if (!shape.groups[group].sparse) {
      ++dense;
    } else if (group != last_group) {
      ++sparse;
    }
    last_group = group;
  }
  sparse = std::min(
      sparse, static_cast<double>(std::ranges::count(shape.groups, true, &Shape::Group::sparse)));
  const double scattered = sparse * (sparse + 2 + (dense / 4));
  score = (10 * static_cast<double>(shape.predictors.size())) + dense + (3 * sparse);
  rough = score + scattered + (dense * dense / 56);
  exact = score + scattered + (dense * dense / 28);
}

double PassCost::of(Ask ask) const {
  if (ask == Ask::information) return exact;
  return ask == Ask::rough_information ? rough : score;
}

}  // namespace linkfit
