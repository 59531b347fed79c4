// Cook's distance is a squared residual times h / (1 - h), over the rank. With the residuals made
// normal, the leverages h give the chance that any row's distance is as large as the largest.

#include <algorithm>
#include <cmath>

#include "advice/examination.h"
#include "analysis/row_residuals.h"
#include "base/errors.h"
#include "base/probability.h"
#include "pass/row_terms.h"
#include "pass/row_variance.h"

namespace linkfit {
namespace {

constexpr double kFar = 30;

/// From the columns alone, for each row of the source. A lifetime's observed information grows with
/// its residual, so its own leverages would count a large residual twice.
Vector plain_leverages(const Examination& exam, Index rows) {
  const BlockMatrix inverse = Factor(exam.design.information, {}).inverse();
  Vector leverages = Vector::Zero(rows);
  exam.study.fitting().view.pass.each_block(
      {exam.plain.basis, exam.plain.coefficients}, [&](Block& block) {
        Matrix weights = Matrix::Zero(static_cast<Index>(block.rows()),
                                      static_cast<Index>(exam.study.family().size()));
        weights.col(0).setOnes();
        Vector own(block.rows());
        row_variances(block, inverse, {weights.data(), block.rows()}, own.data());
        for (Index i = 0; i < own.size(); ++i)
          leverages[static_cast<Index>(block.source_row(i))] = own[i];
      });
  return leverages;
}

/// The least surprising normal score in a row's range of places. Without a distribution, or beyond
/// its reach, the root of the row's deviance serves.
double normal_score(const Place& place, double deviance) {
  if (std::isnan(place.low)) return std::isnan(deviance) ? 0 : std::sqrt(deviance);
  const double z = normal_quantile(std::clamp(0.5, std::min(place.low, place.high), place.high));
  if (std::isfinite(z)) return z;
  return std::isnan(deviance) ? kFar : std::sqrt(deviance);
}

}  // namespace

Finding check_influence(const Examination& exam) {
  const Study& study = exam.study;
  const Family& family = study.family();
  const double dispersion = exam.dispersion;
  const double df = study.estimates().df_residual;
  if (df < 3) return Finding::idle("influence", "With so few rows, each one decides the fit.");
  const bool continuous = family.traits().support.type == Support::Type::continuous;
  const auto rows = static_cast<Index>(study.fitting().learnt.frames.kept().size());
  const Vector plain = continuous && family.traits().reports_observed &&
                               !family.traits().normal_errors && exam.fits_its_scale() &&
                               !study.is_mixed()
                           ? plain_leverages(exam, rows)
                           : Vector();
  const double shrink = exam.fits_its_scale() ? df / study.estimates().nobs : 1;
  // The weight of a single outcome counts its copies.
  const bool single =
      exam.has_only_a_mean() && study.shape().layout->response.form != ResponseLayout::Form::pair;
  enum : std::uint8_t { kCopies, kPull, kDistance, kCook };
  Eigen::Array4Xd found = Eigen::Array4Xd::Zero(4, rows);
  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    write_scores(family, block);
    const Vector leverages = row_leverages(block, family, study.maximum().covariance);
    Vector moves(block.rows());
    row_variances(block, study.maximum().covariance, {block.terms().score(0), kBlockStride},
                  moves.data());
    std::vector<double> eta(family.size());
    for (Index i = 0; i < leverages.size(); ++i) {
      const auto row = static_cast<Index>(block.source_row(i));
      const double share = single ? block.weight(i) : 1;
      const double copies = block.freq(i) * share;
      const double leverage = plain.size() > 0 ? plain[row] : leverages[i] / share;
      const double rest = 1 - leverage;
      if (!(rest > 1e-6 && leverage > 0 && moves[i] > 0)) continue;
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      const double y = block.responses().y[i];
      const Place place = single ? Place{family.cdf(y - 1, {eta}), family.cdf(y, {eta})}
                                 : place_of(family, block, i, eta, dispersion);
      const double z = normal_score(
          place, family.traits().has_deviance
                     ? std::max(-2 * block.terms().value[i] / (copies * dispersion), 0.0)
                     : kUndefined);
      double square = shrink * z * z / rest;
      // The row has swollen the spread that it is judged by. This undoes that, and takes t to z.
      if (continuous)
        square = square < df ? std::min(-(df - 1.5) * std::log1p(-square / df), kFar * kFar)
                             : kFar * kFar;
      const double pull = leverage / rest;
      found.col(row) << copies, pull, square * pull,
          moves[i] / std::pow(copies * rest, 2) / study.estimates().dispersion;
    }
  });
  Index row = 0;
  const double largest = found.row(kDistance).maxCoeff(&row);
  double log_none = 0;
  for (Index other = 0; other < rows; ++other) {
    if (largest < kFar * kFar * 2 * found(kPull, other))
      log_none += found(kCopies, other) *
                  std::log1p(-2 * normal_cdf(-std::sqrt(largest / found(kPull, other))));
  }
  // A row far out in the predictors can decide the fit without being far from it.
  Index strongest = 0;
  const double cook = found.row(kCook).maxCoeff(&strongest) / study.maximum().rank();
  const std::string decides =
      cook <= 1 ? ""
                : fmt::format(
                      " Row {} has a Cook's distance of {:.3g}, so the fit rests much on "
                      "that one row. If it is far out in a predictor, try the log of that.",
                      strongest + 1, cook);
  return {
      "influence",
      found(kCook, row) / study.maximum().rank(),
      largest > 0 ? -std::expm1(log_none) : 1,
      kUndefined,
      "No row pulls on the fit more than one of so many would by chance." + decides,
      fmt::format("Row {} is far from its fit and pulls on it: without it, {} could "
                  "move by {:.2g} standard errors. See whether it is a slip, "
                  "and whether the conclusions stand without it.",
                  row + 1, study.is_mixed() ? "an estimate or its group's effect" : "an estimate",
                  std::sqrt(found(kCook, row))) +
          (strongest != row ? decides : ""),
      exam.call("residuals")};
}

}  // namespace linkfit
