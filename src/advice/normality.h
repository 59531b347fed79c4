#pragma once

#include <Eigen/Core>
#include <string>
#include <utility>

namespace linkfit {

/// The larger z of the skewness and the kurtosis of n values, with what it shows. `sums` are of
/// their first four powers.
std::pair<double, std::string> departure_from_normal(const Eigen::Array4d& sums, double n);

}  // namespace linkfit
