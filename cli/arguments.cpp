#include "arguments.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/errors.h"
#include "linkfit/named.h"
#include "model_file.h"

namespace linkfit::cli {
namespace {

struct ModelOption {
  std::string name;
  std::string placeholder;
  std::string help;
};

std::vector<ModelOption> model_options() {
  return {
      {"--family", "FAMILY",
       fmt::format("{} (default: gaussian)", fmt::join(family_names(), ", "))},
      {"--link", "LINK",
       fmt::format("{} (default: the family's usual one)", fmt::join(link_names(), ", "))},
      {"--weights", "COL", "Prior weights; for a proportion, the trials"},
      {"--freq", "COL", "Each row stands for this many identical rows"},
      {"--offset", "COL", "Added to the linear predictor"},
      {"--exposure", "COL", "Its log is added to the linear predictor"},
      {"--success", "LEVEL", "Which level of a text response is \"yes\" (default: the second)"},
      {"--where", "EXPR", "Fit only the rows where this holds, as in 'age >= 18'"},
      {"--zero-inflated", "'~ Z'", "A formula for the log-odds of an extra zero"},
      {"--hurdle", "'~ Z'", "A formula for the log-odds of a response above zero"},
      {"--dispersion", "'~ Z'", "A formula for the log of the spread"},
      {"--vcov", "KIND", "Standard errors: model (default), or the robust HC0, HC1, HC2 or HC3"},
      {"--cluster", "COL", "Robust errors for rows that depend on each other within its groups"},
  };
}

Spec spec_named(const std::string& formula_or_model) {
  std::error_code not_a_path;
  if (std::filesystem::exists(formula_or_model, not_a_path)) {
    return load_model(formula_or_model).spec();
  }
  if (!formula_or_model.contains('~')) {
    refuse(
        "'{}' is neither a formula, as it has no ~, nor a file. Give a formula such as 'y ~ x', or "
        "a saved model.",
        formula_or_model);
  }
  return {.formula = formula_or_model};
}

}  // namespace

OptionGroup data_options(ReadOptions& options) {
  return {"Data",
          {{"--delimiter", "CHAR", "What separates cells", &options.delimiter},
           {"--decimal", "CHAR", "The decimal mark", &options.decimal},
           {"--skip", "N", "Lines above the header", &options.skip},
           {"--encoding", "NAME", "The text's encoding (default: UTF-8)", &options.encoding},
           {"--sheet", "NAME", "The sheet of a workbook", &options.sheet},
           {"--na", "TEXT", "A further cell that means missing; may be repeated", &options.na},
           {"--as-text", "COL", "Read a column as text; may be repeated", &options.as_text},
           {"--memory", "SIZE",
            "A cap such as 500MB; larger data go through a temporary file (default: four fifths of "
            "the machine's)",
            &options.memory}}};
}

Result with_notes(Result result, const std::vector<Note>& notes) {
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  return result;
}

std::vector<OptionGroup> ModelArguments::groups(std::vector<Option> own) {
  own.push_back({"FORMULA", "", "A formula as in R, or a saved model to fit again", &formula_});
  own.push_back({"DATA", "", kDataHelp, &data_path_});
  return groups_with(std::move(own));
}

std::vector<OptionGroup> ModelArguments::groups_with(std::vector<Option> own) {
  OptionGroup model{"Model", {}};
  for (const ModelOption& option : model_options()) {
    model.options.push_back({option.name, option.placeholder, option.help, &given_[option.name]});
  }
  model.options.push_back(
      {"--power", "P", "Tweedie's variance power (default: estimated)", &power_});
  model.options.push_back(
      {"--ml", "",
       "Maximum likelihood, not REML, for a gaussian with random effects or --dispersion", &ml_});
  model.options.push_back(
      {"--quadrature", "N",
       "Points of adaptive quadrature over one random effect (default: 1, which is Laplace's)",
       &quadrature_});
  model.options.push_back(
      {"--firth", "", "Firth's bias-reduced fit, which is finite under separation", &firth_});
  return {{"Options", std::move(own)}, std::move(model), penalty_options(), data_options(reading_)};
}

OptionGroup ModelArguments::penalty_options() {
  return {
      "Penalty",
      {{"--lambda", "L", "The strength of a penalty; path takes any number of them", &lambdas_},
       {"--l1-ratio", "A", "From 0 (ridge) to 1 (the lasso; default)", &l1_ratio_},
       {"--unpenalized", "TERM", "Leave a term free; may be repeated",
        &penalty_lists_["unpenalized"]},
       {"--penalty-factor", "TERM=F", "Multiply a term's penalty; may be repeated",
        &penalty_lists_["penalty_factors"]},
       {"--grouped", "TERM", "Keep or drop a term's columns together; may be repeated",
        &penalty_lists_["grouped"]},
       {"--bound", "TERM=LOW:HIGH", "Hold coefficients in a range, as in 'age=0:'; may be repeated",
        &penalty_lists_["bounds"]},
       {"--no-standardize", "", "Penalise the coefficients as they are printed", &unstandardized_},
       {"--tolerance", "T",
        "How closely the conditions for a minimum must hold (default: 1e-7 or less)",
        &tolerance_}}};
}

Arguments ModelArguments::penalty_arguments() const {
  if (lambdas_.size() > 1)
    refuse("This command takes one --lambda, not {}. Use path for several.", lambdas_.size());
  Arguments arguments;
  if (!lambdas_.empty()) arguments.emplace_back("lambda", lambdas_[0]);
  if (l1_ratio_) arguments.emplace_back("l1_ratio", *l1_ratio_);
  if (tolerance_) arguments.emplace_back("tolerance", *tolerance_);
  if (unstandardized_) arguments.emplace_back("standardize", false);
  for (const auto& [name, list] : penalty_lists_) {
    if (!list.empty()) arguments.emplace_back(name, list);
  }
  return arguments;
}

bool ModelArguments::has_model_options() const {
  return power_ || quadrature_ || ml_ || firth_ || !penalty_arguments().empty() ||
         std::ranges::any_of(given_, [](const auto& option) { return option.second.has_value(); });
}

Spec ModelArguments::spec(const std::string& formula,
                          const std::optional<std::string>& family) const {
  Arguments arguments = penalty_arguments();
  for (const ModelOption& option : model_options()) {
    std::string name = option.name.substr(2);
    std::ranges::replace(name, '-', '_');
    if (const auto& value = name == "family" ? family : given_.at(option.name))
      arguments.emplace_back(name, *value);
  }
  if (power_) arguments.emplace_back("power", *power_);
  if (quadrature_) arguments.emplace_back("quadrature", static_cast<double>(*quadrature_));
  if (ml_) arguments.emplace_back("ml", true);
  if (firth_) arguments.emplace_back("firth", true);
  return spec_of(arguments, spec_named(formula));
}

Data ModelArguments::read(const std::vector<Spec>& specs, const Control& control,
                          const std::vector<std::string>& shown) const {
  const auto pick = [&](std::vector<std::string> available) {
    std::set<std::string> used;
    for (const Spec& spec : specs)
      std::ranges::move(columns_used(spec, available), std::inserter(used, used.end()));
    for (const std::string& name : shown) {
      if (!std::ranges::contains(available, name))
        refuse("The data have no column '{}'. {}", name, suggest(name, available));
      used.insert(name);
    }
    std::erase_if(available, [&](const std::string& name) { return !used.contains(name); });
    return available;
  };
  return read(PickColumns(pick), control);
}

Data ModelArguments::read(const PickColumns& pick, const Control& control) const {
  ReadOptions options = reading_;
  options.threads = control.threads;
  return read_data(data_path_, pick, options);
}

}  // namespace linkfit::cli
