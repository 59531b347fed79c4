#include "solve/penalty.h"

#include <cmath>
#include <limits>

#include "solve/factor.h"

namespace linkfit {

Sums Penalised::evaluate(const Request& request) {
  const bool of_likelihood = request.terms == Terms::likelihood && request.ask >= Ask::value &&
                             request.ask <= Ask::information;
  // A sample only gives a start, and its pull keeps that finite.
  if (!of_likelihood || !request.sample.whole()) return data_.evaluate(request);

  Request plain = request;
  plain.ask = Ask::information;
  Sums sums = data_.evaluate(plain);
  if (!std::isfinite(sums.value)) return sums;
  const Basis& basis = *request.basis;
  BlockMatrix first = sums.information;
  double log_scale = 0;
  for (int i = 0; i < basis.size(); ++i) {
    if (shape_.predictor_of(basis.columns[i]) == 0) {
      log_scale += std::log(basis.scale[basis.columns[i]]);
      continue;
    }
    for (int j = i < basis.diagonal ? basis.diagonal : 0; j < basis.size(); ++j) first.at(i, j) = 0;
    first.at(i, i) = 1;
  }
  const Factor factor(first, {});
  // Centring and blending leave the determinant as it is for the model's own columns.
  sums.value += share_ * (factor.log_determinant() - (2 * log_scale));
  // Aliased columns are the solver's to drop. Without them, no information is the worst there is.
  if (!factor.skipped().empty() && share_ > 0) sums.value = -std::numeric_limits<double>::max() / 4;

  plain.ask = Ask::score;
  plain.penalty = std::make_shared<const Penalty>(Penalty{share_, factor.inverse()});
  sums.score = data_.evaluate(plain).score;
  return sums;
}

}  // namespace linkfit
