#include "analysis/anova.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include <cctype>
#include "analysis/profile.h"
#include "analysis/submodels.h"
#include "base/errors.h"
#include "base/probability.h"
#include "linkfit/analysis.h"
#include "model/robust.h"
#include "model/summary.h"
#include "model/wald.h"
#include "solve/refit.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;
using Style = ResultColumn::Style;
using Columns = std::vector<bool>;

struct Method {
  std::string test;
  bool by_wald;  ///< an F can be a Wald statistic over its degrees of freedom
  int type = 1;
  bool as_coded = false;   ///< type 3 without contrasts of its own: each term's columns are dropped
  bool with_fits = false;  ///< the table shows the submodels
};

Method method_of(const Spec& spec, const ModelState& model, std::string test) {
  const Family::Traits& traits = model.family->traits();
  const bool robust = is_robust(spec);
  if (model.effects && (test == "rao" || (test == "f" && !model.has_t_tests())))
    refuse("A {} model with random effects has no {} test. Use --test lrt or wald.", traits.name,
           test == "f" ? "F" : "score");
  if (test.empty() && model.has_t_tests()) test = "f";
  if (test.empty()) test = robust ? "wald" : "lrt";
  if (test == "f" && !traits.has_t_tests()) {
    refuse(
        "An F test allows for an estimated dispersion, and this {} model has none. Use --test lrt, "
        "or a family that has one, such as quasipoisson or quasibinomial.",
        traits.name);
  }
  if (robust && (test == "lrt" || test == "rao")) {
    refuse(
        "--test {} rests on the likelihood, and would ignore the robust errors. Use --test wald, "
        "or leave out --vcov and --cluster.",
        test);
  }
  if (spec.firth && test == "rao")
    refuse("--firth has no score test. Use --test lrt, which compares penalised likelihoods.");
  return {test, test == "wald" || (test == "f" && (robust || model.has_reml()))};
}

struct Submodel {
  double value = kUndefined;
  double rank = kUndefined;
  Point point{};
};

/// Firth's penalty must stay that of the whole model, so the other columns are held at zero.
Submodel fit_penalised(const Study& study, const Problem& problem, const Columns& in_use) {
  SparseVector held;
  for (int column = 0; column < study.shape().size(); ++column) {
    if (!in_use[column] && study.maximum().identified[column]) held.push_back({column, 0});
  }
  Point start;
  return {profile_value(study, problem, held, start),
          study.maximum().rank() - static_cast<double>(held.size())};
}

std::map<Columns, Submodel> fit_submodels(const Study& study,
                                          const std::vector<Hypothesis>& hypotheses) {
  std::map<Columns, Submodel> fits;
  std::vector<std::pair<const Columns, Submodel>*> tasks;
  for (const Hypothesis& hypothesis : hypotheses) {
    for (const Columns* in_use : {&hypothesis.without, &hypothesis.with}) {
      if (const auto [entry, fresh] = fits.try_emplace(*in_use); fresh) tasks.push_back(&*entry);
    }
  }
  const Submodels submodels(study);
  study.refit_each("Fitting submodels", tasks.size(),
                   [&](std::size_t task, const Problem& problem) {
                     auto& [in_use, fit] = *tasks[task];
                     try {
                       if (problem.penalty != 0) {
                         fit = fit_penalised(study, problem, in_use);
                       } else {
                         const Maximum maximum = submodels.fit(problem, in_use);
                         fit = {maximum.sums.value, maximum.rank(), maximum.point};
                       }
                     } catch (const FitError&) {
                       fit = {};
                     }
                   });
  return fits;
}

struct Test {
  Role role;
  std::string term;
  double df = kUndefined;
  double statistic = kUndefined;  ///< chi-square, until the end
  double p_value = kUndefined;
  double deviance = kUndefined;
  double df_residual = kUndefined;
  double residual_deviance = kUndefined;
  double log_lik = kUndefined;  ///< without the term
  double denominator_df = kUndefined;
};

void compare_fits(const Study& study, const Submodel& without, const Submodel& with, Test& test) {
  constexpr double kRounding = 1e-6;
  const Estimates& whole = study.estimates();
  const double gain = 2 * (with.value - without.value);
  test.df = with.rank - without.rank;
  // A submodel can only do better if the larger one has stopped at a lesser maximum.
  if (gain > -kRounding * (whole.dispersion + std::abs(with.value)))
    test.deviance = test.df > 0 ? std::max(gain, 0.0) : 0;
  test.statistic = test.deviance / whole.dispersion;
  const double unit = study.is_mixed() ? whole.dispersion : 1;  // its deviance is -2 log-likelihood
  test.deviance /= unit;
  test.df_residual = whole.df_residual + study.maximum().rank() - with.rank;
  test.residual_deviance = (std::isnan(whole.deviance) ? -2 * whole.log_lik : whole.deviance) +
                           (2 * (study.maximum().sums.value - with.value) / unit);
}

