#include "formula/scans.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formula/scans.cpp"
#include <hwy/foreach_target.h>  // before highway.h

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace linkfit::formula::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;

bool sum_is_finite(const double* values, std::size_t count) {
  const Doubles d;
  const std::size_t lanes = hn::Lanes(d);
  auto a = hn::Zero(d);
  auto b = a;
  auto c = a;
  auto e = a;
  std::size_t i = 0;
  for (; i + (4 * lanes) <= count; i += 4 * lanes) {
    a = hn::Add(a, hn::LoadU(d, values + i));
    b = hn::Add(b, hn::LoadU(d, values + i + lanes));
    c = hn::Add(c, hn::LoadU(d, values + i + (2 * lanes)));
    e = hn::Add(e, hn::LoadU(d, values + i + (3 * lanes)));
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(a, b), hn::Add(c, e))));
  for (; i < count; ++i) sum += values[i];
  return std::isfinite(sum);
}

double minimum(const double* values, std::size_t count) {
  const Doubles d;
  auto lows = hn::Set(d, std::numeric_limits<double>::infinity());
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    lows = hn::Min(lows, hn::LoadU(d, values + i));
  }
  double low = hn::GetLane(hn::MinOfLanes(d, lows));
  for (; i < count; ++i) low = std::min(low, values[i]);
  return low;
}

bool all_below(const Column& column, Rows rows, std::uint64_t limit) {
  return with_values(column, [&]<class Code>(const Code* codes) HWY_ATTR {
    if constexpr (std::is_integral_v<Code>) {
      // Read as unsigned, a negative code is too large. The compiler vectorises the maximum.
      using Unsigned = std::make_unsigned_t<Code>;
      Unsigned most = 0;
      for (std::size_t i = 0; i < rows.count; ++i) {
        most = std::max(most, static_cast<Unsigned>(codes[rows.first + i]));
      }
      return most < limit && most <= static_cast<Unsigned>(std::numeric_limits<Code>::max());
    }
    return false;
  });
}

/// Highway's logarithm is for positive finite numbers, so the library's takes the others.
HWY_INLINE void log_of_vector(const double* values, double* out) {
  const Doubles d;
  const auto x = hn::LoadU(d, values);
  hn::StoreU(hn::Log(d, x), d, out);
  const auto normal = hn::And(hn::Ge(x, hn::Set(d, std::numeric_limits<double>::min())),
                              hn::Le(x, hn::Set(d, std::numeric_limits<double>::max())));
  if (hn::AllTrue(d, normal)) return;
  for (std::size_t i = 0; i < hn::Lanes(d); ++i) {
    if (!std::isnormal(values[i]) || values[i] < 0) out[i] = std::log(values[i]);
  }
}

void log_of_each(const double* values, double* out, std::size_t count) {
  const std::size_t lanes = hn::Lanes(Doubles());
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) log_of_vector(values + i, out + i);
  if (i == count) return;
  std::array<double, 8> rest{1, 1, 1, 1, 1, 1, 1, 1};
  std::array<double, 8> logs{};
  std::copy(values + i, values + count, rest.begin());
  log_of_vector(rest.data(), logs.data());
  std::copy_n(logs.begin(), count - i, out + i);
}

}  // namespace linkfit::formula::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linkfit::formula {

HWY_EXPORT(sum_is_finite);
HWY_EXPORT(minimum);
HWY_EXPORT(all_below);
HWY_EXPORT(log_of_each);

bool surely_finite(const double* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(sum_is_finite)(values, count);
}

double least(const double* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(minimum)(values, count);
}

bool codes_below(const Column& column, Rows rows, std::uint64_t limit) {
  return HWY_DYNAMIC_DISPATCH(all_below)(column, rows, limit);
}

void logarithms(const double* values, double* out, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(log_of_each)(values, out, count);
}

}  // namespace linkfit::formula
#endif
