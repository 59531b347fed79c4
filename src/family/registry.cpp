#include "family/registry.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"

namespace linkfit {

using Make = FamilyPtr(const FamilyOptions&);
Make make_gaussian, make_binomial, make_poisson, make_gamma, make_inverse_gaussian, make_negbin,
    make_negbin1, make_tweedie, make_beta, make_lognormal, make_loggamma, make_weibull,
    make_loglogistic, make_multinomial, make_ordinal, make_zero_inflated, make_hurdle;

std::span<const FamilyEntry> registered_families() {
  using enum FamilyEntry::Links;
  using enum FamilyEntry::Takes;
  static constexpr auto kFamilies = std::to_array<FamilyEntry>({
      {"gaussian", make_gaussian, "identity", any, kDispersion},
      {"binomial", make_binomial, "logit", any},
      {"poisson", make_poisson, "log", unbounded, kZeroInflation | kHurdle},
      {"gamma", make_gamma, "inverse", unbounded, kHurdle | kDispersion},
      {"inverse-gaussian", make_inverse_gaussian, "inverse-squared", unbounded},
      {"quasibinomial", make_binomial, "logit", any},
      {"quasipoisson", make_poisson, "log", unbounded},
      {"negbin", make_negbin, "log", unbounded, kZeroInflation | kHurdle | kDispersion},
      {"negbin1", make_negbin1, "log", unbounded, kZeroInflation | kHurdle | kDispersion},
      {"tweedie", make_tweedie, "log", unbounded, kPower},
      {"beta", make_beta, "logit", probability, kDispersion},
      {"lognormal", make_lognormal, "log", only_default, kHurdle | kDispersion},
      {"loggamma", make_loggamma, "log", only_default, kDispersion},
      {"weibull", make_weibull, "log", only_default, kHurdle | kDispersion},
      {"loglogistic", make_loglogistic, "log", only_default, kHurdle | kDispersion},
      {"multinomial", make_multinomial, "logit", only_default, kClasses},
      {"ordinal", make_ordinal, "logit", probability, kClasses},
  });
  return kFamilies;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const FamilyEntry& family : registered_families()) names.emplace_back(family.name);
  return names;
}

bool suits(const FamilyEntry& family, const Link& link) {
  using enum FamilyEntry::Links;
  if (family.links == only_default) return link.name() == family.default_link;
  return family.links == any || link.traits().probability == (family.links == probability);
}

Nesting nesting_of(std::string_view special, std::string_view general) {
  if (special == general) return Nesting::inside;
  if (special == "poisson" && general.starts_with("negbin")) return Nesting::at_edge;
  const bool has_shape = special == "lognormal" || special == "weibull" || special == "gamma";
  return has_shape && general == "loggamma" ? Nesting::inside : Nesting::none;
}

namespace {

constexpr std::size_t kMostClasses = 100;

FamilyEntry entry_named(const std::string& name) {
  const auto families = registered_families();
  const auto entry = std::ranges::find(families, name, &FamilyEntry::name);
  if (entry != families.end()) return *entry;
  const std::vector<std::string> links = link_names();
  if (std::ranges::find(links, name) != links.end()) {
    refuse("'{0}' is a link, not a family. Use --link {0} with a family such as {1}.", name,
           make_link(name)->traits().probability ? "binomial" : "gaussian");
  }
  for (const auto& [other, own] : {std::pair("normal", "gaussian"),
                                   {"linear", "gaussian"},
                                   {"logistic", "binomial"},
                                   {"bernoulli", "binomial"},
                                   {"nb", "negbin"},
                                   {"negative-binomial", "negbin"}}) {
    if (name == other) refuse("There is no family '{}'. Did you mean '{}'?", name, own);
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

void require(const FamilyEntry& family, bool asked, FamilyEntry::Takes option,
             std::string_view name) {
  if (!asked || (family.takes & option) != 0) return;
  std::vector<std::string> choices;
  for (const FamilyEntry& other : registered_families()) {
    if ((other.takes & option) != 0) choices.emplace_back(other.name);
  }
  refuse("The {} family doesn't take {}. It goes with {}.", family.name, name,
         list_of(choices, 20));
}

}  // namespace

FamilyEntry family_entry(const Spec& spec) {
  const FamilyEntry entry = entry_named(spec.family.empty() ? "gaussian" : spec.family);
  require(entry, !spec.zero_inflated.empty(), FamilyEntry::kZeroInflation, "--zero-inflated");
  require(entry, !spec.hurdle.empty(), FamilyEntry::kHurdle, "--hurdle");
  require(entry, !spec.dispersion.empty(), FamilyEntry::kDispersion, "--dispersion");
  require(entry, spec.power.has_value(), FamilyEntry::kPower, "--power");
  if (!spec.zero_inflated.empty() && !spec.hurdle.empty()) {
    refuse("--zero-inflated and --hurdle are two accounts of the same zeros. Choose one.");
  }
  if (spec.power && !(*spec.power >= 1 && std::isfinite(*spec.power))) {
    refuse(
        "No tweedie family has the power {}. Give 1 or more; amounts with zeros take one below 2.",
        *spec.power);
  }
  if (!spec.link.empty() || spec.link_distribution) link_for(entry, spec);
  return entry;
}

FamilyPtr make_family(const Spec& spec, const std::vector<std::string>& classes) {
  const FamilyEntry entry = family_entry(spec);
  if ((entry.takes & FamilyEntry::kClasses) != 0 &&
      (classes.size() < 2 || classes.size() > kMostClasses)) {
    refuse(
        "The response has {} different value{}, and the {} family takes 2 to {} classes. Check "
        "the data, merge classes, or use a family for numbers.",
        classes.size(), classes.size() == 1 ? "" : "s", entry.name, kMostClasses);
  }
  FamilyOptions options{.name = std::string(entry.name),
                        .link = link_for(entry, spec),
                        .dispersion_formula = !spec.dispersion.empty(),
                        .joint_dispersion = !spec.hurdle.empty(),
                        .power = spec.power.value_or(std::nan("")),
                        .classes = classes};
  options.inner = entry.make(options);
  if (!spec.zero_inflated.empty()) return make_zero_inflated(options);
  return spec.hurdle.empty() ? options.inner : make_hurdle(options);
}

}  // namespace linkfit
