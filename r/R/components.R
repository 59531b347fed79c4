# The components that a glm has. Those that take a pass over the rows are made when asked for.

fitted_rows <- function(object) {
  remembered(
    object,
    "fitted",
    if (is_posterior(object)) sampled_rows(object) else ask_of_rows(object, "fitted")
  )
}

# The core answers in the order of the data, and glm in that of `subset`.
ask_of_rows <- function(object, question, ...) {
  rows <- ask(object, question, ...)$tables$rows
  if (!is.unsorted(object$subset, strictly = TRUE)) {
    return(rows)
  }
  at <- match(object$subset, rows$row, 0L)
  # A repeated row was fitted once, and these are the sums over its repeats.
  sums <- intersect(c("freq", "score", "information"), names(rows))
  rows[sums] <- lapply(rows[sums], `/`, tabulate(at, nrow(rows)))
  list2DF(lapply(rows, `[`, at))
}

row_names <- function(data, rows) {
  names <- if (is.data.frame(data)) attr(data, "row.names")[rows] else rows
  if (is.unsorted(rows, strictly = TRUE)) make.unique(as.character(names)) else names
}

by_row <- function(object, values) setNames(values, row_names(object$data, fitted_rows(object)$row))

omitted_rows <- function(object) {
  offered <- object$subset
  if (is.null(offered)) {
    offered <- seq_along(own_columns(object)[[1]])
  }
  omitted <- which(!offered %in% fitted_rows(object)$row)
  if (length(omitted) > 0) {
    kind <- if (is.null(object$on_missing)) "omit" else object$on_missing
    structure(omitted, names = row_names(object$data, offered[omitted]), class = kind)
  }
}

of_rows <- function(column) function(object) by_row(object, fitted_rows(object)[[column]])

of_summary <- function(key) function(object) summary_of(object)$values[[key]]

fitted_values <- function(object) {
  if (!object$family$family %in% c("multinomial", "ordinal")) {
    return(of_rows("fitted")(object))
  }
  object$on_missing <- "omit"
  predict(object, type = "response")
}

components <- list(
  fitted.values = fitted_values,
  linear.predictors = of_rows("linear_predictor"),
  y = of_rows("response"),
  prior.weights = of_rows("weight"),
  weights = of_rows("information"),
  residuals = function(object) by_row(object, fitted_rows(object)$score / object$weights),
  na.action = function(object) remembered(object, "omitted", omitted_rows(object)),
  terms = function(object) fixed_terms(object$formula),
  model = function(object) model.frame(object),
  xlevels = function(object) .getXlevels(object$terms, model.frame(object)),
  qr = function(object) {
    refuse_mixed(object, "A QR decomposition", "Use summary(), vcov() or hatvalues().")
    qr(sqrt(object$weights) * model.matrix(object))
  },
  rank = function(object) sum(!is.na(object$coefficients)),
  converged = function(object) TRUE,
  dispersion = of_summary("dispersion"),
  theta = of_summary("theta"),
  SE.theta = of_summary("theta_std_error"),
  phi = of_summary("phi"),
  power = of_summary("power"),
  scale = of_summary("scale"),
  shape = of_summary("shape")
)

`[[.linkfit` <- function(x, i, ...) {
  value <- .subset2(x, i)
  if (is.null(value) && is.character(i) && i %in% names(components)) components[[i]](x) else value
}

# As for any list, the start of a name will do: fit$coef, fit$fitted.
`$.linkfit` <- function(x, name) {
  value <- .subset2(x, name)
  if (!is.null(value) || name %in% c("x", "subset", "inputs", "data", "offset")) {
    return(value)
  }
  known <- unique(c(names(x), names(components)))
  whole <- known[pmatch(name, known)]
  if (!is.na(whole)) x[[whole]]
}

coef.linkfit <- function(object, ...) {
  refuse_foreign(...)
  NextMethod()
}

formula.linkfit <- function(x, ...) {
  refuse_foreign(...)
  formula(x$formula)
}

family.linkfit <- function(object, ...) object$family

na.action.linkfit <- function(object, ...) object$na.action

