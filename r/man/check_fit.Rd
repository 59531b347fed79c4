\name{check_fit}
\alias{check_fit}
\alias{explain_fit}
\alias{write_report}
\title{Whether a model holds, and what it says}
\description{
  \code{check_fit} gives a verdict on each assumption, and the call to try instead where one fails.
  \code{explain_fit} says in English what the formula and each coefficient mean.
  \code{write_report} puts both on one page of HTML, with the tables and figures.
}
\usage{
check_fit(object, group = NULL, seed = 1)

explain_fit(object, level = 0.95)

write_report(object, path = NULL, group = NULL, level = 0.95, seed = 1)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{group}{The name of a column within whose groups the rows may depend on each other.}
  \item{seed}{Of the randomised residuals. With \code{NULL}, \code{set.seed} governs them.}
  \item{level}{Of the intervals.}
  \item{path}{The file to write. A failure leaves it as it was.}
}
\details{
  The p-values are adjusted by Holm's method, so a true model fails any of the tests about 5\% of the time.
}
\value{
  A \link[=summary.linkfit]{result}. Among the checks, \code{ok} is \code{NA} for one that cannot apply.
  \code{write_report} gives the page as text, invisibly if there is a \code{path}.
}
\seealso{\code{\link{suggest_family}}, \code{\link{plot.linkfit}}}
\examples{
counts <- linkfit(breaks ~ wool + tension, warpbreaks, poisson)
check_fit(counts)
explain_fit(counts)
write_report(counts, tempfile(fileext = ".html"))
}
