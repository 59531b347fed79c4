#include <algorithm>

#include "base/errors.h"
#include "figure/kinds.h"
#include "linkfit/posterior.h"
#include "model/summary.h"

namespace linkfit {
namespace figure {

Observations::Observations(const Study& study) {
  const Family& family = study.family();
  const ResponseLayout& response = study.shape().layout->response;
  const std::size_t rows = study.fitting().learnt.frames.kept().size();
  y = mean = offset = std::vector(rows, kUndefined);
  count.resize(rows);
  eta.resize(rows * family.size());
  std::vector<std::uint8_t> ended(rows, 1);

  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    block.load_response();
    std::vector<double> offsets(block.padded());
    block.set_to_offsets(0, offsets.data());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const std::size_t row = block.source_row(i);
      const std::span own = std::span(eta).subspan(row * family.size(), family.size());
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = block.eta()[k][i];
      y[row] = block.responses().y[i];
      mean[row] = family.mean({own, block.weight(i), study.estimates().dispersion});
      offset[row] = offsets[i];
      count[row] = block.freq(i) * block.weight(i);
      if (response.form == ResponseLayout::Form::survival && block.responses().second[i] == 0)
        ended[row] = 0;
    }
  });
  for (const std::uint8_t own : ended) censored.push_back(own == 0);
  fitted = study.fitting().learnt.rows.kept;
  name = response.name;
  if (response.form == ResponseLayout::Form::pair) name = "proportion of successes";
  if (response.form == ResponseLayout::Form::survival) name = "time";
  if (response.form == ResponseLayout::Form::factor && !study.model().success.empty() &&
      study.model().success != "TRUE")
    name += " is " + study.model().success;
}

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
  const Study study(kind.by_likelihood ? by_likelihood(spec) : spec, design_spec(spec), data,
                    control);
  Figure drawn{.notes = study.estimates().notes};
  const std::string caption = kind.draw(study, options, drawn);
  figure::arrange(drawn, caption);
  return drawn;
}

}  // namespace linkfit
