#pragma once

// Distribution functions, one value at a time. NaN in gives NaN out.

#include <limits>
#include <vector>

namespace linkfit {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

double normal_cdf(double z);
double normal_quantile(double p);

/// P(|T| > |t|) for Student's t; the normal if `df` is infinite.
double two_sided_p(double t, double df);
double t_quantile(double p, double df);
double f_upper_tail(double f, double df1, double df2);
/// P(X > x) for chi-square; on 0 degrees of freedom, X is 0.
double chi_square_upper_tail(double x, double df);

/// The gamma distribution of scale 1.
double gamma_cdf(double x, double shape);
double gamma_upper_tail(double x, double shape);
double gamma_quantile(double p, double shape);
double beta_cdf(double x, double a, double b);
double beta_upper_tail(double x, double a, double b);

double log_gamma(double x);

/// Adjusts p-values, none of them NaN, for their number by Holm's method.
void adjust_by_holm(std::vector<double*> p_values);
/// The same by Benjamini and Hochberg's, which holds the share of false discoveries.
void adjust_for_discoveries(std::vector<double*> p_values);

}  // namespace linkfit
