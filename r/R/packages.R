# Methods for other packages' generics. NAMESPACE registers each when its package is loaded.

# Those packages know a model as one linear predictor.
require_one_predictor <- function(object, remedy) {
  if (length(coefficient_tables(summary_of(object))) > 1 || object$family$family == "multinomial") {
    abort(paste(
      "This model has several linear predictors, which that function can't allow for.",
      remedy
    ))
  }
}

# ---- broom

broom_tidy <- function(
  x,
  conf.int = FALSE,
  conf.level = 0.95,
  exponentiate = FALSE,
  effects = c("fixed", "ran_pars", "ran_vals"),
  ...
) {
  refuse_foreign(...)
  effects <- match.arg(effects)
  if (effects != "fixed") {
    if (conf.int || exponentiate) {
      abort("`conf.int` and `exponentiate` are for fixed effects. For the others use confint().")
    }
    return(tidy_random(x, effects))
  }
  found <- summary(x)
  rows <- found$coefficients[ifelse(found$aliased, NA, cumsum(!found$aliased)), , drop = FALSE]
  table <- setNames(
    data.frame(as.character(names(found$aliased)), unname(rows)),
    c("term", "estimate", "std.error", intersect("df", colnames(rows)), "statistic", "p.value")
  )
  if (conf.int) {
    table[c("conf.low", "conf.high")] <- confint(x, seq_len(nrow(table)), conf.level, ...)
  }
  scaled <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
  if (exponentiate) {
    table[scaled] <- exp(table[scaled])
  }
  tibble::as_tibble(table)
}

tidy_random <- function(x, effects) {
  if (effects == "ran_vals") {
    rows <- as.data.frame(ranef(x))[c("grpvar", "grp", "term", "condval", "condsd")]
    return(tibble::as_tibble(setNames(rows, c("group", "level", "term", "estimate", "std.error"))))
  }
  rows <- as.data.frame(VarCorr(x))
  spreads <- paste0("sd__", ifelse(is.na(rows$var1), "Observation", rows$var1))
  terms <- ifelse(is.na(rows$var2), spreads, sprintf("cor__%s.%s", rows$var1, rows$var2))
  tibble::tibble(group = rows$grp, term = terms, estimate = rows$sdcor)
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
  # Under na.exclude, data with all the rows keeps them.
  excludes <- is.null(newdata) && identical(x$on_missing, "exclude") && is.null(x$subset)
  if (is.null(newdata) && !(excludes && nrow(data) > nrow(fitted_rows(x)))) {
    x$on_missing <- "omit"
    x$cache <- list2env(as.list(x$cache)[setdiff(names(x$cache), "omitted")])
    if (nrow(data) != nrow(fitted_rows(x))) data <- data[fitted_rows(x)$row, , drop = FALSE]
  }
  table <- tibble::as_tibble(as.list(if (is.null(newdata)) data else newdata))
  predicted <- predict(x, newdata, type.predict, se.fit = se_fit, ...)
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
  refuse_foreign(error.estimate = identical(list(...)[["error.estimate"]], "deviance"))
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
  statistic <- ncol(table) - 1
  order <- c(statistic, seq_along(table)[-statistic])
  structure(table[order], heading = attr(table, "heading"))
}

# Those packages would take its denominator from the number of rows.
refuse_f_test <- function(object, test) {
  if (identical(test, "F")) {
    refuse_mixed(object, "That F test", 'Use anova() or emmeans, or test = "Chisq".')
  }
}

car_hypothesis <- function(model, ..., test = "Chisq") {
  refuse_f_test(model, test)
  NextMethod()
}

# ---- emmeans

emmeans_data <- function(object, ...) {
  # The frame's terms know how to make a basis such as poly() again on the grid.
  frame <- model.frame(object)
  rows <- fitted_rows(object)
  weights <- rows$weight * if (is.null(rows$freq)) 1 else rows$freq
  frame[["(weights)"]] <- weights # where older versions of emmeans look
  emmeans::recover_data(
    object$call,
    delete.response(terms(frame)),
    object$na.action,
    frame = frame,
    pwts = weights,
    ...
  )
}

# Its `...` has all of emmeans' own arguments, which are not for vcov().
emmeans_basis <- function(object, trms, xlev, grid, vcov. = vcov(object, complete = FALSE), ...) {
  require_one_predictor(object, "Use effects(), which gives the means of the whole response.")
  estimates <- object$coefficients
  if (any(is.infinite(estimates))) {
    abort("emmeans needs finite estimates. Use effects(), or fit with firth = TRUE.")
  }
  satterthwaite <- !is.null(coefficient_df(object))
  list(
    X = model.matrix(object, grid),
    bhat = unname(estimates),
    V = emmeans::.my.vcov(object, vcov., ...),
    nbasis = if (anyNA(estimates)) {
      estimability::nonest.basis(model.matrix(object))
    } else {
      estimability::all.estble
    },
    dffun = structure(function(k, dfargs) dfargs$df(k), mesg = if (satterthwaite) "satterthwaite"),
    dfargs = list(df = if (satterthwaite) df_of_contrasts(object) else function(k) test_df(object)),
    misc = emmeans::.std.link.labels(object$family, list())
  )
}

