# A fit as an object of glm(), for the functions that only know those.

# One of glm's families, with nothing that glm lacks but an exposure.
is_classic <- function(object) {
  values <- summary_of(object)$values
  values$family %in% core_families &&
    length(coefficient_tables(summary_of(object))) == 1 &&
    values$link != "loglog" &&
    !is_mixed(object) &&
    !absorbs(object$formula) &&
    is.null(c(values[["method"]], values[["lambda"]], values[["cluster"]])) &&
    (is.null(object$call$freq) || is.null(fitted_rows(object)$freq)) &&
    c(values$vcov, "model")[1] == "model"
}

as_glm <- function(object) {
  if (!inherits(object, "linkfit") || !is_classic(object) || any(is.infinite(coef(object)))) {
    abort(
      "This needs a fit that glm() can make too: of its families, with finite estimates and no",
      "option of linkfit's own but `exposure`. Use check_fit(), effects() or cooks.distance()."
    )
  }
  own_columns(object)
  remembered(object, "glm", refit_by_glm(object))
}

# It starts from the estimates, and so takes one step.
refit_by_glm <- function(object) {
  formula <- formula(object)
  env <- environment(formula) <- list2env(as.list(object$outside), parent = environment(formula))
  option <- function(name) {
    own <- resolved_option(object$call[[name]], object$data, env)
    if (!is.null(own$value)) own$expression
  }
  exposure <- option("exposure")
  offsets <- list(option("offset"), if (!is.null(exposure)) call("log", exposure))
  call <- object$call[c(1, match(c("data", "subset", "contrasts"), names(object$call), 0L))]
  call[[1]] <- quote(stats::glm)
  call$formula <- formula
  call$family <- bquote(.(as.name(object$family$family))(link = .(object$family$link)))
  call$weights <- option("weights")
  call$offset <- sum_of(offsets[lengths(offsets) > 0])
  call$na.action <- as.name(paste0("na.", c(object$on_missing, "omit")[1]))

  whole <- call
  whole$data <- object$data
  whole$subset <- object$subset
  whole$contrasts <- object[["contrasts"]]
  whole$start <- replace(coef(object), is.na(coef(object)), 0)
  fit <- tryCatch(eval(whole, env), error = function(error) NULL)
  if (!isTRUE(all.equal(unname(coef(fit)), unname(coef(object)), tolerance = 1e-6))) {
    abort(
      "glm() gives other estimates for this call, or none, as with `success`, pool() or text.",
      "Give the fit plain columns of a data frame, with a response of numbers."
    )
  }
  fit$call <- call
  fit
}

alias.linkfit <- function(object, ...) alias(as_glm(object), ...)

dfbeta.linkfit <- function(model, ...) dfbeta(as_glm(model), ...)

dfbetas.linkfit <- function(model, ...) dfbetas(as_glm(model), ...)

dummy.coef.linkfit <- function(object, ...) dummy.coef(as_glm(object), ...)

# influence.measures() is no generic, and would go on with a linear model's Cook's distance.
influence.linkfit <- function(model, ...) {
  abort("influence() and influence.measures() need a glm. Give them as_glm() of the fit.")
}

rstudent.linkfit <- function(model, ...) rstudent(as_glm(model), ...)
