#include "family/family.h"

namespace linkfit {

void Family::margins(double /*y*/, double /*second*/, std::span<const double> eta,
                     std::vector<Margin>& out) const {
  for (int k = 0; k < std::ssize(eta); ++k) out.push_back(Margin::of(k));
}

void Family::to_limit(std::span<const double> drift, double tie, std::span<double> eta) const {
  for (std::size_t k = 0; k < eta.size(); ++k) {
    const double far = k == 0 ? link().traits().far : Link::Traits{}.far;
    if (std::abs(drift[k]) > tie) eta[k] = std::copysign(far, drift[k]);
  }
}

std::vector<Quantity> Family::quantities() const {
  const Support& support = traits_.support;
  if (!traits_.has_likelihood || support.lower != 0 || support.open ||
      support.type == Support::Type::proportion) {
    return {};
  }
  return {
      {"zero", "the chance of zero", true, [this](const Row& row, double) { return cdf(0, row); }}};
}

}  // namespace linkfit
