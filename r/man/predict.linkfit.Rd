\name{predict.linkfit}
\alias{predict.linkfit}
\alias{residuals.linkfit}
\alias{simulate.linkfit}
\title{Predictions, residuals and new responses}
\description{What a fit says of each row: its own, or new ones.}
\usage{
\method{predict}{linkfit}(object, newdata = NULL, type = "link", se.fit = FALSE,
        interval = c("none", "confidence", "prediction"), level = 0.95,
        quantiles = NULL, ...)

\method{residuals}{linkfit}(object,
          type = c("deviance", "pearson", "working", "response", "quantile"),
          seed = NULL, ...)

\method{simulate}{linkfit}(object, nsim = 1, seed = NULL, newdata = NULL, ...)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{newdata}{A data frame; by default the rows that were fitted.}
  \item{type}{For \code{predict}: \code{"link"}, or \code{"response"} for the mean of the whole
    response or the chance of each class. Some models also have \code{"count"}, \code{"zero"},
    \code{"extra-zero"}, \code{"probability"} or \code{"quantile"}. Quantile residuals are standard
    normal under a true model of any family.}
  \item{se.fit}{Whether to give standard errors too.}
  \item{interval}{One for the mean, or for a new observation. The latter is on the scale of the response.}
  \item{level}{Of the interval.}
  \item{quantiles}{The probabilities for \code{type = "quantile"}; by default the median.}
  \item{nsim}{How many responses to draw for each row.}
  \item{seed}{A whole number. Without one, \code{\link{set.seed}} governs the draws.}
  \item{\dots}{Not used.}
}
\value{
  \code{predict} gives a vector, or with an interval a matrix of \code{fit}, \code{lwr} and \code{upr}.
  With \code{se.fit} that is the \code{fit} of a list. A row that the data say nothing about is
  \code{NA}. \code{simulate} gives a data frame; for \code{cbind}, of the successes.
  For multinomial and ordinal models, \code{fitted} gives a matrix of each class's chance.
}
\examples{
fit <- linkfit(breaks ~ tension, warpbreaks, "negbin")
new <- data.frame(tension = c("L", "H"))
predict(fit, new, type = "response", interval = "confidence")
predict(fit, new, interval = "prediction")
qqnorm(residuals(fit, "quantile"))
simulate(fit, 3, newdata = new)
}
