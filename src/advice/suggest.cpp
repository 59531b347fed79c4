#include <algorithm>
#include <cmath>
#include <exception>

#include "advice/call.h"
#include "advice/candidates.h"
#include "advice/examination.h"
#include "base/errors.h"
#include "model/penalised.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

/// How much less AIC a model needs to beat a simpler one, and one that is only less usual.
constexpr double kOverSimpler = 4;
constexpr double kOverEqual = 2;

struct Entrant {
  Proposal proposal;
  std::string link;
  double aic = kUndefined;
  double complexity = kUndefined;  ///< its parameters, and a half for an unusual link
  std::string reason{};
};

std::vector<Entrant> fit_all(const Shortlist& shortlist, const std::string& group,
                             const Source& data, const Control& control, Result& result) {
  std::vector<Entrant> entrants;
  std::exception_ptr failure;
  for (const Proposal& proposal : shortlist.proposals) {
    try {
      const Spec spec = by_likelihood(proposal.spec);
      DesignSpec design = design_spec(proposal.spec);
      if (!group.empty()) design.cluster = group;
      const Study study(spec, design, data, control);
      const Estimates& fit = study.estimates();
      if (std::isinf(fit.aic) ||
          (fit.df_residual <= 0 &&
           study.family().traits().support.type == Support::Type::continuous) ||
          std::ranges::contains(fit.notes, "perfect_fit", &Note::code))
        refuse(
            "The formula fits every row exactly, so no family can be told from another. Use fewer "
            "terms.");
      if (std::ranges::contains(fit.notes, "whole_numbers", &Note::code))
        refuse("Its density has peaks at whole numbers, which flatter its likelihood.");
      entrants.push_back({proposal, study.family().link().name(), fit.aic,
                          fit.parameters + (proposal.unusual ? 0.5 : 0)});
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      if (!failure) failure = std::current_exception();
      result.notes.push_back({"no_fit", fmt::format("A {} model is left out. {}",
                                                    proposal.spec.family, error.what())});
    }
  }
  if (entrants.empty()) std::rethrow_exception(failure);
  return entrants;
}

/// The choice first, and the others by AIC.
void rank(std::vector<Entrant>& entrants) {
  const Entrant least = *std::ranges::min_element(entrants, {}, &Entrant::aic);
  const auto is_close = [&](const Entrant& entrant) {
    return entrant.complexity <= least.complexity &&
           entrant.aic - least.aic <
               (entrant.complexity < least.complexity ? kOverSimpler : kOverEqual);
  };
  const auto choice = std::ranges::min_element(entrants, {}, [&](const Entrant& entrant) {
    return std::pair(!is_close(entrant), entrant.complexity);
  });
  std::rotate(entrants.begin(), choice, choice + 1);
  std::ranges::stable_sort(entrants.begin() + 1, entrants.end(), {}, &Entrant::aic);

  const Entrant& first = entrants[0];
  for (Entrant& entrant : entrants) {
    const double behind = entrant.aic - first.aic;
    std::string verdict = fmt::format("Its AIC is worse by {:.1f}.", behind);
    if (behind < kOverEqual)
      verdict = entrant.complexity > first.complexity ? "It fits about as well, but is less simple."
                                                      : "It fits about as well.";
    if (&entrant == &first) {
      verdict = entrants.size() == 1 ? "" : "It has the least AIC.";
      if (first.aic > least.aic)
        verdict = fmt::format("Its AIC is within {:.1f} of the least, and it is the {} model.",
                              first.aic - least.aic + 0.05,
                              first.complexity < least.complexity ? "simpler" : "more usual");
    }
    entrant.reason =
        fmt::format("It {}.{}{}", entrant.proposal.nature, verdict.empty() ? "" : " ", verdict);
  }
}

bool fails(const Result& checked, std::string_view name) {
  const std::vector<ResultColumn>& columns = checked.tables[0].columns;
  const auto& names = std::get<std::vector<std::string>>(columns[0].cells);
  return std::get<std::vector<double>>(
             std::ranges::find(columns, "ok", &ResultColumn::key)
                 ->cells)[std::ranges::find(names, name) - names.begin()] == 0;
}

