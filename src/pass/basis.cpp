#include "pass/basis.h"

#include <algorithm>

#include <cmath>
#include "base/random.h"

namespace linkfit {

void Basis::use(const Shape& shape, const std::vector<bool>& in_use) {
  columns.clear();
  columns.reserve(shape.size());
  blends.clear();
  for (const bool leading : {true, false}) {
    for (int column = 0; column < shape.size(); ++column) {
      if (in_use[column] && shape.group_of(column).leading == leading) columns.push_back(column);
    }
    if (leading) diagonal = size();
  }
}

std::vector<bool> Basis::in_use() const {
  std::vector<bool> used(centre.size());
  for (const int column : columns) used[column] = true;
  return used;
}

Vector Basis::scaled_from_solver(const Vector& solver) const {
  Vector scaled = Vector::Zero(centre.size());
  for (int position = 0; position < size(); ++position)
    scaled[columns[position]] = solver[position];
  for (const Blend& blend : blends) scaled[columns[blend.position]] = 0;
  for (const Blend& blend : blends) {
    for (const auto [column, weight] : blend.scaled) {
      scaled[column] += weight * solver[blend.position];
    }
  }
  return scaled;
}

Vector Basis::model_from_scaled(const Shape& shape, const Vector& scaled) const {
  Vector model = scaled.cwiseProduct(scale);
  for (const Shape::Part& part : shape.predictors) {
    auto own = model.segment(part.first, part.size());
    const double shift = own.dot(centre.segment(part.first, part.size()));
    own.head(part.layout->constant_columns).array() -= shift;
  }
  return model;
}

SparseVector Basis::model_direction(const Shape& shape, const SparseVector& scaled) const {
  SparseVector model;
  std::vector<double> shifts(shape.predictors.size());
  double size = 0;
  for (const auto [column, value] : scaled) {
    model.push_back({column, value * scale[column]});
    shifts[shape.predictor_of(column)] += model.back().value * centre[column];
    size += std::abs(model.back().value * centre[column]);
  }
  for (std::size_t k = 0; k < shifts.size(); ++k) {
    const Shape::Part& part = shape.predictors[k];
    for (int j = 0; shifts[k] != 0 && j < part.layout->constant_columns; ++j)
      model.push_back({part.first + j, -shifts[k]});
  }
  consolidate(model);
  std::erase_if(model, [&](const Entry& entry) {
    return std::abs(entry.value) <= (shape.in_constant(entry.index) ? 1e-9 * size : 0);
  });
  return model;
}

Readout::Readout(const Shape& shape, const Basis& basis)
    : shape_(shape), basis_(basis), plain_position_(shape.size(), -1) {
  for (int position = 0; position < basis.size(); ++position) {
    plain_position_[basis.columns[position]] = position;
  }
  for (const Basis::Blend& blend : basis.blends)
    plain_position_[basis.columns[blend.position]] = -1;
}

SparseVector Readout::scaled(const SparseVector& model) const {
  SparseVector scaled;
  for (const auto [column, weight] : model) {
    scaled.push_back({column, weight * basis_.scale[column]});
    if (!shape_.in_constant(column)) continue;
    const Shape::Part& part = shape_.predictors[shape_.predictor_of(column)];
    for (int other = part.first + part.layout->constant_columns; other < part.first + part.size();
         ++other) {
      const double shift = basis_.centre[other] * basis_.scale[other];
      if (shift != 0) scaled.push_back({other, -weight * shift});
    }
  }
  if (model.size() > 1) consolidate(scaled);
  return scaled;
}

SparseVector Readout::of_scaled(const SparseVector& scaled) const {
  SparseVector solver;
  solver.reserve(scaled.size() + basis_.blends.size());
  for (const auto [column, weight] : scaled) {
    if (plain_position_[column] >= 0) solver.push_back({plain_position_[column], weight});
    for (const Basis::Blend& blend : basis_.blends) {
      const auto entry = std::ranges::lower_bound(blend.scaled, column, {}, &Entry::index);
      if (entry == blend.scaled.end() || entry->index != column) continue;
      solver.push_back({blend.position, weight * entry->value});
    }
  }
  consolidate(solver);
  return solver;
}

Vector to_dense(const SparseVector& sparse, Index size) {
  Vector dense = Vector::Zero(size);
  for (const auto [index, value] : sparse) dense[index] = value;
  return dense;
}

SparseVector to_sparse(const Vector& dense) {
  SparseVector sparse;
  for (int i = 0; i < dense.size(); ++i) {
    if (dense[i] != 0) sparse.push_back({i, dense[i]});
  }
  return sparse;
}

double dot(const SparseVector& sparse, const Vector& dense) {
  double sum = 0;
  for (const auto [index, value] : sparse) sum += value * dense[index];
  return sum;
}

SparseVector generic_sum(const std::vector<SparseVector>& directions) {
  SparseVector sum;
  std::uint64_t index = 0;
  for (const SparseVector& direction : directions) {
    const double share = 1 + (static_cast<double>(scramble(++index)) * 0x1p-64);
    for (const auto [column, value] : direction) sum.push_back({column, share * value});
  }
  consolidate(sum);
  return sum;
}

void consolidate(SparseVector& entries) {
  std::ranges::sort(entries, {}, &Entry::index);
  std::size_t kept = 0;
  for (const Entry entry : entries) {
    if (kept > 0 && entries[kept - 1].index == entry.index) {
      entries[kept - 1].value += entry.value;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

}  // namespace linkfit
