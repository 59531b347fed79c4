#include "model/notes.h"

#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/probability.h"
#include "formula/text.h"
#include "model/estimates.h"
#include "model/parameters.h"
#include "model/robust.h"

namespace linkfit {
namespace {

struct Notes {
  template <class... Args>
  void add(const char* code, fmt::format_string<Args...> message, Args&&... args) {
    all.push_back({code, fmt::format(message, std::forward<Args>(args)...)});
  }
  std::vector<Note> all;
};

void on_rows(const RowCounts& rows, Notes& notes) {
  if (rows.incomplete == 0) return;
  notes.add("rows_dropped", "{} of {} rows {} left out for a missing value in {}.", rows.incomplete,
            rows.incomplete + rows.kept + rows.weightless, rows.incomplete == 1 ? "was" : "were",
            list_of(rows.incomplete_in));
}

/// Columns by what became of them.
struct Fates {
  std::vector<std::string> aliased;
  std::vector<std::string> running;  ///< of the mean or the zeros, to infinity
  std::vector<std::string> at_edge;  ///< of the spread, to a limit
  bool only_zeros_run = true;
  bool theta_vanishes = false;
};

Fates fates_of(const Problem& problem, Maximum& maximum) {
  using Role = Predictor::Role;
  const Shape& shape = problem.shape;
  Fates fates;
  for (int column = 0; column < shape.size(); ++column) {
    const Role role = problem.family.traits().predictors[shape.predictor_of(column)].role;
    if (shape.is_hidden(column)) continue;
    if (!maximum.identified[column]) {
      fates.aliased.push_back(column_title(shape, problem.family, column));
    } else if (maximum.separation && maximum.separation->fate_of({{column, 1}}) != 0) {
      const bool spread = role == Role::constant || role == Role::dispersion;
      (spread ? fates.at_edge : fates.running)
          .push_back(column_title(shape, problem.family, column));
      if (!spread && role != Role::zero) fates.only_zeros_run = false;
      const Predictor& predictor = problem.family.traits().predictors[shape.predictor_of(column)];
      fates.theta_vanishes |= role == Role::constant && predictor.key == "theta" &&
                              maximum.separation->fate_of({{column, 1}}) < 0;
    }
  }
  return fates;
}

void on_aliasing(const Spec& spec, const Shape& shape, const Fates& fates, Notes& notes) {
  if (fates.aliased.empty()) return;
  const bool one = fates.aliased.size() == 1;
  notes.add(
      "aliased",
      "{} cannot be estimated: in these rows{} {} a combination of {}earlier columns, or zero. "
      "The fit is that of the model without {}.",
      list_of(fates.aliased), spec.hurdle.empty() ? "" : ", or in those above zero,",
      one ? "it is" : "each is", shape.absorbs() ? "the absorbed factors and " : "",
      one ? "it" : "them");
}

void on_separation(const Spec& spec, const Problem& problem, const Fates& fates, Notes& notes) {
  if (fates.running.empty()) return;
  const Family& family = problem.family;
  std::string_view cause = "Some rows are predicted perfectly";
  std::string remedy = "Merge the levels concerned or drop the term";
  if (fates.theta_vanishes && !spec.hurdle.empty()) {
    cause = "Theta is 0, and with it the mean before zeros are cut off";
    remedy = "Ratios and predictions still hold";
  } else if (family.traits().takes_censoring) {
    cause = "Some group of rows has only censored times";
  } else if (!std::isnan(family.information_slope(0, 0)) && family.traits().has_likelihood &&
             problem.mixed == nullptr) {
    remedy = "Use --firth for finite estimates, merge the levels concerned, or drop the term";
  } else if (fates.only_zeros_run) {
    const bool inflated = !spec.zero_inflated.empty();
    const std::string_view option = inflated ? "--zero-inflated" : "--hurdle";
    const bool no_zeros = problem.response.least > 0;
    const bool constant = problem.shape.predictors.back().size() == 1;
    if (no_zeros) {
      cause = "The response is never 0";
    } else if (inflated) {
      cause = constant ? "The counts need no extra zeros"
                       : "Some rows need no extra zeros, or are all extra zeros";
    }
    remedy = fmt::format("{} {}", no_zeros || constant ? "Leave out" : remedy + " from", option);
  }
  notes.add("separation",
            "{}, so no finite estimate exists for {}. The other estimates and the likelihood are "
            "those of the limit. {}.",
            cause, list_of(fates.running, 40), remedy);
}

void on_separated_levels(const Shape& shape, const Maximum& maximum, Notes& notes) {
  if (!shape.absorbs() || !maximum.separation) return;
  const std::vector<bool> finite = maximum.point.basis->in_use();
  int levels = 0;
  for (int column = 0; column < shape.size(); ++column)
    levels += shape.is_hidden(column) && maximum.identified[column] && !finite[column] ? 1 : 0;
  if (levels == 0) return;
  notes.add("separation",
            "The rows of {} absorbed level{} are predicted perfectly, as when all their responses "
            "are 0. Those effects are infinite, and the estimates are those without these rows.",
            levels, levels == 1 ? "" : "s");
}

void on_spread(const Spec& spec, const Family& family, const Fates& fates, Notes& notes) {
  if (fates.at_edge.empty()) return;
  std::string_view advice;
  if (fates.theta_vanishes) {
    advice =
        " The counts above zero are as spread out as this family can be: they follow the "
        "logarithmic series.";
  } else if (family.traits().support.type == Support::Type::count) {
    advice = spec.dispersion.empty()
                 ? " The counts vary no more than Poisson's, and the fit is Poisson's: consider "
                   "--family poisson."
                 : " Some of the counts vary no more than Poisson's: consider a simpler "
                   "--dispersion, or --family poisson.";
  }
  notes.add("boundary", "The likelihood is greatest at a limit of {}.{}", list_of(fates.at_edge),
            advice);
}

void on_power(const Spec& spec, const ResponseSummary& response, const Estimates& estimates,
              Notes& notes) {
  constexpr double kSmooth = 1.2;  // above this, the sums of 1, 2, 3... amounts run together
  const auto power = std::ranges::find(estimates.extras, "power", &NamedValue::key);
  if (spec.power || power == estimates.extras.end()) return;
  const double value = std::get<double>(power->value);
  if (value < kSmooth && !response.fractional) {
    notes.add("whole_numbers",
              "With a power so near 1 the density has peaks, which whole numbers can sit on. The "
              "power and the likelihood then reward the rounding. Use --family poisson or negbin, "
              "or give --power.");
  }
  if (value > kLeastPower + 1e-4 && value < kMostPower - 1e-4) return;
  notes.add("boundary",
            "The power is at an end of the range that is searched, {} to {}. Consider --family {}.",
            kLeastPower, kMostPower, value < 1.5 ? "poisson or negbin" : "gamma");
}

void on_exposure(const Spec& spec, const Design& design, const Problem& problem, Notes& notes) {
  if (spec.exposure.empty()) return;
  const Link& link = problem.family.link();
  if (!link.traits().unit_free && !problem.shape.layout->response.name.starts_with("log(")) {
    notes.add("exposure",
              "With the {} link, the mean is not in proportion to {}, whose log is only added to "
              "the predictor. Use --link log.",
              link.name(), spec.exposure);
  }
  if (spec.offset == spec.exposure ||
      std::ranges::count(design.outline().offsets, "log(" + spec.exposure + ")") > 1) {
    notes.add("exposure", "{} counts twice, as the exposure and in an offset. Leave out one.",
              spec.exposure);
  }
}

void on_maximum(const Problem& problem, const Maximum& maximum, const Estimates& estimates,
                Notes& notes) {
  if (maximum.edge == Edge::level) {
    notes.add("boundary",
              "With the {} link, many coefficients fit these rows equally well, up to where some "
              "row's mean reaches the edge of its range. The estimates are the middle of them. Use "
              "fewer terms, or the family's usual link.",
              problem.family.link().name());
  } else if (maximum.edge == Edge::touched) {
    notes.add("boundary",
              "The best fit gives some row a mean at the very edge of its range, which the {} link "
              "allows. The estimates are that constrained maximum; their errors and tests are only "
              "a rough guide. The {} link has no such edge.",
              problem.family.link().name(),
              problem.family.traits().support.type == Support::Type::proportion ? "logit" : "log");
  }
  if (problem.family.traits().dispersion != Family::Dispersion::pearson || problem.mixed != nullptr)
    return;
  constexpr double kRounding = 50 * std::numeric_limits<double>::epsilon();
  const double size = maximum.sums.magnitude[0] +
                      (problem.shape.predictors[0].unit_free ? maximum.sums.weight[0] : 0);
  if (estimates.df_residual <= 0 || estimates.deviance <= kRounding * kRounding * size) {
    notes.add("perfect_fit",
              "The model fits every row exactly, so the data say nothing about its errors. Check "
              "whether the response was computed from the predictors, or use fewer terms.");
  }
}

/// Only a departure that is both large and beyond chance is worth a note.
void on_dispersion(const Spec& spec, const Problem& problem, const Maximum& maximum,
                   const Estimates& estimates, Notes& notes) {
  constexpr double kChance = 1e-3;
  const Family::Traits& traits = problem.family.traits();
  const ResponseSummary& response = problem.response;
  const bool counts = traits.support.type == Support::Type::count;
  if (traits.dispersion != Family::Dispersion::fixed ||
      (!counts && traits.support.type != Support::Type::proportion))
    return;
  const std::string_view quasi = counts ? "quasipoisson" : "quasibinomial";
  if (counts ? response.fractional : response.fractional_successes) {
    notes.add(
        "non_integer", "{} does not give whole {}. {}: {}, or use --family {}.",
        problem.shape.layout->response.name, counts ? "counts" : "numbers of successes",
        problem.family.size() == 1
            ? "The estimates stand, but their errors assume counts"
            : "What the model says of its spread and zeros assumes counts, and so means nothing",
        counts ? "model a rate as a count with --exposure"
               : "give the number of trials with --weights",
        quasi);
    return;
  }
  if (problem.family.size() > 1) return;
  // Yes/no rows cannot vary by more or less than their mean says.
  if ((!counts && !response.fractional) || estimates.df_residual <= 0 || maximum.edge != Edge::none)
    return;
  const double ratio = maximum.sums.pearson / estimates.df_residual;
  if (ratio > 0.5 && ratio < 1.5) return;
  const double below = gamma_cdf(maximum.sums.pearson / 2, estimates.df_residual / 2);
  std::string remedy = fmt::format("--family {}{}", counts ? "negbin or " : "", quasi);
  if (problem.mixed != nullptr)
    remedy = counts ? "--family negbin" : "a random effect of a column that numbers the rows";
  if (counts && !spec.offset.empty())
    remedy +=
        fmt::format(". If {} is an exposure and not its log, give it as --exposure", spec.offset);
  if (ratio > 1 && below > 1 - kChance) {
    notes.add("overdispersion",
              "The response varies {:.3g} times as much as the {} family allows, so the errors and "
              "p-values are too small. Use {}.",
              ratio, traits.name, remedy);
  } else if (problem.mixed == nullptr && below < kChance &&
             response.zero_weight < response.weight / 4) {
    notes.add(
        "underdispersion",
        "The response varies only {:.2g} times as much as the {} family expects, so the errors "
        "and p-values are too large. Use --family {}.",
        ratio, traits.name, quasi);
  }
}

void on_default_family(const Problem& problem, Notes& notes) {
  constexpr double kSmallCount = 20;
  const ResponseSummary& response = problem.response;
  if (response.fractional || response.least != 0 || response.mean > kSmallCount) return;
  const bool yes_no = response.most == 1;
  notes.add("family_hint",
            "{} looks like {}, and the default family is gaussian. Consider --family {}.",
            problem.shape.layout->response.name, yes_no ? "yes/no data" : "counts",
            yes_no ? "binomial" : "poisson");
}

}  // namespace

std::vector<Note> notes_on_levels(const LearntDesign& learnt) {
  constexpr std::size_t kMany = 10;
  const Design& design = learnt.design;
  Notes notes;
  for (const std::string& message : learnt.unmet) notes.add("no_such_level", "{}", message);
  const std::vector<Labels>& all = design.layout().levels;
  if (std::ranges::none_of(all, [](const Labels& levels) { return levels.size() > kMany; }))
    return std::move(notes.all);
  for (const Outline::Variable& variable : design.outline().variables) {
    if (variable.factor < 0 || variable.absorbed || variable.inputs != Labels{variable.name})
      continue;
    const Labels& levels = all[variable.factor];
    const auto is_text = [](const std::string& level) { return !formula::parse_number(level); };
    const auto texts = static_cast<std::size_t>(std::ranges::count_if(levels, is_text));
    if (texts == 0 || kMany * texts >= levels.size()) continue;
    notes.add("stray_text",
              "{0} holds numbers, but '{1}' is not one, so it is fitted as a factor of {2} levels. "
              "Make the column numeric, or write factor({0}) if that is meant.",
              variable.name, *std::ranges::find_if(levels, is_text), levels.size());
  }
  return std::move(notes.all);
}

std::vector<Note> notes_on_rows(const Spec& spec, const Problem& problem, Maximum& maximum,
                                const RowCounts& rows) {
  Notes notes;
  on_rows(rows, notes);
  on_aliasing(spec, problem.shape, fates_of(problem, maximum), notes);
  if (spec.family.empty()) on_default_family(problem, notes);
  return std::move(notes.all);
}

std::vector<Note> notes_on(const Spec& spec, const Problem& problem, Maximum& maximum,
                           const LearntDesign& learnt, const Estimates& estimates) {
  Notes notes;
  on_rows(learnt.rows, notes);
  const Fates fates = fates_of(problem, maximum);
  on_aliasing(spec, problem.shape, fates, notes);
  on_separated_levels(problem.shape, maximum, notes);
  on_separation(spec, problem, fates, notes);
  on_spread(spec, problem.family, fates, notes);
  on_maximum(problem, maximum, estimates, notes);
  on_power(spec, problem.response, estimates, notes);
  on_exposure(spec, learnt.design, problem, notes);
  // Robust errors don't rest on the family's variance.
  if (!is_robust(spec)) on_dispersion(spec, problem, maximum, estimates, notes);
  if (spec.family.empty()) on_default_family(problem, notes);
  return std::move(notes.all);
}

}  // namespace linkfit
