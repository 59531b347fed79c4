# Times an R peer: Rscript peers.R PEER FOLDER BUDGET_SECONDS.
#
# It prints `seconds` and then each estimate, as a name, a tab and a number. A
# peer puts the data in the form it prefers, untimed, and returns the fit to
# time. That gives estimates under linkfit's names, where "part/term" is a term
# of a class or of another table than `coefficients`. Where reading
# them takes work, it gives a function that does so, which is not timed.

glm_family <- function(spec) {
  name <- switch(spec$family, gamma = "Gamma", chartr("-", ".", spec$family))
  do.call(name, as.list(spec$link))
}

survival_formula <- function(spec) {
  as.formula(spec$formula, env = asNamespace("survival"))
}

in_part <- function(part, estimates) {
  setNames(estimates, paste0(part, "/", names(estimates)))
}

design_matrix <- function(spec, data) {
  x <- model.matrix(as.formula(spec$formula), data)
  rownames(x) <- NULL
  x
}

# General optimisers are slow and stop short on columns of unequal scales, so
# such a peer gets columns of deviation 1, and its estimates are scaled back.
on_equal_scales <- function(peer) {
  function(manifest, data) {
    numbers <- as.character(c(manifest$numbers, manifest$auxiliary))
    scales <- vapply(data[numbers], sd, 0)
    data[numbers] <- Map(`/`, data[numbers], scales)
    fit <- peer(manifest, data)
    function() {
      estimates <- fit()
      divisors <- scales[basename(names(estimates))]
      estimates / ifelse(is.na(divisors), 1, divisors)
    }
  }
}

# Each peer loads its package before it returns the fit, so that is not timed.
peers <- list()

peers$glm <- function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  family <- glm_family(manifest$spec)
  function() coef(glm(formula, family, data))
}

peers$fastglm <- function(manifest, data) {
  x <- design_matrix(manifest$spec, data)
  y <- data$y
  family <- glm_family(manifest$spec)
  fit <- fastglm::fastglmPure
  firth <- isTRUE(manifest$spec$firth)
  # Method 2 is Cholesky's.
  function() setNames(fit(x, y, family, method = 2, firth = firth)$coefficients, colnames(x))
}

peers$fastglm_nb <- function(manifest, data) {
  x <- design_matrix(manifest$spec, data)
  fit <- fastglm::fastglm_nb
  function() setNames(fit(x, data$y)$coefficients, colnames(x))
}

# Factors are absorbed, which is fastest, and leaves only the numbers' slopes.
peers$fixest <- function(manifest, data) {
  spec <- manifest$spec
  fixest::setFixest_nthreads(0)
  formula <- reformulate(manifest$numbers, "y")
  absorbed <- unlist(manifest$factors)
  if (spec$family == "gaussian") {
    return(function() coef(fixest::feols(formula, data, fixef = absorbed)))
  }
  family <- glm_family(spec)
  offset <- if (!is.null(spec$exposure)) log(data[[spec$exposure]])
  function() {
    coef(fixest::feglm(
      formula, data, family,
      offset = offset, fixef = absorbed, notes = FALSE
    ))
  }
}

peers$glm.nb <- function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  fit <- MASS::glm.nb
  function() coef(fit(formula, data))
}

zero_inflated_peer <- function(fit, spec, data) {
  force(fit)
  formula <- as.formula(paste(spec$formula, sub("~", "|", c(spec$zero_inflated, spec$hurdle))))
  function() {
    parts <- fit(formula, data, dist = spec$family)$coefficients
    c(parts$count, in_part("zero_coefficients", parts$zero))
  }
}

peers$fastglm_zi <- function(manifest, data) {
  zero_inflated_peer(fastglm::fastglm_zi, manifest$spec, data)
}

peers$fastglm_hurdle <- function(manifest, data) {
  zero_inflated_peer(fastglm::fastglm_hurdle, manifest$spec, data)
}

peers$pscl <- on_equal_scales(function(manifest, data) {
  zero_inflated_peer(pscl::zeroinfl, manifest$spec, data)
})

peers$survreg <- function(manifest, data) {
  formula <- survival_formula(manifest$spec)
  function() coef(survival::survreg(formula, data, dist = manifest$spec$family))
}

peers$flexsurv <- on_equal_scales(function(manifest, data) {
  formula <- survival_formula(manifest$spec)
  fit <- flexsurv::flexsurvreg
  function() {
    estimates <- coef(fit(formula, data = data, dist = "gengamma"))
    c("(Intercept)" = estimates[["mu"]], estimates[manifest$numbers])
  }
})

peers$gls <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  factors <- lapply(manifest$auxiliary, function(name) {
    nlme::varExp(form = reformulate(name))
  })
  variance <- do.call(nlme::varComb, factors)
  control <- nlme::glsControl(opt = "optim", apVar = FALSE)
  function() {
    coef(nlme::gls(formula, data, weights = variance, method = "REML", control = control))
  }
})

peers$betareg <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  fit <- betareg::betareg
  function() coef(fit(formula, data), model = "mean")
})

peers$nnet <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  fit <- nnet::multinom
  function() {
    by_class <- coef(fit(formula, data, Hess = TRUE, trace = FALSE))
    unlist(lapply(rownames(by_class), function(k) in_part(k, by_class[k, ])))
  }
})

peers$polr <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  fit <- MASS::polr
  function() {
    model <- fit(formula, data, Hess = TRUE)
    c(coef(model), in_part("thresholds", model$zeta))
  }
})

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "dataset.R"))
source(file.path(dirname(script), "analysis_peers.R"))
source(file.path(dirname(script), "mixed_peers.R"))

arguments <- commandArgs(trailingOnly = TRUE)
manifest <- read_manifest(arguments[2])
work <- peers[[arguments[1]]](manifest, read_data(arguments[2], manifest))
invisible(gc())
timed <- best_of(manifest$repeats, work, as.numeric(arguments[3]))
estimates <- if (is.function(timed$answer)) timed$answer() else timed$answer
answer <- c(seconds = timed$seconds, estimates)
writeLines(sprintf("%s\t%.17g", names(answer), answer))