/// What the larger model leaves out is tested in both, and cancels.
void compare_by_wald(const Study& study, const Hypothesis& hypothesis, Test& test) {
  const WaldTest both = wald_test(study.model(), study.maximum(), hypothesis.without);
  const WaldTest rest = wald_test(study.model(), study.maximum(), hypothesis.with);
  test.df = both.df - rest.df;
  test.denominator_df = denominator_df(study.model(), both, rest);
  test.statistic = std::max(both.statistic - rest.statistic, 0.0);
}

std::vector<Test> run_tests(const Study& study, const Method& method) {
  const std::vector<Hypothesis> hypotheses = hypotheses_of(study, method.type);
  std::vector<Test> tests;
  tests.reserve(hypotheses.size());
  for (const Hypothesis& hypothesis : hypotheses)
    tests.push_back({hypothesis.role, hypothesis.term});
  if (!method.by_wald || method.with_fits) {
    const std::map<Columns, Submodel> fits = fit_submodels(study, hypotheses);
    std::optional<LogLikelihood> log_likelihood;
    if (method.as_coded && study.family().traits().has_likelihood && study.problem().penalty == 0)
      log_likelihood.emplace(study);
    study.refit_each("Testing", tests.size(), [&](std::size_t i, const Problem& problem) {
      const Submodel& without = fits.at(hypotheses[i].without);
      compare_fits(study, without, fits.at(hypotheses[i].with), tests[i]);
      if (log_likelihood) tests[i].log_lik = log_likelihood->of(problem, without.value);
      if (method.test != "rao" || !without.point.basis) return;
      tests[i].statistic =
          probe_among(problem, without.point, hypotheses[i].with).score_statistic() /
          study.estimates().dispersion;
    });
  }
  for (std::size_t i = 0; i < tests.size(); ++i) {
    Test& test = tests[i];
    if (method.by_wald) compare_by_wald(study, hypotheses[i], test);
    if (!(test.df > 0)) {
      test.statistic = kUndefined;
    } else if (method.test == "f") {
      test.statistic /= test.df;
      test.p_value = f_upper_tail(test.statistic, test.df,
                                  method.by_wald ? test.denominator_df : study.model().test_df());
    } else {
      test.p_value = chi_square_upper_tail(test.statistic, test.df);
    }
  }
  return tests;
}

ResultTable table_of(const Study& study, const Method& method, const std::vector<Test>& rows) {
  const Role role = rows[0].role;
  ResultTable table{key_for(role, "table"),
                    title_of(study.model(), role),
                    {{"term", "Term", cells_of(rows, &Test::term)},
                     {"df", "df", cells_of(rows, &Test::df), Style::data}}};
  const bool linear = study.model().is_linear();
  std::string left = linear ? "Residual sum sq." : "Residual deviance";
  if (std::isnan(study.estimates().deviance)) left = "-2 log-lik.";
  if (method.as_coded) {
    const auto aic = [&](const Test& test) {
      return 2 * (study.estimates().parameters - test.df - test.log_lik);
    };
    const auto without = [](const Test& test) { return test.residual_deviance + test.deviance; };
    table.columns.push_back({"residual_deviance", left, cells_of(rows, without)});
    table.columns.push_back(
        {"log_lik", "Log-lik.", cells_of(rows, &Test::log_lik), Style::statistic});
    table.columns.push_back({"aic", "AIC", cells_of(rows, aic), Style::statistic});
  } else if (method.with_fits) {
    table.columns.push_back(
        {"deviance", linear ? "Sum sq." : "Deviance", cells_of(rows, &Test::deviance)});
    table.columns.push_back(
        {"df_residual", "Residual df", cells_of(rows, &Test::df_residual), Style::data});
    table.columns.push_back({"residual_deviance", left, cells_of(rows, &Test::residual_deviance)});
  }
  if (study.is_mixed() && method.test == "f")
    table.columns.push_back({"df_denominator", "Denominator df",
                             cells_of(rows, &Test::denominator_df), Style::statistic});
  table.columns.push_back({"statistic", method.test == "f" ? "F" : "Chi-sq.",
                           cells_of(rows, &Test::statistic), Style::statistic});
  table.columns.push_back({"p_value", "p-value", cells_of(rows, &Test::p_value), Style::p_value});
  return table;
}

