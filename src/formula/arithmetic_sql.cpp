// The kernels of arithmetic.cpp in SQL.

#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "base/probability.h"
#include "base/sql_math.h"
#include "formula/design_sql.h"

namespace linkfit::formula {
namespace {

using In = const Sql&;

Sql built_in(const std::string& name, In x) { return {name + "(@0)", {x}}; }
Sql within(In x, double low, double high) {
  return sql::choose({{sql::all_of({x >= low, x <= high}), x}});
}
Sql is_odd(In whole) { return unequal(whole, 2 * floor(whole / 2)); }
Sql nearest(In x) { return floor(x + 0.5); }
Sql first_present(In a, In b) { return {"coalesce(@0, @1)", {a, b}}; }

/// PostgreSQL has no remainder of doubles. With b cut in two halves, their products with a quotient
/// below 2^26 are exact, and so is what is left of a.
Sql remainder_of(In a, In b) {
  const Sql spread = b * (0x1p27 + 1);
  const Sql high = spread - (spread - b);
  const Sql times = floor(a / b);
  const Sql low = b - high;
  const Sql rest = a - (times * high) - (low.constant() == 0 ? low : times * low);
  return sql::choose({{rest / b < 0, rest + b}}, rest);
}

/// It is exact at the whole powers of the base, where `floor` would show a slip.
Sql logarithm_to(In x, In base) {
  const Sql power = ratio(log(x), log(base));
  const Sql whole = nearest(finite(power));
  return sql::choose({{equal(pow(base, whole), x), whole}}, power);
}

/// From a number to units of 10^-digits, and back.
struct Decimals {
  explicit Decimals(In own) : digits(own), unit(pow(10, abs(own))) {}
  [[nodiscard]] Sql scale(In x) const { return sql::choose({{digits < 0, x / unit}}, x * unit); }
  [[nodiscard]] Sql unscale(In x) const { return sql::choose({{digits < 0, x * unit}}, x / unit); }
  Sql digits;
  Sql unit;
};

Sql rounded(In x, In digits) {
  const Decimals decimals(nearest(digits));
  const Sql scaled = decimals.scale(x);
  const Sql whole = floor(scaled);
  const Sql below = decimals.unscale(whole);
  const Sql above = decimals.unscale(-floor(-scaled));
  const Sql under = x - below;
  const Sql over = above - x;
  return sql::choose({{abs(scaled) >= 0x1p52, x},
                      {under < over, below},
                      {sql::any_of({under > over, is_odd(whole)}), above}},
                     below);
}

Sql with_digits(In x, In digits) {
  const Decimals decimals(greatest(nearest(digits), 1) - 1 -
                          floor(finite(logarithm_to(abs(x), 10))));
  const Sql scaled = decimals.scale(x);
  const Sql whole = nearest(scaled);
  const Sql even = whole - indicator(sql::all_of({equal(whole - scaled, 0.5), is_odd(whole)}));
  return first_present(decimals.unscale(even), x);
}

/// A whole number has a whole factorial, while a double can hold its digits.
Sql gamma_of(In x) {
  const Sql size = exp(log_gamma(x));
  const Sql whole = equal(x, floor(x));
  return sql::choose({{sql::all_of({whole, x <= 0}), kMissing},
                      {sql::all_of({whole, x < 17}), nearest(size)},
                      {sql::all_of({x < 0, is_odd(floor(x))}), -size}},
                     size);
}

struct KernelForm {
  std::string_view name;
  Sql (*form)(In, In);
};

constexpr auto kKernelForms = std::to_array<KernelForm>({
    {"abs", [](In x, In) { return abs(x); }},
    {"sign", [](In x, In) { return indicator(x > 0) - indicator(x < 0); }},
    {"sqrt", [](In x, In) { return sqrt(x); }},
    {"exp", [](In x, In) { return exp(x); }},
    {"expm1", [](In x, In) { return expm1(x); }},
    {"log", [](In x, In) { return log(x); }},
    {"log2", [](In x, In) { return logarithm_to(x, 2); }},
    {"log10", [](In x, In) { return logarithm_to(x, 10); }},
    {"logb", logarithm_to},
    {"log1p", [](In x, In) { return log1p(x); }},
    {"floor", [](In x, In) { return floor(x); }},
    {"ceiling", [](In x, In) { return built_in("ceil", x); }},
    {"trunc", [](In x, In) { return built_in("trunc", x); }},
    {"sin", [](In x, In) { return sin(x); }},
    {"cos", [](In x, In) { return built_in("cos", finite(x)); }},
    {"tan", [](In x, In) { return built_in("tan", finite(x)); }},
    {"asin", [](In x, In) { return built_in("asin", within(x, -1, 1)); }},
    {"acos", [](In x, In) { return built_in("acos", within(x, -1, 1)); }},
    {"atan", [](In x, In) { return built_in("atan", x); }},
    {"sinh", [](In x, In) { return built_in("sinh", x).unbounded(); }},
    {"cosh", [](In x, In) { return built_in("cosh", x).unbounded(); }},
    {"tanh", [](In x, In) { return built_in("tanh", x); }},
    {"asinh", [](In x, In) { return built_in("asinh", x); }},
    {"acosh", [](In x, In) { return built_in("acosh", sql::choose({{x >= 1, x}})); }},
    {"atanh", [](In x, In) { return built_in("atanh", within(x, -1, 1)).unbounded(); }},
    {"gamma", [](In x, In) { return gamma_of(x); }},
    {"lgamma", [](In x, In) { return log_gamma(x); }},
    {"plogis", [](In x, In) { return logistic(x); }},
    {"qlogis", [](In p, In) { return log(ratio(p, 1 - p)); }},
    {"pnorm", [](In x, In) { return sql::normal_cdf(x); }},
    {"negate", [](In x, In) { return -x; }},
    {"!", [](In x, In) { return indicator(!truth(x)); }},
    {"is.na", [](In x, In) { return indicator(!is_present(x)); }},
    {"+", [](In a, In b) { return a + b; }},
    {"-", [](In a, In b) { return a - b; }},
    {"*", [](In a, In b) { return a * b; }},
    {"/", sql::ratio},
    {"^", sql::pow},
    {"%%", remainder_of},
    {"%/%", [](In a, In b) { return nearest((a - remainder_of(a, b)) / b); }},
    {"==", [](In a, In b) { return indicator(equal(a, b)); }},
    {"!=", [](In a, In b) { return indicator(unequal(a, b)); }},
    {"<", [](In a, In b) { return indicator(a < b); }},
    {"<=", [](In a, In b) { return indicator(a <= b); }},
    {">", [](In a, In b) { return indicator(a > b); }},
    {">=", [](In a, In b) { return indicator(a >= b); }},
    {"&", [](In a, In b) { return indicator(sql::all_of({truth(a), truth(b)})); }},
    {"|", [](In a, In b) { return indicator(sql::any_of({truth(a), truth(b)})); }},
    {"pmin", sql::least},
    {"pmax", [](In a, In b) { return greatest(a, b); }},
    {"fmin", [](In a, In b) { return sql::choose({{b < a, b}}, first_present(a, b)); }},
    {"fmax", [](In a, In b) { return sql::choose({{b > a, b}}, first_present(a, b)); }},
    {"atan2", sql::atan2},
    {"round", rounded},
    {"signif", with_digits},
});

}  // namespace

Sql kernel_in_sql(Kernel kernel, const Sql& a, const Sql& b) {
  for (const auto& [name, form] : kKernelForms) {
    if (kernel_named(name) == kernel) return form(a, b);
  }
  throw std::logic_error("a kernel has no form in SQL");
}

}  // namespace linkfit::formula
