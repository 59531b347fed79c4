#include "figure/plot.h"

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
    if (given && !takes.contains(option))
      refuse("The {} plot has no use for {}. Leave it out, or choose another --kind.", kind,
             option);
  }
}

}  // namespace figure
namespace {

struct PlotKind {
  /// What of the model it rests on. Each needs those before it too.
  enum class Needs : std::uint8_t { predictions, errors, errors_of_effects };

  std::string name;
  std::string (*draw)(const Study&, const PlotOptions&, Figure&);  ///< null for a path
  std::string_view options;
  Needs needs;
  bool by_likelihood = false;
};

const PlotKind& kind_of(const PlotOptions& options) {
  using namespace figure;
  using enum PlotKind::Needs;
  static const std::vector<PlotKind> kKinds{
      {"fit", draw_fit, "--x --group", errors_of_effects},
      {"diagnostics", draw_diagnostics, "", errors_of_effects, true},
      {"observed", draw_observed, "", predictions},
      {"coefficients", draw_coefficients, "--term", errors},
      {"effects", draw_effects, "--x --group", errors_of_effects},
      {"rootogram", draw_rootogram, "", predictions},
      {"profile", draw_profile, "--term --grid", errors, true},
      {"surface", draw_surface, "--term --grid", errors, true},
      {"path", nullptr, "--folds --group", predictions},
      {"groups", draw_groups, "", errors},
      {"calibration", draw_calibration, "--folds --group", predictions},
      {"lift", draw_lift, "--folds --group", predictions}};
  if (is_posterior_plot(options.kind))
    refuse("The {} plot is of a posterior. Call sample, and plot what it gives.", options.kind);
  const std::string name = choice_of("--kind", options.kind, cells_of(kKinds, &PlotKind::name));
  const PlotKind& kind =
      name.empty() ? kKinds[0] : *std::ranges::find(kKinds, name, &PlotKind::name);
  check_options(options, kind.name, kind.options);
  return kind;
}

Figure drawn_as(const PlotKind& kind, const Study& study, const PlotOptions& options) {
  if (kind.needs == PlotKind::Needs::errors_of_effects)
    require_errors_of_effects(study.model(), "The " + kind.name + " plot");
  Figure drawn{.notes = study.estimates().notes};
  const std::string caption = kind.draw(study, options, drawn);
  figure::arrange(drawn, caption);
  return drawn;
}

}  // namespace

Figure plot(const Study& study, const PlotOptions& options) {
  const PlotKind& kind = kind_of(options);
  return drawn_as(kind, kind.by_likelihood ? study.by_likelihood() : study, options);
}

Figure plot(const Spec& spec, const Source& data, const PlotOptions& options,
            const Control& control) {
  const PlotKind& kind = kind_of(options);
  if (kind.draw == nullptr)
    return plot(path(spec, data,
                     {.folds = options.folds, .group = options.group, .seed = options.seed},
                     control));
  if (spec.penalty && kind.needs != PlotKind::Needs::predictions) {
    refuse(
        "The {} plot rests on standard errors, which a penalised model doesn't have. Use --kind "
        "path, observed, calibration or lift.",
        kind.name);
  }
  const Study study = spec.penalty ? Study::of_predictions(spec, data, control)
                                   : Study(kind.by_likelihood ? by_likelihood(spec) : spec,
                                           design_spec(spec), data, control);
  return drawn_as(kind, study, options);
}

}  // namespace linkfit
