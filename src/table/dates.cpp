#include "table/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>

namespace linkfit {

std::string moment_text(Moment moment, std::int64_t ticks, std::int64_t per_second) {
  constexpr std::int64_t kCalendarDays = 10'000'000;  // within the years that <chrono> can hold
  const std::int64_t per_day = per_second * 86400;
  const bool borrow = ticks % per_day < 0;
  const std::int64_t days = (ticks / per_day) - (borrow ? 1 : 0);
  const std::int64_t of_day = (ticks % per_day) + (borrow ? per_day : 0);
  if (std::abs(days) > kCalendarDays) return fmt::format("{}", ticks);

  std::string text;
  if (moment != Moment::time) {
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
    text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    if (moment == Moment::date) return text;
    text += ' ';
  }
  const std::int64_t seconds = of_day / per_second;
  text += fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const std::int64_t fraction = of_day % per_second; fraction != 0) {
    text += '.' + fmt::format("{}", per_second + fraction).substr(1);
  }
  return text;
}

std::string date_doubt(std::string_view column, std::string_view example) {
  return fmt::format(
      "Column '{}' holds dates or times{}{}. Turn them into numbers, such as days since a start, "
      "or write {} to make each one a category.",
      column, example.empty() ? "" : ", such as ", example, factor_call(column));
}

std::string factor_call(std::string_view column) {
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80;
  };
  const bool plain = !column.empty() && std::ranges::all_of(column, in_name) &&
                     std::isdigit(static_cast<unsigned char>(column[0])) == 0;
  return fmt::format("factor({0}{1}{0})", plain ? "" : "`", column);
}

}  // namespace linkfit
