#pragma once

#include <string>
#include <vector>

#include "linkfit/advice.h"

namespace linkfit {

struct CallOption {
  std::string name;
  std::string value;  ///< empty for a flag
  bool text = true;
};

/// The call of a command, such as `fit`, on the spec. A command that is asked of a fit may have
/// options of its `own`.
std::string call_of(const std::string& command, const Spec& spec, const Voice& voice,
                    const std::vector<CallOption>& own = {});

/// The spec's options as words of the command line, without the formula.
std::vector<std::string> words_of(const Spec& spec);

/// In quotes, if it needs them.
std::string for_shell(const std::string& word);

}  // namespace linkfit
