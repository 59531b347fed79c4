#include "solve/anchor.h"

namespace linkfit {

Sums Anchored::evaluate(const Request& request) {
  Sums sums = data_.evaluate(request);
  if (request.ask < Ask::value || request.ask > Ask::information) return sums;
  const Readout readout(shape_, *request.basis);
  for (const Anchor& anchor : anchors_) {
    const SparseVector scaled = readout.scaled(anchor.model);
    const SparseVector weights = readout.of_scaled(scaled);
    double strength = anchor.strength;
    if (request.terms == Terms::unit || request.terms == Terms::pinned) {
      // What moves the function is neither aliased nor separated. The rows set the scale.
      double squares = 0;
      for (const Entry& entry : scaled) squares += entry.value * entry.value;
      strength = rows_ / squares;
    } else {
      const double gap = dot(weights, request.coefficients) - anchor.at;
      sums.value -= strength * gap * gap / 2;
      if (sums.score.size() == 0) continue;
      for (const auto [position, weight] : weights) sums.score[position] -= strength * gap * weight;
    }
    if (sums.information.size() == 0) continue;
    for (auto a = weights.begin(); a != weights.end(); ++a) {
      for (auto b = weights.begin(); b <= a; ++b)
        sums.information.at(a->index, b->index) += strength * a->value * b->value;
    }
  }
  return sums;
}

}  // namespace linkfit
