#include "linkfit/named.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/errors.h"
#include "formula/design.h"
#include "linkfit/advice.h"
#include "linkfit/analysis.h"
#include "linkfit/figure.h"
#include "linkfit/report.h"
#include "linkfit/spill.h"
#include "model/spec_members.h"
#include "named/conform.h"

namespace linkfit {
namespace {

/// Fills options from arguments, and refuses those that nothing takes.
class Filler {
 public:
  Filler(std::string_view question, const Arguments& arguments)
      : question_(question), arguments_(arguments) {}

  template <class T>
  Filler& operator()(std::string_view name, T& target) {
    known_.push_back(name);
    for (const auto& [key, value] : arguments_) {
      if (key != name) continue;
      read(key, value, target);
      ++taken_;
    }
    return *this;
  }

  [[nodiscard]] int taken() const { return taken_; }

  void finish() const {
    for (const auto& [key, value] : arguments_) {
      if (std::ranges::contains(known_, key)) continue;
      refuse("{} has no argument '{}'. {}", question_, key,
             known_.empty() ? "Leave it out."
                            : suggest(key, std::vector<std::string>(known_.begin(), known_.end())));
    }
  }

 private:
  template <class T>
  static const T& as(const std::string& name, const Argument& value, std::string_view kind) {
    if (const T* own = std::get_if<T>(&value)) return *own;
    refuse("`{}` takes {}. Give it that.", name, kind);
  }

  static void read(const std::string& name, const Argument& value, bool& flag) {
    flag = as<bool>(name, value, "true or false");
  }
  static void read(const std::string& name, const Argument& value, double& number) {
    number = as<double>(name, value, "one number");
  }
  static void read(const std::string& name, const Argument& value, std::string& text) {
    text = as<std::string>(name, value, "one text");
  }
  template <std::integral Whole>
  static void read(const std::string& name, const Argument& value, Whole& whole) {
    const double number = as<double>(name, value, "a whole number");
    const double most = std::min(static_cast<double>(std::numeric_limits<Whole>::max()), 0x1p53);
    if (!(number >= 0 && number <= most && number == std::floor(number)))
      refuse("`{}` cannot be {}. Give a whole number from 0 to {:.0f}.", name, number, most);
    whole = static_cast<Whole>(number);
  }
  template <class T>
  static void read(const std::string& name, const Argument& value, std::optional<T>& target) {
    read(name, value, target.emplace());
  }
  template <class T>
  static void read(const std::string& name, const Argument& value, std::vector<T>& list) {
    if (const T* one = std::get_if<T>(&value)) return list.assign(1, *one);
    list = as<std::vector<T>>(name, value, std::is_same_v<T, double> ? "numbers" : "texts");
  }
  static void read(const std::string& name, const Argument& value, std::vector<GridAxis>& grid) {
    std::vector<std::string> texts;
    read(name, value, texts);
    std::ranges::transform(texts, std::back_inserter(grid), GridAxis::parse);
  }

