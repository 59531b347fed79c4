#pragma once

// How large a formula and its design may be. docs/limits.md states the same.

#include <cstddef>

namespace linkfit::formula {

inline constexpr std::size_t kMostFormulaBytes = 1'000'000;
inline constexpr int kMostNesting = 100;
/// Interactions, at any step of the expansion.
inline constexpr std::size_t kMostTerms = 10'000;
/// Variables written down while a formula is multiplied out, repeats included.
inline constexpr std::size_t kMostExpansion = 2'000'000;
/// Values in all the `a:b`, `seq()` and other vectors of constants together.
inline constexpr std::size_t kMostConstants = 1'000'000;

inline constexpr int kMostSplineColumns = 200;
inline constexpr int kMostSplineDegree = 10;
inline constexpr int kMostPolynomialDegree = 30;
inline constexpr int kMostIntervals = 10'000;

/// Levels of a factor, cells of a group, and columns in all.
inline constexpr std::size_t kMostColumns = 1'000'000;
/// Columns outside the largest group: their information is a dense square. This limit and the next
/// don't hold for a wide design, which forms no information.
inline constexpr std::size_t kMostDenseColumns = 10'000;
/// The largest group's columns times the others: a dense rectangle.
inline constexpr std::size_t kMostCrossProducts = 200'000'000;
inline constexpr std::size_t kMostCellsInAll = 20'000'000;
inline constexpr std::size_t kMostNameBytes = 500'000'000;
inline constexpr std::size_t kMostRandomTerms = 50;
inline constexpr std::size_t kMostAbsorbed = 8;
/// That one grouping has in all its random terms.
inline constexpr std::size_t kMostRandomColumns = 50;
/// A factor with more levels than this, and over half as many as rows, is an identifier.
inline constexpr std::size_t kIdentifierLevels = 1'000;

}  // namespace linkfit::formula
