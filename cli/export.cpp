#include <iostream>

#include "base/errors.h"
#include "command.h"
#include "model_file.h"
#include "output_file.h"

namespace linkfit::cli {
namespace {

class Export final : public Command {
 public:
  Usage usage() override {
    return {"export",
            "Write a saved model as an SQL expression",
            {{"Options",
              {{"MODEL", "", "A file made by 'linkfit fit --save'", &model_path_},
               {"--sql", "DIALECT", "postgresql, sqlite or duckdb", &options_.dialect},
               {"--type", "TYPE", "response (the mean or the likeliest class; default) or link",
                &options_.type},
               {"--outcome", "CLASS", "Multinomial and ordinal: give the chance of this class",
                &options_.outcome},
               {"--groups", "WHICH",
                "With random effects: each row's own groups (default), or none (the population)",
                &options_.groups},
               {"--unseen", "POLICY",
                "For a level that the model was not fitted on: missing (NULL; default), reference "
                "or pooled, as in predict",
                &options_.unseen},
               {"-o", "FILE", "Write it to a file", &path_}}}},
            {"linkfit export rates.json --sql postgresql",
             "linkfit export rates.json --sql sqlite --type link -o rates.sql"}};
  }

  Result run(const Common& common) override {
    if (options_.dialect.empty())
      refuse("There is no database to write for. Add --sql postgresql, sqlite or duckdb.");
    const std::string sql = load_model(model_path_).sql(options_);
    if (path_) {
      OutputFile(*path_, model_path_).write(sql + '\n');
      return {.values = {{"file", *path_}}, .heading = {{"Written", *path_}}};
    }
    if (common.format == "json") return {.values = {{"sql", sql}}};
    if (common.format != "text")
      return {.tables = {{"expression", "", {{"sql", "SQL", std::vector{sql}}}}}};
    std::cout << sql << '\n';  // as it is, where a result's text would be wrapped
    return {};
  }

 private:
  std::string model_path_;
  std::optional<std::string> path_;
  SqlOptions options_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace linkfit::cli
