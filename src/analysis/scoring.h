#pragma once

// How near a model's predictions come to the responses of some rows.

#include <cstddef>
#include <span>
#include <vector>

#include "model/fitting.h"
#include "model/rows.h"

namespace linkfit {

/// A row's prediction beside what happened. For classes, the amount is whether the likeliest was
/// the right one.
struct Forecast {
  double rate = kUndefined;  ///< the predicted amount for a unit of size
  double size = 0;           ///< the weight times the frequency and the exposure
  double amount = 0;         ///< the response times the weight and the frequency
  double times = 0;          ///< the frequency
};

/// Sums over rows.
struct Losses {
  double count = 0;
  double weight = 0;
  double deviance = 0;
  double log_lik = 0;
  double squares = 0;  ///< of the errors; for chances, of those in each trial
  double hits = 0;     ///< the weight of the rows whose class was the likeliest

  Losses& operator+=(const Losses& more);
};

struct Scorecard {
  Losses losses{};
  std::vector<Forecast> forecasts{};  ///< for each row; undefined where there is no prediction
  std::vector<double> fits{};         ///< each row's mean or likeliest class, if they were wanted
  RowTally tally{};
};

/// Scores a fitting's model on frames that have the response. Their kept rows are among the
/// source's `rows`, which rise.
Scorecard score_rows(const Fitting& fitting, const ModelState& model, const Frames& frames,
                     std::span<const std::size_t> rows, bool with_fits);

/// Drops the forecasts that are undefined, and puts the others in the order of their rates.
void put_in_order(std::vector<Forecast>& forecasts);

/// For forecasts in order: the chance that a unit of amount has a higher rate than a unit of size,
/// with half for a tie. With `against_rest`, only the size that is not amount counts. NaN if there
/// is none of either.
double concordance(std::span<const Forecast> forecasts, bool against_rest);

}  // namespace linkfit
