#include "family/registry.h"

#include <algorithm>
#include <array>

#include "base/errors.h"

namespace linkfit {

using Make = FamilyPtr(const FamilyOptions&);
Make make_gaussian, make_binomial, make_poisson, make_gamma, make_inverse_gaussian;

std::span<const FamilyEntry> registered_families() {
  using enum FamilyEntry::Links;
  static constexpr auto kFamilies = std::to_array<FamilyEntry>({
      {"gaussian", make_gaussian, "identity", any},
      {"binomial", make_binomial, "logit", any},
      {"poisson", make_poisson, "log", unbounded},
      {"gamma", make_gamma, "inverse", unbounded},
      {"inverse-gaussian", make_inverse_gaussian, "inverse-squared", unbounded},
      {"quasibinomial", make_binomial, "logit", any},
      {"quasipoisson", make_poisson, "log", unbounded},
  });
  return kFamilies;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const FamilyEntry& family : registered_families()) names.emplace_back(family.name);
  return names;
}

bool suits(const FamilyEntry& family, const Link& link) {
  return family.links == FamilyEntry::Links::any || !link.traits().probability;
}

namespace {

FamilyEntry entry_named(const std::string& name) {
  const auto families = registered_families();
  const auto entry = std::ranges::find(families, name, &FamilyEntry::name);
  if (entry != families.end()) return *entry;
  const std::vector<std::string> links = link_names();
  if (std::ranges::find(links, name) != links.end()) {
    refuse("'{0}' is a link, not a family. Use --link {0} with a family such as {1}.", name,
           make_link(name)->traits().probability ? "binomial" : "gaussian");
  }
  refuse("There is no family '{}'. {}", name, suggest(name, family_names()));
}

LinkPtr link_for(const FamilyEntry& family, const Spec& spec) {
  if (spec.link_distribution && !spec.link.empty()) {
    refuse("Both a link and a link distribution were given. Give one of them.");
  }
  LinkPtr link = spec.link_distribution
                     ? make_link(*spec.link_distribution)
                     : make_link(spec.link.empty() ? std::string(family.default_link) : spec.link);
  if (suits(family, *link)) return link;
  std::vector<std::string> choices = link_names();
  std::erase_if(choices, [&](const std::string& name) { return !suits(family, *make_link(name)); });
  refuse("The {} link does not suit the {} family, which takes {}.", link->name(), family.name,
         list_of(choices));
}

}  // namespace

FamilyPtr make_family(const Spec& spec) {
  const FamilyEntry entry = entry_named(spec.family.empty() ? "gaussian" : spec.family);
  return entry.make({std::string(entry.name), link_for(entry, spec)});
}

}  // namespace linkfit
