// A fit as a `Result`: the keys for programs and the sentences for people.

#include "model/summary.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "model/absorbed.h"
#include "model/penalised.h"
#include "model/random_effects.h"
#include "model/robust.h"

namespace linkfit {
namespace {

using Role = Predictor::Role;
using Style = ResultColumn::Style;

double extra(const Estimates& estimates, std::string_view key) {
  const auto found = std::ranges::find(estimates.extras, key, &NamedValue::key);
  const double* value =
      found == estimates.extras.end() ? nullptr : std::get_if<double>(&found->value);
  return value != nullptr ? *value : kUndefined;
}

ResultTable coefficient_table(std::string key, std::string title,
                              const std::vector<Coefficient>& rows, double df) {
  const bool normal = std::isinf(df) || std::ranges::all_of(rows, [](const Coefficient& own) {
                        return std::isinf(own.df);
                      });
  return {
      std::move(key),
      std::move(title),
      {{"term", "Term", cells_of(rows, &Coefficient::term)},
       {"estimate", "Estimate", cells_of(rows, &Coefficient::estimate)},
       {"std_error", "Std. error", cells_of(rows, &Coefficient::std_error)},
       {"statistic", normal ? "z" : "t", cells_of(rows, &Coefficient::statistic), Style::statistic},
       {"p_value", "p-value", cells_of(rows, &Coefficient::p_value), Style::p_value}}};
}

void add_ratios(const ModelState& model, const std::vector<Coefficient>& rows, std::string name,
                double level, ResultTable& table) {
  const double usual = interval_multiple(level, model.interval_df());
  const auto limit = [&](double side) {
    return cells_of(rows, [&](const Coefficient& row) {
      const double multiple = std::isnan(row.df) ? usual : interval_multiple(level, row.df);
      return std::exp(row.estimate + (side * multiple * row.std_error));
    });
  };
  table.columns.push_back({"ratio", std::move(name), cells_of(rows, [](const Coefficient& row) {
                             return std::exp(row.estimate);
                           })});
  table.columns.push_back({"ratio_lower", limit_labels(level).first, limit(-1)});
  table.columns.push_back({"ratio_upper", limit_labels(level).second, limit(1)});
}

std::vector<ResultTable> tables(const ModelState& model, const SummaryOptions& options) {
  const Estimates& fit = model.estimates;
  const Family::Traits& traits = model.family->traits();
  interval_multiple(options.level, 1);  // refuses a wrong level
  std::vector<ResultTable> all;
  const auto add = [&](std::string key, Role role, const std::vector<Coefficient>& rows) {
    all.push_back(coefficient_table(std::move(key), title_of(model, role), rows, model.test_df()));
    if (role == Role::main && !model.doubts.empty())
      all.back().columns.insert(all.back().columns.end() - 2,
                                {"df", "df", cells_of(rows, &Coefficient::df), Style::statistic});
    if (options.exponentiate && role != Role::threshold)
      add_ratios(model, rows, ratio_name(model, role), options.level, all.back());
  };
  add("coefficients", Role::main, fit.coefficients);
  if (traits.support.type == Support::Type::classes && !traits.ordered) {
    all[0].columns.insert(all[0].columns.begin(),
                          {"level", "Class", cells_of(fit.coefficients, &Coefficient::level)});
  }
  if (traits.has(Role::dispersion))
    add("dispersion_coefficients", Role::dispersion, fit.dispersion_coefficients);
  if (traits.has(Role::zero)) add("zero_coefficients", Role::zero, fit.zero_coefficients);
  if (traits.ordered) add("thresholds", Role::threshold, fit.thresholds);
  for (ResultColumn& column : all[0].columns) {
    const bool is_estimate =
        column.key == "term" || column.key == "estimate" || column.key == "ratio";
    if (model.spec.penalty && !is_estimate) column.style = Style::hidden;
  }
  if (model.effects) all.append_range(spread_tables(model));
  return all;
}

/// Empty for plain maximum likelihood.
std::string method(const ModelState& model) {
  if (model.spec.firth) return "Firth";
  if (model.has_reml()) return model.spec.ml ? "ML" : "REML";
  if (!model.effects) return "";
  const int nodes = model.spec.quadrature.value_or(1);
  return nodes > 1 ? fmt::format("Quadrature ({} points)", nodes) : "Laplace";
}

/// What a family's plain parameter means, where its name doesn't say.
std::string_view meaning(std::string_view family, std::string_view key) {
  if (key == "theta") return "; variance mean + mean^2 / theta";
  if (key == "scale") return "; the spread of log(response)";
  if (key == "shape") return "; 0 is lognormal and 1 is weibull";
  if (family == "negbin1") return "; variance phi * mean";
  if (family == "gamma") return "; variance phi * mean^2";
  if (family == "beta") return "; variance mean * (1 - mean) / (1 + phi)";
  return "";
}

std::vector<Line> footing(const ModelState& model) {
  const Estimates& fit = model.estimates;
  const auto on_df = [](double value, double df) {
    return fmt::format("{} on {:.0f} degree{} of freedom", brief(value), df, df == 1 ? "" : "s");
  };
  if (model.spec.penalty) {
    return {{"Null deviance", brief(fit.null_deviance)},
            {"Residual deviance", brief(fit.deviance)},
            {"", "The estimates are shrunk, so they have no standard errors or tests."}};
  }
  std::vector<Line> lines;
  if (model.is_linear()) {
    lines.push_back({"Residual std. error", on_df(extra(fit, "sigma"), fit.df_residual)});
    lines.push_back({"R-squared", fmt::format("{} (adjusted {})", brief(extra(fit, "r_squared"), 4),
                                              brief(extra(fit, "adj_r_squared"), 4))});
    double tested = fit.df_null - fit.df_residual;
    if (model.shape.absorbs()) {
      lines.push_back({"Within R-squared", brief(extra(fit, "within_r_squared"), 4)});
      tested = static_cast<double>(std::ranges::count_if(
          fit.coefficients, [](const Coefficient& own) { return !std::isnan(own.estimate); }));
    }
    if (const double f = extra(fit, "f_statistic"); !std::isnan(f)) {
      const double p = extra(fit, "f_p_value");
      lines.push_back(
          {"F", fmt::format("{} on {:.0f} and {:.0f} degrees of freedom, p {}", brief(f), tested,
                            model.test_df(), p < 1e-300 ? "< 1e-300" : "= " + brief(p, 3))});
    }
  } else if (!std::isnan(fit.deviance)) {
    lines.push_back({"Null deviance", on_df(fit.null_deviance, fit.df_null)});
    lines.push_back({"Residual deviance", on_df(fit.deviance, fit.df_residual)});
  }
  const Family::Traits& traits = model.family->traits();
  if (model.effects && !std::isnan(extra(fit, "sigma"))) {
    lines.push_back({"Residual std. dev.", brief(extra(fit, "sigma"))});
  } else if (traits.dispersion == Family::Dispersion::pearson && !model.is_linear()) {
    lines.push_back({"Dispersion",
                     brief(fit.dispersion) + (model.effects ? "" : " (from Pearson's statistic)")});
  }
  if (!std::isnan(model.power)) {
    lines.push_back(
        {"Power", brief(model.power) + (model.spec.power ? " (given)" : " (estimated)")});
  }
  for (const Predictor& predictor : traits.predictors) {
    if (predictor.role != Role::constant) continue;
    std::string label = predictor.key;
    label[0] = static_cast<char>(std::toupper(label[0]));
    const double error = extra(fit, predictor.key + "_std_error");
    std::string text = brief(extra(fit, predictor.key));
    if (!std::isnan(error)) text += fmt::format(" (std. error {})", brief(error, 3));
    lines.push_back({label, text.append(meaning(traits.name, predictor.key))});
  }
  if (!std::isnan(fit.log_lik)) {
    lines.push_back({"Log-likelihood", fmt::format("{} (AIC {}, BIC {})", brief(fit.log_lik),
                                                   brief(fit.aic), brief(fit.bic))});
  }
  return lines;
}

}  // namespace

std::pair<std::string, std::string> limit_labels(double level) {
  return {fmt::format("Lower {:g}%", 100 * level), fmt::format("Upper {:g}%", 100 * level)};
}

std::string brief(double value, int digits) {
  if (std::isnan(value)) return "NA";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  const double size = std::abs(value);
  if (size >= 1000 && size < 1e12) return fmt::format("{:.1f}", value);
  return fmt::format("{:.{}g}", value, digits);
}

NamedValue whole_number(std::string key, double value) {
  if (std::isnan(value)) return {std::move(key), value};
  return {std::move(key), static_cast<std::int64_t>(std::llround(value))};
}

NamedValue seed_value(std::uint64_t seed) {
  if (!std::in_range<std::int64_t>(seed))
    refuse("The seed {} is too large. Give one below 2^63.", seed);
  return {"seed", static_cast<std::int64_t>(seed)};
}

std::vector<Line> heading_of(const ModelState& model) {
  const Spec& spec = model.spec;
  std::vector<Line> lines{{"Formula", spec.formula},
                          {"Family", fmt::format("{}, {} link", model.family->traits().name,
                                                 model.family->link().name())}};
  if (!model.success.empty()) {
    lines.push_back(
        {"Success", fmt::format("{} is {}", model.design.layout().response.name, model.success)});
  }
  for (const Line& line :
       {Line{"Absorbed", absorbed_text(model.design.layout())},
        Line{"Zero-inflated", spec.zero_inflated}, Line{"Hurdle", spec.hurdle},
        Line{"Dispersion", spec.dispersion}, Line{"Method", method(model)},
        Line{"Weights", spec.weights}, Line{"Frequencies", spec.freq}, Line{"Offset", spec.offset},
        Line{"Exposure", spec.exposure}, Line{"Where", spec.where}}) {
    if (!line.text.empty()) lines.push_back(line);
  }
  if (spec.penalty) lines.append_range(penalty_lines(*spec.penalty));
  if (!spec.cluster.empty()) {
    lines.push_back({"Std. errors", fmt::format("robust, for {} clusters of {}",
                                                extra(model.estimates, "clusters"), spec.cluster)});
  } else if (is_robust(spec)) {
    lines.push_back({"Std. errors", fmt::format("robust ({})", spec.vcov)});
  }
  lines.push_back({"Observations", fmt::format("{:.0f}", model.estimates.nobs)});
  return lines;
}

std::string title_of(const ModelState& model, Role role) {
  const Family::Traits& traits = model.family->traits();
  const Layout& layout = model.design.layout();
  if (role == Role::threshold) return "Thresholds";
  if (role == Role::constant) return "Other parameters";
  if (role != Role::main) {
    return (role == Role::zero ? "Zeros: " : "Dispersion: ") +
           std::ranges::find(traits.predictors, role, &Predictor::role)->label;
  }
  if (traits.ordered) return "Towards higher classes";
  if (traits.support.type == Support::Type::classes)
    return "Log-odds against " + layout.levels[layout.response.first][0];
  if (layout.predictors.size() == 1) return "";
  if (!model.spec.hurdle.empty()) return "Responses above zero";
  return traits.support.type == Support::Type::count ? "Counts" : "Main formula";
}

std::string ratio_name(const ModelState& model, Role role) {
  if (role == Role::zero) return "Odds ratio";
  if (role != Role::main) return role == Role::dispersion ? "Ratio" : "";
  const std::string& link = model.family->link().name();
  const Support::Type type = model.family->traits().support.type;
  if (link == "logit") return "Odds ratio";
  if (link == "cloglog" && type == Support::Type::proportion) return "Hazard ratio";
  if (link == "log" && type == Support::Type::count) return "Rate ratio";
  if (link == "log" && type == Support::Type::proportion) return "Risk ratio";
  if (model.design.layout().response.form == ResponseLayout::Form::survival) return "Time ratio";
  const bool logged = link == "identity" && model.design.layout().response.name.starts_with("log(");
  if (link == "log" || logged) return "Ratio";
  refuse(
      "With the {} link, exp(estimate) is not a ratio of anything. Leave out --exponentiate, or "
      "use the log or logit link.",
      link);
}

Result Model::summary(const SummaryOptions& options) const {
  const ModelState& model = *state_;
  const Estimates& fit = model.estimates;
  Result result{.heading = heading_of(model),
                .tables = tables(model, options),
                .footing = footing(model),
                .notes = fit.notes};
  result.values = {{"formula", model.spec.formula},
                   {"family", model.family->traits().name},
                   {"link", model.family->link().name()},
                   whole_number("nobs", fit.nobs),
                   whole_number("iterations", fit.iterations),
                   {"deviance", fit.deviance},
                   {"null_deviance", fit.null_deviance},
                   whole_number("df_residual", fit.df_residual),
                   whole_number("df_null", fit.df_null),
                   {"log_lik", fit.log_lik},
                   {"aic", fit.aic},
                   {"bic", fit.bic},
                   {"dispersion", fit.dispersion},
                   {"test_df", model.test_df()}};
  if (!model.success.empty()) result.values.push_back({"success", model.success});
  if (!model.spec.vcov.empty()) result.values.push_back({"vcov", model.spec.vcov});
  if (!model.spec.cluster.empty()) result.values.push_back({"cluster", model.spec.cluster});
  if (!method(model).empty()) result.values.push_back({"method", method(model)});
  if (model.family->traits().has(Role::zero)) {
    result.values.push_back(
        {"zero_event", model.spec.hurdle.empty() ? "extra zero" : "above zero"});
  }
  result.values.append_range(fit.extras);
  return result;
}

}  // namespace linkfit
