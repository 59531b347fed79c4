#pragma once

#include "pass/block.h"

namespace linkfit {

/// The variance, for each row of a block, of a weighted sum of its predictors: z'Cz, where C is the
/// covariance in solver coordinates and z holds predictor k's columns times `weights[k]`.
void row_variances(const Block& block, const BlockMatrix& covariance, Predictors weights,
                   double* variances);

/// Each row's leverage, the trace of WC over the predictors of the main formula, where W is the
/// information in the block's row terms. A row's copies under a frequency share it.
Vector row_leverages(const Block& block, const Family& family, const BlockMatrix& covariance);

}  // namespace linkfit
