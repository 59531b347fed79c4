#pragma once

// A copy of the responses and the random columns Z, in the order of the largest grouping. A task
// takes whole levels of that, so threads write their sums in place, and only the other groupings'
// merge. The fixed columns stay where they are, behind the pass.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/rounding.h"
#include "mixed/structure.h"
#include "pass/pass.h"

namespace linkfit::mixed {

/// Columns whose effects are correlated: a triangle on the diagonal of a root.
struct Triangle {
  std::size_t grouping;
  Index first;
  Index size;
};

/// At most `kFamilyRows` rows in the copy's order. The padding after them belongs to no row.
struct Span {
  Index first;
  Index count;

  [[nodiscard]] std::size_t padded() const { return round_up(count, kRowMultiple); }
};

/// Where a task adds its sums, which are indexed as effects and as a gram are.
struct Sink {
  double* leading;
  double* others;
  Index split;

  [[nodiscard]] double* at(Index index) const {
    return index < split ? leading + index : others + (index - split);
  }
};

class GroupedRows {
 public:
  /// `kept` says which of the source's rows the pass has. Refuses groupings that cannot be fitted.
  GroupedRows(Pass& pass, const Shape& shape, const std::vector<std::uint8_t>& kept);

  /// With the padding.
  [[nodiscard]] Index size() const { return y.size(); }
  /// `own_y` takes the place of `y`.
  [[nodiscard]] Responses responses(Span span, const Vector& own_y) const;

  /// Shows each span from several threads, with room for the sums of `effects` and `gram`, which
  /// may be null. Returns the total of what `use` returns.
  double sweep(Workers& workers, Vector* effects, Vector* gram,
               const std::function<double(Span, Sink effects, Sink gram)>& use) const;

  /// eta += Z values.
  void add(Span span, const Vector& values, PerPredictor<double> eta) const;
  /// sink += Z' values.
  void collect(Span span, Predictors values, Sink sink) const;
  /// sink += Z'WZ, but for what `mirror` then fills in.
  void add_gram(Span span, const RowTerms& terms, Sink sink) const;
  void mirror(Vector& gram) const;
  /// Adds z covariance z' to each row's informations, with the entries off the diagonal twice.
  void add_variances(Span span, const Vector& covariance, const RowTerms& sums) const;

  struct Grouping {
    std::vector<std::int32_t> levels;
    Matrix columns;
  };
  Effects effects;  ///< with their columns, keys and coding alone
  std::vector<Grouping> groupings;
  std::vector<Triangle> triangles;
  std::vector<std::size_t> random_predictors;
  Structure structure;
  std::optional<SparsePattern> pattern;
  std::vector<std::uint32_t> place;  ///< of each row of the source that is kept
  Vector y;

 private:
  void sort(const std::vector<std::uint8_t>& kept,
            const std::vector<std::vector<std::int64_t>>& keys);
  void copy(Pass& pass);
  void orthonormalise(const Layout& layout, std::size_t grouping, Index rows);
  void pair_levels(std::size_t first, std::size_t second);
  template <class Use>
  void each_entry(Span span, Use use) const;

  std::vector<Span> tasks_;  ///< of any length
  /// For each pairing, each row's block. Empty where that is its level of the first grouping.
  std::vector<std::vector<std::int32_t>> block_of_row_;
  Vector second_;
  Vector weight_;
  Vector freq_;
};

}  // namespace linkfit::mixed
