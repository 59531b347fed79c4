#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/bootstrap.h"
#include "analysis/profile.h"
#include "analysis/spread_intervals.h"
#include "base/errors.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;

std::string method_of(const Spec& spec, const ConfintOptions& options) {
  std::string method = choice_of("--method", options.method, {"profile", "wald", "bootstrap"});
  const bool resamples = !options.resample.empty() || !options.interval.empty() || options.draws;
  if (method.empty() && resamples) method = "bootstrap";
  if (method.empty()) method = is_robust(spec) ? "wald" : "profile";
  if (resamples && method != "bootstrap")
    refuse(
        "--resample, --interval and --draws go with --method bootstrap. Use that, or leave them "
        "out.");
  if (method == "profile" && is_robust(spec)) {
    refuse(
        "A profile rests on the likelihood, and would ignore the robust errors. Use --method wald "
        "or bootstrap, or leave out --vcov and --cluster.");
  }
  return method;
}

bool is_aliased(const Study& study, const Parameter& parameter) {
  return std::ranges::any_of(parameter.model, [&](const Entry& entry) {
    return !study.maximum().identified[entry.index];
  });
}

void by_wald(const Study& study, const Parameter& parameter, double level, Interval& interval) {
  const ModelState& model = study.model();
  if (!std::isfinite(interval.estimate)) return;
  const SparseVector function = Readout(model.shape, *model.basis).of(parameter.model);
  const double variance = model.covariance.quadratic_form(function);
  const double half = interval_multiple(level, model.interval_df(function)) *
                      std::sqrt(model.estimates.dispersion * std::max(variance, 0.0));
  interval = {interval.estimate, interval.estimate - half, interval.estimate + half};
}

/// Profiles those of the parameters for which `wanted` holds.
template <class Wanted>
void by_profile(const Study& study, const std::vector<Parameter>& parameters, double level,
                std::vector<Interval>& intervals, Wanted wanted) {
  const double multiple = interval_multiple(level, std::numeric_limits<double>::infinity());
  const bool normal =
      std::isfinite(study.model().interval_df()) && !(study.is_mixed() && study.model().spec.ml);
  study.refit_each(
      "Profiling", 2 * parameters.size(), [&](std::size_t task, const Problem& problem) {
        const Parameter& parameter = parameters[task / 2];
        Interval& interval = intervals[task / 2];
        const bool upper = task % 2 == 1;
        if (!wanted(parameter) || is_aliased(study, parameter)) return;
        if (normal && parameter.role == Role::main && study.family().link().name() == "identity") {
          if (upper) by_wald(study, parameter, level, interval);
          return;
        }
        (upper ? interval.upper : interval.lower) = profile_limit(
            study, problem, parameter.model, interval.estimate, upper ? 1 : -1, multiple);
      });
}

void profile_all(const Study& study, const std::vector<Parameter>& parameters, double level,
                 std::vector<Interval>& intervals, Result& result) {
  // As the deviance and the errors do, the coefficients' profiles hold negbin's theta.
  const Study glm = study.as_glm();
  const auto in_glm = [&](const Parameter& parameter) {
    return parameter.model.back().index < glm.shape().size();
  };
  by_profile(glm, parameters, level, intervals, in_glm);
  by_profile(study, parameters, level, intervals,
             [&](const Parameter& parameter) { return !in_glm(parameter); });
  const Spreads spreads(study);
  spreads.profile(level, std::span(intervals).subspan(parameters.size()));
  std::string source =
      study.model().is_linear() ? "exact, from Student's t" : "from the profile likelihood";
  if (study.is_mixed() && study.fitting().mixed->method.restricted)
    source =
        "from Satterthwaite's t for coefficients, and the restricted likelihood's profile for "
        "spreads";
  result.heading.push_back({"Intervals", source});

  std::vector<std::string> failed;
  for (std::size_t j = 0; j < intervals.size(); ++j) {
    if (!std::isnan(intervals[j].lower) && !std::isnan(intervals[j].upper)) continue;
    if (j >= parameters.size()) {
      failed.push_back(spreads.name(j - parameters.size()));
    } else if (!is_aliased(study, parameters[j])) {
      failed.push_back(parameters[j].term);
    }
  }
  if (failed.empty() || std::isnan(study.estimates().dispersion)) return;
  result.notes.push_back(
      {"no_limit", fmt::format("The profile of {} could not be followed as far as a limit. Try "
                               "--method bootstrap, or a simpler model.",
                               list_of(failed))});
}

