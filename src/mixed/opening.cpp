// At the maximum, the modes of a term are as spread out as they should be: the sum U of u u' over
// the dispersion equals the sum T of D = I - Q^-1, which is what the data have told of each level.
// Fellner and Schall's step scales the variance by U / T.

#include "mixed/opening.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linkfit/error.h"

namespace linkfit::mixed {
namespace {

struct Balance {
  Balance(Laplace& laplace, const Triangle& own, double dispersion) {
    const Structure& structure = laplace.rows.structure;
    const auto [levels, width, start] = structure.groupings[own.grouping];
    const auto inverse = structure.own_blocks(own.grouping, laplace.modes.factor.inverse());
    Matrix each(levels, own.size * own.size);
    for (Index d = 0; d < own.size; ++d) {
      for (Index c = 0; c < own.size; ++c)
        each.col(c + (d * own.size)) =
            (c == d ? 1 : 0) - inverse.col(own.first + c + ((own.first + d) * width)).array();
    }
    told = Vector(each.colwise().sum()).reshaped(own.size, own.size);
    told_squared = each.transpose() * each;
    const Matrix u = structure.groupings[own.grouping]
                         .of(std::as_const(laplace.modes.u))
                         .middleCols(own.first, own.size);
    spread = u.transpose() * u / dispersion;
  }

