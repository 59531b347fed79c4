#include "path/face_factor.h"

#include <algorithm>
#include <cmath>

namespace linkfit::net {

void FaceFactor::follow(Set columns, const Vector& diagonal, Quadratic& model) {
  reserve(columns.size());
  for (const int column : columns) listed_[column] = true;
  remove_unlisted();
  for (const int column : columns_) listed_[column] = false;
  std::vector<int> added;
  for (const int column : columns) {
    if (listed_[column]) added.push_back(column);
    listed_[column] = false;
  }
  for (std::size_t first = 0; first < added.size(); first += kAbreast)
    append(Set(added).subspan(first, std::min(kAbreast, added.size() - first)), diagonal, model);
}

void FaceFactor::solve(const Vector& right, Vector& out) {
  for (std::size_t i = 0; i < columns_.size(); ++i) scratch_[i] = right[columns_[i]];
  loops().solve_lower(triangle(), {scratch_.data(), stride_}, 1);
  loops().solve_upper(triangle(), scratch_.data());
  for (std::size_t i = 0; i < columns_.size(); ++i) out[columns_[i]] = scratch_[i];
}

void FaceFactor::reserve(std::size_t size) {
  if (size <= stride_) return;
  const std::size_t stride = (size + (size / 2)) | 8;  // no power of two, whose multiples collide
  std::vector<double> values(stride * stride);
  for (std::size_t j = 0; j < columns_.size(); ++j)
    std::copy_n(triangle().column(j), columns_.size(), &values[j * stride]);
  values_ = std::move(values);
  stride_ = stride;
  scratch_.resize(kAbreast * stride);
}

void FaceFactor::remove_unlisted() {
  const Triangle lower = triangle();
  // Without row and column j, the later columns must also account for what column j did.
  std::vector<std::size_t> gone;
  for (std::size_t j = 0; j < lower.size; ++j) {
    if (listed_[columns_[j]]) continue;
    loops().absorb(lower, j + 1, lower.column(j));
    gone.push_back(j);
  }
  if (gone.empty()) return;
  gone.push_back(lower.size);
  std::size_t passed = 0;
  for (std::size_t j = 0; j < lower.size; ++j) {
    if (j == gone[passed]) {
      ++passed;
      continue;
    }
    // The runs of rows between those that go close up.
    const double* from = lower.column(j);
    double* const to = lower.column(j - passed);
    for (std::size_t next = passed, row = j; next < gone.size(); row = gone[next++] + 1) {
      if (next > 0) std::copy(from + row, from + gone[next], to + row - next);
    }
  }
  std::erase_if(columns_, [&](int column) { return !listed_[column]; });
}

void FaceFactor::append(Set added, const Vector& diagonal, Quadratic& model) {
  const Triangle old = triangle();
  columns_.append_range(added);
  const Abreast rows{scratch_.data(), stride_};
  model.cross(columns_, added, rows);
  loops().solve_lower(old, rows, added.size());
  for (std::size_t k = 0; k < added.size(); ++k) {
    double* const row = rows[k];
    const auto rest = [&](std::size_t l) {
      return row[old.size + l] - loops().dot({row, 0, 1}, rows[l], old.size + l);
    };
    for (std::size_t l = 0; l < k; ++l) row[old.size + l] = rest(l) / rows[l][old.size + l];
    row[old.size + k] = std::sqrt(std::max(rest(k), 0.0) + diagonal[added[k]]);
  }
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    for (std::size_t k = 0; k < added.size(); ++k)
      old.column(j)[old.size + k] = j <= old.size + k ? rows[k][j] : 0;
  }
}

}  // namespace linkfit::net
