#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "analysis/subsets.h"
#include "base/errors.h"
#include "base/probability.h"
#include "linkfit/analysis.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

constexpr std::size_t kUsuallyExhaustive = 20;
constexpr std::size_t kMostExhaustive = 40;
constexpr std::size_t kMostStepwise = 1000;
constexpr int kMostListed = 100'000;

int size_of(const Subset& subset) { return static_cast<int>(std::ranges::count(subset, true)); }

/// What the searches share: the criterion is -2 log-likelihood plus `price` for each parameter.
struct Contest {
  Subsets& subsets;
  double price;
  std::optional<int> size;

  [[nodiscard]] double criterion(const Subset& subset) const {
    const Subsets::Fit& fit = subsets.fits().at(subset);
    return std::isnan(fit.log_lik) ? kInfinity : (price * fit.parameters) - (2 * fit.log_lik);
  }
  [[nodiscard]] bool admits(const Subset& subset) const {
    return !size || size_of(subset) == *size;
  }
  [[nodiscard]] std::size_t terms() const { return subsets.terms().size(); }
};

/// Branch and bound. No subset of a model has a greater likelihood, so with the price of the terms
/// that must stay, that bounds them all.
class Exhaustive {
 public:
  Exhaustive(Contest contest, std::size_t wanted)
      : contest_(contest), subsets_(contest.subsets), wanted_(wanted) {
    const Subset all(contest_.terms(), true);
    const Subset none(contest_.terms(), false);
    subsets_.fit({all, none});
    base_ = subsets_.fits().at(all).parameters;
    for (std::size_t term = 0; term < contest_.terms(); ++term)
      base_ -= subsets_.least_parameters(term);
    enter(all);
    explore(all, none, kInfinity);
  }

 private:
  void enter(const Subset& subset) {
    if (!contest_.admits(subset)) return;
    leaders_.emplace(contest_.criterion(subset), subset);
    if (leaders_.size() > wanted_) leaders_.erase(std::prev(leaders_.end()));
  }

  [[nodiscard]] bool is_hopeless(const Subset& subset, const Subset& staying,
                                 double log_lik) const {
    double parameters = base_;
    std::vector<double> optional;
    for (std::size_t term = 0; term < subset.size(); ++term) {
      if (staying[term] && !subset[term]) return true;
      if (staying[term]) parameters += subsets_.least_parameters(term);
      if (subset[term] && !staying[term]) optional.push_back(subsets_.least_parameters(term));
    }
    if (contest_.size) {
      const int more = *contest_.size - size_of(staying);
      if (more < 0 || more >= std::ssize(optional)) return true;
      std::ranges::sort(optional);
      for (int i = 0; i < more; ++i) parameters += optional[i];
    }
    return leaders_.size() == wanted_ &&
           (contest_.price * parameters) - (2 * log_lik) > leaders_.rbegin()->first;
  }

  /// Enters every proper subset of `subset` that keeps the terms `staying` and may be a leader.
  /// Each lacks a first term, in an order that gives the largest branch the poorest likelihood.
  void explore(const Subset& subset, Subset staying, double log_lik) {
    if (const double own = subsets_.fits().at(subset).log_lik; !std::isnan(own)) log_lik = own;
    if (is_hopeless(subset, staying, log_lik)) return;
    std::vector<std::size_t> free;
    std::vector<Subset> smaller;
    for (std::size_t term = 0; term < subset.size(); ++term) {
      Subset child = subsets_.without(subset, term);
      if (!subset[term] || staying[term] || size_of(child) < contest_.size.value_or(0)) continue;
      free.push_back(term);
      smaller.push_back(std::move(child));
    }
    subsets_.fit(smaller);
    for (const Subset& child : smaller) enter(child);
    std::ranges::stable_sort(free, {}, [&](std::size_t term) {
      const double left = subsets_.fits().at(subsets_.without(subset, term)).log_lik;
      return std::isnan(left) ? -kInfinity : left;
    });
    std::vector<Subset> stayers;
    stayers.reserve(free.size());
    for (const std::size_t term : free)
      stayers.push_back(std::exchange(staying, subsets_.with(staying, term)));
    for (std::size_t i = free.size(); i-- > 0;)
      explore(subsets_.without(subset, free[i]), stayers[i], log_lik);
  }

