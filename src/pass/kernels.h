#pragma once

// The SIMD loops of the pass. Every array has `rows` values, a multiple of `kRowMultiple`.

#include <cstddef>
#include <cstdint>
#include <span>

#include "family/family.h"

namespace linkfit {

/// Long enough to pay for a tile's final sums and for reading many columns in turn, and short
/// enough for a strip of them to stay in the first-level cache.
inline constexpr std::size_t kBlockRows = 512;
/// Between a block's columns. The extra cache lines keep neighbours out of each other's cache sets.
inline constexpr std::size_t kBlockStride = kBlockRows + kRowMultiple;

/// The column (values - centre) * scale.
struct DenseColumn {
  const double* values;
  double centre;
  double scale;
};

/// Row i is `values[i]` (1 if null) in column `cells[i]` of a group, and zero in the others.
struct SparseColumns {
  const std::int32_t* cells;
  const double* values;
};

/// A group with the table, a row for each cell, that sums are added to.
struct SparseTarget {
  SparseColumns columns;
  double* table;
};

/// Dense columns written out `kBlockStride` apart, in single or double precision, and aligned.
struct Panel {
  void* values;
  std::size_t columns;  ///< even: an odd number is padded with zeros
  bool single;
};

/// The widest strip of a panel that `Kernels::cross_products` copies to its scratch.
inline constexpr std::size_t kStripColumns = 6;

struct RowTotals {
  double weight;     ///< of |w|
  double magnitude;  ///< of |w| eta^2
  bool finite;       ///< every eta
};

class Kernels {
 public:
  virtual ~Kernels() = default;
  /// Doubles in a vector.
  [[nodiscard]] virtual std::size_t lanes() const = 0;

  /// sum += columns * weights.
  virtual void combine(std::span<const DenseColumn> columns, const double* weights,
                       std::size_t rows, double* sum) const = 0;
  /// The same, also writing the columns to `panel`. `extents` has a vector for each column, in
  /// which the largest absolute values are kept.
  virtual void combine_and_pack(std::span<const DenseColumn> columns, const double* weights,
                                std::size_t rows, double* sum, const Panel& panel,
                                double* extents) const = 0;
  /// out += columns' r.
  virtual void project(std::span<const DenseColumn> columns, const double* r, std::size_t rows,
                       double* out) const = 0;
  /// out[j * b.columns + i] += the sum of w a_j b_i; if a is b, at least for i <= j. Meanwhile it
  /// prefetches `rows` values from each of `upcoming`, so that memory works while the cores do.
  virtual void cross_products(const Panel& a, const Panel& b, const double* w, std::size_t rows,
                              double* out, void* scratch,
                              std::span<const double* const> upcoming) const = 0;
  /// Adds row i of [w * columns, extras] to row `cells[i]` of each target's table, whose rows have
  /// that width rounded up to whole vectors.
  virtual void scatter_rows(std::span<const DenseColumn> columns, const double* w,
                            std::span<const double* const> extras, std::size_t rows,
                            std::span<const SparseTarget> targets) const = 0;

  [[nodiscard]] virtual double sum(const double* values, std::size_t rows) const = 0;
  [[nodiscard]] virtual RowTotals totals(const double* eta, const double* w,
                                         std::size_t rows) const = 0;
  /// The sum of score^2 / expected information, which is (y - mu)^2 / V(mu).
  [[nodiscard]] virtual double pearson(const double* score, const double* w,
                                       std::size_t rows) const = 0;
  /// All of a summary but its rows and fingerprint.
  [[nodiscard]] virtual ResponseSummary summarise(const Responses& rows) const = 0;
};

/// The kernels for the best instruction set that the machine has.
const Kernels& kernels();

}  // namespace linkfit
