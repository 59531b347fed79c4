#pragma once

// One function for each kind of figure. It adds panels and keys, and returns the caption.

#include <string>
#include <vector>

#include "analysis/study.h"
#include "figure/layers.h"
#include "model/wald.h"

namespace linkfit::figure {

/// The rows of the source. One that was not fitted has NaN, and a count of 0.
struct Observations {
  explicit Observations(const Study& study);

  std::vector<double> y;
  std::vector<double> mean;
  std::vector<double> offset;
  std::vector<double> count;  ///< the weight times the frequency
  std::vector<double> eta;    ///< each row's predictors side by side
  std::vector<bool> censored;
  std::size_t fitted = 0;
  std::string name;  ///< of the response, for an axis
};

/// Refuses an option that is not among those that the kind `takes`.
void check_options(const PlotOptions& options, const std::string& kind, std::string_view takes);

// curves.cpp
std::string draw_fit(const Study& study, const PlotOptions& options, Figure& figure);
std::string draw_effects(const Study& study, const PlotOptions& options, Figure& figure);

// agreement.cpp
std::string draw_observed(const Study& study, const PlotOptions& options, Figure& figure);
std::string draw_rootogram(const Study& study, const PlotOptions& options, Figure& figure);

// diagnostics.cpp
std::string draw_diagnostics(const Study& study, const PlotOptions& options, Figure& figure);

// coefficients.cpp
std::string draw_coefficients(const Study& study, const PlotOptions& options, Figure& figure);

// groups.cpp
std::string draw_groups(const Study& study, const PlotOptions& options, Figure& figure);

// validation.cpp
std::string draw_calibration(const Study& study, const PlotOptions& options, Figure& figure);
std::string draw_lift(const Study& study, const PlotOptions& options, Figure& figure);

// likelihood.cpp
std::string draw_profile(const Study& study, const PlotOptions& options, Figure& figure);
std::string draw_surface(const Study& study, const PlotOptions& options, Figure& figure);

}  // namespace linkfit::figure
