#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "linkfit/error.h"

namespace linkfit {

/// Throws an `InputError`. The message names the cause, then the remedy, in whole sentences.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// "a, b and c", cut short with a count after `most` items.
std::string list_of(std::span<const std::string> items, std::size_t most = 8);

/// "Did you mean 'dose'?" if a choice is near `typed`, and otherwise "The choices are ...".
std::string suggest(std::string_view typed, std::span<const std::string> choices);

/// `typed`, if it is empty or one of the choices that the option has. Refuses anything else.
std::string choice_of(std::string_view option, std::string typed,
                      const std::vector<std::string>& choices);

}  // namespace linkfit
