#pragma once

#include <string>
#include <vector>

#include "linkfit/spec.h"

namespace linkfit {

/// The spec's options as words of the command line, without the formula.
std::vector<std::string> words_of(const Spec& spec);

/// In quotes, if it needs them.
std::string for_shell(const std::string& word);

}  // namespace linkfit
