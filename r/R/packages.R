# Methods for other packages' generics. NAMESPACE registers each when its package is loaded.

# Those packages know a model as one linear predictor.
require_one_predictor <- function(object, remedy) {
  if (length(summary_of(object)$tables) > 1 || object$family$family == "multinomial") {
    abort(paste(
      "This model has several linear predictors, which that function can't allow for.",
      remedy
    ))
  }
}

# ---- broom

broom_tidy <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...) {
  found <- summary(x)
  rows <- found$coefficients[ifelse(found$aliased, NA, cumsum(!found$aliased)), , drop = FALSE]
  table <- setNames(
    data.frame(as.character(names(found$aliased)), unname(rows)),
    c("term", "estimate", "std.error", "statistic", "p.value")
  )
  if (conf.int) {
    table[c("conf.low", "conf.high")] <- confint(x, level = conf.level, ...)
  }
  scaled <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
  if (exponentiate) {
    table[scaled] <- exp(table[scaled])
  }
  tibble::as_tibble(table)
}

broom_glance <- function(x, ...) {
  values <- summary_of(x)$values
  tibble::tibble(
    null.deviance = x$null.deviance,
    df.null = x$df.null,
    logLik = values$log_lik,
    AIC = values$aic,
    BIC = values$bic,
    deviance = x$deviance,
    df.residual = x$df.residual,
    nobs = values$nobs
  )
}

broom_augment <- function(
  x,
  data = model.frame(x),
  newdata = NULL,
  type.predict = "link",
  type.residuals = "deviance",
  se_fit = FALSE,
  ...
) {
  if (is.null(newdata)) {
    # Every column is of the rows that were fitted.
    x$on_missing <- "omit"
    x$cache <- list2env(as.list(x$cache)[setdiff(names(x$cache), "omitted")])
    if (nrow(data) != nrow(fitted_rows(x))) data <- data[fitted_rows(x)$row, , drop = FALSE]
  }
  table <- tibble::as_tibble(as.list(if (is.null(newdata)) data else newdata))
  predicted <- predict(x, newdata, type.predict, se.fit = se_fit)
  table$.fitted <- unname(if (se_fit) predicted$fit else predicted)
  if (se_fit) {
    table$.se.fit <- unname(predicted$se.fit)
  }
  if (is.null(newdata)) {
    table$.resid <- unname(residuals(x, type.residuals))
    table$.hat <- unname(hatvalues(x))
    table$.cooksd <- unname(cooks.distance(x))
    table$.std.resid <- unname(rstandard(x, type.residuals))
  }
  table
}

# ---- car

car_anova <- function(mod, type = "II", test.statistic = NULL, vcov. = NULL, ...) {
  if (!is.null(vcov.)) {
    abort("These tests use the fit's own covariance, not `vcov.`. Fit with `vcov` or `cluster`.")
  }
  robust <- !is.null(c(summary_of(mod)$values$vcov, summary_of(mod)$values$cluster))
  default <- if (robust) "Wald" else "LR"
  table <- anova(
    mod,
    type = type[1],
    test = if (is.null(test.statistic)) default else test.statistic
  )
  names(table) <- vapply(
    names(table),
    translated,
    "",
    c(LRT = "LR Chisq", F = "F value", "Pr(>Chi)" = "Pr(>Chisq)")
  )
  structure(table[c(2, 1, 3)], heading = attr(table, "heading"))
}

# ---- emmeans

emmeans_data <- function(object, ...) {
  emmeans::recover_data(
    object$call,
    delete.response(object$terms),
    object$na.action,
    frame = model.frame(object),
    ...
  )
}

emmeans_basis <- function(object, trms, xlev, grid, ...) {
  require_one_predictor(object, "Use effects(), which gives the means of the whole response.")
  estimates <- object$coefficients
  if (any(is.infinite(estimates))) {
    abort("emmeans needs finite estimates. Use effects(), or fit with firth = TRUE.")
  }
  list(
    X = model.matrix(object, grid),
    bhat = unname(estimates),
    V = emmeans::.my.vcov(object, ...),
    nbasis = if (anyNA(estimates)) {
      estimability::nonest.basis(model.matrix(object))
    } else {
      estimability::all.estble
    },
    dffun = function(k, dfargs) dfargs$df,
    dfargs = list(df = test_df(object)),
    misc = emmeans::.std.link.labels(object$family, list())
  )
}

# ---- ggplot2

ggplot2_curve <- function(model, xseq, se, level) {
  found <- predict(
    model,
    data.frame(x = xseq),
    "response",
    se.fit = TRUE,
    interval = "confidence",
    level = level
  )
  curve <- data.frame(
    x = xseq,
    y = found$fit[, "fit"],
    ymin = found$fit[, "lwr"],
    ymax = found$fit[, "upr"],
    se = found$se.fit
  )
  if (se) curve else curve[c("x", "y")]
}

# ---- lmtest

lmtest_tests <- function(x, vcov. = NULL, df = test_df(x), ...) {
  lmtest::coeftest.default(x, vcov. = vcov., df = df, ...)
}

lmtest_intervals <- function(x, parm = NULL, level = 0.95, vcov. = NULL, df = test_df(x), ...) {
  lmtest::coefci.default(x, parm = parm, level = level, vcov. = vcov., df = df, ...)
}

# ---- sandwich

# Both are at dispersion 1, which cancels in a sandwich.
sandwich_scores <- function(x, ...) {
  remedy <- "Fit it with `vcov` or `cluster`."
  require_one_predictor(x, remedy)
  rows <- fitted_rows(x)
  if (any(rows$freq != 1) || !x$family$family %in% c(names(core_families), "negbin", "tweedie")) {
    abort(paste("sandwich can't allow for this model's frequencies or further parameters.", remedy))
  }
  rows$score * model.matrix(x)[, !is.na(x$coefficients), drop = FALSE]
}

sandwich_bread <- function(x, ...) {
  values <- summary_of(x)$values
  if (!is.null(values$cluster) || !identical(c(values$vcov, "model")[1], "model")) {
    abort(
      "This fit's errors are robust already. Use vcov(), or fit it without `vcov` and `cluster`."
    )
  }
  vcov(x, complete = FALSE) * nobs(x) / x$dispersion
}
