# What a fit says of each row: its own, or new ones.

padded <- function(object, values) naresid(object$na.action, values)

fitted.linkfit <- function(object, ...) {
  refuse_foreign(...)
  padded(object, object$fitted.values)
}

weights.linkfit <- function(object, type = c("prior", "working"), ...) {
  padded(object, if (match.arg(type) == "prior") object$prior.weights else object$weights)
}

diagnostics <- function(object) {
  remembered(
    object,
    "residuals",
    suppressWarnings(ask_of_rows(object, "residuals"), "linkfit_warning")
  )
}

residuals.linkfit <- function(
  object,
  type = c("deviance", "pearson", "working", "response", "quantile", "partial"),
  seed = NULL,
  ...
) {
  refuse_foreign(...)
  type <- match.arg(type)
  if (type == "partial") {
    return(residuals(as_glm(object), type))
  }
  values <- switch(
    type,
    working = object$residuals,
    quantile = ask_of_rows(object, "residuals", seed = seed_or_random(seed))$quantile,
    diagnostics(object)[[type]]
  )
  padded(object, by_row(object, values))
}

hatvalues.linkfit <- function(model, ...) padded(model, by_row(model, diagnostics(model)$hat))

cooks.distance.linkfit <- function(model, ...) {
  padded(model, by_row(model, diagnostics(model)$cooks_distance))
}

rstandard.linkfit <- function(model, type = c("deviance", "pearson"), ...) {
  rows <- diagnostics(model)
  values <- rows$standardized
  if (match.arg(type) == "pearson") {
    values <- rows$pearson / sqrt(model$dispersion * (1 - rows$hat))
  }
  padded(model, by_row(model, values))
}

# The columns of new data, or of the rows that were fitted, with the names of the rows.
rows_to_predict <- function(object, newdata, to_draw, groups) {
  if (!is.null(newdata)) {
    columns <- new_columns(object, newdata, to_draw, groups = groups)
    return(list(columns = columns, names = row_names(newdata, seq_along(columns[[1]]))))
  }
  columns <- own_columns(object)
  rows <- seq_along(columns[[1]])
  if (nobs(object) != length(rows) || !is.null(object$call$freq) || !is.null(object$subset)) {
    rows <- fitted_rows(object)$row
    columns <- lapply(columns, `[`, rows)
  }
  list(columns = columns, names = row_names(object$data, rows))
}

predict.linkfit <- function(
  object,
  newdata = NULL,
  type = "link",
  se.fit = FALSE,
  interval = c("none", "confidence", "prediction"),
  level = 0.95,
  quantiles = NULL,
  groups = NULL,
  unseen = NULL,
  ...
) {
  refuse_foreign(...)
  if (identical(type, "terms")) {
    terms <- function(...) predict(as_glm(object), type = type, se.fit = se.fit, ...)
    return(if (is.null(newdata)) terms(...) else terms(newdata = newdata, ...))
  }
  groups <- chosen_groups(groups, list(...), "none")
  interval <- match.arg(interval)
  if (missing(type) && interval == "prediction") {
    type <- "response"
  }
  types <- c("link", "response", "count", "zero", "extra-zero", "probability", "quantile")
  if (!is.na(pmatch(type[1], types))) {
    type <- types[pmatch(type[1], types)]
  }
  rows <- rows_to_predict(object, newdata, interval == "prediction", groups)
  table <- ask(
    object,
    "predict",
    type = type,
    level = level,
    quantiles = quantiles,
    groups = groups,
    unseen = unseen,
    interval = if (se.fit && interval == "none") "confidence" else interval,
    columns = rows$columns
  )$tables$rows

  shaped <- function(values) {
    each <- length(values) / max(length(rows$names), 1)
    if (each > 1) {
      labels <- table[[intersect(c("level", "quantile"), names(table))]][seq_len(each)]
      values <- matrix(values, ncol = each, byrow = TRUE, dimnames = list(rows$names, labels))
    } else {
      names(values) <- rows$names
    }
    if (is.null(newdata) && identical(object$on_missing, "exclude")) {
      padded(object, values)
    } else {
      values
    }
  }
  if (is.character(table$fit)) {
    chances <- do.call(cbind, lapply(table[-1], shaped))
    return(`colnames<-`(chances, substring(colnames(chances), 3)))
  }
  fit <- shaped(table$fit)
  if (interval != "none") {
    limits <- list(fit = fit, lwr = shaped(table$lower), upr = shaped(table$upper))
    fit <- if (is.matrix(fit)) simplify2array(limits) else do.call(cbind, limits)
  }
  if (se.fit) {
    scale <- if (!is_posterior(object)) list(residual.scale = sigma(object))
    c(list(fit = fit, se.fit = shaped(table$std_error)), scale)
  } else {
    fit
  }
}

simulate.linkfit <- function(object, nsim = 1, seed = NULL, newdata = NULL, groups = NULL, ...) {
  refuse_foreign(...)
  groups <- chosen_groups(groups, list(...), "new")
  if (is.null(groups)) {
    groups <- if (is_posterior(object)) "own" else "new"
  }
  seed <- seed_or_random(seed)
  rows <- rows_to_predict(object, newdata, TRUE, groups)
  draws <- ask(
    object,
    "simulate",
    draws = nsim,
    seed = seed,
    groups = groups,
    columns = rows$columns
  )$tables$rows
  if (is.character(draws[[1]])) {
    response <- if (!is.null(object$columns)) model.frame(object)[[1]]
    levels <- if (is.factor(response)) levels(response) else sort(unique(unlist(draws)))
    draws[] <- lapply(
      draws,
      if (is.logical(response)) as.logical else function(draw) factor(draw, levels)
    )
  }
  if (is.null(newdata) && identical(object$on_missing, "exclude")) {
    places <- padded(object, setNames(seq_along(rows$names), rows$names))
    draws <- draws[places, , drop = FALSE]
    rows$names <- names(places)
  }
  structure(draws, names = paste0("sim_", seq_len(nsim)), row.names = rows$names, seed = seed)
}
