#pragma once

#include "analysis/study.h"
#include "linkfit/figure.h"

namespace linkfit {

/// `plot` of a model that is already fitted.
Figure plot(const Study& study, const PlotOptions& options);

}  // namespace linkfit
