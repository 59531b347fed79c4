#pragma once

#include <vector>

#include "formula/design.h"
#include "linkfit/model.h"
#include "solve/maximise.h"

namespace linkfit {

/// What the reader of a fit should know about it.
std::vector<Note> notes_on(const Spec& spec, const Problem& problem, Maximum& maximum,
                           const LearntDesign& learnt, const Estimates& estimates);
/// Those that are about the rows and columns alone.
std::vector<Note> notes_on_rows(const Spec& spec, const Problem& problem, Maximum& maximum,
                                const RowCounts& rows);

/// On columns of a data frame that a stray cell has turned from numbers into text.
std::vector<Note> notes_on_levels(const LearntDesign& learnt);

}  // namespace linkfit