  std::string_view question_;
  const Arguments& arguments_;
  std::vector<std::string_view> known_;
  int taken_ = 0;
};

void list(Filler& fill, SummaryOptions& o) {
  fill("exponentiate", o.exponentiate)("level", o.level);
}
void list(Filler& fill, PredictOptions& o) {
  fill("type", o.type)("level", o.level)("keep", o.keep)("quantiles", o.quantiles)("interval",
                                                                                   o.interval);
  fill("groups", o.groups)("unseen", o.unseen);
}
void list(Filler& fill, SqlOptions& o) {
  fill("dialect", o.dialect)("type", o.type)("outcome", o.outcome)("groups", o.groups);
  fill("unseen", o.unseen);
}
void list(Filler& fill, ValidateOptions& o) {
  fill("folds", o.folds)("group", o.group)("seed", o.seed)("unseen", o.unseen);
  fill("predictions", o.predictions);
}
void list(Filler& fill, SimulateOptions& o) {
  fill("draws", o.draws)("seed", o.seed)("keep", o.keep)("groups", o.groups);
}
void list(Filler& fill, AnovaOptions& o) { fill("type", o.type)("test", o.test); }
void list(Filler& fill, Drop1Options& o) { fill("test", o.test); }
void list(Filler& fill, ConfintOptions& o) {
  fill("method", o.method)("level", o.level)("exponentiate", o.exponentiate)("resample",
                                                                             o.resample);
  fill("interval", o.interval)("draws", o.draws)("seed", o.seed);
}
void list(Filler& fill, PermuteOptions& o) { fill("draws", o.draws)("seed", o.seed); }
void list(Filler& fill, BoxcoxOptions& o) { fill("level", o.level); }
void list(Filler& fill, ResidualsOptions& o) { fill("seed", o.seed)("keep", o.keep); }
void list(Filler& fill, SelectOptions& o) {
  fill("size", o.size)("method", o.method)("criterion", o.criterion)("best", o.best);
}
void list(Filler& fill, SurfaceOptions& o) { fill("grid", o.grid); }
void list(Filler& fill, EffectsOptions& o) {
  fill("means", o.means)("within", o.within)("pairs", o.pairs)("contrast", o.contrast);
  fill("adjust", o.adjust)("slopes", o.slopes)("level", o.level);
}
void list(Filler& fill, Voice& o) { fill("language", o.language)("data_name", o.data); }
void list(Filler& fill, CheckOptions& o) { list(fill("group", o.group)("seed", o.seed), o.voice); }
void list(Filler& fill, ExplainOptions& o) { fill("level", o.level); }
void list(Filler& fill, ReportOptions& o) { list(fill("level", o.level)("call", o.call), o.check); }
void list(Filler& fill, PlotOptions& o) {
  fill("kind", o.kind)("x", o.x)("group", o.group)("terms", o.terms)("grid", o.grid);
  fill("level", o.level)("seed", o.seed)("folds", o.folds);
}

void list(Filler& fill, PathOptions& o) {
  fill("lambdas", o.lambdas)("steps", o.steps)("min_ratio", o.min_ratio)("folds", o.folds);
  fill("group", o.group)("seed", o.seed)("choose", o.choose);
}
void list(Filler& fill, ElasticNet& o) {
  fill("l1_ratio", o.l1_ratio)("standardize", o.standardize);
  for (const auto& [name, member] : kPenaltyNumbers) fill(name, o.*member);
  for (const auto& [name, member] : kPenaltyLists) fill(name, o.*member);
}

void list(Filler& fill, SampleOptions& o) {
  fill("priors", o.priors)("chains", o.chains)("draws", o.draws)("seed", o.seed);
}
void list(Filler& fill, PosteriorOptions& o) { fill("level", o.level); }

/// Becomes the options that a function takes.
struct AnyOptions {
  template <class Options>
    requires requires(Filler& fill, Options& options) { list(fill, options); }
  operator Options() const {  // NOLINT(google-explicit-constructor)
    Filler fill(question, arguments);
    Options options;
    list(fill, options);
    fill.finish();
    return options;
  }

