#pragma once

// The algebra of random effects, which needs no rows.
//
// The effects b of all the groupings are one vector, and b = Lambda u for a standard normal u.
// Lambda repeats one triangle, the *root*, for each level of a grouping. A symmetric matrix over
// the effects, such as Z'WZ, is a *gram*: one vector of the blocks of each pair of levels that
// share a row. Both keep an entry's values for all the levels together, so each step is a matrix
// product.

#include <span>
#include <vector>

#include "solve/sparse.h"

namespace linkfit::mixed {

/// One for each grouping.
using Roots = std::vector<Matrix>;

struct Structure {
  struct Grouping {
    Index levels;
    Index width;
    Index start = 0;

    /// Its part of the effects, with a row for each level.
    [[nodiscard]] auto of(const Vector& all) const {
      return Matrix::Map(all.data() + start, levels, width);
    }
    [[nodiscard]] auto of(Vector& all) const {
      return Matrix::Map(all.data() + start, levels, width);
    }
  };
  /// The blocks that join grouping `first` to the same or a later one.
  struct Pairing {
    std::size_t first;
    std::size_t second;
    Index count;
    Index start;
  };

  /// Adds the next pairing, given the levels of each block.
  void add_pairing(std::size_t first, std::size_t second,
                   std::span<const SparsePattern::Place> levels);

  [[nodiscard]] Index size() const {
    return groupings.back().start + (groupings.back().levels * groupings.back().width);
  }
  /// A row for each block; entry (c, d) is in column c + d * the first grouping's width.
  [[nodiscard]] Eigen::Map<const Matrix> blocks(const Pairing& pairing, const Vector& gram) const;
  [[nodiscard]] Eigen::Map<const Matrix> own_blocks(std::size_t grouping, const Vector& gram) const;

  /// Lambda times the effects.
  [[nodiscard]] Vector times(const Roots& roots, const Vector& effects) const;
  /// The same for each row.
  [[nodiscard]] Matrix rows_times(const Roots& roots, const Matrix& rows) const;
  /// Lambda gram Lambda'.
  [[nodiscard]] Vector sandwich(const Roots& roots, const Vector& gram) const;
  [[nodiscard]] Vector times(const Vector& gram, const Vector& effects) const;
  /// For each grouping, the sum of a b' over its levels.
  [[nodiscard]] Roots outer(const Vector& a, const Vector& b) const;
  /// The same sum of the diagonal blocks of gram Lambda inverse: the derivative of
  /// log|Lambda' gram Lambda + I| / 2 in each root, if `inverse` is that of the sum.
  [[nodiscard]] Roots traces(const Vector& gram, const Roots& roots, const Vector& inverse) const;

  std::vector<Grouping> groupings;
  std::vector<Pairing> pairings;             ///< in order of `first`, then of `second`
  std::vector<SparsePattern::Place> places;  ///< of each entry of a gram
};

Roots transposed(Roots roots);

}  // namespace linkfit::mixed
