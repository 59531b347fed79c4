#pragma once

#include <span>

#include "pass/block_matrix.h"
#include "path/loops.h"

namespace linkfit::net {

/// Indices of columns. Vectors have a place for every column, and only those listed are used.
using Set = std::span<const int>;

/// The loss's second derivatives H, with a step d that is being built.
class Quadratic {
 public:
  virtual ~Quadratic() = default;

  /// Sets d to zero.
  virtual void rewind() = 0;
  virtual void move(int column, double by) = 0;
  virtual void move(Set columns, const Vector& by) = 0;
  /// Entries of H d.
  virtual double pull(int column) = 0;
  virtual void pulls(Set columns, Vector& out) = 0;

  virtual double diagonal(int column) = 0;
  /// out[to] = H[to, from] v[from].
  virtual void times(Set from, const Vector& v, Set to, Vector& out) = 0;

  /// Keeps H as it is now for `cross`, so that a factor can grow by entries of one matrix.
  virtual void freeze() = 0;
  /// out[k][i] = H[columns[i], added[k]], for up to `kAbreast` added columns.
  virtual void cross(Set columns, Set added, Abreast out) = 0;

  /// Roughly, how many values are read for `times` on these columns, and for all of their `cross`.
  struct Cost {
    double times;
    double cross;
  };
  [[nodiscard]] virtual Cost cost(Set columns) const = 0;
};

}  // namespace linkfit::net
