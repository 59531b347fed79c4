#pragma once

#include <string>
#include <vector>

#include "analysis/study.h"
#include "linkfit/analysis.h"

namespace linkfit {

/// The log-likelihood over a grid of some coefficients, with the others at their best.
struct Surface {
  struct Axis {
    std::string term;
    int column;
    double estimate;
    std::vector<double> values{};
  };

  std::vector<Axis> axes;
  std::vector<double> heights;  ///< the first axis varies fastest; NaN where there is no fit
  double greatest;              ///< at the estimates
};

Surface surface_of(const Study& study, const std::vector<GridAxis>& grids);

/// The first coefficients, without the intercept if there are enough others.
std::vector<std::string> default_terms(const Study& study, std::size_t most);

/// Four errors each way in 20 to 50 round steps. An infinite estimate gets the range over which its
/// likelihood levels off.
GridAxis default_grid(const Study& study, const std::string& term);

}  // namespace linkfit
