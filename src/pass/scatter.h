#pragma once

// The loops over sparse groups. Each row goes to its own address, which SIMD doesn't speed up;
// what does is to work on several groups in one sweep, so that their memory traffic overlaps.

#include <cstddef>
#include <span>

#include "pass/kernels.h"

namespace linkfit {

struct SparseSource {
  SparseColumns columns;
  const double* table;
};

/// sum[i] += table[cells[i]] * values[i], for each source.
void gather(std::span<const SparseSource> sources, std::size_t rows, double* sum);

/// table[cells[i]] += r[i] * values[i], for each target.
void scatter(std::span<const SparseTarget> targets, const double* r, std::size_t rows);

/// table[cells[i] * width + first.cells[i]] += w[i] times both values, for each target.
void scatter_pairs(SparseColumns first, std::size_t width, std::span<const SparseTarget> targets,
                   const double* w, std::size_t rows);

}  // namespace linkfit
