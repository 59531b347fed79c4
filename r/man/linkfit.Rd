\name{linkfit}
\alias{linkfit}
\alias{linkfit.nb}
\alias{linkfit-package}
\title{Fit a generalized linear model or one of its relatives}
\description{
  Takes the arguments of \code{\link[stats]{glm}}, and gives an object that works as a \code{glm} does.
  It needs no start values. Where no finite estimate exists, it says for which terms.
}
\usage{
linkfit(formula, data = NULL, family = NULL, weights = NULL, subset = NULL,
        na.action = getOption("na.action"), offset = NULL, contrasts = NULL, ...,
        link = NULL, freq = NULL, exposure = NULL, success = NULL,
        zero_inflated = NULL, hurdle = NULL, dispersion = NULL, power = NULL,
        ml = NULL, quadrature = NULL, firth = NULL, vcov = NULL, cluster = NULL,
        threads = 0L)

linkfit.nb(formula, data = NULL, ..., link = "log")
}
\arguments{
  \item{formula}{A formula, with any function of R's in it. The response may be
    \code{cbind(successes, failures)} or \code{Surv(time, event)}. Terms such as \code{(1 | g)} are
    \link[=ranef.linkfit]{random effects}, here and in the further formulas. Factors after a bar, as in
    \code{y ~ x | firm + year}, are absorbed: fitted but not shown. \code{update} keeps them, unless its
    formula has a bar of its own.}
  \item{data}{A data frame, list or environment. It may also come after \code{family}, as in \code{glm}.}
  \item{family}{A family object, a function that makes one, or a name; by default gaussian. Beyond R's
    own, the names are \code{"negbin"}, \code{"negbin1"}, \code{"tweedie"}, \code{"beta"},
    \code{"lognormal"}, \code{"loggamma"}, \code{"weibull"}, \code{"loglogistic"},
    \code{"multinomial"} and \code{"ordinal"}. \code{linkfit.nb} fits \code{"negbin"}.}
  \item{weights, subset, na.action, offset, contrasts}{As in \code{glm}. Missing values are an error
    unless \code{na.action} is \code{na.omit} or \code{na.exclude}.}
  \item{\dots}{\code{start}, \code{control} and \code{glm}'s other arguments have no effect, but
    \code{singular.ok = FALSE} makes an aliased column an error.
    \code{lambda} gives a penalised fit, and takes the options of \code{\link{linkfit_path}}. For
    \code{linkfit.nb}, any argument of \code{linkfit}.}
  \item{link}{The name of a link, over the family's own. There is also \code{"loglog"}.}
  \item{freq}{How many identical rows each row stands for.}
  \item{exposure}{Its log is added to the linear predictor.}
  \item{success}{Which level of a factor response is "yes"; by default the second.}
  \item{zero_inflated, hurdle}{A formula such as \code{~ z} for the log-odds of an extra zero, or of
    a response above zero.}
  \item{dispersion}{A formula for the log of the spread.}
  \item{power}{Of tweedie's variance; by default it is estimated.}
  \item{ml}{\code{TRUE} for maximum likelihood, not REML, in a gaussian model with random effects or
    \code{dispersion}.}
  \item{quadrature}{Points of adaptive quadrature over one random effect. The default, 1, is Laplace's
    approximation.}
  \item{firth}{\code{TRUE} for Firth's bias-reduced fit, which is finite under separation.}
  \item{vcov}{\code{"HC0"} to \code{"HC3"}, for errors that hold when the family's variance is wrong.}
  \item{cluster}{Groups within which the rows may depend on each other.}
  \item{threads}{How many to use, here and in the fit's methods; 0 is all.}
}
\details{
  \code{freq}, \code{exposure} and \code{cluster} are looked for in \code{data}, as \code{weights} is.
  Each may also be the name of a column in quotes, or a formula such as \code{~ firm}.

  Errors have the class \code{linkfit_input_error} or \code{linkfit_fit_error}. Notes that bear on the
  estimates, such as separation, are warnings of class \code{linkfit_warning} with a \code{code}.
  Printing shows all the notes.

  Rows of weight zero are left out, as those with a missing value are.
}
\value{
  An object of class \code{linkfit}, with the components of a \code{glm}, its \code{notes}, and
  \code{theta}, \code{phi}, \code{power}, \code{scale} or \code{shape} where the family has one. The
  coefficients of further formulas are named as in \code{zero_x} and \code{dispersion_x}, and a
  multinomial model's as in \code{CLASS:x}.

  It has methods for \code{summary}, \code{coef}, \code{vcov}, \code{confint}, \code{anova},
  \code{drop1}, \code{add1}, \code{predict}, \code{residuals}, \code{fitted}, \code{logLik},
  \code{nobs}, \code{simulate}, \code{model.matrix}, \code{hatvalues}, \code{rstandard} and
  \code{cooks.distance}. It works with \code{update}, \code{step}, \code{saveRDS}, and the packages
  broom, car, emmeans, ggplot2, lmtest and sandwich.
}
\seealso{\code{\link{summary.linkfit}}, \code{\link{predict.linkfit}}, \code{\link{anova.linkfit}},
  \code{\link{effects.linkfit}}, \code{\link{compare_models}}, \code{\link{write_model}},
  \code{\link{linkfit_sample}}}
\examples{
linkfit(am ~ wt, mtcars, family = binomial(link = "probit"))

linkfit(breaks ~ wool * tension, warpbreaks, family = "negbin")

# Rows of one chick depend on each other.
linkfit(weight ~ Time + Diet, ChickWeight, cluster = Chick)
}
