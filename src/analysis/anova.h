#pragma once

#include "analysis/study.h"

namespace linkfit {

/// `anova` of type 2 with its usual test, of a model that is already fitted.
Result anova_of_type_2(const Study& study);

}  // namespace linkfit
