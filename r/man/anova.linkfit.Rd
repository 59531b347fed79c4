\name{anova.linkfit}
\alias{anova.linkfit}
\alias{drop1.linkfit}
\alias{add1.linkfit}
\alias{confint.linkfit}
\alias{permute_terms}
\title{Tests and intervals}
\description{Tests of a fit's terms, and intervals for its coefficients.}
\usage{
\method{anova}{linkfit}(object, ..., type = 1, test = NULL)

\method{drop1}{linkfit}(object, scope, scale = 0, test = "none", k = 2, ...)

\method{add1}{linkfit}(object, scope, scale = 0, test = "none", k = 2, ...)

\method{confint}{linkfit}(object, parm, level = 0.95, method = NULL, resample = NULL,
        interval = NULL, draws = NULL, seed = NULL, ...)

permute_terms(object, draws = NULL, seed = NULL)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{\dots}{For \code{anova}, further fits to test it against. Otherwise not used.}
  \item{type}{A term is tested after those before it (1), those that don't contain it (2), or all (3).
    Type 3 weights the levels of factors equally, whatever the fit's contrasts.}
  \item{test}{\code{"LRT"} (or \code{"Chisq"}), \code{"F"}, \code{"Rao"} or \code{"Wald"}. The default of
    \code{anova} is F where the dispersion is estimated. Robust errors need Wald's or F.}
  \item{scope, k}{As in \code{\link[stats]{drop1}}.}
  \item{scale}{Must be 0: the fit has the dispersion.}
  \item{parm}{Which coefficients, or a parameter such as \code{"theta"}; by default all the coefficients.
    For a mixed model the default is every parameter that has an interval.}
  \item{level}{Of the intervals.}
  \item{method}{\code{"profile"} (the default), \code{"wald"} (the default under robust errors) or
    \code{"bootstrap"}.}
  \item{resample}{What a bootstrap draws: \code{"rows"}, \code{"clusters"} or \code{"parametric"}.}
  \item{interval}{\code{"percentile"} or \code{"bca"}.}
  \item{draws}{By default 2000 resamples, or 9999 permutations.}
  \item{seed}{A whole number. Without one, \code{\link{set.seed}} governs the draws.}
}
\value{
  Tables of class \code{anova}, and a matrix of limits. \code{permute_terms} gives a
  \link[=summary.linkfit]{result} with Freedman and Lane's test of each term, in any family.
}
\examples{
fit <- linkfit(breaks ~ wool * tension, warpbreaks, quasipoisson)
anova(fit, type = 2)
confint(fit, "woolB")
confint(fit, method = "bootstrap", interval = "bca")
permute_terms(fit, draws = 999)
}
