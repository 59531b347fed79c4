#pragma once

#include <optional>
#include <vector>

#include "linkfit/path.h"
#include "model/state.h"
#include "path/trace.h"

namespace linkfit {

/// All that a `Path` is.
struct PathState {
  [[nodiscard]] const net::Minimum& minimum(std::size_t step) const {
    return trace.minima[places[step]];
  }

  ModelState blank;  ///< what its models share
  net::Trace trace;
  PathOptions options{};
  std::vector<PathStep> steps{};
  std::vector<std::size_t> places{};  ///< of each step's minimum in the trace
  std::vector<Note> notes{};

  /// The steps that the folds point to.
  struct Choice {
    std::size_t least;
    std::size_t within_error;
  };
  std::optional<Choice> choice{};
};

}  // namespace linkfit
