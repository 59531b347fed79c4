#pragma once

// The SIMD loops of penalised fits. Arrays may have any length and alignment.

#include <cstddef>
#include <span>

#include "pass/kernels.h"

namespace linkfit::net {

/// The vectors that meet the columns together, so that memory is read once for them all.
inline constexpr std::size_t kAbreast = 8;

/// `kAbreast` arrays, `stride` apart.
struct Abreast {
  double* first;
  std::size_t stride;

  double* operator[](std::size_t k) const { return first + (k * stride); }
};

struct PowerSums {
  double first;
  double second;
};

/// A lower triangle, with its columns `stride` apart.
struct Triangle {
  double* values;
  std::size_t stride;
  std::size_t size;

  [[nodiscard]] double* column(std::size_t j) const { return values + (j * stride); }
};

class Loops {
 public:
  virtual ~Loops() = default;

  /// z'r.
  [[nodiscard]] virtual double dot(DenseColumn z, const double* r, std::size_t rows) const = 0;
  /// sum += times * z, and by `w` too unless that is null.
  virtual void add(DenseColumn z, double times, const double* w, std::size_t rows,
                   double* sum) const = 0;
  /// The sums of w z and of w z^2.
  [[nodiscard]] virtual PowerSums powers(DenseColumn z, const double* w,
                                         std::size_t rows) const = 0;

  /// sums[k] += weights[kAbreast * j + k] * column j. `rows` is a multiple of `kRowMultiple`.
  virtual void combine(std::span<const DenseColumn> columns, const double* weights,
                       std::size_t rows, Abreast sums) const = 0;
  /// out[kAbreast * j + k] += column j' r[k]. Meanwhile it prefetches `rows` values from
  /// `upcoming[j]`, as far as that list goes.
  virtual void project(std::span<const DenseColumn> columns, Abreast r, std::size_t rows,
                       double* out, std::span<const double* const> upcoming) const = 0;

  /// Replaces each of the first `count` vectors v by L^-1 v.
  virtual void solve_lower(Triangle lower, Abreast vectors, std::size_t count) const = 0;
  /// Replaces v by L'^-1 v.
  virtual void solve_upper(Triangle lower, double* v) const = 0;
  /// Turns L into the factor of LL' + vv', where v is zero before `first`, and spends v.
  virtual void absorb(Triangle lower, std::size_t first, double* v) const = 0;
};

/// The loops for the best instruction set that the machine has.
const Loops& loops();

}  // namespace linkfit::net
