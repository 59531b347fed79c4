# Times the R package: Rscript timer.R FOLDER. It prints what timer.py does.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "dataset.R"))
library(linkfit) # nolint: object_usage_linter.
options(warn = -1)

peak_bytes <- function() {
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  1024 * as.numeric(gsub("\\D", "", line))
}

questions <- list(
  anova = anova,
  confint = confint,
  select = select_terms,
  effects = effects,
  permute = permute_terms,
  boxcox = box_cox,
  validate = validate_fit,
  report = function(fit) write_report(fit, tempfile(fileext = ".html")),
  residuals = function(fit) residuals(fit, "quantile")
)

folder <- commandArgs(trailingOnly = TRUE)
manifest <- read_manifest(folder)
task <- manifest$task
data <- read_data(folder, manifest)
# R cannot read a formula of thousands of terms, so a path of numbers alone gets a matrix.
if (task$question == "path" && length(manifest$factors) == 0) {
  x <- do.call(cbind, data[manifest$numbers])
  data <- data$y
  task$spec$formula <- quote(x)
}
spec <- lapply(task$spec, function(x) if (grepl("~", x)) as.formula(x, globalenv()) else x)
call <- if (task$question == "sample") {
  as.call(c(quote(linkfit_sample), spec, data = quote(data), task$options))
} else if (task$question == "path") {
  as.call(c(quote(linkfit_path), spec, data = quote(data), task$options))
} else if (task$question == "fit_many") {
  as.call(c(quote(linkfit_many), spec, data = quote(data), task$options))
} else {
  as.call(c(quote(linkfit), spec, data = quote(data)))
}
is_analysis <- !task$question %in% c("fit", "fit_many", "path", "sample")
work <- function() eval(call)

invisible(gc())
writeLines("5", "/proc/self/clear_refs") # the peak starts again
before <- peak_bytes()
fit <- work()
if (is_analysis) {
  work <- function() do.call(questions[[task$question]], c(list(fit), task$options))
}
timed <- best_of(manifest$repeats, work)
cost <- list(seconds = timed$seconds, added_bytes = peak_bytes() - before)
question <- if (is_analysis) c(list(task$question), task$options) else list("summary")
tables <- if (task$question %in% c("fit_many", "path")) {
  fit$result$tables
} else {
  do.call(linkfit:::ask, c(list(fit), question))$tables
}
cat(jsonlite::toJSON(c(tables, cost), auto_unbox = TRUE, digits = NA, na = "string"))
