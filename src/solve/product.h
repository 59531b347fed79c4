#pragma once

// Products of large matrices, on the machine's widest vectors. Eigen's keep to the baseline.

#include <cstdint>

#include "base/workers.h"
#include "pass/block_matrix.h"

namespace linkfit {

/// A matrix or its transpose, in place.
struct Operand {
  /// The zeros of a triangle are stored too, and knowing them saves work.
  enum class Zeros : std::uint8_t { none, above, below };

  template <class Dense>
  Operand(const Dense& matrix, Zeros zeros = Zeros::none)  // NOLINT(google-explicit-constructor)
      : data(matrix.data()),
        rows(matrix.rows()),
        columns(matrix.cols()),
        row_stride(matrix.rowStride()),
        column_stride(matrix.colStride()),
        zeros(zeros) {}

  const double* data;
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride;
  Zeros zeros;
};

struct ProductOptions {
  double factor = 1;
  bool lower = false;  ///< nothing above the sum's diagonal is touched
  Workers* workers = nullptr;
};

/// sum += factor * left * right, the same to the bit on any number of threads.
void add_product(Eigen::Ref<Matrix> sum, const Operand& left, const Operand& right,
                 const ProductOptions& options = {});

}  // namespace linkfit
