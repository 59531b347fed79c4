#pragma once

#include "analysis/study.h"
#include "linkfit/advice.h"

namespace linkfit {

/// `explain` of a model that is already fitted.
Result explain(const Study& study, const ExplainOptions& options);

}  // namespace linkfit
