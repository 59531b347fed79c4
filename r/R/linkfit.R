# Fitting.

# glm's arguments that steer its iterations or say what to keep. The core needs none of them.
idle_arguments <- c(
  "start",
  "etastart",
  "mustart",
  "control",
  "model",
  "method",
  "x",
  "y",
  "singular.ok",
  "maxit",
  "epsilon",
  "trace",
  "init.theta"
)

linkfit <- function(
  formula,
  data = NULL,
  family = NULL,
  weights = NULL,
  subset = NULL,
  na.action = getOption("na.action"),
  offset = NULL,
  contrasts = NULL,
  ...,
  link = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  zero_inflated = NULL,
  hurdle = NULL,
  dispersion = NULL,
  power = NULL,
  ml = NULL,
  quadrature = NULL,
  firth = NULL,
  vcov = NULL,
  cluster = NULL,
  threads = 0L
) {
  others <- list(...)
  if (length(others) > 0) {
    refuse_foreign_to_fit(others)
  }
  model <- read_model_call(
    match.call(),
    environment(),
    parent.frame(),
    options = c(
      list(ml = ml, quadrature = quadrature, firth = firth, vcov = vcov),
      others[!names(others) %in% idle_arguments]
    )
  )
  fit <- fit_model(model)
  if (isFALSE(others[["singular.ok"]]) && anyNA(fit$coefficients)) {
    abort(fit$notes[["aliased"]], "With singular.ok = FALSE that is an error.")
  }
  if (length(fit$notes) > 0) {
    fit$on_missing <- on_missing(na.action, fit$notes)
    warn_of(fit$notes)
  }
  fit
}

# `model` is from read_model_call().
fit_model <- function(model) {
  kept <- model$kept
  fit <- c(.Call(C_fit, model$arguments, model$coding, kept$columns, kept$threads), kept)
  fit$family <- family_of_fit(fit, model$arguments)
  class(fit) <- "linkfit"
  fit
}

linkfit.nb <- function(formula, data = NULL, ..., link = "log") {
  call <- match.call()
  call[[1]] <- quote(linkfit::linkfit)
  call$family <- "negbin"
  if (is.name(call$link) && !is.character(link)) {
    call$link <- as.character(call$link)
  }
  eval.parent(call)
}

update.linkfit <- function(object, formula., ..., evaluate = TRUE) {
  request <- match.call()
  request[[1]] <- quote(stats::update.default)
  request$evaluate <- FALSE
  request$object <- object
  call <- eval.parent(request)
  if (!missing(formula.)) {
    call$formula <- updated_formula(formula(object), as.formula(formula.))
  }
  if (evaluate) eval.parent(call) else call
}

# The absorbed factors stay, unless the `new` formula has its own, in which a dot stands for them.
updated_formula <- function(old, new) {
  if (!absorbs(new)) {
    return(around_absorbed(old, function(own) update.formula(own, new)))
  }
  right <- new[[length(new)]]
  new[[length(new)]] <- right[[2]]
  updated <- updated_formula(old, new)
  parts <- if (absorbs(updated)) as.list(updated[[3]])[-1] else list(updated[[3]], quote(.))
  updated[[3]] <- call("|", parts[[1]], do.call(substitute, list(right[[3]], list(. = parts[[2]]))))
  updated
}

# "omit" or "exclude", as the class of R's record of the rows left out.
on_missing <- function(action, notes) {
  if (!"rows_dropped" %in% names(notes) || is.null(action)) {
    return("omit")
  }
  action <- match.fun(action)
  if (!identical(action, na.omit) && !identical(action, na.exclude)) {
    abort(notes[["rows_dropped"]], "Fill them in first, or use na.action = na.omit or na.exclude.")
  }
  if (identical(action, na.exclude)) "exclude" else "omit"
}
