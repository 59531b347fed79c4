#include "model/notes.h"

#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/probability.h"
#include "model/estimates.h"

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

void on_columns(const Problem& problem, Maximum& maximum, Notes& notes) {
  const Shape& shape = problem.shape;
  const Family& family = problem.family;
  std::vector<std::string> aliased;
  std::vector<std::string> running;
  std::vector<std::string> at_edge;
  for (int column = 0; column < shape.size(); ++column) {
    const Predictor::Role role = family.traits().predictors[shape.predictor_of(column)].role;
    if (!maximum.identified[column]) {
      aliased.push_back(column_title(shape, family, column));
    } else if (maximum.separation && maximum.separation->fate_of({{column, 1}}) != 0) {
      const bool spread = role == Predictor::Role::constant || role == Predictor::Role::dispersion;
      (spread ? at_edge : running).push_back(column_title(shape, family, column));
    }
  }
  if (!aliased.empty()) {
    notes.add("aliased",
              "{} cannot be estimated: in these rows {} a combination of earlier columns, or zero. "
              "The fit is that of the model without {}.",
              list_of(aliased), aliased.size() == 1 ? "it is" : "each is",
              aliased.size() == 1 ? "it" : "them");
  }
  if (!running.empty()) {
    const bool firth =
        !std::isnan(family.information_slope(0, 0)) && family.traits().has_likelihood;
    const bool zeros = family.traits().has(Predictor::Role::zero);
    notes.add(
        "separation",
        "Some rows are predicted perfectly{}, so no finite estimate exists for {}. The other "
        "estimates and the likelihood are those of the limit. Merge the levels concerned{} drop "
        "the term{}.",
        zeros ? ", or need no extra zeros" : "", list_of(running, 40), firth ? "," : " or",
        firth ? ", or use --firth for finite estimates" : "");
  }
  if (!at_edge.empty()) {
    notes.add("boundary", "The likelihood is greatest at a limit of {}.{}", list_of(at_edge),
              family.traits().support.type == Support::Type::count
                  ? " There the counts vary no more than Poisson's, and the fit is Poisson's: "
                    "consider --family poisson."
                  : "");
  }
}

void on_power(const Spec& spec, const Estimates& estimates, Notes& notes) {
  const auto power = std::ranges::find(estimates.extras, "power", &NamedValue::key);
  if (spec.power || power == estimates.extras.end()) return;
  const double value = std::get<double>(power->value);
  if (value > kLeastPower + 1e-4 && value < kMostPower - 1e-4) return;
  notes.add("boundary",
            "The power is at an end of the range that is searched, {} to {}. Consider --family {}.",
            kLeastPower, kMostPower, value < 1.5 ? "poisson or negbin" : "gamma");
}

void on_maximum(const Problem& problem, const Maximum& maximum, const Estimates& estimates,
                Notes& notes) {
  if (maximum.on_boundary) {
    notes.add("boundary",
              "The best fit gives some row a mean at the very edge of its range, which the {} link "
              "allows. The estimates are that constrained maximum; their errors and tests are only "
              "a rough guide. The {} link has no such edge.",
              problem.family.link().name(),
              problem.family.traits().support.type == Support::Type::count ? "log" : "logit");
  }
  if (problem.family.traits().dispersion != Family::Dispersion::pearson) return;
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
void on_dispersion(const Problem& problem, const Maximum& maximum, const Estimates& estimates,
                   Notes& notes) {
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
        "non_integer",
        "{} does not give whole {}. The estimates stand, but their errors assume counts: {}, or "
        "use --family {}.",
        problem.shape.layout->response.name, counts ? "counts" : "numbers of successes",
        counts ? "model a rate as a count with --exposure"
               : "give the number of trials with --weights",
        quasi);
    return;
  }
  if (problem.family.size() > 1) return;
  // Yes/no rows cannot vary by more or less than their mean says.
  if ((!counts && !response.fractional) || estimates.df_residual <= 0 || maximum.on_boundary)
    return;
  const double ratio = maximum.sums.pearson / estimates.df_residual;
  if (ratio > 0.5 && ratio < 1.5) return;
  const double below = gamma_cdf(maximum.sums.pearson / 2, estimates.df_residual / 2);
  if (ratio > 1 && below > 1 - kChance) {
    notes.add("overdispersion",
              "The response varies {:.3g} times as much as the {} family allows, so the errors and "
              "p-values are too small. Use --family {}{}.",
              ratio, traits.name, counts ? "negbin or " : "", quasi);
  } else if (below < kChance && response.zero_weight < response.weight / 4) {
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

std::vector<Note> notes_on(const Spec& spec, const Problem& problem, Maximum& maximum,
                           const RowCounts& rows, const Estimates& estimates) {
  Notes notes;
  on_rows(rows, notes);
  on_columns(problem, maximum, notes);
  on_maximum(problem, maximum, estimates, notes);
  on_power(spec, estimates, notes);
  on_dispersion(problem, maximum, estimates, notes);
  if (spec.family.empty()) on_default_family(problem, notes);
  return std::move(notes.all);
}

}  // namespace linkfit
