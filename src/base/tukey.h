#pragma once

namespace linkfit {

/// The chance that some pair of `means` independent normal estimates differs by more than `t`
/// standard errors of a difference, with the variance estimated on `df` degrees of freedom (which
/// may be infinite). That is the upper tail of the studentized range at t sqrt(2).
double tukey_upper_tail(double t, double means, double df);

/// The `t` at which that chance is `tail`.
double tukey_multiple(double tail, double means, double df);

}  // namespace linkfit
