# Times the R package: Rscript timer.R FOLDER. It prints what timer.py does.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "dataset.R"))
library(linkfit) # nolint: object_usage_linter.
library(splines)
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
  drop1 = drop1,
  surface = likelihood_surface,
  check = check_fit,
  explain = explain_fit,
  sql = model_sql,
  simulate = simulate,
  predict = function(fit) predict(fit, data, "response", se.fit = TRUE),
  compare = function(fit) compare_models(null, fit),
  plot = function(fit, ...) drawn(plot(fit, ...)),
  report = function(fit) write_report(fit, tempfile(fileext = ".html")),
  residuals = function(fit) residuals(fit, "quantile")
)

folder <- commandArgs(trailingOnly = TRUE)
manifest <- read_manifest(folder)
task <- manifest$task
data <- read_data(folder, manifest)
if (manifest$text) {
  data[manifest$factors] <- lapply(data[manifest$factors], as.character)
}
# R cannot read a formula of thousands of terms, so a path of numbers alone gets a matrix.
if (task$question == "path" && length(manifest$factors) == 0) {
  x <- do.call(cbind, data[manifest$numbers])
  data <- data$y
  task$spec$formula <- quote(x)
}
spec <- lapply(task$spec, function(x) if (grepl("~", x)) as.formula(x, globalenv()) else x)
starts <- c(
  fit = "linkfit", sample = "linkfit_sample", path = "linkfit_path", fit_many = "linkfit_many",
  suggest = "suggest_family"
)
is_analysis <- !task$question %in% names(starts)
call <- if (is_analysis) {
  as.call(c(quote(linkfit), spec, data = quote(data)))
} else {
  as.call(c(as.name(starts[[task$question]]), spec, data = quote(data), task$options))
}
work <- function() eval(call)

invisible(gc())
writeLines("5", "/proc/self/clear_refs") # the peak starts again
before <- peak_bytes()
fit <- work()
if (task$question == "compare") {
  null <- update(fit, y ~ 1)
}
if (is_analysis) {
  work <- function() do.call(questions[[task$question]], c(list(fit), task$options))
}
timed <- best_of(manifest$repeats, work)
cost <- list(seconds = timed$seconds, added_bytes = peak_bytes() - before)
question <- if (is_analysis) c(list(task$question), task$options) else list("summary")
tables <- if (!task$checked) {
  list()
} else if (task$question %in% c("fit_many", "path")) {
  fit$result$tables
} else {
  do.call(linkfit:::ask, c(list(fit), question))$tables
}
cat(jsonlite::toJSON(c(tables, cost), auto_unbox = TRUE, digits = NA, na = "string"))