  Matrix spread;
  Matrix told;
  Matrix told_squared;  ///< the sums of products of two entries of D
};

Matrix triangle_of(const Matrix& variance) {
  return Factor(BlockMatrix::of(variance), {.least_ratio = 0}).parts().dense;
}

Matrix inverse_of(const Matrix& triangle) {
  return Factor(BlockMatrix::of(triangle)).inverse_triangle();
}

/// The ratio of the new variance to the old, in the coordinates of u; or nothing, if it is near
/// enough.
std::optional<Matrix> ratio_of(const Balance& balance, double levels) {
  constexpr double kNear = 1.4;
  constexpr double kFaint = 0.02;  // a level tells so little that its variance is as good as zero
  const Matrix unit = Spectrum(balance.told).mapped([&](double told) {
    return 1 / std::sqrt(std::max(told, kFaint * levels / 100));
  });
  const Spectrum ratio(unit * balance.spread * unit);
  Vector factors = ratio.values;
  for (Index j = 0; j < factors.size(); ++j) {
    const double told = ratio.vectors.col(j).dot(balance.told * ratio.vectors.col(j)) / levels;
    // A step down stops where a level has little left to tell.
    const double least =
        std::min(kFaint * std::max(1 - told, 1e-4) / std::max(told, kFaint / 2), 1.0);
    factors[j] = std::clamp(factors[j], least, 1e3);
  }
  if (factors.minCoeff() > 1 / kNear && factors.maxCoeff() < kNear) return std::nullopt;
  return ratio.vectors * factors.asDiagonal() * ratio.vectors.transpose();
}

/// Rescales the roots, and u so that the effects stay. False if none needs it.
bool rebalance(Laplace& laplace, Parameters& at) {
  bool changed = false;
  for (const Triangle& own : laplace.rows.triangles) {
    const Structure::Grouping& grouping = laplace.rows.structure.groupings[own.grouping];
    const std::optional<Matrix> ratio =
        ratio_of({laplace, own, at.dispersion}, static_cast<double>(grouping.levels));
    if (!ratio) continue;
    const Matrix factor = triangle_of(*ratio);
    at.roots[own.grouping].block(own.first, own.first, own.size, own.size) *= factor;
    grouping.of(laplace.modes.u).middleCols(own.first, own.size) *= inverse_of(factor).transpose();
    changed = true;
  }
  return changed;
}

/// The expected information of a step root * E, as if the levels were independent, with what a
/// variance that is heading for zero adds. The last row and column are those of the log of the
/// dispersion.
Matrix curvature_of(const Balance& balance, const Matrix& root) {
  constexpr double kLeast = 0.01;
  const Index size = root.rows();
  std::vector<std::pair<Index, Index>> entries;
  const Triangle whole{0, 0, size};
  each_entry({&whole, 1},
             [&](std::size_t, Index row, Index column) { entries.emplace_back(row, column); });
  const Index count = std::ssize(entries);
  const Matrix excess = Spectrum(balance.told - balance.spread).mapped([](double value) {
    return std::max(value, 0.0) + kLeast;
  });
  const Matrix inverse = inverse_of(root);
  Matrix curvature = Matrix::Zero(count + 1, count + 1);
  Matrix step = Matrix::Identity(count + 1, count + 1);
  for (Index i = 0; i < count; ++i) {
    const auto [a, b] = entries[i];
    curvature(count, i) = curvature(i, count) = balance.told(a, b);
    for (Index j = 0; j < count; ++j) {
      const auto [c, d] = entries[j];
      curvature(i, j) = balance.told_squared(a + (c * size), b + (d * size)) +
                        balance.told_squared(a + (d * size), b + (c * size)) +
                        (b == d ? excess(a, c) : 0);
      step(i, j) = b == d ? inverse(a, c) : 0;
    }
  }
  return step.transpose() * curvature * step;
}

}  // namespace

Vector stretches_of(const GroupedRows& rows, std::size_t grouping) {
  const Matrix& columns = rows.groupings[grouping].columns;
  const std::vector<GroupEffects::Column>& own = rows.effects[grouping].columns;
  const Matrix products =
      Matrix::NullaryExpr(columns.cols(), columns.cols(), [&](Index c, Index d) {
        return own[c].predictor == own[d].predictor ? columns.col(c).dot(columns.col(d)) : 0;
      });
  return Factor(BlockMatrix::of(products), {})
      .whole_inverse()
      .diagonal()
      .cwiseProduct(products.diagonal())
      .cwiseMax(1)
      .cwiseSqrt();
}

AscentPlan open(Laplace& laplace, const Shape& shape, const Basis& basis, double nobs,
                Parameters start, Opening opening) {
  constexpr int kMostRounds = 12;
  constexpr double kLoose = 1e-2;
  constexpr double kLongest = 4;  // step of a predictor without a unit
  const GroupedRows& rows = laplace.rows;
  Conditional& conditional = laplace.conditional;
  Modes& modes = laplace.modes;
  Parameters& at = start;
  const bool has_dispersion = laplace.first_entry() > 0;
  const auto require = [](bool holds) {
    if (!holds)
      throw FitError(
          "The random effects have no valid start. Try fewer random "
          "effects.");
  };

  modes.coefficients = at.coefficients;
  conditional.move_to(at.coefficients, modes.u, Conditional::Want::fixed);
  require(std::isfinite(conditional.value));
  if (has_dispersion) at.dispersion = -2 * conditional.value / nobs;
  Parameters limits{std::exp(kLongest), {}, at.coefficients};
  for (const GroupEffects& effects : rows.effects) {
    const Vector units = Vector::NullaryExpr(effects.width(), [&](Index c) {
      const int k = effects.columns[c].predictor;
      return shape.predictors[k].unit_free && !has_dispersion
                 ? 1
                 : 1 / std::sqrt(conditional.usual_information(k));
    });
    limits.roots.emplace_back(units.replicate(1, units.size()));
    if (at.roots.size() == rows.effects.size()) continue;
    Vector spreads = (opening == Opening::narrow ? 0.1 : 0.7) * units;
    if (opening == Opening::wide) spreads.array() *= stretches_of(rows, at.roots.size()).array();
    at.roots.emplace_back(spreads.asDiagonal());
  }

  const double faint = 1e-26 * conditional.value;
  for (int round = 0;; ++round) {
    require(modes.find(at.roots, laplace.main, at.dispersion, kLoose));
    if (has_dispersion) {
      if (!(conditional.value < faint))
        throw FitError(
            "The terms and the groups fit every row exactly, so there is no variance left to "
            "estimate. Check whether the response is the same within each group.");
      at.dispersion = (modes.u.squaredNorm() - (2 * conditional.value)) / nobs;
    }
    if (round == kMostRounds || opening == Opening::narrow || !rebalance(laplace, at)) break;
  }
  if (laplace.main.size() == 0) modes.eliminate(at.dispersion);
  at.coefficients = modes.coefficients;

  AscentPlan plan{laplace.pack(at), {}, {}};
  const Index size = plan.start.size();
  plan.curvature.setZero(size, size);
  Index first = laplace.first_entry();
  for (const Triangle& own : rows.triangles) {
    const Matrix root = at.roots[own.grouping].block(own.first, own.first, own.size, own.size);
    const Matrix curvature = curvature_of({laplace, own, at.dispersion}, root);
    const Index count = curvature.rows() - 1;
    plan.curvature.block(first, first, count, count) = curvature.topLeftCorner(count, count);
    if (has_dispersion)
      plan.curvature.block(first, 0, count, 1) = 0.9 * curvature.topRightCorner(count, 1);
    limits.roots[own.grouping].array() += kLongest * root.cwiseAbs().maxCoeff();
    first += count;
  }
  if (has_dispersion) plan.curvature(0, 0) = nobs / 2;
  for (int position = 0; position < basis.size(); ++position) {
    limits.coefficients[position] =
        shape.predictors[shape.predictor_of(basis.columns[position])].unit_free
            ? 2 * kLongest / conditional.extent()[position]
            : std::numeric_limits<double>::infinity();
  }
  plan.limits = laplace.pack(limits);
  const Index count = laplace.outer.size();
  plan.curvature.bottomRightCorner(count, count) =
      modes.information(laplace.outer, laplace.outer) / at.dispersion;
  plan.curvature.diagonal().tail(count) += plan.limits.tail(count).cwiseAbs2().cwiseInverse() / 100;
  return plan;
}

}  // namespace linkfit::mixed