  Contest contest_;
  Subsets& subsets_;
  std::size_t wanted_;
  double base_;  ///< the parameters that belong to no term
  std::set<std::pair<double, Subset>> leaders_;
};

/// The models that differ from this one by a term added (`change` 1) or dropped (-1).
std::vector<Subset> neighbours(const Subsets& subsets, const Subset& subset, int change) {
  std::vector<Subset> all;
  for (std::size_t term = 0; term < subset.size(); ++term) {
    Subset other = change > 0 ? subsets.with(subset, term) : subsets.without(subset, term);
    if (size_of(other) == size_of(subset) + change) all.push_back(std::move(other));
  }
  return all;
}

/// Takes the best step while that gains. A given size is first reached, and then terms are swapped.
void step_from(Subset subset, const Contest& contest) {
  contest.subsets.fit({subset});
  for (;;) {
    std::vector<Subset> steps;
    const auto add = [&](const Subset& from, int change) {
      steps.append_range(neighbours(contest.subsets, from, change));
    };
    if (!contest.size) {
      add(subset, -1);
      add(subset, 1);
    } else if (!contest.admits(subset)) {
      add(subset, size_of(subset) < *contest.size ? 1 : -1);
    } else {
      for (const Subset& smaller : neighbours(contest.subsets, subset, -1)) add(smaller, 1);
    }
    contest.subsets.fit(steps);
    const auto best = std::ranges::min_element(
        steps, {}, [&](const Subset& step) { return contest.criterion(step); });
    if (best == steps.end() ||
        (contest.admits(subset) && contest.criterion(*best) >= contest.criterion(subset)))
      return;
    subset = *best;
  }
}

std::string method_of(const SelectOptions& options, std::size_t terms) {
  if (terms == 0) refuse("The formula has no terms to choose from. Put predictors after the ~.");
  if (options.size && (*options.size < 0 || std::cmp_greater(*options.size, terms)))
    refuse("--size {} can't be met, as the formula has {} term{}. Give 0 to {}.", *options.size,
           terms, terms == 1 ? "" : "s", terms);
  std::string method = options.method;
  if (method.empty()) method = terms <= kUsuallyExhaustive ? "exhaustive" : "stepwise";
  if (method == "exhaustive" && terms > kMostExhaustive)
    refuse(
        "The formula has {} terms, and an exhaustive search takes at most {}. Use --method "
        "stepwise.",
        terms, kMostExhaustive);
  if (terms > kMostStepwise)
    refuse("The formula has {} terms, and select takes at most {}. Use fewer.", terms,
           kMostStepwise);
  return method;
}

ResultTable table_of(const Contest& contest, const std::vector<Subset>& ranked, double nobs) {
  using Style = ResultColumn::Style;
  const auto of_fit = [&](auto cell) {
    return cells_of(ranked, [&](const Subset& subset) {
      return std::invoke(cell, contest.subsets.fits().at(subset));
    });
  };
  const auto criterion = [&](double price) {
    return cells_of(ranked, [other = Contest{contest.subsets, price, {}}](const Subset& subset) {
      return other.criterion(subset);
    });
  };
  const auto names = [&](const Subset& subset) {
    std::vector<std::string> own;
    for (std::size_t term = 0; term < subset.size(); ++term) {
      if (subset[term]) own.push_back(contest.subsets.terms()[term].name);
    }
    return own;
  };
  const auto behind = [&](const Subset& subset) {
    return contest.criterion(subset) - contest.criterion(ranked[0]);
  };
  return {"models",
          "",
          {{"terms", "Terms", cells_of(ranked, names)},
           {"df", "df", of_fit(&Subsets::Fit::parameters), Style::data},
           {"log_lik", "Log-lik.", of_fit(&Subsets::Fit::log_lik), Style::statistic},
           {"aic", "AIC", criterion(2), Style::statistic},
           {"bic", "BIC", criterion(std::log(nobs)), Style::statistic},
           {"delta", "Behind", cells_of(ranked, behind), Style::statistic}}};
}

}  // namespace

