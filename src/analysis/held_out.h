#pragma once

// Cross-validation: each fold's rows, scored by the model of all the others.

#include <vector>

#include "analysis/scoring.h"
#include "analysis/study.h"
#include "linkfit/analysis.h"
#include "model/fold_data.h"

namespace linkfit {

struct HeldFold : Fold {
  Scorecard card{};
  Labels classes{};  ///< those that the fold's model has, if they were wanted with the fits
  UnseenRows unseen{};
};

struct HeldOut {
  /// The study's own model only says which rows take part.
  HeldOut(const Study& study, const ValidateOptions& options);

  /// Those of all the folds, in order.
  [[nodiscard]] std::vector<Forecast> forecasts() const;

  std::string group;  ///< the column that the folds follow, if any
  std::vector<HeldFold> folds;
  std::vector<Note> notes;
};

}  // namespace linkfit
