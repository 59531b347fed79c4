\name{effects.linkfit}
\alias{effects.linkfit}
\title{Marginal means and average slopes}
\description{What a fit says on the scale of the response.}
\usage{
\method{effects}{linkfit}(object, means = NULL, within = NULL, pairs = FALSE, contrast = NULL,
        adjust = NULL, slopes = FALSE, level = 0.95, ...)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{means}{The name of a column. The mean response is given at each of its levels, per unit of
    exposure, with numbers at their means and other factors weighted equally on the link scale.}
  \item{within}{Does so at each level of this column.}
  \item{pairs}{Whether to compare the means two by two.}
  \item{contrast}{\code{"difference"}, \code{"ratio"} or \code{"odds-ratio"}; by default the one that suits the link.}
  \item{adjust}{For the number of pairs: \code{"tukey"} (the default), \code{"holm"} or \code{"none"}.}
  \item{slopes}{In place of means, the change in the response with each variable, averaged over the rows.}
  \item{level}{Of the intervals.}
  \item{\dots}{Must be empty.}
}
\value{A \link[=summary.linkfit]{result}, with the tables \code{means} and \code{pairs}, or \code{slopes}.}
\examples{
effects(linkfit(breaks ~ wool + tension, warpbreaks, "negbin"), "tension", pairs = TRUE)
effects(linkfit(am ~ wt + hp, mtcars, binomial), slopes = TRUE)
}