  std::string_view question;
  const Arguments& arguments;
};

Result answer(std::string_view question, const Model& model, const Source& data,
              const Arguments& arguments, const Control& control) {
  const AnyOptions options{question, arguments};
  const Spec& spec = model.spec();
  if (question == "summary") return model.summary(options);
  if (question == "sql") return {.values = {{"sql", model.sql(options)}}};
  if (question == "predict" || question == "simulate" || question == "matrix") {
    const std::optional<Table> table = conformed(data, model.inputs());
    const Source& rows = table ? *table : data;
    if (question == "predict") return model.predict(rows, options, control);
    return question == "matrix" ? model.matrix(rows, control)
                                : model.simulate(rows, options, control);
  }
  if (question == "anova") return anova(spec, data, options, control);
  if (question == "drop1") return drop1(spec, data, options, control);
  if (question != "covariance" && question != "group_effects") require_in_memory(data, question);
  if (question == "confint") return confint(spec, data, options, control);
  if (question == "permute") return permute(spec, data, options, control);
  if (question == "boxcox") return boxcox(spec, data, options, control);
  if (question == "residuals") return residuals(spec, data, options, control);
  if (question == "select") return select(spec, data, options, control);
  if (question == "validate") return validate(spec, data, options, control);
  if (question == "surface") return surface(spec, data, options, control);
  if (question == "effects") return effects(spec, data, options, control);
  if (question == "check") return check(spec, data, options, control);
  if (question == "explain") return explain(spec, data, options, control);
  if (question == "plot") return tabulate(plot(spec, data, options, control));
  if (question == "report") return {.values = {{"html", report(spec, data, options, control)}}};
  Filler(question, arguments).finish();
  if (question == "covariance") return model.covariance();
  if (question == "group_effects") return model.group_effects();
  if (question == "fitted") return model.fitted(data, control);
  refuse("There is no question '{}'. Use the name of a command.", question);
}

Result answer(std::string_view question, const Posterior& posterior, const Source& data,
              Arguments arguments, const Control& control) {
  const AnyOptions options{question, arguments};
  if (question == "summary") return posterior.summary(options);
  if (question == "group_effects") return posterior.group_effects(options, control);
  if (question == "predict" || question == "simulate") {
    const std::optional<Table> table = conformed(data, posterior.inputs());
    const Source& rows = table ? *table : data;
    return question == "predict" ? posterior.predict(rows, options, control)
                                 : posterior.simulate(rows, options, control);
  }
  if (question == "plot") {
    arguments.insert(arguments.begin(), {"kind", "posterior"});
    return tabulate(plot(posterior, data, options, control));
  }
  if (question != "draws" && question != "loo")
    refuse("A posterior has no answer to '{}'. Ask it of a fit.", question);
  Filler(question, arguments).finish();
  return question == "draws" ? posterior.draws() : posterior.loo(data, control);
}

}  // namespace

Spec spec_of(const Arguments& arguments, Spec base) {
  const auto family = std::ranges::find(arguments, "family", &Arguments::value_type::first);
  if (family != arguments.end() &&
      family->second != Argument(base.family)) {  // these go with the old one
    base.power.reset();
    base.ml = base.firth = false;
  }
  Filler fill("A model", arguments);
  ElasticNet penalty = base.penalty.value_or(ElasticNet{});
  list(fill, penalty);
  if (fill.taken() > 0) base.penalty = std::move(penalty);
  for (const auto& [name, member] : kSpecTexts) fill(name, base.*member);
  for (const auto& [name, member] : kSpecFlags) fill(name, base.*member);
  fill("power", base.power)("quadrature", base.quadrature).finish();
  return base;
}

Arguments arguments_of(const Spec& spec) {
  Arguments arguments;
  for (const auto& [name, member] : kSpecTexts) {
    if (!(spec.*member).empty()) arguments.emplace_back(name, spec.*member);
  }
  for (const auto& [name, member] : kSpecFlags) {
    if (spec.*member) arguments.emplace_back(name, true);
  }
  if (spec.power) arguments.emplace_back("power", *spec.power);
  if (spec.quadrature) arguments.emplace_back("quadrature", static_cast<double>(*spec.quadrature));
  if (!spec.penalty) return arguments;
  const ElasticNet& penalty = *spec.penalty;
  arguments.emplace_back("l1_ratio", penalty.l1_ratio);
  if (!penalty.standardize) arguments.emplace_back("standardize", false);
  for (const auto& [name, member] : kPenaltyNumbers) {
    if (const std::optional<double> number = penalty.*member) arguments.emplace_back(name, *number);
  }
  for (const auto& [name, member] : kPenaltyLists) {
    if (!(penalty.*member).empty()) arguments.emplace_back(name, penalty.*member);
  }
  return arguments;
}

Result ask(std::string_view question, const Model& model, const Source& data,
           const Arguments& arguments, const Control& control) {
  return with_keywords(answer(question, model, data, arguments, control));
}

Result ask(std::string_view question, const Posterior& posterior, const Source& data,
           const Arguments& arguments, const Control& control) {
  return with_keywords(answer(question, posterior, data, arguments, control));
}

Posterior ask_for_posterior(const Spec& spec, const Source& data, const Arguments& arguments,
                            const Control& control) {
  return sample(spec, data, AnyOptions{"sample", arguments}, control);
}

Path ask_for_path(const Spec& spec, const Source& data, const Arguments& arguments,
                  const Control& control) {
  return path(spec, data, AnyOptions{"path", arguments}, control);
}

Result ask_for_family(const Spec& spec, const Source& data, const Arguments& arguments,
                      const Control& control) {
  require_in_memory(data, "suggest");
  const CheckOptions options = AnyOptions{"suggest", arguments};
  return with_keywords(suggest(spec, data, options, control));
}

std::vector<std::string> format_names() {
  return {"text", "json", "csv", "markdown", "latex", "html"};
}

Format format_named(const std::string& name) {
  const std::vector<std::string> names = format_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse("There is no --format '{}'. {}", name, suggest(name, names));
  return static_cast<Format>(found - names.begin());
}

bool understands(const std::string& expression, const std::vector<Field>& fields) {
  return compiles(expression, fields);
}

}  // namespace linkfit
