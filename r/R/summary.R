# A fit's summary, and the degrees of freedom of its tests.

print.linkfit <- function(x, ...) {
  print(summary(x), ...)
  invisible(x)
}

# The degrees of freedom of the tests: infinite where they are z tests.
test_df <- function(object) summary_of(object)$values$test_df

# The same for each coefficient. They differ in a linear mixed model, which has Satterthwaite's.
coefficient_df <- function(object) {
  own <- coefficient_tables(summary_of(object))[[1]][["df"]]
  if (!is.null(own)) c(own, rep(Inf, length(object$coefficients) - length(own)))
}

summary.linkfit <- function(object, exponentiate = FALSE, level = 0.95, ...) {
  refuse_foreign(...)
  result <- ask(
    object,
    "summary",
    exponentiate = exponentiate,
    level = level,
    columns = list(),
    printed = TRUE
  )
  letter <- if (is.finite(test_df(object))) "t" else "z"
  rows <- do.call(
    rbind,
    lapply(coefficient_tables(result), `[`, c("estimate", "std_error", "statistic", "p_value"))
  )
  result$coefficients <- as.matrix(rows)
  dimnames(result$coefficients) <- list(
    names(object$coefficients),
    c("Estimate", "Std. Error", sprintf(c("%s value", "Pr(>|%s|)"), letter))
  )
  if (!is.null(coefficient_df(object))) {
    all <- cbind(result$coefficients, df = coefficient_df(object))
    result$coefficients <- all[, c(1, 2, 5, 3, 4), drop = FALSE]
  }
  result$aliased <- is.na(object$coefficients)
  result$coefficients <- result$coefficients[!result$aliased, , drop = FALSE]
  kept <- c("call", "family", "deviance", "null.deviance", "df.residual", "df.null", "aic", "iter")
  result[kept] <- lapply(kept, function(name) object[[name]])
  result$dispersion <- object$dispersion
  of_lm <- c(r.squared = "r_squared", adj.r.squared = "adj_r_squared", sigma = "sigma")
  of_lm <- of_lm[of_lm %in% names(summary_of(object)$values)]
  result[names(of_lm)] <- summary_of(object)$values[of_lm]
  # Without the data, since a summary may be saved and passed on.
  result$fit <- .subset(object, c("core", "coefficients", "notes", "threads"))
  class(result) <- c("summary.linkfit", class(result))
  result
}

# Those of a glm's summary that may be large, and so are made when asked for.
summary_components <- list(
  cov.scaled = function(x) vcov.linkfit(x$fit, complete = FALSE),
  cov.unscaled = function(x) x$cov.scaled / x$dispersion,
  correlation = function(x) cov2cor(x$cov.scaled),
  df = function(x) c(sum(!x$aliased), x$df.residual, length(x$aliased))
)

`$.summary.linkfit` <- function(x, name) {
  make <- summary_components[[name]]
  if (is.null(make)) .subset2(x, name, exact = FALSE) else make(x)
}
