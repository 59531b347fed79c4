#pragma once

#include "pass/block.h"

namespace linkfit {

/// The variance, for each row of a block, of a weighted sum of its predictors: z'Cz, where C is the
/// covariance in solver coordinates and z holds predictor k's columns times `weights[k]`.
void row_variances(const Block& block, const BlockMatrix& covariance, Predictors weights,
                   double* variances);

}  // namespace linkfit
