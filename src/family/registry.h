#pragma once

#include <span>
#include <string_view>

#include "family/family.h"

namespace linkfit {

struct FamilyEntry {
  std::string_view name;
  FamilyPtr (*make)(const FamilyOptions&);
  std::string_view default_link;
  /// Which links suit the family's mean.
  enum class Links : std::uint8_t { any, unbounded } links;
};

std::span<const FamilyEntry> registered_families();

/// Whether the family takes that link.
bool suits(const FamilyEntry& family, const Link& link);

/// The family that a spec asks for.
FamilyPtr make_family(const Spec& spec);

}  // namespace linkfit

/// Ends a family's file: defines `make` from the `make##_for_target` of each instruction set.
#define LINKFIT_FAMILY(make)                                                   \
  namespace linkfit {                                                          \
  LINKFIT_DISPATCH(FamilyPtr, make, (const FamilyOptions& options), (options)) \
  }
