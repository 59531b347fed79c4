# The peers of the analyses, for peers.R. Each fits its model before it returns
# the work to time. That gives numbers in the order of linkfit's rows.

by_row <- function(values) setNames(as.numeric(values), seq_along(values))

# `analyse` takes the fitted model and the data.
after_fit <- function(package, analyse) {
  function(manifest, data) {
    loadNamespace(package)
    formula <- as.formula(manifest$spec$formula)
    family <- glm_family(manifest$spec) # nolint: object_usage_linter.
    model <- do.call(glm, list(formula, family, quote(data)))
    function() by_row(analyse(model, data))
  }
}

# The same where no result is held against ours.
unchecked <- function(package, analyse) {
  after_fit(package, function(model, data) {
    analyse(model, data)
    NULL
  })
}

peers$drop1 <- unchecked("stats", function(model, data) drop1(model, test = "LRT"))

peers$predict <- unchecked("stats", function(model, data) {
  predict(model, data, "response", se.fit = TRUE)
})

peers$simulate <- unchecked("stats", function(model, data) simulate(model))

peers$plot <- unchecked("stats", function(model, data) {
  drawn(plot(model)) # nolint: object_usage_linter.
})

# Linearity, collinearity, influence and the residuals' distribution.
peers$checks <- unchecked("car", function(model, data) {
  assign("data", data, globalenv()) # where its refits look
  capture.output(car::residualPlots(model, plot = FALSE))
  car::vif(model)
  cooks.distance(model)
  ks.test(statmod::qresiduals(model), "pnorm")
})

# A logistic model's log-likelihood on 32 by 32 points.
peers$surface <- unchecked("stats", function(model, data) {
  x <- unname(model.matrix(model)) * (2 * data$y - 1)
  steps <- seq(-3, 3, length.out = 32)
  points <- coef(model) + sqrt(diag(vcov(model))) * t(expand.grid(steps, steps))
  apply(points, 2, function(point) -sum(log1p(exp(-x %*% point))))
})

peers$anova <- function(manifest, data) {
  family <- glm_family(manifest$spec) # nolint: object_usage_linter.
  null <- glm(y ~ 1, family, data)
  model <- glm(as.formula(manifest$spec$formula), family, data)
  function() {
    list(anova(null, model), AIC(null, model), BIC(null, model))
    NULL
  }
}

peers$count_families <- function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  with_zeros <- as.formula(paste(manifest$spec$formula, "| 1"))
  x <- model.matrix(formula, data)
  loadNamespace("fastglm")
  function() {
    fastglm::fastglmPure(x, data$y, poisson(), method = 2)
    fastglm::fastglm_nb(x, data$y)
    for (dist in c("poisson", "negbin")) fastglm::fastglm_zi(with_zeros, data, dist = dist)
    NULL
  }
}

peers$car <- after_fit("car", function(model, data) car::Anova(model)[[1]])

peers$confint <- after_fit("stats", function(model, data) {
  suppressMessages(confint(model))[, 1]
})

peers$step <- after_fit("stats", function(model, data) {
  AIC(step(model, trace = 0))
})

peers$emmeans <- after_fit("emmeans", function(model, data) {
  means <- emmeans::emmeans(model, "f2", type = "response", data = data)
  summary(pairs(means), infer = TRUE)$odds.ratio
})

peers$marginaleffects <- after_fit("marginaleffects", function(model, data) {
  slopes <- marginaleffects::avg_slopes(model, newdata = data)
  slopes$estimate[order(match(slopes$term, labels(terms(model))))]
})

peers$influence <- after_fit("statmod", function(model, data) {
  parts <- influence(model, do.coef = FALSE)
  list(
    rstandard(model, parts), cooks.distance(model, parts),
    statmod::qresiduals(model)
  )
  head(parts$hat, 100)
})

peers$vcovHC <- after_fit("sandwich", function(model, data) {
  sqrt(diag(sandwich::vcovHC(model, type = "HC3")))
})

