// A fit as a `Result`: the keys for programs and the sentences for people.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "model/state.h"

namespace linkfit {
namespace {

using Style = ResultColumn::Style;

std::string brief(double value, int digits = 5) {
  if (std::isnan(value)) return "NA";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  const double size = std::abs(value);
  if (size >= 1000 && size < 1e12) return fmt::format("{:.1f}", value);
  return fmt::format("{:.{}g}", value, digits);
}

NamedValue count(std::string key, double value) {
  if (std::isnan(value)) return {std::move(key), value};
  return {std::move(key), static_cast<std::int64_t>(std::llround(value))};
}

double extra(const Estimates& estimates, std::string_view key) {
  const auto found = std::ranges::find(estimates.extras, key, &NamedValue::key);
  const double* value =
      found == estimates.extras.end() ? nullptr : std::get_if<double>(&found->value);
  return value != nullptr ? *value : kUndefined;
}

/// What exp(coefficient) is.
std::string ratio_name(const ModelState& model) {
  const std::string& link = model.family->link().name();
  const Support::Type type = model.family->traits().support.type;
  if (link == "logit") return "Odds ratio";
  if (link == "cloglog") return "Hazard ratio";
  if (link == "log" && type == Support::Type::count) return "Rate ratio";
  if (link == "log" && type == Support::Type::proportion) return "Risk ratio";
  const bool logged = link == "identity" && model.design.layout().response.name.starts_with("log(");
  if (link == "log" || logged) return "Ratio";
  refuse(
      "With the {} link, exp(estimate) is not a ratio of anything. Leave out --exponentiate, or "
      "use "
      "the log or logit link.",
      link);
}

template <class Cell>
auto cells_of(const std::vector<Coefficient>& coefficients, Cell cell) {
  std::vector<std::decay_t<std::invoke_result_t<Cell, const Coefficient&>>> cells;
  cells.reserve(coefficients.size());
  for (const Coefficient& coefficient : coefficients)
    cells.push_back(std::invoke(cell, coefficient));
  return cells;
}

ResultTable coefficient_table(std::string key, std::string title,
                              const std::vector<Coefficient>& rows, double df) {
  return {std::move(key),
          std::move(title),
          {{"term", "Term", cells_of(rows, &Coefficient::term)},
           {"estimate", "Estimate", cells_of(rows, &Coefficient::estimate)},
           {"std_error", "Std. error", cells_of(rows, &Coefficient::std_error)},
           {"statistic", std::isinf(df) ? "z" : "t", cells_of(rows, &Coefficient::statistic),
            Style::statistic},
           {"p_value", "p-value", cells_of(rows, &Coefficient::p_value), Style::p_value}}};
}

void add_ratios(const std::vector<Coefficient>& rows, std::string name, double level,
                double multiple, ResultTable& table) {
  const auto limit = [&](double side) {
    return cells_of(rows, [&](const Coefficient& row) {
      return std::exp(row.estimate + (side * row.std_error));
    });
  };
  table.columns.push_back({"ratio", std::move(name), cells_of(rows, [](const Coefficient& row) {
                             return std::exp(row.estimate);
                           })});
  table.columns.push_back(
      {"ratio_lower", fmt::format("Lower {:g}%", 100 * level), limit(-multiple)});
  table.columns.push_back(
      {"ratio_upper", fmt::format("Upper {:g}%", 100 * level), limit(multiple)});
}

std::vector<Line> heading(const ModelState& model) {
  const Spec& spec = model.spec;
  std::vector<Line> lines{{"Formula", spec.formula},
                          {"Family", fmt::format("{}, {} link", model.family->traits().name,
                                                 model.family->link().name())}};
  if (!model.success.empty()) {
    lines.push_back(
        {"Success", fmt::format("{} is {}", model.design.layout().response.name, model.success)});
  }
  for (const auto& [label, text] :
       {Line{"Weights", spec.weights}, Line{"Frequencies", spec.freq}, Line{"Offset", spec.offset},
        Line{"Exposure", spec.exposure}, Line{"Where", spec.where}}) {
    if (!text.empty()) lines.push_back({label, text});
  }
  lines.push_back({"Observations", fmt::format("{:.0f}", model.estimates.nobs)});
  return lines;
}

std::vector<Line> footing(const ModelState& model) {
  const Estimates& fit = model.estimates;
  const auto on_df = [](double value, double df) {
    return fmt::format("{} on {:.0f} degree{} of freedom", brief(value), df, df == 1 ? "" : "s");
  };
  std::vector<Line> lines;
  if (model.is_linear()) {
    lines.push_back({"Residual std. error", on_df(extra(fit, "sigma"), fit.df_residual)});
    lines.push_back({"R-squared", fmt::format("{} (adjusted {})", brief(extra(fit, "r_squared"), 4),
                                              brief(extra(fit, "adj_r_squared"), 4))});
    if (const double f = extra(fit, "f_statistic"); !std::isnan(f)) {
      const double p = extra(fit, "f_p_value");
      lines.push_back({"F", fmt::format("{} on {:.0f} and {:.0f} degrees of freedom, p {}",
                                        brief(f), fit.df_null - fit.df_residual, fit.df_residual,
                                        p < 1e-300 ? "< 1e-300" : "= " + brief(p, 3))});
    }
  } else {
    lines.push_back({"Null deviance", on_df(fit.null_deviance, fit.df_null)});
    lines.push_back({"Residual deviance", on_df(fit.deviance, fit.df_residual)});
    const bool estimated = model.family->traits().dispersion == Family::Dispersion::pearson;
    lines.push_back({"Dispersion", estimated ? brief(fit.dispersion) + " (from Pearson's statistic)"
                                             : "1 (fixed)"});
  }
  if (!std::isnan(fit.log_lik)) {
    lines.push_back({"Log-likelihood", fmt::format("{} (AIC {}, BIC {})", brief(fit.log_lik),
                                                   brief(fit.aic), brief(fit.bic))});
  }
  return lines;
}

}  // namespace

Result Model::summary(const SummaryOptions& options) const {
  const ModelState& model = *state_;
  const Estimates& fit = model.estimates;
  const double multiple = interval_multiple(
      options.level, model.is_linear() ? model.test_df() : std::numeric_limits<double>::infinity());

  Result result{.heading = heading(model), .footing = footing(model), .notes = fit.notes};
  result.values = {{"formula", model.spec.formula},
                   {"family", model.family->traits().name},
                   {"link", model.family->link().name()},
                   count("nobs", fit.nobs),
                   count("iterations", fit.iterations),
                   {"deviance", fit.deviance},
                   {"null_deviance", fit.null_deviance},
                   count("df_residual", fit.df_residual),
                   count("df_null", fit.df_null),
                   {"log_lik", fit.log_lik},
                   {"aic", fit.aic},
                   {"bic", fit.bic},
                   {"dispersion", fit.dispersion}};
  if (!model.success.empty()) result.values.push_back({"success", model.success});
  result.values.insert(result.values.end(), fit.extras.begin(), fit.extras.end());

  result.tables.push_back(coefficient_table("coefficients", "", fit.coefficients, model.test_df()));
  if (options.exponentiate) {
    add_ratios(fit.coefficients, ratio_name(model), options.level, multiple, result.tables[0]);
  }
  return result;
}

}  // namespace linkfit
