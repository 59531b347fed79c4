#include "mixed/quadrature.h"

#include <cmath>

namespace linkfit::mixed {

Quadrature::Quadrature(const NormalRule& rule, const Conditional& conditional, const Vector& modes,
                       const Vector& inverse, double root, double dispersion) {
  using Eigen::ArrayXd;
  using Eigen::ArrayXXd;
  constexpr double kImpossible = -1e100;  // beyond a bound of the link
  const ArrayXXd offsets = (dispersion * inverse).cwiseSqrt() * rule.nodes.transpose();
  const ArrayXXd u = offsets.colwise() + modes.array();
  effects_ = root * u;
  ArrayXXd heights(u.rows(), u.cols());
  ArrayXXd scores(u.rows(), u.cols());
  for (Index j = 0; j < u.cols(); ++j) {
    const auto [values, own] = conditional.by_level(effects_.col(j));
    const auto valid = (values + own).array().isFinite();
    heights.col(j) =
        valid.select((values.array() - (u.col(j).square() / 2)) / dispersion, kImpossible);
    scores.col(j) = valid.select(own.array() / dispersion, 0);
  }
  ArrayXXd shares = heights.rowwise() +
                    (rule.weights.array().log() + (rule.nodes.array().square() / 2)).transpose();
  const ArrayXd tops = shares.rowwise().maxCoeff();
  shares.colwise() -= tops;
  shares = (shares > -700).select(shares.exp(), 0);
  const ArrayXd totals = shares.rowwise().sum();
  shares.colwise() /= totals;

  const ArrayXXd slopes = shares * ((root * scores) - (u / dispersion));
  value = (tops + totals.log()).sum();
  root_slope = (shares * scores * u).sum();
  mode_slopes = slopes.rowwise().sum();
  stretches = 1 + (slopes * offsets).rowwise().sum();
  dispersion_slope = ((slopes * offsets).sum() / 2) - (shares * heights).sum();
  shares_ = shares / dispersion;
}

void Quadrature::add_scores(Conditional& conditional) const {
  for (Index j = 0; j < effects_.cols(); ++j)
    conditional.add_scores(effects_.col(j), shares_.col(j));
}

}  // namespace linkfit::mixed
