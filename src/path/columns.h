#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "pass/block.h"
#include "path/quadratic.h"
#include "path/solver.h"

namespace linkfit::net {

/// The kept rows, column by column. Plain numbers are viewed where they lie if no row is left out.
/// Sparse numbers and the levels of factors are held as their entries alone.
class Columns {
 public:
  /// The column (x - centre) * scale. If it has `rows`, x is 0 in all the others.
  struct Own {
    DenseColumn z{nullptr, 0, 1};
    const std::int32_t* rows = nullptr;
    std::size_t entries = 0;
    bool sparse = true;

    /// The sum of x r, for a sparse column.
    [[nodiscard]] double sparse_dot(const double* r) const {
      const auto term = [&](std::size_t k) { return z.values[k] * r[rows[k]]; };
      double sum = 0;
      std::size_t k = 0;
      for (; k + 4 <= entries; k += 4)  // so that additions seldom wait for each other
        sum += (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
      for (; k < entries; ++k) sum += term(k);
      return sum;
    }
  };

  explicit Columns(const Data& data);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  const Own& operator[](int column) const { return columns_[column]; }
  [[nodiscard]] Moments moments() const;
  void use(const Scaling& scaling);

  /// Copies the short sparse ones side by side, until the next call. Scattered among the others,
  /// each would wait for memory whenever it is read.
  void bring_together(Set columns);

  /// z'r, where r adds up to `total`.
  [[nodiscard]] double dot(int column, const double* r, double total) const;
  /// The sums of w z and of w z^2, where w adds up to `total`.
  [[nodiscard]] PowerSums powers(int column, const double* w, double total) const;
  /// sum = Z v, on all the threads.
  void combine(Set columns, const Vector& v, Vector& sum);
  /// out = Z'r, on all the threads.
  void project(Set columns, const Vector& r, Vector& out) const;
  /// out[k][i] = z_i' r[k], for the first `count` vectors. The others must be finite.
  void project(Set columns, Abreast r, std::size_t count, Abreast out) const;
  /// How many values the columns hold.
  [[nodiscard]] double entries(Set columns) const;

  /// These go on to a multiple of `kRowMultiple` rows, with a weight of 0.
  Vector y;
  Vector weights;  ///< times the frequencies
  Vector offsets;

 private:
  struct Entries {
    std::vector<std::int32_t> rows;
    std::vector<double> values;
  };

  void read(std::span<const Frame> frames, Block& block);
  void plan_groups(const Frame& first, bool viewable);
  void read_block(Block& block, std::size_t done);
  void read_sparse(const Frame& frame, std::size_t done);
  [[nodiscard]] std::size_t tasks_for(Set columns) const;

  Data data_;
  std::size_t rows_;
  std::vector<Own> columns_;
  std::vector<Entries> entries_;  ///< of each sparse column that is not viewed
  // The groups that are copied, by how.
  std::vector<const ColumnGroup*> dense_;
  std::vector<const ColumnGroup*> sparse_;
  std::vector<const ColumnGroup*> levelled_;
  std::shared_ptr<double> copies_;
  std::vector<Vector> partial_;
  Entries together_;
  std::vector<std::pair<int, Own>> displaced_;  ///< where those columns lay
};

/// The frame's column that is all of a group, or null.
const Column* plain_column(const ColumnGroup& group, const Frame& frame);

}  // namespace linkfit::net
