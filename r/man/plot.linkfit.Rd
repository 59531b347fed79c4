\name{plot.linkfit}
\alias{plot.linkfit}
\alias{autoplot.linkfit}
\title{Figures of a fit}
\description{
  \code{plot} draws a figure in base graphics, on a page of its own. \code{ggplot2::autoplot} takes the
  same arguments, and gives a ggplot.
}
\usage{
\method{plot}{linkfit}(x, kind = "diagnostics", along = NULL, group = NULL,
  terms = NULL, grid = NULL, level = 0.95, seed = 1, folds = NULL, ...)
}
\arguments{
  \item{x}{A fit of \code{\link{linkfit}}.}
  \item{kind}{\code{"diagnostics"}, \code{"fit"}, \code{"observed"}, \code{"coefficients"},
    \code{"effects"}, \code{"groups"} (the random effects), \code{"rootogram"},
    \code{"calibration"}, \code{"lift"}, \code{"profile"} or \code{"surface"}.}
  \item{along, group}{For the fit and effects: the names of the column along the axis, which other
    interfaces call \code{x}, and of the one that gets the colours.}
  \item{terms}{For coefficients, profiles and surfaces: the names of the coefficients.}
  \item{grid}{For profiles and surfaces: as for \code{\link{likelihood_surface}}.}
  \item{level}{Of the bands and intervals.}
  \item{seed}{Of jitter, thinning and randomised residuals. With \code{NULL}, \code{set.seed} governs them.}
  \item{folds}{For calibration and lift: as in \code{\link{validate_fit}}, and so is \code{group}.}
  \item{\dots}{Not used.}
}
\details{
  A ggplot of one panel is in the coordinates of its axes, so layers can be added to it. The facets of
  several panels are rescaled, and take only themes and labels.
}
\value{\code{plot} gives the fit, invisibly.}
\examples{
gears <- linkfit(am ~ wt, mtcars, binomial)
plot(gears)
plot(gears, "fit")
if (requireNamespace("ggplot2", quietly = TRUE)) ggplot2::autoplot(gears, "surface")
}
