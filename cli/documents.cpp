// The commands that write a figure or a page.

#include "analysis.h"
#include "base/errors.h"
#include "linkfit/report.h"
#include "output_file.h"
#include "picture.h"
#include "sampling.h"

namespace linkfit::cli {
namespace {

class Document : public Command {
 protected:
  OutputFile open(std::string_view example) const {
    if (path.empty()) refuse("There is no file to write to. Name one, as in -o {}.", example);
    return {path, arguments.data_path()};
  }
  Result written(std::vector<Note> notes) const {
    return {.values = {{"file", path}}, .heading = {{"Written", path}}, .notes = std::move(notes)};
  }

  ModelArguments arguments;
  std::string path;
};

class Plot final : public Document {
 public:
  Usage usage() override {
    return {
        "plot",
        "Draw a model",
        arguments.groups(sampling_.after(
            {{"-o", "FILE", "Where to write it: .svg, .png or .pdf", &path},
             {"--kind", "KIND",
              "fit (default), diagnostics, observed, coefficients, effects, groups, rootogram, "
              "calibration, lift, path, profile or surface; or after sampling, posterior, trace or "
              "predictive",
              &options_.kind},
             {"--x", "COL", "For fit and effects: the column along the axis", &options_.x},
             {"--group", "COL",
              "For fit and effects: the column that gets the colours. For calibration and "
              "lift: as in validate",
              &options_.group},
             {"--folds", "K", "For calibration, lift and path: as in validate", &options_.folds},
             {"--term", "TERM",
              "For coefficients, profile, surface, posterior and trace: a coefficient; may be "
              "repeated",
              &options_.terms},
             {"--grid", "TERM=FROM:TO:STEP",
              "For profile and surface: a coefficient with its range", &grid_},
             seed_option(options_.seed)})),
        {"linkfit plot 'Alive ~ Time' cold_fish.csv --family binomial -o fit.svg",
         "linkfit plot 'claims ~ age + region' claims.csv --family poisson --exposure years "
         "--kind rootogram -o counts.png"}};
  }

  Result run(const Common& common) override {
    const OutputFile file = open("figure.png");
    const PictureFormat format = picture_format(path);
    options_.level = common.level;
    for (const std::string& text : grid_) options_.grid.push_back(GridAxis::parse(text));
    const bool sampled = is_posterior_plot(options_.kind);
    if (sampling_.given() && !sampled)
      refuse(
          "--prior, --chains and --draws are for a posterior. Add --kind posterior, trace or "
          "predictive.");
    const Spec spec = arguments.spec();
    const bool folded = options_.kind == "calibration" || options_.kind == "lift";
    const Data data =
        arguments.read({spec}, common.control, if_named(folded ? options_.group : ""));
    const Figure figure =
        sampled ? plot(sample(spec, data.table, sampling_.options(options_.seed), common.control),
                       data.table, options_, common.control)
                : plot(spec, data.table, options_, common.control);
    file.write(picture_of(figure, format));
    return with_notes(written(figure.notes), data.notes);
  }

 private:
  PlotOptions options_;
  std::vector<std::string> grid_;
  Sampling sampling_;
};

class Report final : public Document {
 public:
  Usage usage() override {
    return {"report",
            "Write a page with a model's meaning, tables, checks and figures",
            arguments.groups({{"-o", "FILE", "Where to write it, as HTML", &path},
                              group_option(options_.check.group),
                              seed_option(options_.check.seed)}),
            {"linkfit report 'Alive ~ Time' cold_fish.csv --family binomial -o fish.html"}};
  }

  Result run(const Common& common) override {
    const OutputFile file = open("report.html");
    options_.level = common.level;
    options_.call = common.call;
    options_.check.voice.data = arguments.data_path();
    const Spec spec = arguments.spec();
    const Data data = arguments.read({spec}, common.control, if_named(options_.check.group));
    file.write(report(spec, data.table, options_, common.control));
    return written(data.notes);
  }

 private:
  ReportOptions options_;
};

}  // namespace

std::unique_ptr<Command> plot_command() { return std::make_unique<Plot>(); }
std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace linkfit::cli
