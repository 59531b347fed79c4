# Writing files, and reading a saved model.

# A failure leaves the file as it was.
write_whole <- function(text, path) {
  draft <- tempfile(tmpdir = dirname(path))
  on.exit(unlink(draft))
  text <- charToRaw(text)
  writeBin(text, draft)
  if (file.size(draft) != length(text) || !file.rename(draft, path)) {
    abort(sprintf("'%s' cannot be written. Check the folder and the room in it.", path))
  }
}

write_model <- function(object, path) {
  if (is_posterior(object)) {
    abort("A posterior has no model file. Keep it with saveRDS(), or write its as.data.frame().")
  }
  write_whole(.Call(C_save, object$core), path)
  invisible(object)
}

read_model <- function(path) {
  if (!file.exists(path)) {
    abort(sprintf(
      "There is no file '%s'. Give one that write_model() or `linkfit fit --save` made.",
      path
    ))
  }
  fit <- .Call(C_load, paste(readLines(path, warn = FALSE, encoding = "UTF-8"), collapse = "\n"))
  fit <- c(fit, list(threads = 0L, cache = new.env(parent = emptyenv())))
  values <- summary_of(fit)$values
  # The text is only parsed: nothing in a file is run.
  fit$formula <- structure(str2lang(values$formula), class = "formula", .Environment = baseenv())
  fit$family <- family_object(values$family, values$link)
  class(fit) <- "linkfit"
  fit
}
