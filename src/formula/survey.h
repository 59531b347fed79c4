#pragma once

// Batches into frames, in two steps. The survey computes the numbers, decides which rows are kept
// and sees which values the factors take. Once the levels are known, the factors are encoded.

#include <cstdint>
#include <span>
#include <vector>

#include "base/wire.h"
#include "formula/plan.h"
#include "formula/reader.h"

namespace linkfit::formula {

/// What is done with one variable.
enum class Care : std::uint8_t {
  check,  ///< read in full
  trust,  ///< a viewed column of numbers that is taken to be finite
  skip,   ///< not in the data, as the response is not in prediction
};

/// What surveys of the fitted data have found so far.
struct Census {
  struct Findings {
    bool missing = false;    ///< in a row that the filter let through
    bool irregular = false;  ///< a value that is not finite, in any row
    /// A factor's values in the rows that are kept. It stops growing past `kMostColumns`.
    KeyMap keys;
  };
  RowCounts rows;
  std::vector<Findings> variables;
};

void carry(Wire& wire, Census& census);
/// Adds the census of other rows.
void merge(Census& total, const Census& part);

struct SurveyOptions {
  std::span<const Care> care;  ///< for each variable
  bool filter = false;         ///< whether the plan's `where` applies
  RowMask only{};
  Census* census = nullptr;
};

/// A frame for each batch, with factors still to be encoded. Refuses a kept row with a value that
/// cannot be fitted.
std::vector<Frame> survey(const Plan& plan, const Stretch& stretch, const SurveyOptions& options);

/// Completes the frames' factors. Refuses a kept row with a value that has no level, unless the
/// levels were `learnt_here` or `use` has a policy for it.
void encode_factors(const Plan& plan, const Stretch& stretch, std::span<const Care> care,
                    bool learnt_here, std::span<Frame> frames, const Use& use = {});

}  // namespace linkfit::formula
