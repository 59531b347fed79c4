\name{ranef.linkfit}
\alias{ranef.linkfit}
\alias{fixef.linkfit}
\alias{VarCorr.linkfit}
\alias{fixef}
\alias{ranef}
\alias{VarCorr}
\title{Mixed models}
\description{
  A term \code{(1 + x | g)} gives each level of \code{g} an intercept and a slope of its own, from a
  normal distribution. With \code{||} they are uncorrelated, and \code{a/b} nests \code{b} in \code{a}.
  These methods give the parts of such a fit. Their generics are nlme's, which lme4 uses too.
}
\usage{
\method{fixef}{linkfit}(object, ...)

\method{ranef}{linkfit}(object, ...)

\method{VarCorr}{linkfit}(x, sigma = 1, ...)
}
\arguments{
  \item{object, x}{A fit of \code{\link{linkfit}}. \code{fixef} and \code{ranef} also take a
    \link[=linkfit_sample]{posterior}, and give its means and standard deviations.}
  \item{sigma, \dots}{Not used.}
}
\details{
  \code{terms} and \code{model.matrix} have the fixed terms alone. Fitted values, residuals and hat values
  include each row's own groups. \code{drop1}, \code{add1} and \code{anova} of several fits compare
  maximised likelihoods, even after REML.

  Tests in a linear mixed model have Satterthwaite's degrees of freedom, in emmeans and lmtest's
  \code{coeftest} and \code{coefci} too. Those two use the least of the coefficients' when given
  \code{vcov.}, as does \code{confint} of a \code{coeftest}. emmeans refits the model for each
  mean or contrast, unless it is given \code{df}.

  broom's \code{tidy} takes \code{effects = "ran_pars"} or \code{"ran_vals"}. \code{step}, sandwich, the
  F tests of \code{waldtest} and \code{linearHypothesis}, and \code{lrtest} under REML are errors.
}
\value{
  \code{fixef} is \code{coef}.

  \code{ranef} gives a data frame for each grouping, with a row for each level. Its attribute
  \code{std_error} has the errors given the other estimates. \code{as.data.frame} stacks them all as
  \code{grpvar}, \code{term}, \code{grp}, \code{condval} and \code{condsd}.

  With absorbed factors, as in \code{y ~ x | firm + year}, it gives a named vector of effects for each.

  \code{VarCorr} gives a covariance matrix for each grouping, with the attributes \code{stddev} and
  \code{correlation}. \code{as.data.frame} gives \code{grp}, \code{var1}, \code{var2}, \code{vcov} and
  \code{sdcor}, and ends with the residual of a gaussian model.

  The terms of further formulas are named as in \code{zero_(Intercept)}.
}
\seealso{\code{\link{predict.linkfit}} for \code{groups}.}
\examples{
growth <- linkfit(distance ~ age + Sex + (age | Subject), nlme::Orthodont)
fixef(growth)
VarCorr(growth)
head(as.data.frame(ranef(growth)))
plot(growth, "groups")
}
