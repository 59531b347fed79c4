#pragma once

// Whether one model is a special case of another, which is what a likelihood-ratio test needs.

#include "analysis/study.h"
#include "family/registry.h"

namespace linkfit {

/// A model, with its rows if they are at hand.
struct Candidate {
  const ModelState* model;
  const Study* study = nullptr;
};

/// The terms of the formulas decide. With rows at hand, so do the columns, which show that a line
/// is a special case of a spline.
Nesting nesting_of(const Candidate& special, const Candidate& general);

}  // namespace linkfit
