#include "model/response.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "family/registry.h"

namespace linkfit {
namespace {

using Form = ResponseLayout::Form;

ResponseCoding code_two_levels(const Spec& spec, const std::string& name, const Labels& levels) {
  if (spec.success.empty() && levels.size() == 1) {
    refuse("The response {} is '{}' in every row, so there is nothing to explain. Check the data.",
           name, levels[0]);
  }
  if (spec.success.empty() && levels.size() > 2) {
    refuse(
        "The response {} has {} levels ({}), and a yes/no model takes two. Set one against the "
        "others with --success, or use --family multinomial.",
        name, levels.size(), list_of(levels));
  }
  const auto success =
      spec.success.empty() ? levels.begin() + 1 : std::ranges::find(levels, spec.success);
  if (success == levels.end()) {
    refuse("The response {} has no level '{}'. {}", name, spec.success,
           suggest(spec.success, levels));
  }
  ResponseCoding coding{std::vector<double>(levels.size()), *success};
  coding.value_of_level[success - levels.begin()] = 1;
  return coding;
}

ResponseCoding code_classes(const Spec& spec, const Layout& layout, const Family& family) {
  const ResponseLayout& response = layout.response;
  const Labels& levels = layout.levels[response.first];
  if (!spec.success.empty()) {
    refuse(
        "--success is for yes/no models. To change the first class, write relevel({}, ref = "
        "\"{}\").",
        response.name, spec.success);
  }
  const auto sorts_itself = [](const std::string& label) {
    return label.size() <= 1 || (label[0] >= '0' && label[0] <= '9');
  };
  if (family.traits().ordered && response.alphabetical && levels.size() > 2 &&
      !std::ranges::all_of(levels, sorts_itself)) {
    refuse(
        "The classes of {0} ({1}) have no order but the alphabet's. Give theirs, as in "
        "factor({0}, levels = c(\"{2}\", ...)).",
        response.name, list_of(levels), levels[0]);
  }
  if (family.traits().ordered && !layout.predictors[0].intercept) {
    refuse(
        "An ordinal model's thresholds are its intercepts. Leave the 0 or - 1 out of the formula.");
  }
  ResponseCoding coding{std::vector<double>(levels.size()), {}};
  std::ranges::iota(coding.value_of_level, 0);
  return coding;
}

/// The options that suit what the response turned out to be.
std::string suitable_options(const Family::Traits& traits, const ResponseSummary& response) {
  if (response.least < 0) return "--family gaussian";
  if (response.is_yes_no()) return "--family binomial";
  const bool amounts = traits.support.type == Support::Type::continuous && response.most > 100;
  if (!response.fractional && !amounts) return "--family poisson or negbin";
  if (response.most <= 1 && std::isfinite(traits.support.upper)) return "--family quasibinomial";
  if (response.least > 0) return "--family gamma";
  if (traits.name == "tweedie") return "a --power between 1 and 2";
  const bool takes_hurdle =
      (family_entry({.family = traits.name}).takes & FamilyEntry::kHurdle) != 0;
  return takes_hurdle ? "--hurdle '~ 1' or --family tweedie" : "--family tweedie";
}

std::string remedy(const ResponseLayout& layout, const Family::Traits& traits,
                   const ResponseSummary& response) {
  if (layout.form == Form::survival) {
    return "No family takes such a time: mend it, or leave the row out with --where.";
  }
  std::string_view recoding;
  if (traits.support.type == Support::Type::proportion && !response.fractional) {
    recoding = response.least < 0
                   ? "write two codes as factor(), "
                   : "write counts as cbind(successes, failures) and two codes as factor(), ";
  } else if (std::isfinite(traits.support.upper) && response.least >= 0 && response.most > 1 &&
             response.most <= 100) {
    recoding = "divide percentages by 100, ";
  }
  return fmt::format("Mend the data, {}or use {}.", recoding, suitable_options(traits, response));
}

/// A response that never varies has no spread to estimate, and one that is always 0 no mean either.
void check_varies(const Layout& layout, const Family& family, const ResponseSummary& response) {
  if (response.least != response.most || family.size() == 1) return;
  const bool continuous = family.traits().support.type == Support::Type::continuous;
  if (response.most == 0 || (continuous && layout.predictors[0].offsets.empty())) {
    refuse("The response {} is {} in every row, so there is nothing to explain. Check the data.",
           layout.response.name, response.most);
  }
}

std::string describe(const Support& support) {
  if (std::isfinite(support.upper)) {
    return support.open ? "proportions above 0 and below 1" : "proportions from 0 to 1";
  }
  return support.open ? "values above 0" : "values of 0 or more";
}

}  // namespace

ResponseCoding code_response(const Spec& spec, const Layout& layout, const Family& family) {
  const ResponseLayout& response = layout.response;
  const Family::Traits& traits = family.traits();
  const bool yes_no = traits.support.type == Support::Type::proportion;
  if (traits.support.type == Support::Type::classes) return code_classes(spec, layout, family);
  if (response.form == Form::survival && !traits.takes_censoring) {
    refuse(
        "This {} model cannot use censored times. Use --family weibull, lognormal, loglogistic or "
        "loggamma, without a hurdle.",
        traits.name);
  }
  if (response.form == Form::pair && !yes_no) {
    refuse(
        "{} counts successes and failures, which the {} family doesn't take. Use --family "
        "binomial.",
        response.name, traits.name);
  }
  if (response.form != Form::factor) {
    if (spec.success.empty()) return {};
    refuse(
        "--success picks a level, and the response {0} is a number. Write factor({0}), or leave it "
        "out.",
        response.name);
  }
  const Labels& levels = layout.levels[response.first];
  if (!yes_no && levels != Labels{"FALSE", "TRUE"}) {
    refuse("The response {} is text ({}), and the {} family takes numbers. Use --family {}.",
           response.name, list_of(levels, 4), traits.name,
           levels.size() > 2 ? "multinomial or ordinal" : "binomial");
  }
  return code_two_levels(spec, response.name, levels);
}

void check_support(const Layout& layout, const Family& family, const ResponseSummary& response) {
  const Family::Traits& traits = family.traits();
  const Support& support = traits.support;
  const bool too_low = !support.holds(response.least) && response.least <= support.lower;
  if (too_low || !support.holds(response.most)) {
    refuse("The response {} is {} in row {}, and this {} model takes {}. {}", layout.response.name,
           too_low ? response.least : response.most,
           (too_low ? response.least_row : response.most_row) + 1, traits.name, describe(support),
           remedy(layout.response, traits, response));
  }
  check_varies(layout, family, response);
}

}  // namespace linkfit
