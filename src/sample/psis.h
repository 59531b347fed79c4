#pragma once

#include <span>
#include <vector>

namespace linkfit {

/// How well a model predicts one observation.
struct LeftOut {
  double elpd_loo;  ///< the log predictive density, had the observation been left out
  double lpd;       ///< the same with it left in
  /// Above 0.7, `elpd_loo` is not reliable. It is infinite if the tail has too few distinct draws
  /// to fit, and 0 if the likelihood is the same under every draw.
  double pareto_k;
};

/// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), with the
/// draws taken as independent. It keeps its workspace, so each thread needs its own.
class ParetoSmoother {
 public:
  /// From the observation's log-likelihood under each draw. NaN in gives NaN out.
  LeftOut leave_out(std::span<const double> log_likelihoods);

 private:
  std::vector<double> ratios_;
  std::vector<double> excesses_;
};

}  // namespace linkfit