peers$vcovCL <- after_fit("sandwich", function(model, data) {
  sqrt(diag(sandwich::vcovCL(model, cluster = data$f2)))
})

peers$boot <- after_fit("boot", function(model, data) {
  refit <- function(all, rows) {
    coef(glm(formula(model), family(model), all[rows, ]))
  }
  apply(boot::boot(data, refit, 2000)$t, 2, quantile, 0.025)
})

peers$fastglm_loop <- after_fit("fastglm", function(model, data) {
  x <- unname(model.matrix(model))
  y <- data$y
  family <- family(model)
  fit <- fastglm::fastglmPure
  draws <- replicate(2000, {
    rows <- sample.int(length(y), replace = TRUE)
    fit(x[rows, ], y[rows], family, method = 2)$coefficients
  })
  apply(draws, 1, quantile, 0.025)
})

peers$boxcox <- function(manifest, data) {
  model <- lm(as.formula(manifest$spec$formula), data, y = TRUE)
  profile <- MASS::boxcox
  function() {
    found <- profile(model, plotit = FALSE)
    by_row(found$x[which.max(found$y)])
  }
}

# These two fit for themselves.
peers$leaps <- function(manifest, data) {
  x <- as.matrix(data[manifest$numbers])
  search <- leaps::regsubsets
  function() {
    squares <- summary(search(x, data$y, nvmax = ncol(x)))$rss
    rows <- nrow(x)
    deviance <- rows * (log(2 * pi * squares / rows) + 1)
    by_row(min(deviance + 2 * (seq_along(squares) + 2)))
  }
}

# Ten folds' mean deviance. Each fit starts from the last one's estimates.
peers$fastglm_folds <- function(manifest, data) {
  x <- unname(model.matrix(as.formula(manifest$spec$formula), data))
  family <- glm_family(manifest$spec) # nolint: object_usage_linter.
  fit <- fastglm::fastglmPure
  function() {
    start <- NULL
    deviance <- 0
    for (held in split(sample.int(nrow(x)), rep_len(1:10, nrow(x)))) {
      start <- fit(x[-held, ], data$y[-held], family, start = start, method = 2)$coefficients
      means <- family$linkinv(drop(x[held, ] %*% start))
      deviance <- deviance + sum(family$dev.resids(data$y[held], means, 1))
    }
    by_row(deviance / nrow(x))
  }
}

# Freedman and Lane's test, with all the draws as one matrix.
peers$matrix_permutation <- function(manifest, data) {
  x <- model.matrix(as.formula(manifest$spec$formula), data)
  rows <- nrow(x)
  function() {
    orders <- cbind(seq_len(rows), replicate(9999, sample.int(rows)))
    by_row(vapply(seq_len(ncol(x))[-1], function(j) {
      basis <- qr.Q(qr(cbind(x[, -j], x[, j])))
      residuals <- qr.resid(qr(x[, -j]), data$y)
      parts <- crossprod(basis, matrix(residuals[orders], rows))^2
      left <- (sum(residuals^2) - colSums(parts)) / (rows - ncol(x))
      (parts[ncol(x), ] / left)[1]
    }, 0))
  }
}

# The data are split before the timing starts.
peers$glm_by <- function(manifest, data) {
  formula <- as.formula(manifest$spec$formula)
  family <- glm_family(manifest$spec) # nolint: object_usage_linter.
  parts <- split(data, data$part)
  function() {
    by_row(unlist(lapply(parts, function(part) coef(glm(formula, family, part)))))
  }
}

# Its default path, and the objective at each lambda. The last is left out, since
# rounding may end one path a step before the other.
peers$glmnet <- function(manifest, data) {
  x <- do.call(cbind, data[manifest$numbers])
  fit <- glmnet::glmnet
  function() {
    path <- fit(x, data$y, manifest$spec$family)
    function() {
      deviations <- sqrt(colMeans(scale(x, scale = FALSE)^2))
      sizes <- Matrix::colSums(abs(path$beta) * deviations)
      by_row(head(deviance(path) / (2 * nrow(x)) + path$lambda * sizes, -1))
    }
  }
}
