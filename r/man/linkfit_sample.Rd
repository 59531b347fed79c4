\name{linkfit_sample}
\alias{linkfit_sample}
\alias{leave_one_out}
\alias{summary.linkfit_posterior}
\alias{plot.linkfit_posterior}
\title{Draw from a model's Bayesian posterior}
\description{
  \code{linkfit_sample} samples any model of \code{\link{linkfit}} that has a likelihood. It runs on
  until the chains have mixed, and is an error if they don't. \code{leave_one_out} estimates by PSIS-LOO
  how well each row is predicted from the others.
}
\usage{
linkfit_sample(formula, data = NULL, family = NULL, priors = NULL, chains = 4,
               draws = 1000, seed = NULL, ..., weights = NULL, subset = NULL,
               na.action = getOption("na.action"), offset = NULL, contrasts = NULL,
               link = NULL, freq = NULL, exposure = NULL, success = NULL,
               zero_inflated = NULL, hurdle = NULL, dispersion = NULL, power = NULL,
               threads = 0L)

leave_one_out(object)

\method{summary}{linkfit_posterior}(object, level = 0.95, ...)

\method{plot}{linkfit_posterior}(x, kind = "posterior", ...)
}
\arguments{
  \item{formula, data, family, weights, subset, na.action, offset, contrasts, link, freq, exposure,
    success, zero_inflated, hurdle, dispersion, power, threads}{As in \code{\link{linkfit}}.}
  \item{priors}{Texts such as \code{"normal(0, 2.5)"}, named by parameters as the summary prints them.
    One without a name is for each of the main formula's slopes. There are also \code{student_t},
    \code{cauchy}, \code{flat}, \code{half_normal} and \code{lkj}. The defaults are scaled to the data.}
  \item{chains, draws}{How many chains, and how many draws to keep from each.}
  \item{seed}{A whole number. Without one, \code{\link{set.seed}} governs the draws.}
  \item{object, x}{A posterior.}
  \item{level}{Of the intervals, which have equal tails.}
  \item{kind}{\code{"posterior"}, \code{"trace"} or \code{"predictive"}. \code{ggplot2::autoplot} takes
    the same.}
  \item{\dots}{For \code{plot}: \code{terms}, \code{level} and \code{seed}, as in
    \code{\link{plot.linkfit}}. Otherwise not used.}
}
\details{
  \code{saveRDS} keeps the summary, the data and the seed. After \code{readRDS}, the first call that needs
  the draws samples them again, and warns if this machine or version gives others.
}
\value{
  An object of class \code{linkfit_posterior}. Its summary is a \link[=summary.linkfit]{result} with the
  data frames \code{posterior} and \code{priors}. \code{coef}, \code{\link{fixef}}, \code{\link{ranef}},
  \code{sigma} and \code{fitted} give posterior means. \code{\link[=predict.linkfit]{predict}} gives the
  mean, standard deviation and quantiles, and \code{simulate} draws from the predictive distribution.

  \code{as.matrix} has a row for each draw, and a column for each parameter and group effect.
  \code{as.data.frame} adds \code{.chain}, \code{.iteration}, \code{lp__}, \code{energy__} and
  \code{divergent__}. The posterior package's \code{as_draws} and its relatives take the object.

  \code{leave_one_out} gives a result with the values \code{elpd_loo}, \code{std_error} and \code{p_loo},
  and a table of the rows with their \code{pareto_k}. \code{\link{compare_models}} ranks posteriors by it.
}
\examples{
gears <- linkfit_sample(am ~ wt, mtcars, binomial, priors = c(wt = "normal(0, 5)"), seed = 1)
gears
predict(gears, data.frame(wt = 3), type = "response", interval = "confidence")
compare_models(gears, update(gears, ~ . + hp))
plot(gears, "trace")
}
