#pragma once

// Which models suit a response.

#include <string>
#include <vector>

#include "analysis/study.h"

namespace linkfit {

struct Proposal {
  Spec spec;
  std::string nature;    ///< what sets it apart, as in "lets the counts vary more"
  bool unusual = false;  ///< a link that few would choose first
};

struct Shortlist {
  std::string response;  ///< as in "a count"
  /// In the order of custom. They can all be compared, or else there is one.
  std::vector<Proposal> proposals;
};

/// `spec` has no family.
Shortlist shortlist_for(const Spec& spec, const DesignSpec& design, const Source& data,
                        const Control& control);

}  // namespace linkfit
