#pragma once

// Every family that a spec can ask for, found from the registry alone.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "family/one_row.h"
#include "family/registry.h"

namespace linkfit::testing {

struct Case {
  Spec spec;
  std::vector<std::string> classes{};
};

/// Every family, with every link that suits it and every combination of what else it takes.
inline std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const FamilyEntry& entry : registered_families()) {
    std::vector<Case> own;
    for (const std::string& link : link_names()) {
      if (!suits(entry, *make_link(link))) continue;
      own.push_back({{.family = std::string(entry.name), .link = link, .ml = true}});
    }
    const auto vary = [&](FamilyEntry::Takes option, int ways, void (*change)(Case&, int)) {
      if ((entry.takes & option) == 0) return;
      for (const Case& one : std::exchange(own, {})) {
        for (int way = 0; way < ways; ++way) change(own.emplace_back(one), way);
      }
    };
    vary(FamilyEntry::kDispersion, 2, [](Case& c, int on) { c.spec.dispersion = on ? "~ x" : ""; });
    vary(FamilyEntry::kHurdle, 2, [](Case& c, int on) { c.spec.hurdle = on ? "~ x" : ""; });
    vary(FamilyEntry::kZeroInflation, 2,
         [](Case& c, int on) { c.spec.zero_inflated = on ? "~ x" : ""; });
    vary(FamilyEntry::kPower, 6,
         [](Case& c, int way) { c.spec.power = std::array{1.0, 1.1, 1.5, 1.9, 2.0, 3.2}[way]; });
    vary(FamilyEntry::kClasses, 3, [](Case& c, int way) {
      for (int i = 0; i < std::array{2, 3, 5}[way]; ++i) c.classes.push_back(std::to_string(i));
    });
    for (const Case& one : own) {
      if (one.spec.hurdle.empty() || one.spec.zero_inflated.empty()) all.push_back(one);
    }
  }
  return all;
}

/// A family with ordinary values of its parameters.
struct Subject {
  explicit Subject(const Case& from)
      : spec(from.spec), owner(make_family(spec, from.classes)), family(*owner) {
    usual_mean = family.link().traits().probability || support().upper == 1 ? 0.35 : 2.3;
    const double variance =
        support().type == Support::Type::count ? 3 * usual_mean : std::pow(0.2 * usual_mean, 2);
    const auto classes = static_cast<double>(from.classes.size());
    eta = family
              .start({.count = 100,
                      .weight = 100,
                      .mean = usual_mean,
                      .sum_of_squares = 100 * variance,
                      .class_weights = std::vector(from.classes.size(), 100 / classes)})
              .predictors;
    for (std::size_t k = 1; k < eta.size(); ++k) {
      const bool of_zeros = traits().predictors[k].role == Predictor::Role::zero;
      eta[k] = of_zeros ? -0.4 : eta[k] + (0.2 * static_cast<double>(k));  // off any special value
    }
    if (traits().dispersion == Family::Dispersion::pearson) dispersion = 1.5;
    // Elsewhere a weight is a power of the likelihood, and belongs to no distribution.
    if (support().type != Support::Type::count &&
        family.variance({eta, 5}) != family.variance({eta, 1})) {
      weight = 5;
    }
  }

  [[nodiscard]] const Family::Traits& traits() const { return family.traits(); }
  [[nodiscard]] const Support& support() const { return traits().support; }
  [[nodiscard]] Row row() const { return {eta, weight, dispersion}; }

  /// Responses from all over the support, with and without weights and censoring.
  [[nodiscard]] std::vector<Observation> observations() const {
    using enum Support::Type;
    std::vector<Observation> all;
    for (const double y : {-1.5, 0.0, 0.2, 0.75, 1.0, 2.0, 3.0, 4.0, 17.0}) {
      const bool whole = support().type == count || support().type == classes;
      if (!support().holds(y) || (whole && y != std::floor(y))) continue;
      if (support().type == classes && (y < 0 || y > static_cast<double>(family.size()))) continue;
      all.insert(all.end(), {{y, 1}, {y, 20}});
      if (traits().takes_censoring) all.insert(all.end(), {{y, 1, true}, {y, 0.3, true}});
    }
    return all;
  }

  Spec spec;
  FamilyPtr owner;
  const Family& family;
  double usual_mean;
  std::vector<double> eta;
  double weight = 1;
  double dispersion = 1;
};

inline void for_every_family(void (*check)(const Subject&)) {
  static const std::vector<Case> kCases = all_cases();
  for (const Case& one : kCases) {
    const Spec& spec = one.spec;
    SCOPED_TRACE(fmt::format("{} {}{}{}{}, power {}, {} classes", spec.family, spec.link,
                             spec.dispersion.empty() ? "" : " dispersion",
                             spec.hurdle.empty() ? "" : " hurdle",
                             spec.zero_inflated.empty() ? "" : " zero-inflated",
                             spec.power.value_or(0), one.classes.size()));
    EXPECT_NO_THROW(check(Subject(one)));
  }
}

}  // namespace linkfit::testing
