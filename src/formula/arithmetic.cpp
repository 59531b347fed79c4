#include "formula/arithmetic.h"

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include "formula/scans.h"

namespace linkfit::formula {
namespace {

/// std::pow gives these ones for a quiet NaN, but not for R's NA.
double power_of(double base, double exponent) {
  return base == 1 || exponent == 0 ? 1 : std::pow(base, exponent);
}

template <class F>
constexpr NamedKernel unary(std::string_view name, F /*function*/) {
  return {name, [](const double* a, const double*, double* __restrict out, std::size_t count) {
            for (std::size_t i = 0; i < count; ++i) out[i] = F{}(a[i]);
          }};
}

template <class F>
constexpr NamedKernel binary(std::string_view name, F /*function*/) {
  return {name, [](const double* a, const double* b, double* __restrict out, std::size_t count) {
            for (std::size_t i = 0; i < count; ++i) out[i] = F{}(a[i], b[i]);
          }};
}

/// For a function that would otherwise lose a NaN.
template <class F>
constexpr NamedKernel strict(std::string_view name, F /*function*/) {
  return binary(name, [](double a, double b) {
    return std::isunordered(a, b) ? kMissing : static_cast<double>(F{}(a, b));
  });
}

/// With the sign of the divisor.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double quotient(double a, double b) {
  const double rest = modulo(a, b);
  return std::isfinite(rest) ? std::round((a - rest) / b) : std::floor(a / b);
}

/// The nearer of the two decimals around x as doubles, and the even one if they are as near.
double round_to(double x, double digits) {
  if (std::isnan(digits)) return digits;
  const double unit = std::pow(10.0, std::abs(std::round(digits)));
  const double scaled = digits < 0 ? x / unit : x * unit;
  if (!(std::abs(scaled) < 0x1p52)) return x;
  const auto unscale = [&](double whole) { return digits < 0 ? whole * unit : whole / unit; };
  const double below = unscale(std::floor(scaled));
  const double above = unscale(std::ceil(scaled));
  if (x - below == above - x) return std::fmod(std::floor(scaled), 2) == 0 ? below : above;
  return x - below < above - x ? below : above;
}

double significant(double x, double digits) {
  if (x == 0 || !std::isfinite(x)) return x;
  const double decimals =
      std::max(std::round(digits), 1.0) - 1 - std::floor(std::log10(std::abs(x)));
  const double unit = std::pow(10.0, std::abs(decimals));
  if (!std::isfinite(unit)) return std::isnan(digits) ? digits : x;
  return decimals < 0 ? std::nearbyint(x / unit) * unit : std::nearbyint(x * unit) / unit;
}

/// std::lgamma writes a global, which threads must not share.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double log_to_base(double x, double base) {
  if (base == 10) return std::log10(x);
  return base == 2 ? std::log2(x) : std::log(x) / std::log(base);
}

bool is_true(double x) { return x != 0 && !std::isnan(x); }

constexpr std::array kUnary{
    unary("abs", [](double x) { return std::abs(x); }),
    unary("sign", [](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); }),
    unary("sqrt", [](double x) { return std::sqrt(x); }),
    unary("exp", [](double x) { return std::exp(x); }),
    unary("expm1", [](double x) { return std::expm1(x); }),
    unary("log2", [](double x) { return std::log2(x); }),
    unary("log10", [](double x) { return std::log10(x); }),
    unary("log1p", [](double x) { return std::log1p(x); }),
    unary("floor", [](double x) { return std::floor(x); }),
    unary("ceiling", [](double x) { return std::ceil(x); }),
    unary("trunc", [](double x) { return std::trunc(x); }),
    unary("sin", [](double x) { return std::sin(x); }),
    unary("cos", [](double x) { return std::cos(x); }),
    unary("tan", [](double x) { return std::tan(x); }),
    unary("asin", [](double x) { return std::asin(x); }),
    unary("acos", [](double x) { return std::acos(x); }),
    unary("atan", [](double x) { return std::atan(x); }),
    unary("sinh", [](double x) { return std::sinh(x); }),
    unary("cosh", [](double x) { return std::cosh(x); }),
    unary("tanh", [](double x) { return std::tanh(x); }),
    unary("asinh", [](double x) { return std::asinh(x); }),
    unary("acosh", [](double x) { return std::acosh(x); }),
    unary("atanh", [](double x) { return std::atanh(x); }),
    unary("gamma", [](double x) { return std::tgamma(x); }),
    unary("lgamma", [](double x) { return log_gamma(x); }),
    unary("plogis", [](double x) { return 1 / (1 + std::exp(-x)); }),
    unary("qlogis", [](double p) { return std::log(p / (1 - p)); }),
    unary("pnorm", [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }),
};

constexpr std::array kOthers{
    NamedKernel{"log", [](const double* a, const double*, double* out,
                          std::size_t count) { logarithms(a, out, count); }},
    unary("negate", std::negate{}),
    unary("!", [](double x) { return std::isnan(x) ? x : static_cast<double>(x == 0); }),
    unary("is.na", [](double x) { return static_cast<double>(std::isnan(x)); }),
    binary("+", std::plus{}),
    binary("-", std::minus{}),
    binary("*", std::multiplies{}),
    binary("/", std::divides{}),
    binary("^", [](double a, double b) { return b == 2 ? a * a : power_of(a, b); }),
    binary("%%", [](double a, double b) { return modulo(a, b); }),
    binary("%/%", [](double a, double b) { return quotient(a, b); }),
    strict("==", std::equal_to{}),
    strict("!=", std::not_equal_to{}),
    strict("<", std::less{}),
    strict("<=", std::less_equal{}),
    strict(">", std::greater{}),
    strict(">=", std::greater_equal{}),
    binary("&",
           [](double a, double b) {
             if (a == 0 || b == 0) return 0.0;
             return std::isunordered(a, b) ? kMissing : 1.0;
           }),
    binary("|",
           [](double a, double b) {
             if (is_true(a) || is_true(b)) return 1.0;
             return std::isunordered(a, b) ? kMissing : 0.0;
           }),
    strict("pmin", [](double a, double b) { return std::min(a, b); }),
    strict("pmax", [](double a, double b) { return std::max(a, b); }),
    // R's NA is a signalling NaN, which std::fmin and std::fmax don't pass over.
    binary("fmin", [](double a, double b) { return std::isnan(a) || b < a ? b : a; }),
    binary("fmax", [](double a, double b) { return std::isnan(a) || b > a ? b : a; }),
    binary("atan2", [](double a, double b) { return std::atan2(a, b); }),
    binary("round", [](double a, double b) { return round_to(a, b); }),
    binary("signif", [](double a, double b) { return significant(a, b); }),
    binary("logb", [](double a, double b) { return log_to_base(a, b); }),
};

}  // namespace

void classify_nans(const double* a, const double* b, double* out, std::size_t count) {
  if (surely_finite(out, count)) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isnan(out[i])) continue;
    out[i] = is_missing(a[i]) || is_missing(b[i]) ? kMissing : kUndefinedValue;
  }
}

std::span<const NamedKernel> unary_functions() { return kUnary; }

Kernel kernel_named(std::string_view name) {
  for (const auto table : {std::span<const NamedKernel>(kOthers), unary_functions()}) {
    const auto found = std::ranges::find(table, name, &NamedKernel::name);
    if (found != table.end()) return found->kernel;
  }
  throw std::logic_error("no such kernel");
}

}  // namespace linkfit::formula
