# Fits simulated mixed models with linkfit and glmmTMB, and checks that linkfit's log-likelihood is
# (a) not below glmmTMB's maximum and (b) equal to glmmTMB's objective at linkfit's estimates.
# A design on which glmmTMB gives no number, or neither converges, is counted apart. The data and
# the command of each design that doesn't agree are kept in FOLDER.
#
# Usage: Rscript mixed_agreement.R LINKFIT [SEED] [COUNT] [FOLDER]

tolerance <- 1e-4

pick <- function(values) values[[sample.int(length(values), 1)]]

kinds <- read.table(header = TRUE, text = "
  family    link      variant
  gaussian  identity  ml
  gaussian  identity  reml
  binomial  logit     single
  binomial  probit    single
  binomial  cloglog   single
  binomial  logit     trials
  binomial  probit    trials
  binomial  cloglog   trials
  poisson   log       plain
  negbin    log       plain
  negbin1   log       plain
  gamma     log       plain
  beta      logit     plain
  poisson   log       zero-inflated
  negbin    log       zero-inflated
  poisson   log       hurdle
  negbin    log       hurdle
")

structures <- c(
  intercept = "+ (1 | g)", correlated = "+ (x | g)", uncorrelated = "+ (x || g)",
  nested = "+ (1 | g / h)", crossed = "+ (1 | g) + (1 | h)", none = ""
)

draw_effects <- function(structure, data) {
  effect <- function(group) rnorm(nlevels(group), sd = pick(c(0, 0.1, 0.5, 1, 2)))[group]
  first <- effect(data$g)
  switch(structure,
    none = 0,
    intercept = first,
    correlated = first + (runif(1, -1, 1) * first + effect(data$g)) * data$z / 2,
    uncorrelated = first + effect(data$g) * data$z / 2,
    nested = first + effect(data$g:data$h) / 2,
    crossed = first + effect(data$h) / 2
  )
}

# A count's quantile is drawn above that of zero for a hurdle.
draw_counts <- function(design, mu, data) {
  size <- switch(design$family, poisson = Inf, negbin = pick(c(1, 4)), negbin1 = mu / 2)
  least <- if (design$variant == "hurdle") dnbinom(0, size, mu = mu) else 0
  y <- qnbinom(runif(length(mu), least), size, mu = mu)
  if (is.na(design$zeros)) return(y)
  y * rbinom(length(mu), 1, plogis(0.7 + 0.4 * data$z + draw_effects(design$zeros, data)))
}

# linkfit gets x, on a wild scale. glmmTMB gets the same model in the standardised z.
draw_design <- function(kind) {
  design <- c(kind, main = pick(names(structures)[1:5]), zeros = NA)
  if (kind$variant %in% c("zero-inflated", "hurdle")) {
    design$zeros <- pick(c("none", "intercept", "intercept"))
    if (design$zeros != "none" && runif(1) < 0.3) design$main <- "none"
  }
  groups <- pick(c(5, 8, 15, 30, 100))
  sizes <- 1 + rnbinom(groups, size = 2, mu = max(pick(c(60, 150, 400)) / groups, 4))
  n <- sum(sizes)
  data <- data.frame(
    g = factor(paste0("g", rep(seq_len(groups), sizes))),
    h = factor(paste0("h", sample(if (design$main == "nested") 3 else 8, n, TRUE))),
    z = rnorm(n), w = rbinom(n, 1, 0.4), trials = 1 + rpois(n, 8)
  )
  design$scale <- pick(10^c(-5, -2, 0, 0, 3, 6))
  design$origin <- pick(c(0, 0, 3, -50, 2000))
  data$x <- design$scale * (data$z + design$origin)
  eta <- 0.4 * data$z - 0.3 * data$w + draw_effects(design$main, data)
  mu <- make.link(kind$link)$linkinv(if (kind$link == "log") eta + 1.5 else eta)
  data$y <- switch(kind$family,
    gaussian = 10 + rnorm(n, mu, pick(c(0.05, 1, 3))),
    binomial = rbinom(n, if (kind$variant == "trials") data$trials else 1, mu),
    gamma = mu * rgamma(n, pick(c(1, 5, 50))),
    beta = pmin(pmax(rbeta(n, 15 * mu, 15 * (1 - mu)), 1e-6), 1 - 1e-6),
    draw_counts(design, mu, data)
  )
  data$misses <- data$trials - data$y
  design$response <- if (kind$variant == "trials") "cbind(y, misses)" else "y"
  c(design, list(data = data))
}

linkfit_arguments <- function(design, path) {
  c(
    "fit", shQuote(paste(design$response, "~ x + w", structures[[design$main]])), shQuote(path),
    "--family", design$family, "--link", design$link, if (design$variant == "ml") "--ml",
    if (!is.na(design$zeros)) {
      c(paste0("--", design$variant), shQuote(paste("~ x", structures[[design$zeros]])))
    }
  )
}

peer_model <- function(design, data, main, zeros, ...) {
  name <- switch(design$family,
    negbin = "nbinom2", negbin1 = "nbinom1", gamma = "Gamma", beta = "beta_family", design$family
  )
  if (design$variant == "hurdle") name <- paste0("truncated_", name)
  glmmTMB::glmmTMB(
    as.formula(paste(design$response, "~ z + w", main)), data,
    family = get(name, asNamespace("glmmTMB"))(link = design$link),
    ziformula = as.formula(if (is.na(design$zeros)) "~ 0" else paste("~ z", zeros)),
    REML = design$variant == "reml", ...
  )
}

# The restricted likelihood depends on the scale of the fixed columns.
log_lik_of <- function(objective, design) {
  -as.numeric(objective) - if (design$variant == "reml") log(design$scale) else 0
}

# Uncorrelated slopes depend on the origin, so they keep it.
peer_maximum <- function(design) {
  data <- design$data
  origin <- if (design$main == "uncorrelated") design$origin else 0
  data$x <- (data$z + origin) / sqrt(1 + origin^2)
  model <- peer_model(design, data, structures[[design$main]], structures[design$zeros], se = FALSE)
  structure(log_lik_of(model$fit$objective, design), converged = model$fit$convergence == 0)
}

# Each random effect becomes one of unit variance on a column that holds linkfit's Cholesky factor.
# That is exact at a variance of 0 or a correlation of 1, which glmmTMB's parameters can't reach.
whiten <- function(effects, correlations, x, prefix) {
  columns <- list()
  terms <- ""
  for (group in unique(effects$group)) {
    sd <- effects$std_dev[effects$group == group]
    r <- c(na.omit(as.numeric(correlations$correlation)), 0)[1]
    own <- list(rep(sd[1], length(x)))
    if (length(sd) == 2) own <- list(sd[1] + r * sd[2] * x, sqrt(max(1 - r^2, 0)) * sd[2] * x)
    names(own) <- paste0(prefix, length(columns) + seq_along(own))
    columns <- c(columns, own)
    terms <- paste(terms, paste0("+ (0 + ", names(own), " | ", group, ")", collapse = " "))
  }
  list(columns = columns, terms = terms)
}

standardised <- function(coefficients, design) {
  beta <- as.numeric(coefficients$estimate)
  if (length(beta) == 0) return(beta)
  beta[2] <- beta[2] * design$scale
  beta[1] <- beta[1] + beta[2] * design$origin
  beta
}

peer_objective <- function(design, ours) {
  data <- design$data
  main <- whiten(ours[["random_effects"]], ours[["random_correlations"]], data$x, "main")
  zeros <- whiten(ours[["zero_random_effects"]], NULL, data$x, "zero")
  data[c(names(main$columns), names(zeros$columns))] <- c(main$columns, zeros$columns)
  spread <- switch(design$family,
    gaussian = log(ours[["sigma"]]),
    gamma = -log(ours[["dispersion"]]),
    negbin = log(as.numeric(ours[["theta"]])),
    negbin1 = log(as.numeric(ours[["phi"]]) - 1),
    beta = log(as.numeric(ours[["phi"]]))
  )
  if (any(is.infinite(spread))) design$family <- "poisson"
  model <- peer_model(design, data, main$terms, zeros$terms, doFit = FALSE)
  objective <- glmmTMB::fitTMB(model, doOptim = FALSE)
  TMB::newtonOption(objective, tol = 1e-10, tol10 = 0, grad.tol = 1e-10, step.tol = 1e-12)
  sign <- if (design$variant == "hurdle") -1 else 1
  at <- objective$par
  at[startsWith(names(at), "theta")] <- 0
  at[names(at) == "beta"] <- standardised(ours[["coefficients"]], design)
  at[names(at) == "betazi"] <- sign * standardised(ours[["zero_coefficients"]], design)
  at[names(at) == "betadisp"] <- spread
  log_lik_of(objective$fn(at), design)
}

or_missing <- function(value) {
  value <- tryCatch(suppressWarnings(value), error = function(error) NA)
  if (is.finite(value)) value else NA
}

judge <- function(design, linkfit, arguments) {
  output <- suppressWarnings(
    system2(linkfit, c(arguments, "--format json --threads 1"), stdout = TRUE, stderr = FALSE)
  )
  maximum <- or_missing(peer_maximum(design))
  if (!is.null(attr(output, "status"))) {
    verdict <- if (isTRUE(attr(maximum, "converged"))) "FAIL: no fit" else "neither converged"
    return(list(verdict = verdict, values = c(NA, maximum, NA)))
  }
  ours <- jsonlite::fromJSON(output)
  values <- c(as.numeric(ours$log_lik), maximum, or_missing(peer_objective(design, ours)))
  faults <- c("below the maximum", "another objective")[
    which(c(values[2] - values[1], abs(values[3] - values[1])) > tolerance)
  ]
  verdict <- if (length(faults) > 0) {
    paste("FAIL:", toString(faults))
  } else if (anyNA(values)) {
    paste("glmmTMB gave no", toString(c("maximum", "objective")[is.na(values[-1])]))
  } else {
    "agrees"
  }
  list(verdict = verdict, values = values)
}

run_design <- function(index, linkfit, seed, folder) {
  set.seed(seed * 100000 + index)
  design <- draw_design(kinds[(index - 1) %% nrow(kinds) + 1, ])
  stem <- file.path(folder, sprintf("mixed_%d_%d", seed, index))
  path <- paste0(stem, ".csv")
  write.csv(design$data[c("y", "misses", "x", "w", "g", "h")], path, row.names = FALSE)
  arguments <- linkfit_arguments(design, path)
  result <- judge(design, linkfit, arguments)
  if (result$verdict == "agrees") {
    unlink(path)
  } else {
    command <- paste(c(linkfit, arguments), collapse = " ")
    writeLines(command, paste0(stem, ".sh"))
    values <- paste(c("linkfit", "glmmTMB", "glmmTMB at ours"), round(result$values, 5))
    cat(sprintf("%s (%s)\n  %s\n", result$verdict, toString(values), command))
  }
  result$verdict
}

settings <- c(NA, "1", "200", "mixed_faults")
given <- commandArgs(trailingOnly = TRUE)
settings[seq_along(given)] <- given
if (is.na(settings[1])) stop("Usage: Rscript mixed_agreement.R LINKFIT [SEED] [COUNT] [FOLDER]")
dir.create(settings[4], showWarnings = FALSE, recursive = TRUE)
verdicts <- vapply(
  seq_len(as.integer(settings[3])), run_design, "",
  linkfit = settings[1], seed = as.integer(settings[2]), folder = settings[4]
)
print(as.data.frame(table(verdicts)), row.names = FALSE, right = FALSE)
quit(status = as.integer(any(startsWith(verdicts, "FAIL"))))
