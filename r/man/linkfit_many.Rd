\name{linkfit_many}
\alias{linkfit_many}
\alias{[[.linkfit_many}
\alias{coef.linkfit_many}
\alias{summary.linkfit_many}
\title{Many models at once}
\description{
  Fits one model to each group of rows, or to each of many responses, side by side. A member that fails
  keeps its error, which is raised only if all fail.
}
\usage{
linkfit_many(formula, data, family = NULL, by = NULL, responses = NULL, ...,
  weights = NULL, subset = NULL, na.action = getOption("na.action"),
  offset = NULL, contrasts = NULL, link = NULL, freq = NULL,
  exposure = NULL, success = NULL, zero_inflated = NULL, hurdle = NULL,
  dispersion = NULL, power = NULL, cluster = NULL, threads = 0L)

\method{[[}{linkfit_many}(x, i, ...)
\method{coef}{linkfit_many}(object, ...)
\method{summary}{linkfit_many}(object, ...)
}
\arguments{
  \item{formula}{As for \code{\link{linkfit}}. With \code{responses} it has no left side.}
  \item{data}{A data frame.}
  \item{by}{The name of the column whose values part the rows.}
  \item{responses}{Names of columns to take in turn as the response. A \code{*} stands for any text.}
  \item{...}{Other options of \code{\link{linkfit}}, such as \code{vcov}. The methods ignore them.}
  \item{family, weights, subset, na.action, offset, contrasts, link, freq, exposure, success, zero_inflated,
    hurdle, dispersion, power, cluster, threads}{As for \code{\link{linkfit}}.}
  \item{x, object}{What \code{linkfit_many} returned.}
  \item{i}{A member's name as text, or its position.}
}
\details{
  Terms such as \code{poly(x, 2)} are worked out within each group. With \code{by}, a term that only R can
  evaluate is refused. \code{weights}, \code{subset} and their like are evaluated once, on all the rows.
  A factor with other than treatment contrasts must have all its levels in every member.
}
\value{
  An object with the \code{names} and \code{length} of its members, and \code{$errors} for those that failed.

  \code{[[} fits a member again, and gives it as an ordinary \code{\link{linkfit}} fit. \code{[},
  \code{as.list} and \code{lapply} do so for several, with \code{NULL} for one that failed.

  \code{coef} gives a matrix with a row for each member. \code{summary} gives a
  \link[=summary.linkfit]{result} whose tables have all the members' rows. There, \code{p_adjusted} is the
  false discovery rate among the members, term by term. broom's \code{tidy} and \code{glance} give the tables
  \code{coefficients} and \code{fits}.
}
\examples{
looms <- linkfit_many(breaks ~ tension, warpbreaks, quasipoisson, by = "wool")
coef(looms)
anova(looms[["A"]])
linkfit_many(~Species, iris, responses = "Petal.*")
}
