// The commands of linkfit/analysis.h.

#include "analysis.h"
#include "linkfit/analysis.h"

namespace linkfit::cli {
namespace {

struct Anova final : Analysis<AnovaOptions> {
  Anova() : Analysis(anova) { arguments.allow_spill(); }
  Usage usage() override {
    return {"anova",
            "Test each term of a model",
            arguments.groups(
                {{"--type", "1|2|3",
                  "Test a term after those before it (1; default), those that don't contain it "
                  "(2), or all (3)",
                  &options.type},
                 {"--test", "TEST",
                  "lrt, f, rao or wald (default: f if the dispersion is estimated, else lrt)",
                  &options.test}}),
            {"linkfit anova 'claims ~ age + region' claims.csv --family poisson --exposure years "
             "--type 2",
             "linkfit anova 'Alive ~ Time' cold_fish.csv --family binomial --test rao"}};
  }
};

struct Drop1 final : Analysis<Drop1Options> {
  Drop1() : Analysis(drop1) { arguments.allow_spill(); }
  Usage usage() override {
    return {"drop1",
            "Give the AIC and a test without each term's columns",
            arguments.groups({{"--test", "TEST", "As in anova", &options.test}}),
            {"linkfit drop1 'claims ~ age + region' claims.csv --family poisson --exposure years"}};
  }
};

struct Confint final : Analysis<ConfintOptions> {
  Confint() : Analysis(confint) {}
  Usage usage() override {
    return {"confint",
            "Give an interval for each coefficient",
            arguments.groups(
                {{"--method", "METHOD", "profile (default), wald or bootstrap", &options.method},
                 {"--exponentiate", "", "Add odds ratios or rate ratios", &options.exponentiate},
                 {"--resample", "WHAT",
                  "For a bootstrap: rows (default), clusters (default with --cluster) or "
                  "parametric (default with random effects)",
                  &options.resample},
                 {"--interval", "KIND", "For a bootstrap: percentile (default) or bca",
                  &options.interval},
                 {"--draws", "N", "For a bootstrap: resamples (default: 2000)", &options.draws},
                 seed_option(options.seed)}),
            {"linkfit confint 'Alive ~ Time' cold_fish.csv --family binomial --exponentiate",
             "linkfit confint 'Alive ~ Time' cold_fish.csv --family binomial --method bootstrap "
             "--interval bca"}};
  }
};

struct Residuals final : Analysis<ResidualsOptions> {
  Residuals() : Analysis(residuals) {}
  Usage usage() override {
    return {"residuals",
            "List each row's residuals, leverage and influence",
            arguments.groups(
                {{"--keep", "COL", "Show a column of the data; may be repeated", &options.keep},
                 seed_option(options.seed)}),
            {"linkfit residuals 'Alive ~ Time' cold_fish.csv --family binomial --keep Time "
             "--format csv"}};
  }
};

struct Select final : Analysis<SelectOptions> {
  Select() : Analysis(linkfit::select) {}
  Usage usage() override {
    return {
        "select",
        "Find the best subsets of a formula's terms",
        arguments.groups({{"--size", "K", "Only models of exactly this many terms", &options.size},
                          {"--method", "METHOD", "exhaustive (default up to 20 terms) or stepwise",
                           &options.method},
                          {"--criterion", "NAME", "aic (default) or bic", &options.criterion},
                          {"--best", "N", "How many models to list (default: 10)", &options.best}}),
        {"linkfit select 'claims ~ age * region' claims.csv --family poisson --exposure years"}};
  }
};

struct Surface final : Analysis<SurfaceOptions> {
  Surface() : Analysis(surface) {}
  Usage usage() override {
    return {"surface",
            "Map the log-likelihood over a grid of coefficients",
            arguments.groups(
                {{"--grid", "TERM=FROM:TO:STEP",
                  "One axis; may be repeated (default: two coefficients round their estimates)",
                  &grid}}),
            {"linkfit surface 'Alive ~ Time' cold_fish.csv --family binomial",
             "linkfit surface 'Alive ~ Time' cold_fish.csv --family binomial --grid "
             "Time=-0.5:0:0.05 --format csv"}};
  }
  Result run(const Common& common) override {
    for (const std::string& text : grid) options.grid.push_back(GridAxis::parse(text));
    return Analysis::run(common);
  }

  std::vector<std::string> grid;
};

struct Effects final : Analysis<EffectsOptions> {
  Effects() : Analysis(effects) {}
  Usage usage() override {
    return {"effects",
            "Give marginal means and their differences, or average slopes",
            arguments.groups(
                {{"--means", "COL", "The mean response at each level of a column", &options.means},
                 {"--within", "COL", "Do so at each level of another", &options.within},
                 {"--pairs", "", "Compare the means two by two", &options.pairs},
                 {"--contrast", "KIND", "difference, ratio or odds-ratio (default: by the link)",
                  &options.contrast},
                 {"--adjust", "METHOD", "For the number of pairs: tukey (default), holm or none",
                  &options.adjust},
                 {"--slopes", "", "The average change in the response with each variable",
                  &options.slopes}}),
            {"linkfit effects 'claims ~ age + region' claims.csv --family poisson --exposure years "
             "--means region --pairs",
             "linkfit effects 'Alive ~ Time' cold_fish.csv --family binomial --slopes"}};
  }
};

struct Boxcox final : Analysis<BoxcoxOptions> {
  Boxcox() : Analysis(boxcox) {}
  Usage usage() override {
    return {"boxcox",
            "Find the power of the response that suits a linear model",
            arguments.groups({}),
            {"linkfit boxcox 'cost ~ age + region' claims.csv --where 'cost > 0'"}};
  }
};

struct Permute final : Analysis<PermuteOptions> {
  Permute() : Analysis(permute) {}
  Usage usage() override {
    return {"permute",
            "Test each term by permutation",
            arguments.groups({{"--draws", "N", "Permutations (default: 9999)", &options.draws},
                              seed_option(options.seed)}),
            {"linkfit permute 'Alive ~ Time' cold_fish.csv --family binomial"}};
  }
};

}  // namespace

std::unique_ptr<Command> anova_command() { return std::make_unique<Anova>(); }
std::unique_ptr<Command> drop1_command() { return std::make_unique<Drop1>(); }
std::unique_ptr<Command> confint_command() { return std::make_unique<Confint>(); }
std::unique_ptr<Command> residuals_command() { return std::make_unique<Residuals>(); }
std::unique_ptr<Command> select_command() { return std::make_unique<Select>(); }
std::unique_ptr<Command> surface_command() { return std::make_unique<Surface>(); }
std::unique_ptr<Command> effects_command() { return std::make_unique<Effects>(); }
std::unique_ptr<Command> boxcox_command() { return std::make_unique<Boxcox>(); }
std::unique_ptr<Command> permute_command() { return std::make_unique<Permute>(); }

}  // namespace linkfit::cli
