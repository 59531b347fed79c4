// The commands of linkfit/advice.h.

#include "linkfit/advice.h"

#include "analysis.h"

namespace linkfit::cli {
namespace {

std::vector<Option> check_options(CheckOptions& options) {
  return {group_option(options.group), seed_option(options.seed)};
}

struct Check final : Analysis<CheckOptions> {
  Check() : Analysis(check) {}
  Usage usage() override {
    return {"check",
            "Test a model's assumptions, and say what to do if one fails",
            arguments.groups(check_options(options)),
            {"linkfit check 'claims ~ age' claims.csv --family poisson --exposure years --group "
             "region"}};
  }
};

struct Suggest final : Analysis<CheckOptions> {
  Suggest() : Analysis(suggest) {}
  Usage usage() override {
    return {"suggest",
            "Find the family that suits a response",
            arguments.groups(check_options(options)),
            {"linkfit suggest 'claims ~ age + region' claims.csv --exposure years"}};
  }
};

struct Explain final : Analysis<ExplainOptions> {
  Explain() : Analysis(explain) {}
  Usage usage() override {
    return {"explain",
            "Say in English what a model and its coefficients mean",
            arguments.groups({}),
            {"linkfit explain 'Alive ~ Time' cold_fish.csv --family binomial"}};
  }
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }
std::unique_ptr<Command> suggest_command() { return std::make_unique<Suggest>(); }
std::unique_ptr<Command> explain_command() { return std::make_unique<Explain>(); }

}  // namespace linkfit::cli