Result select(const Spec& spec, const Source& data, const SelectOptions& options,
              const Control& control) {
  choice_of("--method", options.method, {"exhaustive", "stepwise"});
  const bool bic = choice_of("--criterion", options.criterion, {"aic", "bic"}) == "bic";
  if (options.best < 1 || options.best > kMostListed)
    refuse("--best cannot be {}. Give 1 to {}.", options.best, kMostListed);
  if (spec.firth)
    refuse(
        "Firth's penalty differs from model to model, so it can't rank them. Leave out --firth: a "
        "separated model has a finite AIC too.");
  if (is_robust(spec))
    refuse(
        "AIC and BIC rest on the likelihood, and would ignore the robust errors. Leave out --vcov "
        "and --cluster, or test the terms with anova.");
  const Study study(by_likelihood(spec), data, control);
  require_fixed(study, "The search of select",
                "Rank a few formulas with compare, or test the terms with anova");
  require_likelihood(
      study.family(), "AIC",
      "Use a family that has one, such as negbin or binomial, or test the terms with anova");
  if (!std::isfinite(study.estimates().aic) || std::isnan(study.estimates().dispersion))
    refuse(
        "With all its terms the model fits every row exactly, so its likelihood has no bound. "
        "Start from fewer terms.");

  Subsets subsets(study);
  const Contest contest{subsets, bic ? std::log(study.estimates().nobs) : 2, options.size};
  const std::string method = method_of(options, contest.terms());
  study.workers().begin("Fitting models");
  if (method == "exhaustive") {
    Exhaustive(contest, options.best);
  } else {
    for (const bool all : {true, false}) step_from(Subset(contest.terms(), all), contest);
  }

  std::vector<Subset> ranked;
  std::size_t failed = 0;
  for (const auto& [subset, fit] : subsets.fits()) {
    failed += std::isnan(fit.log_lik) ? 1 : 0;
    if (contest.admits(subset) && !std::isnan(fit.log_lik)) ranked.push_back(subset);
  }
  if (ranked.empty())
    throw FitError(
        "No model of that size has a fit that can be trusted. Try another link or family.");
  // Of equals, the smaller comes first, and then the one with the earlier terms.
  std::ranges::reverse(ranked);
  std::ranges::stable_sort(ranked, {}, [&](const Subset& subset) {
    return std::pair(std::round(1e7 * contest.criterion(subset)), size_of(subset));
  });
  ranked.resize(std::min<std::size_t>(ranked.size(), options.best));

  Result result = study.result();
  result.values.insert(result.values.end(),
                       {{"method", method},
                        {"criterion", bic ? "bic" : "aic"},
                        whole_number("fitted", static_cast<double>(subsets.fits().size()))});
  result.heading.push_back(
      {"Search",
       fmt::format("{} by {}{}, which fitted {} models",
                   method == "exhaustive" ? method : "stepwise from both ends,",
                   bic ? "BIC" : "AIC",
                   options.size ? fmt::format(" for models of size {}", *options.size) : "",
                   subsets.fits().size())});
  result.tables.push_back(table_of(contest, ranked, study.estimates().nobs));
  result.footing.push_back({"",
                            "The data hardly tell apart models that are less than 2 behind. The "
                            "p-values of a model chosen on the same data are too small."});
  if (failed > 0)
    result.notes.push_back(
        {"no_fit", fmt::format("{} of the models had no fit that can be trusted, and are left out.",
                               failed)});
  return result;
}

}  // namespace linkfit