ResultTable table_of(const Study& study, const std::vector<Parameter>& parameters,
                     const std::vector<Interval>& intervals, Role role,
                     const ConfintOptions& options) {
  std::vector<std::size_t> rows;
  for (std::size_t j = 0; j < parameters.size(); ++j) {
    if (parameters[j].role == role) rows.push_back(j);
  }
  if (rows.empty() && role != Role::main) return {};
  ResultTable table{key_for(role, "intervals"), title_of(study.model(), role), {}};
  if (!rows.empty() && !parameters[rows[0]].level.empty())
    table.columns.push_back(
        {"level", "Class", cells_of(rows, [&](std::size_t j) { return parameters[j].level; })});
  table.columns.push_back(
      {"term", "Term", cells_of(rows, [&](std::size_t j) { return parameters[j].term; })});
  const auto add = [&](std::string key, std::string label, double Interval::* member,
                       bool exponentiate) {
    table.columns.push_back({std::move(key), std::move(label), cells_of(rows, [&](std::size_t j) {
                               return exponentiate ? std::exp(intervals[j].*member)
                                                   : parameters[j].reported(intervals[j].*member);
                             })});
  };
  const auto [lower, upper] = limit_labels(options.level);
  add("estimate", "Estimate", &Interval::estimate, false);
  add("lower", lower, &Interval::lower, false);
  add("upper", upper, &Interval::upper, false);
  if (const std::string ratio = options.exponentiate ? ratio_name(study.model(), role) : "";
      !ratio.empty()) {
    add("ratio", ratio, &Interval::estimate, true);
    add("ratio_lower", lower, &Interval::lower, true);
    add("ratio_upper", upper, &Interval::upper, true);
  }
  return table;
}

}  // namespace

Result confint(const Spec& spec, const Source& data, const ConfintOptions& options,
               const Control& control) {
  const std::string method = method_of(spec, options);
  interval_multiple(options.level, 1);  // a wrong option is refused before the work
  const Study study(spec, data, control);
  if (options.exponentiate) ratio_name(study.model(), Role::main);
  const std::vector<Parameter> parameters = parameters_of(study.shape(), study.family());
  const Readout readout(study.shape(), *study.maximum().point.basis);
  std::vector<Interval> intervals = cells_of(parameters, [&](const Parameter& parameter) {
    return Interval{study.maximum().estimate(readout, parameter.model)};
  });

  const Spreads spreads(study);
  for (std::size_t index = 0; index < spreads.size(); ++index)
    intervals.push_back({spreads.value(index, study.fitting().integrated.parameters)});

  Result result = study.result();
  result.values.insert(result.values.end(), {{"method", method}, {"level", options.level}});
  if (method == "bootstrap") {
    bootstrap(study, parameters, options, intervals, result);
  } else if (method == "profile") {
    profile_all(study, parameters, options.level, intervals, result);
  } else {
    for (std::size_t j = 0; j < parameters.size(); ++j)
      by_wald(study, parameters[j], options.level, intervals[j]);
    result.heading.push_back({"Intervals", "Wald's, from the standard errors"});
  }
  const auto infinite = [](const Interval& interval) { return std::isinf(interval.estimate); };
  if (method != "profile" && std::ranges::any_of(intervals, infinite))
    result.notes.push_back(
        {"no_limit",
         "An infinite estimate has no such interval. --method profile gives its finite limit."});
  for (const Role role :
       {Role::main, Role::dispersion, Role::zero, Role::threshold, Role::constant}) {
    ResultTable table = table_of(study, parameters, intervals, role, options);
    if (!table.columns.empty()) result.tables.push_back(std::move(table));
  }
  if (study.is_mixed() && method != "wald")
    result.tables.push_back(
        spreads.table(std::span(intervals).subspan(parameters.size()), options.level));
  return result;
}

}  // namespace linkfit
