#include "mixed/report.h"

#include <cmath>

#include "linkfit/error.h"

namespace linkfit::mixed {
namespace {

/// Where the likelihood is level, as round a variance of zero, the parameter is taken as known.
constexpr double kLevel = 100 * kFlat;

Matrix inverse_root(const Matrix& information) {
  return Spectrum(information).mapped([](double value) {
    return value > kLevel ? 1 / std::sqrt(value) : 0;
  });
}

/// The information of the outer coefficients, with the variances at their best.
Matrix outer_information(const Summit& summit, Index count) {
  const Index rest = summit.information.rows() - count;
  const Matrix through = summit.information.bottomLeftCorner(count, rest) *
                         inverse_root(summit.information.topLeftCorner(rest, rest));
  const Matrix whitened =
      summit.information.bottomRightCorner(count, count) - (through * through.transpose());
  const Matrix turn =
      Factor(BlockMatrix::of(summit.axes.bottomRightCorner(count, count).transpose()))
          .inverse_triangle();
  return turn * whitened * turn.transpose();
}

/// See `GroupEffects::covariances`.
Matrix covariances_of(const Structure& structure, std::size_t g, const Vector& gram) {
  const Structure::Grouping& own = structure.groupings[g];
  Matrix all(own.levels, 0);
  for (const Structure::Pairing& pairing : structure.pairings) {
    if (pairing.first != g) continue;
    const auto blocks = structure.blocks(pairing, gram);
    Matrix sums = Matrix::Zero(own.levels, blocks.cols());
    Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(own.levels);
    for (Index block = 0; block < pairing.count; ++block) {
      const Index level = structure.places[pairing.start + block].row - own.start;
      for (Index entry = 0; entry < blocks.cols(); ++entry)
        sums(level, entry) += blocks(block, entry);
      ++counts[level];
    }
    all.conservativeResize(Eigen::NoChange, all.cols() + sums.cols());
    all.rightCols(sums.cols()) = sums.array().colwise() / counts;
  }
  return all;
}

Effects effects_of(Laplace& laplace, const Roots& roots) {
  const Structure& structure = laplace.rows.structure;
  const Vector modes = structure.times(roots, laplace.modes.u + laplace.modes.leftover);
  const Vector covariance = structure.sandwich(roots, laplace.modes.factor.inverse());
  const Matrix slopes = structure.rows_times(roots, laplace.modes.response);
  Effects effects = laplace.rows.effects;
  for (std::size_t g = 0; g < effects.size(); ++g) {
    const Structure::Grouping& own = structure.groupings[g];
    effects[g].root = roots[g];
    effects[g].modes = own.of(modes);
    effects[g].covariances = covariances_of(structure, g, covariance);
    effects[g].slopes = -slopes.middleCols(own.start, own.levels * own.width);
  }
  return effects;
}

}  // namespace

void Doubts::note(Index column) {
  if (column < 0) covariances_.clear();
  const Eigen::ArrayXi& main = laplace_.main;
  Matrix& covariance = covariances_.emplace_back(
      Matrix::Zero(laplace_.modes.coefficients.size(), laplace_.modes.coefficients.size()));
  covariance(main, main) =
      Factor(BlockMatrix::of(laplace_.modes.information(main, main)), {}).whole_inverse();
}

std::vector<Matrix> Doubts::of(const Summit& summit) const {
  if (covariances_.empty()) return {};
  const Matrix errors = inverse_root(summit.information);
  std::vector<Matrix> doubts(errors.cols(),
                             Matrix::Zero(covariances_[0].rows(), covariances_[0].cols()));
  for (Index j = 0; j < errors.rows(); ++j) {
    Matrix slope = (covariances_[j + 1] - covariances_[0]) / Summit::kProbe;
    if (laplace_.first_entry() > 0) slope += summit.axes(0, j) * covariances_[0];
    for (Index i = 0; i < errors.cols(); ++i) doubts[i] += errors(j, i) * slope;
  }
  return doubts;
}

/// A linear model's errors hold the variances fixed, which leaves them exact in a balanced design.
void report(Laplace& laplace, const Summit& summit, const Doubts& doubts, MixedMaximum& found) {
  const double dispersion = found.parameters.dispersion;
  const Index size = found.parameters.coefficients.size();
  laplace.modes.eliminate(dispersion);
  Matrix information = Matrix::Zero(size, size);
  information(laplace.inner, laplace.inner) =
      laplace.modes.information(laplace.inner, laplace.inner);
  information(laplace.outer, laplace.outer) =
      dispersion * outer_information(summit, laplace.outer.size());
  Maximum& fixed = found.fixed;
  fixed.factor = Factor(BlockMatrix::of(std::move(information)), {});
  if (!fixed.factor.skipped().empty()) {
    throw FitError(
        "The likelihood is level along some combination of the coefficients, so they have no one "
        "estimate. Use fewer terms or random effects, or a simpler family.");
  }
  fixed.covariance = fixed.factor.inverse();
  const Index rest = summit.information.rows() - laplace.outer.size();
  found.level =
      !found.singular && Spectrum(summit.information.topLeftCorner(rest, rest)).values[0] < kLevel;
  found.doubts = doubts.of(summit);
  found.effects = std::make_shared<const Effects>(effects_of(laplace, found.parameters.roots));
}

}  // namespace linkfit::mixed
