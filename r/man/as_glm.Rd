\name{as_glm}
\alias{as_glm}
\title{A fit as an object of glm}
\description{
  Fits the same model with \code{\link{glm}}, starting from the estimates. Use it for functions that only
  take a \code{glm}, such as those of marginaleffects, car's plots, \code{\link{influence.measures}} and
  \code{\link{termplot}}.
}
\usage{
as_glm(object)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}} that \code{glm} can make too. An \code{exposure} becomes an
    offset.}
}
\details{
  \code{rstudent}, \code{dfbeta}, \code{dfbetas}, \code{alias}, \code{dummy.coef},
  \code{predict(type = "terms")} and \code{residuals(type = "partial")} call it themselves. It takes the
  memory that \code{glm} does.
}
\value{An object of class \code{glm}.}
\examples{
fit <- linkfit(am ~ wt, mtcars, binomial)
summary(influence.measures(as_glm(fit)))
head(rstudent(fit))
}