# A function that gives Satterthwaite's degrees of freedom for any weights of the coefficients. The
# core has them for a coefficient, so the model is refitted in columns that make that sum one.
df_of_contrasts <- function(object) {
  columns <- own_columns(object)
  matrix <- unname(model.matrix(object))[, !is.na(object$coefficients), drop = FALSE]
  sizes <- sqrt(colSums(matrix^2))
  matrix <- matrix[match(seq_along(columns[[1]]), fitted_rows(object)$row), , drop = FALSE]
  formula <- as.formula(str2lang(summary_of(object)$values$formula))
  fixed <- fixed_terms(formula)
  formula[[3]] <- sum_of(c(
    0,
    lapply(names(as_columns("(column)", matrix)), as.name),
    as.list(attr(fixed, "variables"))[attr(fixed, "offset") + 1],
    lapply(bars_of(formula), function(bar) call("(", bar))
  ))
  function(k) {
    if (all(k == 0)) {
      return(test_df(object))
    }
    pivot <- which.max(abs(k) / sizes)
    turned <- matrix - outer(matrix[, pivot], replace(as.vector(k) / k[pivot], pivot, 0))
    own <- c(columns, as_columns("(column)", turned))
    coefficient_df(refitted(object, formula = text_of(formula), columns = own))[pivot]
  }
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

# lmtest has one df for all the coefficients. Where Satterthwaite's differ, that is the least.
lmtest_tests <- function(x, vcov. = NULL, df = test_df(x), ...) {
  tests <- lmtest::coeftest.default(x, vcov. = vcov., df = df, ...)
  if (missing(df) && is.null(vcov.) && !is.null(coefficient_df(x))) {
    tests[, 4] <- unlist(lapply(coefficient_tables(summary_of(x)), `[[`, "p_value"))
  }
  tests
}

lmtest_intervals <- function(x, parm = NULL, level = 0.95, vcov. = NULL, df = test_df(x), ...) {
  if (missing(df) && is.null(vcov.) && !is.null(coefficient_df(x))) {
    parm <- if (is.null(parm)) seq_along(x$coefficients) else parm
    return(confint(x, parm, level, method = "wald"))
  }
  lmtest::coefci.default(x, parm = parm, level = level, vcov. = vcov., df = df, ...)
}

lmtest_wald <- function(object, ..., test = if (is_classic(object)) "F" else "Chisq") {
  refuse_f_test(object, test)
  NextMethod(test = test)
}

lmtest_ratio <- function(object, ...) {
  fits <- Filter(function(own) inherits(own, "linkfit"), list(object, ...))
  if (any(vapply(fits, is_restricted, TRUE))) {
    abort("lrtest() would compare REML's likelihoods. Use anova(), or fit with ml = TRUE.")
  }
  NextMethod()
}

# ---- MASS

mass_drop <- function(object, scope, scale = 0, test = "none", k = 2, sorted = FALSE, ...) {
  sorted_by_aic(drop1(object, scope, scale, test, k), sorted)
}

mass_add <- function(object, scope, scale = 0, test = "none", k = 2, sorted = FALSE, ...) {
  sorted_by_aic(add1(object, scope, scale, test, k), sorted)
}

sorted_by_aic <- function(table, sorted) if (sorted) table[order(table$AIC), ] else table

# ---- posterior

# Its other formats are made from this.
posterior_draws <- function(x, ...) {
  draws <- as.data.frame(x)
  posterior::as_draws_df(draws[!names(draws) %in% c("energy__", "divergent__")])
}

posterior_array <- function(x, ...) posterior::as_draws_array(posterior_draws(x))

# ---- sandwich

# Both are at dispersion 1, which cancels in a sandwich.
sandwich_scores <- function(x, ...) {
  refuse_mixed(x, "sandwich", "Replace them by `cluster`.")
  remedy <- "Fit it with `vcov` or `cluster`."
  require_one_predictor(x, remedy)
  rows <- fitted_rows(x)
  if (any(rows$freq != 1) || !x$family$family %in% c(names(core_families), "negbin", "tweedie")) {
    abort(paste("sandwich can't allow for this model's frequencies or further parameters.", remedy))
  }
  padded(x, rows$score * model.matrix(x)[, !is.na(x$coefficients), drop = FALSE])
}

sandwich_bread <- function(x, ...) {
  refuse_mixed(x, "sandwich", "Replace them by `cluster`.")
  values <- summary_of(x)$values
  if (!is.null(values$cluster) || !identical(c(values$vcov, "model")[1], "model")) {
    abort(
      "This fit's errors are robust already. Use vcov(), or fit it without `vcov` and `cluster`."
    )
  }
  vcov(x, complete = FALSE) * nobs(x) / x$dispersion
}
