#include "family/family.h"

namespace linkfit {

void Family::to_limit(std::span<const double> drift, double tie, std::span<double> eta) const {
  for (std::size_t k = 0; k < eta.size(); ++k) {
    const double far = k == 0 ? link().traits().far : Link::Traits{}.far;
    if (std::abs(drift[k]) > tie) eta[k] = std::copysign(far, drift[k]);
  }
}

}  // namespace linkfit