std::string description(const Study& study, const Method& method) {
  static const std::map<std::string, std::string> kNames{
      {"lrt", "likelihood-ratio"}, {"f", "F"}, {"rao", "score"}, {"wald", "Wald"}};
  constexpr std::array kAfter{"those above it", "those that don't contain it",
                              "all the others, with the levels of factors weighted equally"};
  std::string name = kNames.at(method.test);
  if (method.test == "lrt" && study.problem().penalty > 0) name.insert(0, "penalised ");
  if (method.test == "f" && method.by_wald) name.insert(0, "Wald ");
  if (method.test == "f" && study.is_mixed()) name += " with Satterthwaite's degrees of freedom";
  if (method.as_coded) return name + ", of dropping each term's columns";
  return fmt::format("{}, of each term after {} (type {})", name, kAfter[method.type - 1],
                     method.type);
}

void add_notes(const Study& study, const Method& method, const std::vector<Test>& tests,
               Result& result) {
  std::vector<std::string> idle;
  std::vector<std::string> untested;
  for (const Test& test : tests) {
    if (std::isnan(test.statistic)) (test.df == 0 ? idle : untested).push_back(test.term);
  }
  note_idle_terms(idle, result);
  if (untested.empty() || !(study.estimates().dispersion > 0)) return;
  std::string_view cause = "a model without it has no fit that can be trusted. Try --test wald";
  if (method.test == "rao") cause = "the information without it is not usable. Use --test lrt";
  if (method.by_wald) {
    cause = study.maximum().separation ? "a Wald test needs finite estimates. Use --test lrt"
                                       : "the robust errors rest on too few clusters or rows for "
                                         "so many coefficients. Use fewer terms";
  }
  result.notes.push_back(
      {"no_test", fmt::format("There is no test of {}: {}.", list_of(untested), cause)});
}

Result result_of(const Study& study, const Method& method, const std::vector<Test>& tests) {
  Result result = study.result();
  if (!method.as_coded) result.values.push_back({"type", std::int64_t{method.type}});
  result.values.push_back({"test", method.test});
  result.heading.push_back({"Tests", description(study, method)});
  for (const Role role : {Role::main, Role::dispersion, Role::zero}) {
    std::vector<Test> rows = tests;
    std::erase_if(rows, [&](const Test& row) { return row.role != role; });
    if (!rows.empty()) result.tables.push_back(table_of(study, method, rows));
  }
  if (study.family().traits().dispersion == Family::Dispersion::pearson && !study.is_mixed()) {
    const Estimates& whole = study.estimates();
    result.values.push_back({"dispersion", whole.dispersion});
    result.values.push_back(whole_number("df_residual", whole.df_residual));
    result.footing.push_back({study.model().is_linear() ? "Residual variance" : "Dispersion",
                              fmt::format("{} on {:.0f} degrees of freedom",
                                          brief(whole.dispersion), whole.df_residual)});
  }
  add_notes(study, method, tests, result);
  return result;
}

Result test_terms(const Spec& spec, const Source& data, const AnovaOptions& options, bool as_coded,
                  const Control& control) {
  // R's spellings serve too.
  std::string typed = options.test == "Chisq" ? "lrt" : options.test;
  for (char& letter : typed)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::string test = choice_of("--test", typed, {"lrt", "f", "rao", "wald"});
  DesignSpec design = design_spec(spec);
  design.sum_contrasts = options.type == 3 && !as_coded;
  Spec own = spec;
  own.ml |= test == "lrt" || test == "rao" || as_coded;
  const Study study = Study(own, design, data, control).as_glm();
  Method method = method_of(spec, study.model(), test);
  method.type = options.type;
  method.as_coded = as_coded;
  method.with_fits = as_coded || (options.type == 1 && study.problem().penalty >= 0 &&
                                  !(study.is_mixed() && method.by_wald));
  std::vector<Test> tests = run_tests(study, method);
  if (as_coded && study.is_mixed() && method.by_wald && study.model().has_reml() && !spec.ml) {
    // Only the AIC needs maximum likelihood. The test is that of the model as it was asked for.
    const std::vector<Test> restricted =
        run_tests(Study(spec, design, data, control), {method.test, true, method.type, true});
    for (std::size_t i = 0; i < tests.size(); ++i) {
      tests[i].statistic = restricted[i].statistic;
      tests[i].p_value = restricted[i].p_value;
      tests[i].denominator_df = restricted[i].denominator_df;
    }
  }
  return result_of(study, method, tests);
}

}  // namespace

Result anova(const Spec& spec, const Source& data, const AnovaOptions& options,
             const Control& control) {
  if (options.type < 1 || options.type > 3)
    refuse("There is no --type {}. Give 1, 2 or 3.", options.type);
  return test_terms(spec, data, options, false, control);
}

Result anova_of_type_2(const Study& study) {
  const Study glm = study.as_glm();
  Method method = method_of(study.model().spec, glm.model(), "");
  method.type = 2;
  return result_of(glm, method, run_tests(glm, method));
}

Result drop1(const Spec& spec, const Source& data, const Drop1Options& options,
             const Control& control) {
  return test_terms(spec, data, {3, options.test}, true, control);
}

}  // namespace linkfit
