# The variables of a fit, read from other data.

summaries <- c(
  "mean", "median", "quantile", "min", "max", "range", "sum", "sd", "var", "IQR", "mad"
)
# Within these, a name may stand for another variable.
own_scopes <- c("function", "local", "with", "{")

# An expression that R evaluates, with what it learnt from the fit's `data` written in: the values
# of summaries, and the levels that number a factor. A new row then stands alone.
frozen <- function(expression, data, env) {
  head <- function_of(expression)
  variables <- all.vars(expression)
  if (!is.call(expression) || !any(variables %in% names(data)) || head %in% own_scopes) {
    return(expression)
  }
  learnt <- function(own) eval(own, data, env)
  if (head %in% summaries && is_standard(head, env)) {
    return(learnt(expression))
  }
  for (i in seq_along(expression)[-1]) {
    if (is.call(expression[[i]])) expression[[i]] <- frozen(expression[[i]], data, env)
  }
  numbered <- if (head %in% numbering) learnt(expression[[2]])
  if (is.factor(numbered)) {
    expression[[2]] <- call("factor", expression[[2]], levels(numbered), exclude = NULL)
  }
  expression
}

# The columns of new data that a fit needs. With `others`, only the main formula's terms are read,
# and the rest is filled from the first row of the fit's own.
new_columns <- function(object, newdata, to_draw = FALSE, others = TRUE, groups = NULL) {
  needed <- .Call(C_inputs, core_of(object), to_draw, groups)
  env <- environment(object$formula)
  if (is.array(newdata)) {
    newdata <- as.data.frame(newdata)
  }
  inputs <- object$inputs
  if (is.null(inputs)) {
    inputs <- lapply(setNames(nm = intersect(needed, names(newdata))), as.name)
  }
  columns <- list()
  for (name in names(inputs)) {
    if (!any(startsWith(needed, name))) {
      next
    }
    found <- all.vars(inputs[[name]]) %in% names(newdata)
    if (any(found) || (others && length(found) > 0 && !name %in% names(object$data))) {
      own <- frozen(inputs[[name]], c(as.list(object$data), object$outside), env)
      value <- eval(own, newdata, env)
      if (is.data.frame(newdata) && NROW(value) != nrow(newdata)) {
        abort(
          sprintf("%s has %d rows and `newdata` %d,", name, NROW(value), nrow(newdata)),
          "as it is not taken from there. Fit with `data`, and name its columns without `$`."
        )
      }
      columns <- c(columns, as_columns(name, value))
    }
  }
  rows <- NROW(if (length(columns) > 0 && !is.data.frame(newdata)) columns[[1]] else newdata)
  if (!others) {
    lacking <- own_columns(object)[setdiff(needed, names(columns))]
    columns <- c(columns, lapply(lacking, function(x) rep(x[fitted_rows(object)$row[1]], rows)))
  }
  if (identical(groups, "new")) {
    # Without a column of groups, each row has its own.
    of <- function(groups) .Call(C_inputs, core_of(object), FALSE, groups)
    lacking <- setdiff(intersect(needed, of("own")), c(of("new"), names(columns)))
    columns[lacking] <- list(seq_len(rows))
  }
  # The core counts rows by columns, and suggests one of them for any that it lacks.
  spare <- if (!all(needed %in% names(columns))) setdiff(names(newdata), c(needed, names(columns)))
  if (length(columns) + length(spare) == 0) {
    spare <- "(rows)"
  }
  c(columns, lapply(setNames(nm = spare), function(name) logical(rows)))
}
