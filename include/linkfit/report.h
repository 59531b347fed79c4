#pragma once

#include <string>

#include "linkfit/advice.h"

namespace linkfit {

struct ReportOptions {
  CheckOptions check{};
  double level = 0.95;
  std::string call{};  ///< that asked for the report; by default it is written from the spec
};

/// One page of HTML that needs no other file: the model in words, its tables, its checks, its
/// figures, and the call that makes it.
std::string report(const Spec& spec, const Source& data, const ReportOptions& options = {},
                   const Control& control = {});

}  // namespace linkfit