/// No likelihood here has more spread than the binomial, or less than the Poisson.
std::optional<Entrant> quasi_for(const Entrant& first, const Result& checked) {
  const Spec& spec = first.proposal.spec;
  if ((spec.family != "binomial" && spec.family != "poisson") || !spec.zero_inflated.empty() ||
      !spec.hurdle.empty() || !fails(checked, "dispersion"))
    return std::nullopt;
  Entrant quasi{first.proposal, first.link};
  quasi.proposal.spec.family = "quasi" + spec.family;
  quasi.reason = fmt::format(
      "The {} model has the best AIC, but the response doesn't vary as it says. This one has the "
      "same estimates, and errors from the spread that is there.",
      spec.family);
  return quasi;
}

/// Nothing if no family can have a random effect of the group.
std::optional<Result> suggest_with_groups(Spec spec, const Source& data,
                                          const CheckOptions& options, const Control& control) {
  spec.formula = with_intercepts(spec.formula, options.group);
  spec.quadrature.reset();
  try {
    Result result = suggest(spec, data, options, control);
    result.notes.insert(
        result.notes.begin(),
        {"random_effect", fmt::format("Rows of one {} are more alike than independent rows would "
                                      "be, so every model here has a random effect of it.",
                                      options.group)});
    return result;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void forget_family(Spec& spec) {
  for (std::string* text :
       {&spec.family, &spec.link, &spec.zero_inflated, &spec.hurdle, &spec.dispersion})
    text->clear();
  spec.power.reset();
  spec.link_distribution.reset();
  spec.ml = spec.firth = false;
}

Result suggest(const Spec& spec, const Source& data, const CheckOptions& options,
               const Control& control) {
  using Style = ResultColumn::Style;
  require_no_penalty(spec);
  Spec bare = spec;
  forget_family(bare);
  const Shortlist shortlist = shortlist_for(bare, design_spec(bare), data, control);
  Result failures;
  std::vector<Entrant> entrants = fit_all(shortlist, options.group, data, control, failures);
  rank(entrants);
  bool is_mixed = false;
  const auto check_first = [&] {
    Examination exam(entrants[0].proposal.spec, data, options, control);
    exam.chosen = true;
    is_mixed = exam.study.is_mixed();
    return check_all(exam);
  };
  Result result = check_first();
  if (fails(result, "independence") && !is_robust(spec)) {
    // Groups that differ can pass for a wider family, so the contest starts again.
    if (std::optional<Result> grouped = suggest_with_groups(bare, data, options, control))
      return std::move(*grouped);
  }
  if (std::optional<Entrant> quasi = is_mixed ? std::nullopt : quasi_for(entrants[0], result)) {
    entrants.insert(entrants.begin(), std::move(*quasi));
    result = check_first();
  }
  if (fails(result, "independence") && !is_mixed) {
    for (Entrant& entrant : entrants)
      std::tie(entrant.proposal.spec.cluster, entrant.proposal.spec.vcov) =
          std::pair(options.group, "");
  }

  const auto name_of = [](const Entrant& entrant) {
    const Spec& own = entrant.proposal.spec;
    std::string name = own.family + (entrant.proposal.unusual ? ", " + own.link : "");
    const std::string zeros = own.zero_inflated + own.hurdle;
    if (zeros.empty()) return name;
    return fmt::format("{} {}{}", own.hurdle.empty() ? "zero-inflated" : "hurdle", name,
                       zeros == "~ 1" ? "" : " (terms)");
  };
  result.heading = {{"Formula", spec.formula},
                    {"Response", shortlist.response},
                    *std::ranges::find(result.heading, "Observations", &Line::label)};
  result.tables[0].title = "Checks of the first";
  result.tables.insert(
      result.tables.begin(),
      {"candidates",
       "",
       {{"model", "Model", cells_of(entrants, name_of)},
        {"family", "Family",
         cells_of(entrants, [](const Entrant& entrant) { return entrant.proposal.spec.family; }),
         Style::hidden},
        {"link", "Link", cells_of(entrants, &Entrant::link)},
        {"options", "Options",
         cells_of(entrants, [](const Entrant& entrant) { return words_of(entrant.proposal.spec); }),
         Style::hidden},
        {"aic", "AIC", cells_of(entrants, &Entrant::aic), Style::statistic},
        {"reason", "Reason", cells_of(entrants, &Entrant::reason), Style::prose}}});
  const std::string call = call_of("fit", entrants[0].proposal.spec, options.voice);
  result.values.push_back({"call", call});
  result.footing.insert(
      result.footing.end(),
      {{"", fmt::format("The choice is {}:", name_of(entrants[0]))}, {"", call, true}});
  result.notes.append_range(failures.notes);
  return result;
}

}  // namespace linkfit
