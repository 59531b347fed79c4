# Tests of terms, in the tables that R prints for a glm.

core_tests <- c(LRT = "lrt", LR = "lrt", Chisq = "lrt", F = "f", Rao = "rao", Wald = "wald")

core_test <- function(test) {
  if (is.character(test) && test[1] != "none") translated(test[1], core_tests)
}

as_anova <- function(table, names, heading) {
  structure(list2DF(table), row.names = names, heading = heading, class = c("anova", "data.frame"))
}

# The statistic and the p-value under R's headings.
test_columns <- function(rows, test, f = "F") {
  label <- c(lrt = "LRT", f = f, rao = "Rao", wald = "Chisq")[[test]]
  chance <- if (test == "f") "Pr(>F)" else "Pr(>Chi)"
  c(
    if (!is.null(rows$df_denominator)) list("Den Df" = rows$df_denominator),
    setNames(list(rows$statistic, rows$p_value), c(label, chance))
  )
}

# The tests of all the model's parts, with names that tell them apart.
stacked_tests <- function(tables) {
  prefixes <- rep(sub("table$", "", names(tables)), vapply(tables, nrow, 0L))
  rows <- do.call(rbind, unname(tables))
  rows$term <- paste0(prefixes, rows$term)
  rows
}

model_line <- function(object) {
  sprintf(
    "Model: %s, link: %s\n\nResponse: %s\n",
    object$family$family,
    object$family$link,
    text_of(object$formula[[2]])
  )
}

anova.linkfit <- function(object, ..., type = 1, test = NULL) {
  if (...length() > 0) {
    return(anova_of_models(list(object, ...), test))
  }
  type <- as.numeric(translated(as.character(type), c(I = "1", II = "2", III = "3")))
  result <- ask(object, "anova", type = type, test = core_test(test))
  rows <- stacked_tests(result$tables)
  tests <- if (!isFALSE(test)) test_columns(rows, result$values$test)
  heading <- c(sprintf("Analysis of Deviance Table (type %d)\n", type), model_line(object))
  if (is.null(rows$deviance)) {
    return(as_anova(c(list(Df = rows$df), tests), rows$term, heading))
  }
  tests$LRT <- NULL
  table <- c(
    list(
      Df = c(NA, rows$df),
      Deviance = c(NA, rows$deviance),
      "Resid. Df" = c(rows$df_residual[1] + rows$df[1], rows$df_residual),
      "Resid. Dev" = c(rows$residual_deviance[1] + rows$deviance[1], rows$residual_deviance)
    ),
    lapply(tests, function(column) c(NA, column))
  )
  as_anova(table, c("NULL", rows$term), c(heading, "Terms added sequentially (first to last)\n"))
}

# Classic GLMs of one family are tested by their deviances, and any others by their likelihoods.
anova_of_models <- function(models, test) {
  if (!all(vapply(models, inherits, TRUE, "linkfit"))) {
    abort("anova() takes linkfit models, and then `type` and `test` by name.")
  }
  values <- lapply(models, function(model) summary_of(model)$values)
  of_each <- function(key) unlist(lapply(values, `[[`, key))
  if (length(unique(of_each("nobs"))) > 1) {
    abort(
      "The models were fitted to different rows.",
      "Use compare_models(), which refits them on the rows that all can use."
    )
  }
  if (
    !is.null(c(of_each("vcov"), of_each("cluster"))) ||
      isTRUE(core_test(test) %in% c("rao", "wald"))
  ) {
    abort(
      "Several models are compared by likelihood.",
      "For another test, or robust errors, use anova() or drop1() on the larger."
    )
  }
  heading <- c(
    "Analysis of Deviance Table\n",
    paste0("Model ", seq_along(models), ": ", of_each("formula"), collapse = "\n")
  )
  df <- of_each("df_residual")
  classic <- length(unique(of_each("family"))) == 1 &&
    of_each("family")[1] %in% core_families &&
    !anyNA(c(df, of_each("deviance"))) &&
    length(df) == length(models) &&
    is.null(of_each("method"))
  if (!classic) {
    rows <- do.call(compare_models, models)$tables$models
    table <- list(Parameters = rows$df, logLik = rows$log_lik, AIC = rows$aic, Df = rows$test_df)
    return(as_anova(c(table, test_columns(rows, "lrt")), seq_along(models), heading))
  }
  responses <- unique(vapply(models, function(model) text_of(model$formula[[2]]), ""))
  if (length(responses) > 1) {
    abort(sprintf("The responses differ: %s. Give every model the same.", toString(responses)))
  }
  deviance <- of_each("deviance")
  table <- data.frame(
    "Resid. Df" = df,
    "Resid. Dev" = deviance,
    Df = c(NA, -diff(df)),
    Deviance = c(NA, -diff(deviance)),
    check.names = FALSE
  )
  largest <- models[[which.min(df)]]
  if (!isFALSE(test)) {
    by_f <- if (is.null(test)) is.finite(test_df(largest)) else identical(core_test(test), "f")
    table <- stat.anova(
      table,
      if (by_f) "F" else "Chisq",
      largest$dispersion,
      test_df(largest),
      nobs(largest)
    )
  }
  as_anova(as.list(table), seq_along(models), heading)
}

