# What an R user would run on a file: Rscript whole_command.R PEER FILE FAMILY.
#
# It fits y on every other column, and prints each estimate as a name, a tab and
# a number. The caller times it.

# Loading data.table costs more than it saves on a small file.
read_any <- function(file) if (file.size(file) < 1e6) read.csv(file) else read_quickly(file)

with_glm <- function(file, family) coef(glm(y ~ ., family, read_any(file)))

only_read <- function(file, family) c(rows = nrow(read_any(file)))

with_fastglm <- function(file, family) {
  data <- read_quickly(file)
  x <- do.call(cbind, c("(Intercept)" = 1, as.list(data)[names(data) != "y"]))
  fit <- fastglm::fastglmPure(x, data$y, family, method = 2)
  setNames(fit$coefficients, colnames(x))
}

read_quickly <- function(file) {
  data.table::setDTthreads(0)
  data.table::fread(file, showProgress = FALSE)
}

arguments <- commandArgs(trailingOnly = TRUE)
peer <- list(glm = with_glm, fastglm = with_fastglm, read = only_read)[[arguments[1]]]
estimates <- peer(arguments[2], match.fun(arguments[3])())
writeLines(sprintf("%s\t%.17g", names(estimates), estimates))
