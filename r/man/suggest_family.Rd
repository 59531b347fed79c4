\name{suggest_family}
\alias{suggest_family}
\title{Which family suits a response}
\description{
  Fits the families that could apply, ranks them, checks the best, and gives the call that fits it. Where
  the AICs are close, the simpler model comes first.
}
\usage{
suggest_family(formula, data = NULL, weights = NULL, subset = NULL,
  offset = NULL, contrasts = NULL, freq = NULL, exposure = NULL,
  success = NULL, vcov = NULL, cluster = NULL, group = NULL, seed = 1,
  threads = 0L)
}
\arguments{
  \item{formula, data, weights, subset, offset, contrasts, freq, exposure, success, vcov, cluster, threads}{
    As for \code{\link{linkfit}}.}
  \item{group, seed}{As for \code{\link{check_fit}}.}
}
\value{
  A \link[=summary.linkfit]{result} with the tables \code{candidates} and \code{checks}, and the text of the
  call in \code{values$call}.
}
\examples{
suggest_family(breaks ~ wool + tension, warpbreaks)
}
