\name{compare_models}
\alias{compare_models}
\alias{select_terms}
\alias{box_cox}
\alias{likelihood_surface}
\title{Choosing a model}
\description{
  \code{compare_models} ranks fits by AIC on the rows that all can use, and tests each against the one
  before it where it nests that. REML fits are refitted by maximum likelihood, and
  \link[=linkfit_sample]{posteriors} are ranked by PSIS-LOO.
  \code{select_terms} finds the best subsets of a formula's terms.
  \code{box_cox} finds the power of the response that best suits a linear model.
  \code{likelihood_surface} maps the log-likelihood over some coefficients.
}
\usage{
compare_models(...)

select_terms(object, size = NULL, method = NULL, criterion = "aic", best = NULL)

box_cox(object, level = 0.95)

likelihood_surface(object, grid = NULL)
}
\arguments{
  \item{\dots}{Fits of \code{\link{linkfit}}, or posteriors of the same rows, or a list of either.}
  \item{object}{One fit.}
  \item{size}{Only models of exactly this many terms.}
  \item{method}{\code{"exhaustive"} (the default up to 20 terms) or \code{"stepwise"}.}
  \item{criterion}{\code{"aic"} or \code{"bic"}.}
  \item{best}{How many models to list; by default 10.}
  \item{level}{Of the interval.}
  \item{grid}{A list of \code{c(from, to, step)}, named by coefficients. By default two of them, round
    their estimates.}
}
\value{A \link[=summary.linkfit]{result}. That of a surface gives its points through \code{as.data.frame}.}
\examples{
counts <- linkfit(breaks ~ wool * tension, warpbreaks, poisson)
compare_models(counts, update(counts, family = "negbin"))
select_terms(linkfit(Fertility ~ ., swiss), best = 3)
box_cox(linkfit(Volume ~ Girth + Height, trees))
head(as.data.frame(likelihood_surface(linkfit(am ~ wt, mtcars, binomial))))
}
