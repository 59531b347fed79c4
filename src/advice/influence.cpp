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

Finding check_influence(const Examination& exam) {
  constexpr double kFar = 30;
  const Study& study = exam.study;
  const Family& family = study.family();
  const double dispersion = study.estimates().dispersion;
  const double df = study.estimates().df_residual;
  if (df < 3) return Finding::idle("influence", "With so few rows, each one decides the fit.");
  const bool continuous = family.traits().support.type == Support::Type::continuous;
  const auto rows = static_cast<Index>(study.fitting().learnt.frames.kept().size());
  enum : std::uint8_t { kCopies, kPull, kDistance, kCook };
  Eigen::Array4Xd found = Eigen::Array4Xd::Zero(4, rows);
  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    write_scores(family, block);
    const Vector leverages = row_leverages(block, family, study.maximum().covariance);
    Vector moves(block.rows());
    row_variances(block, study.maximum().covariance, {block.terms().score(0), Block::stride()}, moves.data());
    std::vector<double> eta(family.size());
    for (Index i = 0; i < leverages.size(); ++i) {
      const double rest = 1 - leverages[i];
      if (!(rest > 1e-6 && leverages[i] > 0)) continue;
      for (std::size_t k = 0; k < eta.size(); ++k) eta[k] = block.eta()[k][i];
      // Of a range of places, the least surprising. Without a distribution, the deviance's root serves.
      const Place place = place_of(family, block, i, eta, dispersion);
      double z = normal_quantile(std::clamp(0.5, std::min(place.low, place.high), place.high));
      if (std::isnan(place.low) || std::isinf(z)) z = family.traits().has_deviance ? std::sqrt(std::max(-2 * block.terms().value[i] / (block.freq(i) * dispersion), 0.0)) : (std::isinf(z) ? kFar : 0);
      double square = z * z / rest;
      // The row has swollen the spread that it is judged by. This undoes that, and takes t to z.
      if (continuous) square = square < df ? std::min(-(df - 1.5) * std::log1p(-square / df), kFar * kFar) : kFar * kFar;
      const double pull = leverages[i] / rest;
      found.col(static_cast<Index>(block.source_row(i))) << block.freq(i), pull, square * pull, moves[i] / std::pow(block.freq(i) * rest, 2) / dispersion;
    }
  });
  Index row = 0;
  const double largest = found.row(kDistance).maxCoeff(&row);
  double log_none = 0;
  for (Index other = 0; other < rows; ++other) {
    if (largest < kFar * kFar * 2 * found(kPull, other))
      log_none += found(kCopies, other) * std::log1p(-2 * normal_cdf(-std::sqrt(largest / found(kPull, other))));
  }
  return {"influence", found(kCook, row) / study.maximum().rank(), largest > 0 ? -std::expm1(log_none) : 1, kUndefined,
          "No row pulls on the fit more than one of so many would by chance.",
          fmt::format("Row {} is far from its fit and pulls on it: without it, an estimate could move by {:.2g} standard errors. See whether it is a slip, "
                      "and whether the conclusions stand without it.", row + 1, std::sqrt(found(kCook, row))),
          exam.call("residuals")};
}

}  // namespace linkfit