qr.linkfit <- function(x, ...) x$qr

variable.names.linkfit <- function(object, full = FALSE, ...) {
  names(object$coefficients)[full | !is.na(object$coefficients)]
}

case.names.linkfit <- function(object, ...) names(object$fitted.values)

nobs.linkfit <- function(object, ...) summary_of(object)$values$nobs

sigma.linkfit <- function(object, ...) sqrt(object$dispersion)

logLik.linkfit <- function(object, ...) {
  restricted <- list(...)[["REML"]]
  refuse_foreign(REML = !is.null(restricted) && restricted != is_restricted(object))
  value <- summary_of(object)$values$log_lik
  parameters <- if (is.finite(value)) round(object$aic / 2 + value) else object$rank
  structure(value, df = parameters, nobs = nobs(object), class = "logLik")
}

extractAIC.linkfit <- function(fit, scale = 0, k = 2, ...) {
  # step() puts the fixed terms in the formula's place, and would go on without the others.
  if (NROW(summary_of(fit)$tables$random_effects) > 0 && is.null(bars_of(fit$formula))) {
    refuse_mixed(fit, "step()", "Use drop1() or compare_models().")
  }
  if (absorbs(str2lang(summary_of(fit)$values$formula)) && !absorbs(fit$formula)) {
    abort("step() would leave out the absorbed factors. Use drop1() or compare_models().")
  }
  used <- nobs(fit) - fit$df.residual
  c(used, fit$aic + (k - 2) * used)
}

vcov.linkfit <- function(object, complete = TRUE, ...) {
  refuse_foreign(...)
  table <- ask(object, "covariance", columns = list())$tables$covariance
  matrix <- matrix(
    as.double(unlist(table[-1])),
    nrow(table),
    dimnames = list(table[[1]], table[[1]])
  )
  kept <- complete | !is.na(object$coefficients)
  matrix[kept, kept, drop = FALSE]
}

# For the functions of a formula that the core knows and R may not.
stand_ins <- function(env) {
  own <- list(pool = function(x, ...) factor(x))
  if (!exists("Surv", env, mode = "function")) {
    own$Surv <- function(time, event = 1) cbind(time, event)
  }
  own
}

model.frame.linkfit <- function(formula, data = NULL, ...) {
  if (!is.null(data)) {
    return(model.frame(formula$terms, data, ...))
  }
  rows <- fitted_rows(formula)
  terms <- formula$terms
  environment(terms) <- list2env(
    c(stand_ins(environment(terms)), formula$outside),
    parent = environment(terms)
  )
  whole <- model.frame(terms, formula$data, na.action = na.pass)
  random <- random_terms(formula$formula)
  if (length(all.vars(random)) > 0) {
    environment(random) <- environment(terms)
    further <- model.frame(random, formula$data, na.action = na.pass)
    whole[names(further)] <- further
  }
  frame <- droplevels(whole[rows$row, , drop = FALSE])
  for (option in c("weights", "offset")) {
    value <- resolved_option(formula$call[[option]], formula$data, environment(terms))$value
    if (length(value) == nrow(whole)) frame[[sprintf("(%s)", option)]] <- value[rows$row]
  }
  structure(frame, terms = attr(whole, "terms"), na.action = formula$na.action)
}

model.matrix.linkfit <- function(object, data = NULL, ...) {
  if (!identical(c(list(...)[["type"]], "fixed")[1], "fixed")) {
    abort("Only the fixed terms have a model matrix. Leave out `type`.")
  }
  if (is.null(data)) {
    rows <- fitted_rows(object)$row
    columns <- lapply(own_columns(object), `[`, rows)
    names <- row_names(object$data, rows)
  } else {
    columns <- new_columns(object, data, others = is.null(object$columns), groups = "none")
    names <- attr(data, "row.names")
  }
  tables <- ask(object, "matrix", columns = columns)$tables
  matrix <- do.call(cbind, c(list(matrix(0, length(columns[[1]]), 0)), unname(tables$matrix)))
  dimnames(matrix) <- list(names, names(tables$matrix))
  structure(matrix, assign = as.integer(tables$columns$term))
}
