#pragma once

#include <concepts>
#include <type_traits>

namespace linkfit {

/// How many parts of size `unit` it takes to hold `count`.
template <std::integral Whole>
constexpr Whole parts_for(Whole count, std::type_identity_t<Whole> unit) {
  return (count + unit - 1) / unit;
}

/// The least multiple of `unit` that holds `count`.
template <std::integral Whole>
constexpr Whole round_up(Whole count, std::type_identity_t<Whole> unit) {
  return parts_for(count, unit) * unit;
}

}  // namespace linkfit
