\name{validate_fit}
\alias{validate_fit}
\title{Cross-validation}
\description{
  How well a model predicts rows that it was not fitted to. Each fold is predicted by the model of all
  the others, which learns its knots, scales and pooled levels from those alone.
}
\usage{
validate_fit(object, folds = NULL, group = NULL, seed = 1, unseen = NULL,
             predictions = FALSE)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{folds}{How many; by default 10.}
  \item{group}{The name of a column whose groups each stay in one fold; by default the fit's \code{cluster}.}
  \item{seed}{Of the folds. With \code{NULL}, \code{\link{set.seed}} governs them.}
  \item{unseen}{For a level that only the held-out fold has: as in \code{\link{predict.linkfit}}, but by
    default \code{"pooled"}.}
  \item{predictions}{Whether to add the table \code{rows}, with each row's fold and held-out prediction.}
}
\details{
  In a formula, \code{pool(g, min = 20, other = "other")} merges the levels of \code{g} that have fewer
  than \code{min} rows. Its arguments must be a column and constants.
}
\value{
  A result that prints. \code{as.data.frame} gives the measures: the deviance, the log loss, and as the
  family suits the Brier score, AUC, accuracy, mean squared error or Gini index. Its \code{tables} also
  have them \code{by_fold}.
}
\examples{
fit <- linkfit(am ~ wt, mtcars, binomial)
validate_fit(fit, folds = 4)
plot(fit, "calibration", folds = 4)
}
