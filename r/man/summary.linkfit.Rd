\name{summary.linkfit}
\alias{summary.linkfit}
\alias{format.linkfit_result}
\alias{as.data.frame.linkfit_result}
\title{Summaries and other results}
\description{The coefficients of a fit, with its measures and notes; and the forms of any result.}
\usage{
\method{summary}{linkfit}(object, exponentiate = FALSE, level = 0.95, ...)

\method{format}{linkfit_result}(x, format = c("text", "markdown", "latex", "html"), ...)

\method{as.data.frame}{linkfit_result}(x, row.names, optional, ...)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{exponentiate}{Whether to add odds ratios or rate ratios.}
  \item{level}{Of their intervals.}
  \item{x}{A result.}
  \item{format}{The kind of text.}
  \item{row.names, optional, \dots}{Not used.}
}
\value{
  A \code{linkfit_result} is a list of \code{values}, \code{tables} and \code{notes}.
  \code{as.data.frame} gives its main table. A summary also has \code{coefficients},
  \code{dispersion}, \code{cov.scaled} and \code{correlation}, as the summary of a \code{glm} has.
  In a linear mixed model the coefficients also have
  Satterthwaite's \code{df}.
}
\examples{
fit <- linkfit(am ~ wt, mtcars, binomial)
summary(fit, exponentiate = TRUE)
coef(summary(fit))
cat(format(summary(fit), "markdown"))
}