scope_labels <- function(object, scope, find) {
  if (is.character(scope)) {
    return(scope)
  }
  own <- updated_formula(formula(object), as.formula(scope))
  if (!absorbs(own) && !all(bars_of(own) %in% bars_of(object$formula))) {
    abort("`scope` takes fixed terms. To test a random effect, give anova() both models.")
  }
  find(formula(fixed_terms(own)))
}

# REML's likelihoods can't be compared across terms.
by_likelihood <- function(object) {
  if (is_restricted(object)) refitted(object, ml = TRUE) else object
}

is_restricted <- function(object) identical(summary_of(object)$values$method, "REML")

# AIC as extractAIC() counts it, from a log-likelihood on `df` more parameters than the fit's.
criterion <- function(object, log_lik, df, k) {
  extractAIC(object, k = k)[2] + 2 * (as.numeric(logLik(object)) - log_lik) + k * df
}

drop1.linkfit <- function(object, scope, scale = 0, test = "none", k = 2, ...) {
  refuse_foreign(scale = scale != 0)
  labels <- attr(object$terms, "term.labels")
  scope <- if (missing(scope)) {
    drop.scope(object)
  } else {
    scope_labels(object, scope, function(own) labels(terms(own)))
  }
  if (!all(scope %in% labels)) {
    abort("`scope` has a term that the model lacks. Name only its own.")
  }
  result <- if (length(scope) > 0) ask(object, "drop1", test = core_test(test))
  rows <- result$tables$table[match(scope, labels), ]
  object <- by_likelihood(object)
  table <- list(
    Df = c(NA, rows$df),
    Deviance = c(deviance_of(object), rows$residual_deviance),
    AIC = criterion(object, c(logLik(object), rows$log_lik), -c(0, rows$df), k)
  )
  if (!is.null(core_test(test)) && length(scope) > 0) {
    table <- c(
      table,
      lapply(test_columns(rows, result$values$test, "F value"), function(column) c(NA, column))
    )
  }
  as_anova(table, c("<none>", scope), c("Single term deletions\n", model_line(object)))
}

deviance_of <- function(object) {
  if (is.na(object$deviance)) -2 * as.numeric(logLik(object)) else object$deviance
}

# A term's label depends on the order of the formula's variables, and this does not.
term_keys <- function(object) {
  has <- attr(object$terms, "factors") > 0
  vapply(colnames(has), function(term) toString(sort(rownames(has)[has[, term]])), "")
}

add1.linkfit <- function(object, scope, scale = 0, test = "none", k = 2, ...) {
  refuse_foreign(scale = scale != 0)
  scope <- scope_labels(object, scope, function(own) add.scope(object, own))
  if (length(scope) == 0) {
    abort("`scope` has no term that can be added. Give a larger formula.")
  }
  object <- by_likelihood(object)
  rows <- do.call(
    rbind,
    lapply(scope, function(term) {
      call <- update(object, paste("~ . +", term), evaluate = FALSE)
      call[c("data", "family")] <- list(
        object$data,
        if (!is.null(call$family)) summary_of(object)$values$family
      )
      call$link <- object$family$link
      larger <- eval(call, environment(object$formula))
      if (nobs(larger) != nobs(object)) {
        abort(sprintf(
          "%s has missing values, so the models would have different rows. Drop those rows first.",
          term
        ))
      }
      added <- !term_keys(larger) %in% term_keys(object)
      if (!any(added)) {
        abort(term, "adds no fixed term. To test a random effect, give anova() both models.")
      }
      tests <- if (!is.null(core_test(test))) {
        ask(larger, "drop1", test = core_test(test))$tables$table[added, ]
      }
      # A margin of an interaction may only change its coding.
      if (!is.null(tests) && larger$rank == object$rank) {
        tests[] <- NA_real_
      }
      larger <- by_likelihood(larger)
      data.frame(c(
        list(
          df = object$df.residual - larger$df.residual,
          deviance = deviance_of(larger),
          aic = extractAIC(larger, k = k)[2]
        ),
        tests[intersect(c("df_denominator", "statistic", "p_value"), names(tests))]
      ))
    })
  )
  table <- list(
    Df = c(NA, rows$df),
    Deviance = c(deviance_of(object), rows$deviance),
    AIC = c(extractAIC(object, k = k)[2], rows$aic)
  )
  if (!is.null(core_test(test))) {
    tests <- test_columns(rows, core_test(test), "F value")
    table <- c(table, lapply(tests, function(column) c(NA, column)))
  }
  as_anova(table, c("<none>", scope), c("Single term additions\n", model_line(object)))
}
