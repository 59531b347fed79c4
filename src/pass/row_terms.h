#pragma once

#include "pass/block.h"
#include "pass/evaluator.h"

namespace linkfit {

/// Writes the block's row terms from its predictors and response, for every kind of `Terms` but
/// `pinned`.
void write_row_terms(const Family& family, const Request& request, Block& block);

/// Loads the response, and writes the likelihood's terms with the information to report.
void write_scores(const Family& family, Block& block);

/// Sets all the block's row terms to zero.
void clear_row_terms(Block& block);

}  // namespace linkfit
