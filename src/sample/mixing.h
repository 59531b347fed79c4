#pragma once

#include <limits>
#include <span>
#include <vector>

#include "pass/block_matrix.h"

namespace linkfit {

/// The quantile of type 7 (R's default) of values in rising order.
double sorted_quantile(std::span<const double> sorted, double p);

/// What the draws of one parameter say about it, and how well its chains have mixed.
struct Mixing {
  static constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

  double mean = kUnknown;
  double sd = kUnknown;
  double rhat = kUnknown;  ///< the greater of the bulk's and the folded draws'
  double ess_bulk = kUnknown;
  double ess_tail = kUnknown;  ///< the lesser of the 5% and 95% quantiles'
  double mcse_mean = kUnknown;
  double mcse_sd = kUnknown;
  std::vector<double> sorted;  ///< all the draws; empty if any is not finite

  [[nodiscard]] double quantile(double p) const { return sorted_quantile(sorted, p); }
};

/// The rank-normalised diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), on
/// chains split in halves. One gauge serves all parameters of a run, from any number of threads.
class MixingGauge {
 public:
  MixingGauge(Index draws, Index chains);

  /// `draws` has the gauge's size, with a column for each chain. The diagnostics are NaN if it is
  /// constant, is not finite, or has fewer than 4 rows.
  [[nodiscard]] Mixing measure(const Eigen::Ref<const Matrix>& draws) const;

 private:
  std::vector<double> scores_;  ///< normal scores of the ranks 1, 1.5, 2, ...
};

}  // namespace linkfit
