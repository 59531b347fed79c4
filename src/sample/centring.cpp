#include "sample/centring.h"

#include <utility>

namespace linkfit {
namespace {

Index leading(const mixed::Structure& structure) {
  return structure.groupings[0].levels * structure.groupings[0].width;
}

/// Each effect's own entry of a gram.
Vector diagonal_of(const mixed::Structure& structure, const Vector& gram) {
  Vector diagonal(structure.size());
  for (std::size_t g = 0; g < structure.groupings.size(); ++g) {
    const mixed::Structure::Grouping& own = structure.groupings[g];
    for (Index c = 0; c < own.width; ++c)
      own.of(diagonal).col(c) = structure.own_blocks(g, gram).col(c * (own.width + 1));
  }
  return diagonal;
}

}  // namespace

Centring::Centring(const mixed::Structure& structure, const mixed::Conditional& conditional,
                   mixed::Modes& modes, const mixed::Roots& roots)
    : gram(conditional.gram) {
  const Index first = leading(structure);
  Vector effects = structure.times(roots, modes.u);
  const Vector precisions =
      diagonal_of(structure, structure.sandwich(roots, modes.factor.inverse())).cwiseInverse();
  information = precisions;
  for (std::size_t g = 0; g < roots.size(); ++g)
    structure.groupings[g].of(information).rowwise() -=
        roots[g].rowwise().squaredNorm().cwiseInverse().transpose();
  information.head(first) = diagonal_of(structure, gram).head(first);
  information = information.cwiseMax(0);

  slopes = -structure.rows_times(roots, modes.response) * precisions.asDiagonal();
  slopes.leftCols(first) = -conditional.cross.leftCols(first);
  pull = precisions.cwiseProduct(effects);
  pull.head(first) = (conditional.score + information.cwiseProduct(effects)).head(first);
  effects.head(first).setZero();
  pull.head(first) += structure.times(gram, effects).head(first);
  pull -= slopes.transpose() * modes.coefficients;
}

double Transport::forward(const Vector& coefficients, double dispersion, const mixed::Roots& roots,
                          const Vector& z) {
  excess_ = centring_.pull;
  excess_.noalias() += centring_.slopes.transpose() * coefficients;
  effects.setZero(z.size());
  u_.resize(z.size());
  shrink_.resize(z.size());
  for (std::size_t g = roots.size(); g-- > 0;) {
    const mixed::Structure::Grouping& own = structure_.groupings[g];
    if (g == 0 && roots.size() > 1)
      own.of(excess_) -= own.of(structure_.times(centring_.gram, effects));
    for (Index c = 0; c < own.width; ++c) {
      const auto column = [&](auto& all) { return own.of(all).col(c).array(); };
      const double l = roots[g](c, c);
      column(excess_) =
          (column(excess_) - (column(centring_.information) * column(effects))) / dispersion;
      column(shrink_) = (1 + (l * l / dispersion * column(centring_.information))).sqrt().inverse();
      column(u_) = column(shrink_) * (column(z) + (l * column(shrink_) * column(excess_)));
      for (Index d = c; d < own.width; ++d)
        own.of(effects).col(d) += roots[g](d, c) * own.of(u_).col(c);
    }
  }
  return shrink_.array().log().sum() - (u_.squaredNorm() / 2);
}

Transport::Slopes Transport::backward(double dispersion, const mixed::Roots& roots, const Vector& z,
                                      Vector slopes) const {
  Slopes result{{}, 0, roots, Vector(z.size())};
  Vector in_pull = Vector::Zero(z.size());
  Eigen::ArrayXd in_u;
  for (std::size_t g = 0; g < roots.size(); ++g) {
    const mixed::Structure::Grouping& own = structure_.groupings[g];
    if (g == 1) slopes -= structure_.times(centring_.gram, in_pull);
    for (Index c = own.width; c-- > 0;) {
      const auto column = [&](auto& all) { return own.of(all).col(c).array(); };
      const double l = roots[g](c, c);
      const auto shrink = column(shrink_);
      in_u = -column(u_);
      for (Index d = c; d < own.width; ++d) {
        in_u += roots[g](d, c) * own.of(slopes).col(d).array();
        result.roots[g](d, c) = own.of(slopes).col(d).dot(own.of(u_).col(c));
      }
      column(result.z) = in_u * shrink;
      column(in_pull) = l / dispersion * in_u * shrink.square();
      // D is 1 plus this much of the information.
      const double share = l * l / dispersion;
      const double in_share = -(column(centring_.information) * shrink.square() *
                                (0.5 + (in_u * (column(u_) - (shrink * column(z) / 2)))))
                                   .sum();
      const double in_scale = (in_u * shrink.square() * column(excess_)).sum();
      result.roots[g](c, c) += in_scale + (2 * l / dispersion * in_share);
      result.log_dispersion -= (l * in_scale) + (share * in_share);
      // What the earlier columns add to this effect is a, which takes h a from r.
      column(slopes) -= column(centring_.information) * column(in_pull);
    }
  }
  result.coefficients = centring_.slopes * in_pull;
  return result;
}

}  // namespace linkfit
