\name{write_model}
\alias{write_model}
\alias{read_model}
\title{Models in files}
\description{A model without its data, in the file that the command line and the Python package use too.}
\usage{
write_model(object, path)

read_model(path)
}
\arguments{
  \item{object}{A fit of \code{\link{linkfit}}.}
  \item{path}{Of the file.}
}
\details{
  Nothing in the file is run. A term that only R can evaluate must therefore be a column of the new
  data, named as the term is. \code{\link{saveRDS}} keeps the whole fit, with its data and such terms.
}
\value{\code{read_model} gives a fit that summarises, predicts and simulates.}
\examples{
path <- tempfile(fileext = ".json")
write_model(linkfit(am ~ log(wt), mtcars, binomial), path)
predict(read_model(path), data.frame(wt = 3), type = "response")
}
