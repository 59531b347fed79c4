#pragma once

// Dates and times are text to a model, and doubted, since they are seldom meant as categories.

#include <cstdint>
#include <string>
#include <string_view>

namespace linkfit {

enum class Moment : std::uint8_t { date, time, date_and_time };

/// ISO text for a count of ticks since 1970-01-01 00:00. `per_second` is a power of ten.
std::string moment_text(Moment moment, std::int64_t ticks, std::int64_t per_second);

/// A `Field::doubt`. `example` is empty or reads like "'2024-03-05' in row 1".
std::string date_doubt(std::string_view column, std::string_view example);

/// A call of `factor()` on the column, as it would be typed in a formula.
std::string factor_call(std::string_view column);

}  // namespace linkfit
