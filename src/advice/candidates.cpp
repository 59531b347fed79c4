#include "advice/candidates.h"

#include <algorithm>
#include <cmath>

#include "family/registry.h"

namespace linkfit {
namespace {

class Lister {
 public:
  Lister(const Spec& spec, const Design& design)
      : spec_(spec), has_offsets_(!design.outline().offsets.empty()) {
    const Outline outline = design.outline();
    for (const std::string& offset : outline.offsets) {
      if (offset.starts_with("log(")) exposure_ = offset;
    }
    for (const Outline::Term& term : outline.terms[0])
      terms_ += (terms_.empty() ? "~ " : " + ") + term.name;
  }

  Shortlist done(std::string response) { return {std::move(response), std::move(all_)}; }

  Proposal& add(const char* family, const char* nature, const char* link = "") {
    Proposal& proposal = all_.emplace_back(Proposal{spec_, nature});
    proposal.spec.family = family;
    proposal.spec.link = link;
    return proposal;
  }

  void add_binomials() {
    add("binomial", "gives odds ratios");
    add("binomial", "has thinner tails than the logit", "probit").unusual = true;
    add("binomial", "nears 1 faster than it leaves 0, as the chance of at least one event does",
        "cloglog")
        .unusual = true;
  }

  /// With the same chance in every row, and with one that follows the formula's terms.
  void add_with_zeros(const char* family, std::string Spec::* kind, const std::string& nature,
                      const char* link = "") {
    add(family, (nature + ", as often in every row").c_str(), link).spec.*kind = "~ 1";
    // A longer exposure is less often zero, and a hurdle has only its own formula to say so.
    std::string terms = terms_;
    if (kind == &Spec::hurdle && !exposure_.empty())
      terms += (terms.empty() ? "~ " : " + ") + exposure_;
    if (!terms.empty())
      add(family, (nature + ", as often as the terms say").c_str(), link).spec.*kind = terms;
  }

  void add_counts(bool zeros) {
    add("poisson", "has a variance equal to the mean");
    add("negbin", "lets the variance grow with the square of the mean");
    add("negbin1", "has a variance that is a multiple of the mean");
    if (!zeros) return;
    add_with_zeros("poisson", &Spec::zero_inflated, "adds zeros that have a cause of their own");
    add_with_zeros("poisson", &Spec::hurdle, "first decides whether a count is above zero");
    add_with_zeros("negbin", &Spec::zero_inflated, "has both a larger variance and extra zeros");
    add_with_zeros("negbin", &Spec::hurdle,
                   "has a larger variance, and first decides whether a count is above zero");
  }

  /// An offset is a multiple only under the log link. Weights are precisions only in the classic
  /// families.
  void add_amounts() {
    if (!has_offsets_) add("gaussian", "has the same spread at every mean");
    add("gamma", "has a spread in proportion to the mean", "log");
    if (spec_.weights.empty()) {
      add("lognormal", "is normal on the log scale");
      add("weibull", "has a longer tail downwards than the lognormal");
      add("loglogistic", "has heavier tails than the lognormal");
    }
    add("inverse-gaussian", "has a spread that grows faster than the mean", "log");
  }

  void add_lifetimes() {
    add("weibull", "has a hazard that only rises or only falls");
    add("lognormal", "has a hazard that rises and then falls");
    add("loglogistic", "has heavier tails than the lognormal");
    add("loggamma", "holds the Weibull and the lognormal, and the shapes between");
  }

  void add_amounts_with_zeros() {
    add("tweedie", "is a sum of a Poisson number of gamma amounts");
    if (!spec_.weights.empty()) return;
    add_with_zeros("gamma", &Spec::hurdle, "is zero or else a gamma amount", "log");
    add_with_zeros("lognormal", &Spec::hurdle, "is zero or else a lognormal amount");
  }

  void add_classes(bool ordered) {
    if (ordered) add("ordinal", "moves all the classes along one scale");
    add("multinomial", "gives each class coefficients of its own");
  }

 private:
  const Spec& spec_;
  bool has_offsets_;
  std::string terms_;
  std::string exposure_;  ///< its log, as a term
  std::vector<Proposal> all_;
};

Shortlist for_numbers(const Spec& spec, const ResponseSummary& response, Lister& list) {
  constexpr double kMostRating = 7;
  constexpr double kRounded =
      20;  // whole numbers that are all above this may as well be measurements
  const bool in_unit = response.least >= 0 && response.most <= 1;
  if (response.least < 0) {
    list.add("gaussian", "is the only family for numbers of both signs");
    return list.done("a number of either sign");
  }
  if (in_unit &&
      (!response.fractional || (!spec.weights.empty() && !response.fractional_successes))) {
    list.add_binomials();
    return list.done(response.fractional ? "a proportion of trials" : "yes or no");
  }
  if (in_unit && (response.least == 0 || response.most == 1)) {
    list.add("quasibinomial", "keeps the mean between 0 and 1, and takes responses at those ends");
    return list.done("a proportion that reaches 0 or 1");
  }
  if (in_unit) {
    list.add("beta", "keeps the mean between 0 and 1, with less spread near the ends");
    if (spec.weights.empty()) list.add_amounts();
    return list.done("a proportion");
  }
  if (!response.fractional) {
    list.add_counts(response.least == 0);
    if (response.least > 0 && response.most <= kMostRating && response.most - response.least >= 2)
      list.add_classes(true);
    const bool measured =
        response.mean > kRounded && response.variance() > kRounded && spec.weights.empty();
    if (measured && response.least > 0) list.add_amounts();
    if (measured && response.least == 0) list.add_amounts_with_zeros();
    return list.done(measured ? "a count, or an amount rounded to whole units" : "a count");
  }
  if (response.least == 0) {
    list.add_amounts_with_zeros();
    return list.done("an amount that can be exactly zero");
  }
  list.add_amounts();
  return list.done("a positive amount");
}

}  // namespace

Shortlist shortlist_for(const Spec& spec, const DesignSpec& design, const Source& data,
                        const Control& control) {
  using Form = ResponseLayout::Form;
  Workers workers(control);
  const LearntDesign learnt = Design::learn(design, data, Design::Check::always, workers);
  const Layout& layout = learnt.design.layout();
  Lister list(spec, learnt.design);
  if (layout.response.form == Form::number)
    return for_numbers(spec, View(spec, learnt, make_family(spec), workers).response, list);
  if (layout.response.form == Form::survival) {
    list.add_lifetimes();
    return list.done("a time that can be censored");
  }
  if (layout.response.form == Form::factor && layout.levels[layout.response.first].size() > 2 &&
      spec.success.empty()) {
    list.add_classes(!layout.response.alphabetical);
    return list.done("one of several classes");
  }
  list.add_binomials();
  return list.done(layout.response.form == Form::pair ? "a count of successes in trials"
                                                      : "yes or no");
}

}  // namespace linkfit
