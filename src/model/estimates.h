#pragma once

#include "linkfit/model.h"
#include "solve/maximise.h"

namespace linkfit {

/// The coefficients with their tests, and the measures of fit. It has no notes yet.
Estimates estimates_of(const Problem& problem, Maximum& maximum);

}  // namespace linkfit
