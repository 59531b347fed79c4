# Bayesian fits. They predict, simulate and plot through the methods of a fit.

linkfit_sample <- function(
  formula,
  data = NULL,
  family = NULL,
  priors = NULL,
  chains = 4,
  draws = 1000,
  seed = NULL,
  ...,
  weights = NULL,
  subset = NULL,
  na.action = getOption("na.action"),
  offset = NULL,
  contrasts = NULL,
  link = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  zero_inflated = NULL,
  hurdle = NULL,
  dispersion = NULL,
  power = NULL,
  threads = 0L
) {
  model <- read_model_call(match.call(), environment(), parent.frame(), list(...))
  object <- structure(model$kept, class = "linkfit_posterior")
  object$sampling <- list(
    arguments = model$arguments,
    coding = model$coding,
    options = list(
      priors = prior_texts(priors),
      chains = chains,
      draws = draws,
      seed = seed_or_random(seed)
    )
  )
  found <- remembered(object, "summary", ask(object, "summary", columns = list(), printed = TRUE))
  object$terms <- fixed_terms(object$formula)
  object$family <- family_object(found$values$family, found$values$link)
  object$notes <- found$notes
  object$on_missing <- on_missing(na.action, found$notes)
  if (object$on_missing == "exclude") {
    object$na.action <- omitted_rows(object)
  }
  warn_of(found$notes)
  object
}

is_posterior <- function(object) inherits(object, "linkfit_posterior")

prior_texts <- function(priors) {
  if (length(priors) == 0) {
    return(NULL)
  }
  priors <- unlist(priors)
  if (!is.character(priors) || anyNA(priors)) {
    abort('`priors` takes texts named by their terms. Write them as in c(x = "normal(0, 2.5)").')
  }
  terms <- if (is.null(names(priors))) "" else names(priors)
  paste0(terms, ifelse(nzchar(terms), "=", ""), priors)
}

# The core's posterior. saveRDS() doesn't keep it, so after readRDS() the seed gives it again.
sampled <- function(object) {
  cache <- object$cache
  if (.Call(C_has_draws, cache$core)) {
    return(cache$core)
  }
  own <- object$sampling
  columns <- object$columns
  cache$core <- .Call(C_sample, own$arguments, own$coding, columns, object$threads, own$options)
  if (!is.null(cache$summary)) {
    before <- cache$summary$tables$posterior
    cache$summary <- ask(object, "summary", columns = list(), printed = TRUE)
    if (!isTRUE(all.equal(before, cache$summary$tables$posterior))) {
      warn_of(c(
        resampled = paste(
          "The seed gives other draws on this machine or version than those that were saved.",
          "All results now use the new ones."
        )
      ))
    }
  }
  cache$core
}

# Only leave-one-out says which rows were used, and it is slow.
sampled_rows <- function(object) {
  rows <- seq_along(object$columns[[1]])
  if (nobs(object) == length(rows) && is.null(object$call$freq) && is.null(object$subset)) {
    return(data.frame(row = rows))
  }
  suppressWarnings(ask_of_rows(object, "loo"), "linkfit_warning")["row"]
}

summary.linkfit_posterior <- function(object, level = 0.95, ...) {
  result <- summary_of(object)
  if (!identical(level, result$values$level)) {
    result <- ask(object, "summary", level = level, columns = list(), printed = TRUE)
  }
  result[c("posterior", "priors")] <- result$tables[c("posterior", "priors")]
  result
}

family_parameters <- c("sigma", "dispersion", "theta", "phi", "power", "scale", "shape")

coef.linkfit_posterior <- function(object, ...) {
  rows <- summary_of(object)$tables$posterior
  # A variable that is named as the family's own parameter comes in backticks.
  quoted <- sprintf("`%s`", family_parameters)
  variable <- family_parameters %in% labels(object$terms) & !quoted %in% rows$term
  random <- grepl("^(zero_|dispersion_)?(sd|cor)\\(.* \\| ", rows$term)
  rows <- rows[!random & !rows$term %in% family_parameters[!variable], ]
  thresholds <- object$family$family == "ordinal" & grepl("|", rows$term, fixed = TRUE)
  setNames(rows$mean, rows$term)[order(thresholds)]
}

fixef.linkfit_posterior <- function(object, ...) coef(object)

sigma.linkfit_posterior <- function(object, ...) {
  rows <- summary_of(object)$tables$posterior
  if (!"sigma" %in% setdiff(rows$term, names(coef(object)))) {
    abort("This model has no one sigma. See summary() for its parameters.")
  }
  rows$mean[rows$term == "sigma"]
}

fitted.linkfit_posterior <- function(object, ...) predict(object, type = "response", ...)

residuals.linkfit_posterior <- function(object, ...) {
  abort('A posterior has no residuals. Use plot(x, "predictive"), or leave_one_out().')
}

as.data.frame.linkfit_posterior <- function(x, row.names, optional, ...) {
  ask(x, "draws", columns = list())$tables$draws
}

as.matrix.linkfit_posterior <- function(x, ...) {
  draws <- as.data.frame(x)
  as.matrix(draws[!names(draws) %in% c(".chain", ".iteration", "lp__", "energy__", "divergent__")])
}

leave_one_out <- function(object) {
  if (!is_posterior(object)) {
    abort("leave_one_out() takes a posterior. Draw one with linkfit_sample().")
  }
  ask(object, "loo", printed = TRUE)
}

compare_posteriors <- function(posteriors) {
  columns <- shared_columns(posteriors)
  if (is.null(columns)) {
    abort("The posteriors are of different data or subsets. Sample each from the same rows.")
  }
  cores <- lapply(posteriors, sampled)
  as_result(.Call(C_compare_posteriors, cores, columns, posteriors[[1]]$threads))
}
