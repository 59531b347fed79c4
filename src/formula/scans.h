#pragma once

// The loops over every row that are worth the machine's widest vectors.

#include <cstddef>
#include <cstdint>

#include "linkfit/table.h"
#include "table/read.h"

namespace linkfit::formula {

/// True only if no value is NaN or infinite. It may be false of values whose sum overflows.
bool surely_finite(const double* values, std::size_t count);

/// The least of finite values.
double least(const double* values, std::size_t count);

/// Whether the column holds integers, and in these consecutive rows all are in [0, limit).
bool codes_below(const Column& column, Rows rows, std::uint64_t limit);

/// Natural logarithms. A value's result does not depend on its place in the array.
void logarithms(const double* values, double* out, std::size_t count);

}  // namespace linkfit::formula
