\name{model_sql}
\alias{model_sql}
\title{A model as SQL}
\description{One SQL expression of a model's columns, whose value is its prediction.}
\usage{
model_sql(object, dialect, type = "response", outcome = NULL, groups = NULL,
          unseen = NULL)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}, or one from \code{\link{read_model}}.}
  \item{dialect}{\code{"postgresql"}, \code{"sqlite"} or \code{"duckdb"}.}
  \item{type}{\code{"response"} for the mean or the likeliest class, or \code{"link"}.}
  \item{outcome}{For multinomial and ordinal models: the class whose chance is wanted.}
  \item{groups}{With random effects: \code{"own"} (the default) or \code{"none"}.}
  \item{unseen}{For a level that the fit did not see: \code{"missing"} (the default, which gives
    \code{NULL}), \code{"reference"} or \code{"pooled"}, as in \code{\link{predict.linkfit}}.}
}
\details{A term that only R can evaluate is refused.}
\value{A string, to stand after \code{SELECT}.}
\examples{
cat(model_sql(linkfit(breaks ~ tension, warpbreaks, poisson), "postgresql"))
}
