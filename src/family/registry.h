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
  enum class Links : std::uint8_t { any, unbounded, probability, only_default } links;
  /// What else it takes, as a sum of these.
  enum Takes : std::uint8_t {
    kZeroInflation = 1,
    kHurdle = 2,
    kDispersion = 4,
    kPower = 8,
    kClasses = 16
  };
  unsigned takes = 0;
};

std::span<const FamilyEntry> registered_families();

/// Whether the family takes that link.
bool suits(const FamilyEntry& family, const Link& link);

/// How one model is a special case of another.
enum class Nesting : std::uint8_t {
  none,
  inside,
  at_edge,  ///< of a parameter's range, as Poisson's variance is the least that negbin has
};

/// Of two families by name. A family is inside itself.
Nesting nesting_of(std::string_view special, std::string_view general);

/// The entry that a spec names. Refuses options that the family doesn't take.
FamilyEntry family_entry(const Spec& spec);

/// The family that a spec asks for. A power that is to be estimated must have been set.
FamilyPtr make_family(const Spec& spec, const std::vector<std::string>& classes = {});

}  // namespace linkfit

/// Ends a family's file: defines `make` from the `make##_for_target` of each instruction set.
#define LINKFIT_FAMILY(make)                                                   \
  namespace linkfit {                                                          \
  LINKFIT_DISPATCH(FamilyPtr, make, (const FamilyOptions& options), (options)) \
  }
