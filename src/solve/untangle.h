#pragma once

// Thousands of separated levels would make one dense cone (see cone.h) if a few rows joined them
// all. These steps take them apart first, and leave the verdict as it is.

#include <utility>
#include <vector>

#include "pass/basis.h"

namespace linkfit {

/// As in `Sums::margins`.
using OpenMargins = std::vector<std::pair<SparseVector, double>>;

/// A level whose rows are all set aside is a direction of its own, so any other direction may give
/// it any value. One that moves all a factor's other levels alike, as the first level's does, takes
/// it along, and so leaves that level's rows alone.
void take_along_free_levels(const Shape& shape, const Basis& basis,
                            std::vector<SparseVector>& directions);

/// If all but one of a margin's moves can only lower it, that one must raise it. A direction that
/// must so go both ways is zero. It leaves the margins, and gets two of its own that say so.
void pin_opposed(std::size_t directions, OpenMargins& margins);

/// A direction whose margins all rise one way can outrun whatever else moves them, so they bind no
/// other direction. If it has only absorbed levels, nobody asks whether it has to run off, and it
/// gets one margin of its own in their place. That may free others in turn. Returns the margins
/// taken out, each with that direction's move first, the last to be taken first.
OpenMargins take_outrun(const Shape& shape, const std::vector<SparseVector>& directions,
                        OpenMargins& margins);

/// A margin says nothing new if each direction in it raises a margin of its own the same way, as
/// in a row of two separated levels.
void drop_implied(std::size_t directions, OpenMargins& margins);

}  // namespace linkfit
