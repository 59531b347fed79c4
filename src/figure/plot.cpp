#include <algorithm>

#include "base/errors.h"
#include "figure/kinds.h"
#include "linkfit/posterior.h"
#include "model/absorbed.h"
#include "model/summary.h"

namespace linkfit {
namespace figure {

void check_options(const PlotOptions& options, const std::string& kind, std::string_view takes) {
  for (const auto& [option, given] : {std::pair("--x", !options.x.empty()),
                                      {"--group", !options.group.empty()},
                                      {"--folds", options.folds.has_value()},
                                      {"--term", !options.terms.empty()},
                                      {"--grid", !options.grid.empty()}}) {
    if (given && takes.find(option) == std::string_view::npos)
      refuse("The {} plot has no use for {}. Leave it out, or choose another --kind.", kind,
             option);
  }
}

}  // namespace figure
namespace {

struct PlotKind {
  std::string name;
  std::string (*draw)(const Study&, const PlotOptions&, Figure&);
  std::string_view options;
  bool by_likelihood = false;
};

const PlotKind& kind_of(const PlotOptions& options) {
  using namespace figure;
  static const std::vector<PlotKind> kKinds{{"fit", draw_fit, "--x --group"},
                                            {"diagnostics", draw_diagnostics, "", true},
                                            {"observed", draw_observed, ""},
                                            {"coefficients", draw_coefficients, "--term"},
                                            {"effects", draw_effects, "--x --group"},
                                            {"rootogram", draw_rootogram, ""},
                                            {"profile", draw_profile, "--term --grid", true},
                                            {"surface", draw_surface, "--term --grid", true},
                                            {"path", nullptr, "--folds --group"},
                                            {"groups", draw_groups, ""},
                                            {"calibration", draw_calibration, "--folds --group"},
                                            {"lift", draw_lift, "--folds --group"}};
  if (is_posterior_plot(options.kind))
    refuse("The {} plot is of a posterior. Call sample, and plot what it gives.", options.kind);
  const std::string name = choice_of("--kind", options.kind, cells_of(kKinds, &PlotKind::name));
  const PlotKind& kind =
      name.empty() ? kKinds[0] : *std::ranges::find(kKinds, name, &PlotKind::name);
  check_options(options, kind.name, kind.options);
  return kind;
}

}  // namespace

Figure plot(const Spec& spec, const Source& data, const PlotOptions& options,
            const Control& control) {
  const PlotKind& kind = kind_of(options);
  if (kind.name == "path")
    return plot(path(spec, data,
                     {.folds = options.folds, .group = options.group, .seed = options.seed},
                     control));
  const bool of_predictions = kind.name == "observed" || kind.name == "rootogram" ||
                              kind.name == "calibration" || kind.name == "lift";
  if (spec.penalty && !of_predictions) {
    refuse(
        "The {} plot rests on standard errors, which a penalised model doesn't have. Use --kind "
        "path, observed, calibration or lift.",
        kind.name);
  }
  const Study study = spec.penalty ? Study::of_predictions(spec, data, control)
                                   : Study(kind.by_likelihood ? by_likelihood(spec) : spec,
                                           design_spec(spec), data, control);
  if (kind.name == "fit" || kind.name == "effects" || kind.name == "diagnostics")
    require_errors_of_effects(study.model(), "The " + kind.name + " plot");
  Figure drawn{.notes = study.estimates().notes};
  const std::string caption = kind.draw(study, options, drawn);
  figure::arrange(drawn, caption);
  return drawn;
}

}  // namespace linkfit
