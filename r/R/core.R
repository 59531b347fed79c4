# The way to the core, and its errors, notes and results as R's.

abort <- function(..., class = "linkfit_input_error") {
  stop(errorCondition(paste(...), class = c(class, "linkfit_error")))
}

# Other notes describe the data or suggest a family, and wait for print() and summary().
quiet_notes <- c(
  "rows_dropped",
  "aliased",
  "family_hint",
  "overdispersion",
  "underdispersion",
  "extended"
)

warn_of <- function(notes) {
  for (i in which(!names(notes) %in% quiet_notes)) {
    warning(warningCondition(notes[[i]], code = names(notes)[i], class = "linkfit_warning"))
  }
}

own_columns <- function(object) {
  columns <- .subset2(object, "columns")
  if (is.null(columns)) {
    abort(
      "This model was read from a file or fitted to a matrix, so it has no data.",
      "Give it `newdata`, or fit it again with a formula."
    )
  }
  columns
}

core_of <- function(object) if (is_posterior(object)) sampled(object) else object$core

# A result that is not `printed` has warnings for its own notes.
ask <- function(object, question, ..., columns = own_columns(object), printed = FALSE) {
  result <- .Call(C_ask, core_of(object), question, columns, list(...), object$threads, printed)
  if (!printed) {
    warn_of(result$notes[!result$notes %in% object$notes])
  }
  as_result(result)
}

as_result <- function(result) {
  result$tables <- lapply(result$tables, list2DF)
  class(result) <- "linkfit_result"
  result
}

# What is worked out once for a fit, when it is first needed.
remembered <- function(object, name, value) {
  cache <- .subset2(object, "cache")
  if (!exists(name, cache, inherits = FALSE)) {
    cache[[name]] <- value
  }
  cache[[name]]
}

summary_of <- function(object) {
  remembered(object, "summary", ask(object, "summary", columns = list()))
}

coefficient_tables <- function(result) {
  result$tables[grepl("(coefficients|thresholds)$", names(result$tables))]
}

# The fit with other arguments of the core's, on the same rows. Its call and formula stay.
refitted <- function(object, ..., columns = own_columns(object)) {
  fit <- .Call(C_refit, object$core, list(...), columns, object$threads)
  object[names(fit)] <- fit
  object[c("columns", "cache")] <- list(columns, new.env(parent = emptyenv()))
  object
}

# Without a seed, one is drawn, so that set.seed() governs it.
seed_or_random <- function(seed) if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed

format.linkfit_result <- function(x, format = c("text", "markdown", "latex", "html"), ...) {
  x$texts[[match.arg(format)]]
}

print.linkfit_result <- function(x, ...) {
  cat(format(x, ...))
  invisible(x)
}

as.data.frame.linkfit_result <- function(x, row.names, optional, ...) {
  x$tables[[if (is.null(x$main)) 1 else x$main]]
}
