#pragma once

// Which values a variable may take in a row that is kept.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "formula/plan.h"
#include "formula/reader.h"

namespace linkfit::formula {

inline bool is_weight(Role role) { return role == Role::weights || role == Role::freq; }

/// Whether being finite is not enough.
inline bool has_rules(Role role) {
  return is_weight(role) || role == Role::count || role == Role::event;
}

inline bool is_allowed(const Variable& variable, double x) {
  if (variable.is_factor()) return !std::isnan(x);
  if (!std::isfinite(x)) return false;
  if (variable.role == Role::event) return x == 0 || x == 1;
  if (variable.role == Role::freq) {
    return x >= 0 && x < 0x1p53 && x == static_cast<double>(static_cast<std::int64_t>(x));
  }
  return x >= 0 || !has_rules(variable.role);
}

/// Names the variable and the block's row `i`, with the columns' values behind a computed one.
[[noreturn]] void refuse_value(const Variable& variable, const Block& block, std::size_t i,
                               double value);

}  // namespace linkfit::formula
