#pragma once

#include <functional>
#include <map>

#include "family/family.h"

namespace linkfit {

/// A family's constant at many dispersions. Each takes a pass over the rows, so it is found at
/// knots, and joined by quintics that are good to about 1e-12 a row.
class Constants {
 public:
  explicit Constants(std::function<Taylor(double)> exact) : exact_(std::move(exact)) {}

  /// Without the bend.
  Taylor at(double log_dispersion);

 private:
  const Taylor& knot(double index);

  std::function<Taylor(double)> exact_;
  std::map<double, Taylor> knots_;
};

}  // namespace linkfit
