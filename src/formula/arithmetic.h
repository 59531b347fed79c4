#pragma once

// The operators and functions that work row by row, on arrays of doubles.

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace linkfit::formula {

/// A row that is missing is left out, and one that is undefined, such as log(-1), is an error.
/// Both are NaN, and the undefined one has bits of its own.
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::uint64_t kUndefinedBits = 0x7FF8'0000'0BAD'0BAD;
inline constexpr double kUndefinedValue = std::bit_cast<double>(kUndefinedBits);

inline bool is_missing(double x) {
  return std::isnan(x) && std::bit_cast<std::uint64_t>(x) != kUndefinedBits;
}

/// Makes each NaN of `out` missing if its `a` or `b` is, and otherwise undefined.
void classify_nans(const double* a, const double* b, double* out, std::size_t count);

/// out = f(a, b), or f(a). `out` overlaps neither.
using Kernel = void (*)(const double* a, const double* b, double* out, std::size_t count);

struct NamedKernel {
  std::string_view name;
  Kernel kernel;
};

/// Functions of one number, under R's names.
std::span<const NamedKernel> unary_functions();

/// One of `unary_functions`, an operator by its spelling, or a step of a function with options.
Kernel kernel_named(std::string_view name);

}  // namespace linkfit::formula
