#pragma once

#include <functional>

#include "pass/evaluator.h"

namespace linkfit {

struct Maximum;
struct Refit;

/// What is to be maximised. The rows are behind `data`.
struct Problem {
  Evaluator& data;
  const Shape& shape;
  const Family& family;
  const ResponseSummary& response;
  double rows;  ///< that a pass visits
  /// The share of log|X'WX| that is added to the likelihood; see penalty.h.
  double penalty = 0;
  /// Where random effects are to be integrated out, this does what `refit` is asked.
  const std::function<Maximum(const Refit&)>* mixed = nullptr;

  /// The same problem through another evaluator.
  [[nodiscard]] Problem through(Evaluator& other) const {
    return {other, shape, family, response, rows, penalty};
  }
};

}  // namespace linkfit
