# The peers of the mixed and the Bayesian workloads, for peers.R.

# The random effects' deviations, from a covariance matrix for each group.
deviations <- function(covariances) {
  unlist(lapply(names(covariances), function(group) {
    values <- attr(covariances[[group]], "stddev")
    in_part(paste("sd", group), values) # nolint: object_usage_linter.
  }))
}

tmb_peer <- function(threads) {
  function(manifest, data) {
    formula <- as.formula(manifest$spec$formula)
    family <- glm_family(manifest$spec) # nolint: object_usage_linter.
    control <- glmmTMB::glmmTMBControl(parallel = threads)
    function() {
      model <- glmmTMB::glmmTMB(formula, data, family, control = control)
      c(glmmTMB::fixef(model)$cond, deviations(glmmTMB::VarCorr(model)$cond))
    }
  }
}

# Its threads can slow it severalfold, so it is timed with and without them.
peers$glmmTMB <- on_equal_scales(tmb_peer(1))

peers$glmmTMB_threads <- on_equal_scales(tmb_peer(parallel::detectCores()))

peers$glmer <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  family <- glm_family(manifest$spec)
  control <- lme4::glmerControl("nloptwrap", calc.derivs = FALSE)
  function() {
    model <- lme4::glmer(formula, data, family, control)
    c(lme4::fixef(model), deviations(lme4::VarCorr(model)))
  }
})

peers$lmer <- on_equal_scales(function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  control <- lme4::lmerControl(calc.derivs = FALSE)
  function() {
    model <- lme4::lmer(formula, data, control = control)
    c(lme4::fixef(model), deviations(lme4::VarCorr(model)))
  }
})

# The posterior means of the coefficients and of the random intercepts'
# deviations, and the least effective sample size among them.
posterior_means <- function(model) {
  draws <- as.array(model)
  draws <- draws[, , !startsWith(dimnames(draws)[[3]], "b["), drop = FALSE]
  terms <- dimnames(draws)[[3]]
  variances <- startsWith(terms, "Sigma[")
  draws[, , variances] <- sqrt(draws[, , variances])
  sizes <- c(
    apply(draws, 3, posterior::ess_bulk), apply(draws, 3, posterior::ess_tail)
  )
  terms <- sub("^Sigma\\[(.*):.*", "sd(1 | \\1)", terms)
  c(effective_draws = min(sizes), setNames(apply(draws, 3, mean), terms))
}

# rstanarm's default is 4 chains of 1000 draws, each after as long a warm-up.
stan_peer <- function(name, ...) {
  function(manifest, data) {
    suppressPackageStartupMessages(attachNamespace("rstanarm"))
    arguments <- list(
      as.formula(manifest$spec$formula),
      data = quote(data),
      family = glm_family(manifest$spec), # nolint: object_usage_linter.
      cores = min(4, parallel::detectCores()),
      seed = manifest$task$options$seed, refresh = 0, ...
    )
    function() {
      model <- do.call(name, arguments)
      function() posterior_means(model)
    }
  }
}

peers$stan_glm <- stan_peer("stan_glm", QR = TRUE)

peers$stan_glmer <- stan_peer("stan_glmer")
