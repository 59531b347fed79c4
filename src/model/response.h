#pragma once

// Between the left-hand side of a formula and the numbers that a family takes.

#include <string>
#include <vector>

#include "family/family.h"
#include "formula/layout.h"

namespace linkfit {

struct ResponseCoding {
  std::vector<double> value_of_level;  ///< of a response that is a factor
  std::string success;
};

/// Refuses a left-hand side of a form that the family doesn't take.
ResponseCoding code_response(const Spec& spec, const Layout& layout, const Family& family);

/// Refuses a response outside the family's support.
void check_support(const Layout& layout, const Family& family, const ResponseSummary& response);

}  // namespace linkfit
