#include "linkfit/path.h"

#include "analysis.h"
#include "base/errors.h"
#include "output_file.h"
#include "picture.h"

namespace linkfit::cli {
namespace {

class PathCommand final : public Command {
 public:
  Usage usage() override {
    return {"path",
            "Fit the lasso, ridge or elastic net over a range of penalties",
            arguments_.groups({
                {"--steps", "N", "How many lambdas to try at most (default: 100)", &options_.steps},
                {"--min-ratio", "R",
                 "The last lambda over the first (default: 0.0001, or 0.01 with more columns than "
                 "rows)",
                 &options_.min_ratio},
                {"--folds", "K", "Choose lambda by cross-validation", &options_.folds},
                {"--group", "COL", "Rows with the same value here share a fold", &options_.group},
                {"--choose", "RULE",
                 "min (the least held-out deviance; default), or 1se (the largest lambda within a "
                 "standard error of it)",
                 &options_.choose},
                seed_option(options_.seed),
                {"--save", "MODEL", "Write the chosen model to a file, for predict", &save_},
                {"-o", "FILE", "Draw the path: .svg, .png or .pdf", &picture_},
            }),
            {"linkfit path 'claims ~ age + region' claims.csv --family poisson --exposure years "
             "--folds 5 --save sparse.json",
             "linkfit path 'claims ~ age + region' claims.csv --family poisson --exposure years "
             "--l1-ratio 0.5 --grouped region -o path.svg"}};
  }

  Result run(const Common& common) override {
    options_.lambdas = arguments_.take_lambdas();
    const Spec spec = arguments_.spec();
    if (save_ && !options_.folds && options_.lambdas.size() != 1)
      refuse("--save needs one model. Choose it with --folds, or give one --lambda.");
    std::optional<OutputFile> model_file;
    if (save_) model_file.emplace(*save_, arguments_.data_path());
    std::optional<std::pair<OutputFile, PictureFormat>> picture_file;
    if (picture_)
      picture_file.emplace(OutputFile(*picture_, arguments_.data_path()),
                           picture_format(*picture_));
    arguments_.allow_spill();
    const Data data = arguments_.read({spec}, common.control, if_named(options_.group));
    const Path fits = path(spec, data.table, options_, common.control);
    if (picture_file) picture_file->first.write(picture_of(plot(fits), picture_file->second));
    if (model_file) model_file->write(fits.model().save());
    return with_notes(fits.summary(common.format == "json"), data.notes);
  }

 private:
  ModelArguments arguments_;
  PathOptions options_;
  std::optional<std::string> save_;
  std::optional<std::string> picture_;
};

}  // namespace

std::unique_ptr<Command> path_command() { return std::make_unique<PathCommand>(); }

}  // namespace linkfit::cli
