#pragma once

// Functions in SQL, to about a double's precision, from the few that all the databases share. Each
// is NULL outside its domain, and infinite at its poles.

#include "base/sql.h"

namespace linkfit::sql {

/// A function that the databases have under this name, for an argument in its domain.
Sql call(const std::string& name, const Sql& x, double (*on_constant)(double));

Sql abs(const Sql& x);
Sql floor(const Sql& x);
/// These two are NULL if either argument is.
Sql least(const Sql& a, const Sql& b);
Sql greatest(const Sql& a, const Sql& b);
/// Of values that are not NULL.
Sql greatest(std::vector<Sql> values);
/// Infinite where b is 0 and a is not.
Sql ratio(const Sql& a, const Sql& b);

Sql exp(const Sql& x);
Sql expm1(const Sql& x);
Sql log(const Sql& x);
Sql log1p(const Sql& x);
Sql sqrt(const Sql& x);
Sql pow(const Sql& a, const Sql& b);
Sql sin(const Sql& x);
Sql atan2(const Sql& y, const Sql& x);

Sql logistic(const Sql& x);
Sql normal_cdf(const Sql& x);
/// The log of the absolute value.
Sql log_gamma(const Sql& x);
/// What Stirling's formula lacks: log gamma(x) - (x - 1/2) log x + x - log sqrt(2 pi), for x > 0.
Sql stirling_error(const Sql& x);

}  // namespace linkfit::sql
