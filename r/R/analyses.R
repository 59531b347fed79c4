# The core's other questions.

confint.linkfit <- function(
  object,
  parm,
  level = 0.95,
  method = NULL,
  resample = NULL,
  interval = NULL,
  draws = NULL,
  seed = NULL,
  ...
) {
  refuse_foreign(...)
  resamples <- identical(method, "bootstrap") || !is.null(c(resample, interval, draws))
  tables <- ask(
    object,
    "confint",
    level = level,
    method = method,
    resample = resample,
    interval = interval,
    draws = draws,
    seed = if (resamples) seed_or_random(seed)
  )$tables
  limits <- as.matrix(do.call(rbind, lapply(tables, `[`, c("lower", "upper"))))
  dimnames(limits) <- list(
    c(names(object$coefficients), tables$parameter_intervals$term, tables$random_intervals$term),
    paste(
      format(100 * (1 + c(-level, level)) / 2, trim = TRUE, scientific = FALSE, digits = 3),
      "%"
    )
  )
  if (missing(parm)) {
    parm <- if (is_mixed(object)) TRUE else seq_along(object$coefficients)
  }
  for (name in if (is.character(parm)) setdiff(parm, rownames(limits))) {
    abort(sprintf("The model has no parameter '%s'. Leave out `parm` to see them all.", name))
  }
  limits[parm, , drop = FALSE]
}

# To the core, what R has evaluated is a column of its own, which would not move with the others.
refuse_outside_terms <- function(object) {
  variables <- as.list(attr(object$terms, "variables"))[-c(1, 2, attr(object$terms, "offset") + 1)]
  variables <- c(variables, as.list(attr(random_terms(object$formula, 1), "variables"))[-1])
  outside <- vapply(
    variables,
    function(own) is.call(own) && text_of(own) %in% names(object$inputs),
    TRUE
  )
  if (any(outside)) {
    abort(sprintf(
      "Only R can evaluate %s, so it has no effects here. Make it a column, or use emmeans.",
      text_of(variables[outside][[1]])
    ))
  }
}

effects.linkfit <- function(
  object,
  means = NULL,
  within = NULL,
  pairs = FALSE,
  contrast = NULL,
  adjust = NULL,
  slopes = FALSE,
  level = 0.95,
  ...
) {
  refuse_outside_terms(object)
  result <- ask(
    object,
    "effects",
    means = means,
    within = within,
    pairs = pairs,
    contrast = contrast,
    adjust = adjust,
    slopes = slopes,
    level = level,
    ...,
    printed = TRUE
  )
  result$main <- length(result$tables)
  result
}

permute_terms <- function(object, draws = NULL, seed = NULL) {
  ask(object, "permute", draws = draws, seed = seed_or_random(seed), printed = TRUE)
}

select_terms <- function(object, size = NULL, method = NULL, criterion = "aic", best = NULL) {
  ask(
    object,
    "select",
    size = size,
    method = method,
    criterion = tolower(criterion),
    best = best,
    printed = TRUE
  )
}

box_cox <- function(object, level = 0.95) ask(object, "boxcox", level = level, printed = TRUE)

grid_axes <- function(grid) {
  axis_text <- function(axis) {
    steps <- if (is.numeric(axis)) diff(axis)
    if (length(steps) > 2 && isTRUE(all.equal(min(steps), max(steps)))) {
      axis <- c(axis[1], axis[length(axis)], mean(steps))
    }
    if (!is.numeric(axis) || length(axis) != 3) {
      abort("`grid` takes a list, with c(from, to, step) or a seq() for each term.")
    }
    paste(sprintf("%.17g", axis), collapse = ":")
  }
  axes <- vapply(grid, axis_text, "")
  if (length(axes) > 0) paste0(names(grid), "=", axes)
}

likelihood_surface <- function(object, grid = NULL) {
  result <- ask(object, "surface", grid = grid_axes(grid), printed = TRUE)
  result$main <- "points"
  result
}

compare_models <- function(...) {
  models <- list(...)
  if (length(models) == 1 && !inherits(models[[1]], c("linkfit", "linkfit_posterior"))) {
    models <- models[[1]]
  }
  if (is.list(models) && length(models) > 0 && all(vapply(models, is_posterior, TRUE))) {
    return(compare_posteriors(models))
  }
  if (!is.list(models) || !all(vapply(models, inherits, TRUE, "linkfit"))) {
    abort(
      "compare_models() takes fits of linkfit(), or a list of them.",
      "It takes posteriors of linkfit_sample() too, but not both kinds at once."
    )
  }
  threads <- if (length(models) > 0) models[[1]]$threads else 0L
  as_result(.Call(C_compare, lapply(models, `[[`, "core"), shared_columns(models), threads))
}

# The columns of all the models, if they are of the same data. Otherwise NULL.
shared_columns <- function(models) {
  each <- lapply(unname(models), .subset2, "columns")
  columns <- unlist(each, recursive = FALSE)
  first <- columns[match(names(columns), names(columns))]
  if (
    all(lengths(each) > 0) && length(unique(lengths(columns))) == 1 && identical(columns, first)
  ) {
    columns[!duplicated(names(columns))]
  }
}
