#include "base/sql_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/probability.h"

namespace linkfit::sql {
namespace {

using std::numbers::pi;

/// PostgreSQL raises an error where exp or power overflows or underflows.
constexpr double kLeastExponent = -700;
constexpr double kMostExponent = 709.78;

Sql only_where(const Sql& condition, const Sql& x) { return choose({{condition, x}}); }

Sql log_of_positive(const Sql& x) {
  return call("ln", only_where(x > 0, x), [](double own) { return std::log(own); });
}

/// Stirling's series is exact to rounding from here on.
constexpr int kLargeGamma = 12;

Sql stirling_series(const Sql& x) {
  const Sql inverse = 1 / x;
  const Sql squared = inverse * inverse;
  Sql series = 1.0 / 156;
  for (const double term :
       {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12})
    series = (series * squared) + term;
  return series * inverse;
}

Sql stirling_formula(const Sql& x) {
  return ((x - 0.5) * log_of_positive(x)) - x + (std::log(2 * pi) / 2);
}

/// A small x is first raised, by gamma(x + n) = gamma(x) x (x + 1) ... (x + n - 1).
Sql log_gamma_of_positive(const Sql& x) {
  const Sql small = least(x, kLargeGamma);
  Sql product = small;
  for (int k = 1; k < kLargeGamma; ++k) product = product * (small + k);
  const Sql large = choose({{x < kLargeGamma, x + kLargeGamma}}, x);
  return stirling_formula(large) + stirling_series(least(large, 1e20)) -
         choose({{x < kLargeGamma, log_of_positive(product)}}, 0);
}

}  // namespace

Sql call(const std::string& name, const Sql& x, double (*on_constant)(double)) {
  return x.constant() ? Sql(on_constant(*x.constant())) : Sql(name + "(@0)", {x});
}

Sql abs(const Sql& x) {
  return call("abs", x, [](double own) { return std::abs(own); });
}

Sql floor(const Sql& x) {
  return call("floor", x, [](double own) { return std::floor(own); });
}

Sql least(const Sql& a, const Sql& b) { return choose({{a <= b, a}, {b < a, b}}); }
Sql greatest(const Sql& a, const Sql& b) { return choose({{a >= b, a}, {b > a, b}}); }

Sql greatest(std::vector<Sql> values) {
  if (values.size() == 1) return values[0];
  std::string list = "(@0";
  for (std::size_t i = 1; i < values.size(); ++i) list += ", @" + std::to_string(i);
  list += ')';
  return {Patterns{"greatest" + list, "max" + list, "greatest" + list}, std::move(values)};
}

Sql ratio(const Sql& a, const Sql& b) {
  if (b.constant().value_or(0) != 0) return a / b;
  return choose({{unequal(b, 0), a / b},
                 {equal(b, 0), choose({{a > 0, kInfinity}, {a < 0, -kInfinity}})}})
      .unbounded(a / b);
}

Sql exp(const Sql& x) {
  if (x.constant()) return std::exp(*x.constant());
  return Sql(Patterns{"CASE WHEN @0 < @1 THEN 0 WHEN @0 > @2 THEN @3 ELSE exp(@0) END", "exp(@0)",
                      "exp(@0)"},
             {x, kLeastExponent, kMostExponent, kInfinity});
}

/// Near 0 it is 2 t / (1 - t), with t = tanh(x / 2).
Sql expm1(const Sql& x) {
  const Sql t = call("tanh", x / 2, [](double own) { return std::tanh(own); });
  return choose({{abs(x) < 1, 2 * t / (1 - t)}}, exp(x) - 1);
}

Sql log(const Sql& x) {
  const Sql above_zero = log_of_positive(x);
  return choose({{equal(x, 0), -kInfinity}}, above_zero).unbounded(above_zero);
}

/// Near 0 it is 2 atanh(x / (2 + x)).
Sql log1p(const Sql& x) {
  const Sql small = only_where(abs(x) < 0.5, x);
  const Sql half = call("atanh", small / (2 + small), [](double own) { return std::atanh(own); });
  return choose({{abs(x) < 0.5, 2 * half}}, log(1 + x));
}

Sql sqrt(const Sql& x) {
  return call("sqrt", only_where(x >= 0, x), [](double own) { return std::sqrt(own); });
}

Sql pow(const Sql& a, const Sql& b) {
  if (a.constant() && b.constant()) return std::pow(*a.constant(), *b.constant());
  if (b.constant() == 2) return a * a;
  const Sql base = only_where(any_of({equal(b, floor(b)), a >= 0}), a);
  const Sql exponent = b * log(abs(base));
  const Sql odd = all_of({unequal(b, 2 * floor(b / 2)), a < 0});
  const Sql power(
      Patterns{"CASE WHEN @2 < @3 THEN 0 WHEN @2 > @4 THEN @5 ELSE power(@0, @1) END",
               "power(@0, @1)", "power(@0, @1)"},
      {base, b, exponent, kLeastExponent, kMostExponent, choose({{odd, -kInfinity}}, kInfinity)});
  return choose({{any_of({equal(b, 0), equal(a, 1)}), 1}}, power);
}

Sql sin(const Sql& x) {
  return call("sin", finite(x), [](double own) { return std::sin(own); });
}

Sql atan2(const Sql& y, const Sql& x) {
  if (y.constant() && x.constant()) return std::atan2(*y.constant(), *x.constant());
  return {"atan2(@0, @1)", {y, x}};
}

Sql logistic(const Sql& x) {
  if (x.constant()) return 1 / (1 + exp(-x));
  return {"(1 / (1 + @0))", {exp(-x)}};
}

/// The midpoint rule with step h on erfc(z) = (2z / pi) exp(-z^2) times the integral over t > 0 of
/// exp(-t^2) / (z^2 + t^2). Its error is exp(-pi^2 / h^2), once the pole at t = iz is allowed for
/// by 2 / (1 + exp(2 pi z / h)) where z < pi / h.
Sql normal_cdf(const Sql& x) {
  constexpr double kStep = 0.5;
  constexpr int kNodes = 13;
  constexpr double kNothingBeyond = 26.4;
  const Sql z = least(abs(x) / std::numbers::sqrt2, kNothingBeyond);
  const Sql squared = z * z;
  std::vector<Sql> terms;
  for (int k = 0; k < kNodes; ++k) {
    const double t = (k + 0.5) * kStep;
    terms.push_back(kStep / pi * std::exp(-t * t) / (squared + (t * t)));
  }
  const Sql tail = (z * exp(-squared) * sum(std::move(terms))) +
                   choose({{z < pi / kStep, logistic(-2 * pi / kStep * z)}}, 0);
  return choose({{x >= 0, 1 - tail}, {equal(z, kNothingBeyond), 0}}, tail);
}

/// Below 0, gamma(x) gamma(1 - x) = pi / sin(pi x).
Sql log_gamma(const Sql& x) {
  const Sql mirrored = log_gamma_of_positive(choose({{x > 0, x}}, 1 - x));
  return choose({{x > 0, mirrored}},
                std::log(pi) - log(abs(sin(pi * (x - floor(x + 0.5))))) - mirrored);
}

Sql stirling_error(const Sql& x) {
  return choose({{x < kLargeGamma, log_gamma_of_positive(x) - stirling_formula(x)}},
                stirling_series(least(greatest(x, kLargeGamma), 1e20)));
}

}  // namespace linkfit::sql
