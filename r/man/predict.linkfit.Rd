\name{predict.linkfit}
\alias{predict.linkfit}
\alias{residuals.linkfit}
\alias{simulate.linkfit}
\title{Predictions, residuals and new responses}
\description{What a fit says of each row: its own, or new ones.}
\usage{
\method{predict}{linkfit}(object, newdata = NULL, type = "link", se.fit = FALSE,
        interval = c("none", "confidence", "prediction"), level = 0.95,
        quantiles = NULL, groups = NULL, unseen = NULL, ...)

\method{residuals}{linkfit}(object,
          type = c("deviance", "pearson", "working", "response", "quantile", "partial"),
          seed = NULL, ...)

\method{simulate}{linkfit}(object, nsim = 1, seed = NULL, newdata = NULL,
         groups = NULL, ...)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}. \code{predict} and \code{simulate} also take a
    \link[=linkfit_sample]{posterior}.}
  \item{newdata}{A data frame; by default the rows that were fitted.}
  \item{type}{For \code{predict}: \code{"link"}, or \code{"response"} for the mean of the whole
    response or the chance of each class. Some models also have \code{"count"}, \code{"zero"},
    \code{"extra-zero"}, \code{"probability"} or \code{"quantile"}. Quantile residuals are standard
    normal under a true model of any family.}
  \item{se.fit}{Whether to give standard errors too.}
  \item{interval}{One for the mean, or for a new observation. The latter is on the scale of the response.}
  \item{level}{Of the interval.}
  \item{quantiles}{The probabilities for \code{type = "quantile"}; by default the median.}
  \item{groups}{With random effects: \code{"own"} uses those of each row's groups, \code{"new"} is for
    groups never seen, and \code{"none"} sets them to 0. The default is \code{"own"}, except that a fit
    simulates \code{"new"} ones. Only \code{"own"} needs the column of groups: without it, each
    simulated row has a new group to itself.}
  \item{unseen}{For a level that the fit did not see: \code{"error"} (the default), \code{"missing"},
    \code{"reference"} for the factor's first level, or \code{"pooled"} for the level that \code{pool()} made.}
  \item{nsim}{How many responses to draw for each row.}
  \item{seed}{A whole number. Without one, \code{\link{set.seed}} governs the draws.}
  \item{\dots}{\code{re.form} may stand for \code{groups}, as in lme4. \code{NULL} is \code{"own"}.
    \code{NA} or \code{~0} is \code{"none"} in \code{predict}, and \code{"new"} in \code{simulate}.}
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
