#pragma once

#include <functional>

namespace linkfit {

/// Where `f` is zero, to about eleven digits. NaN unless its signs at `a` and `b` differ.
double root_between(const std::function<double(double)>& f, double a, double b);

/// Where `f` is least between `low` and `high`, to `bits` binary digits, by Brent's method.
double least_between(const std::function<double(double)>& f, double low, double high, int bits);

}  // namespace linkfit
