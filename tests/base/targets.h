#pragma once

#include "base/simd.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace linkfit::testing {

/// Runs `check` on each instruction set that both the build and the machine have. A link, a family
/// or a pass keeps the set that it was made under.
template <class Check>
void on_every_target(Check check) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
}

}  // namespace linkfit::testing
