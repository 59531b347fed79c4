\name{linkfit_path}
\alias{linkfit_path}
\alias{coef.linkfit_path}
\alias{predict.linkfit_path}
\alias{plot.linkfit_path}
\title{Fit the lasso, ridge or elastic net over a range of penalties}
\description{
  Minimises glmnet's objective for each lambda, and with \code{folds} chooses one by cross-validation.
  \code{\link{linkfit}} takes the same penalty with one \code{lambda}.
}
\usage{
linkfit_path(formula, data = NULL, family = NULL, lambdas = NULL, l1_ratio = NULL,
             folds = NULL, ..., steps = NULL, min_ratio = NULL, group = NULL,
             choose = NULL, seed = NULL, weights = NULL, subset = NULL,
             na.action = getOption("na.action"), offset = NULL, contrasts = NULL,
             link = NULL, freq = NULL, exposure = NULL, success = NULL, power = NULL,
             threads = 0L)

\method{coef}{linkfit_path}(object, lambda = NULL, ...)

\method{predict}{linkfit_path}(object, newdata = NULL, lambda = NULL, type = "link", ...)

\method{plot}{linkfit_path}(x, ...)
}
\arguments{
  \item{formula, data}{As in \code{\link{linkfit}}. Or a matrix of predictors, which may be a sparse one
    of the Matrix package, and a vector of responses.}
  \item{family, weights, subset, na.action, offset, contrasts, link, freq, exposure, success, power,
    threads}{As in \code{\link{linkfit}}. The family must have one linear predictor.}
  \item{lambdas}{The penalties to try, in any order.}
  \item{steps, min_ratio}{Without \code{lambdas}: how many there are at most (100), and the last over the
    first (1e-4, or 0.01 with more columns than rows).}
  \item{l1_ratio}{From 0 for ridge to 1, the default, for the lasso. It is glmnet's \code{alpha}.}
  \item{folds}{How many folds to cross-validate on.}
  \item{group}{Rows with the same value here share a fold.}
  \item{choose}{\code{"min"} for the least held-out deviance, or \code{"1se"} for the largest lambda within
    a standard error of it.}
  \item{seed}{A whole number. Without one, \code{\link{set.seed}} governs the folds.}
  \item{\dots}{The rest of the penalty: \code{unpenalized} and \code{grouped} name terms;
    \code{penalty_factors = c(age = 0.5)} and \code{bounds = list(age = c(0, Inf))} are named by terms or
    coefficients; \code{standardize = FALSE} penalises the coefficients as they are printed; and
    \code{tolerance} says how closely the conditions for a minimum must hold. For \code{predict} on a
    matrix, the new rows' \code{offset} or \code{exposure}.}
  \item{object, x}{A path.}
  \item{lambda}{Any one penalty, which is fitted afresh.}
  \item{newdata, type}{As in \code{\link{predict.linkfit}}; a matrix if the path was fitted to one.
    Its columns are matched by name if it has the same names, and otherwise by position.}
}
\value{
  An object of class \code{linkfit_path}. \code{steps} is a data frame with a row for each lambda. With
  folds there are \code{lambda_min} and \code{lambda_1se}. \code{model} is the chosen fit, or the only one,
  which predicts and saves like any other but has no standard errors.

  \code{coef} gives a matrix with a column for each step, or the coefficients at \code{lambda}.
  \code{predict} uses the chosen model unless it is given \code{lambda}.
}
\examples{
fits <- linkfit_path(mpg ~ ., mtcars, folds = 5, seed = 1)
coef(fits$model)
predict(fits, mtcars[1:3, ], lambda = fits$lambda_1se)
plot(fits)
}
