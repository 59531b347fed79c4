pairs <- list(
  both(hits / n ~ x + g * h, weights = n, data = gaps, family = binomial),
  both(count ~ x + g + offset(log(t)), data = gaps, family = poisson, na.action = na.exclude),
  both(size ~ x + g, data = plots, family = Gamma("log"), subset = z > 1.2),
  both(size ~ x * g, data = plots, weights = n)
)

test_that("the rows' values are glm's, names and gaps included", {
  for (pair in pairs) {
    for (question in c(fitted, predict, weights, rstandard, cooks.distance)) {
      expect_same(pair, question)
    }
    for (type in c("deviance", "pearson", "working", "response")) {
      expect_same(pair, residuals, type)
    }
    expect_same(pair, function(model) hatvalues(model)[names(model$y)])
    expect_same(pair, function(model) model$fitted)
    expect_same(pair, model.matrix, ignore_attr = "contrasts")
    expect_same(pair, model.frame, ignore_attr = "terms")
    expect_same(pair, na.action)
    expect_same(pair, function(model) coef(summary.glm(model)))
  }
})

test_that("predictions have glm's errors, and lm's intervals", {
  for (pair in pairs) {
    for (type in c("link", "response")) {
      expect_same(pair, predict, plots[1:4, ], type, se.fit = TRUE)
    }
  }
  for (interval in c("confidence", "prediction")) {
    expect_equal(
      predict(linkfit(size ~ x + h, plots), plots[1:4, ], interval = interval, level = 0.9),
      predict(lm(size ~ x + h, plots), plots[1:4, ], interval = interval, level = 0.9)
    )
  }
  expect_named(predict(linkfit(size ~ 1, plots), plots[1:2, ]), c("plot1", "plot2"))
})

test_that("likelihoods and intervals are glm's", {
  for (pair in pairs[-3]) {
    for (question in c(AIC, BIC, extractAIC, df.residual)) {
      expect_same(pair, question)
    }
  }
  expect_same(
    pairs[[1]],
    function(model) suppressMessages(confint(model, c("x", "gmid"), 0.9)),
    tolerance = 1e-3
  )
  expect_equal(
    confint(pairs[[2]]$ours, method = "wald"),
    confint.default(pairs[[2]]$glm),
    tolerance = 1e-6
  )
})

test_that("tables of tests are glm's", {
  columns <- function(table) {
    as.matrix(table[intersect(
      names(table),
      c("Df", "Deviance", "Resid. Df", "Resid. Dev", "AIC", "Rao", "Pr(>Chi)", "Pr(>F)")
    )])
  }
  for (test in c("LRT", "Chisq", "Rao")) {
    expect_same(pairs[[1]], function(model) columns(anova(model, test = test)))
  }
  expect_same(pairs[[3]], function(model) columns(anova(model, test = "F")))
  expect_same(pairs[[3]], function(model) columns(anova(update(model, ~ . - g), model, test = "F")))
  expect_same(pairs[[1]], function(model) columns(drop1(model, test = "LRT")))
  expect_same(pairs[[1]], function(model) columns(drop1(model, ~., test = "Chisq")))
  expect_same(pairs[[4]], function(model) columns(drop1(model, k = 3)))
  expect_same(pairs[[1]], function(model) columns(add1(model, ~ . + z + x:g, test = "LRT")))
})

test_that("step takes glm's path", {
  pair <- both(alive ~ x + t + site + g, data = plots, family = binomial)
  expect_same(pair, function(model) step(model, ~ . + z + x:g + h, trace = 0)$anova)
  expect_output(step(pair$ours), "Start:  AIC")
})

test_that("draws follow the fit and R's seed", {
  fit <- pairs[[2]]$ours
  set.seed(3)
  draws <- simulate(fit, 200)
  set.seed(3)
  expect_identical(simulate(fit, 200), draws)
  expect_equal(mean(as.matrix(draws), na.rm = TRUE), mean(fit$y), tolerance = 0.02)
  expect_identical(levels(simulate(linkfit(g ~ x, plots, "multinomial"))$sim_1), levels(plots$g))
})

test_that("the core's other questions are in reach", {
  fit <- linkfit(size ~ x + g, plots)
  means <- effects(fit, "g", pairs = TRUE, adjust = "none")
  expect_equal(as.data.frame(means)$estimate[1:2], -unname(coef(fit)[3:4]))
  expect_output(print(means), "Pairs")
  expect_equal(as.data.frame(effects(fit, slopes = TRUE))$estimate, unname(coef(fit)[-1]))
  expect_equal(
    as.data.frame(select_terms(fit))$aic[1],
    AIC(step(lm(size ~ x + g, plots), trace = 0))
  )
  expect_identical(as.data.frame(permute_terms(fit, 99))$p_value[1], 0.01)
  expect_lt(box_cox(fit)$values$upper, 0.6)
  expect_identical(as.data.frame(likelihood_surface(fit, list(x = c(0, 1, 0.5))))$x, c(0, 0.5, 1))
  expect_identical(dim(confint(fit, draws = 99)), c(4L, 2L))
  compared <- compare_models(linkfit(size ~ g, gaps), linkfit(size ~ g + x, gaps))
  expect_equal(as.data.frame(compared)$p_value[2], anova(lm(size ~ g + x, gaps))$`Pr(>F)`[2])
  expect_match(format(summary(fit), "latex"), "tabular")
})

test_that("rows come in the order of subset, with its repeats", {
  for (rows in list(100:1, c(60:1, 1:5))) {
    pair <- both(count ~ x, poisson, gaps, subset = rows, na.action = na.exclude)
    for (question in list(fitted, residuals, predict, cooks.distance, model.matrix)) {
      expect_same(pair, question, ignore_attr = c("assign", "contrasts"))
    }
    expect_same(pair, weights, "working")
  }
})

test_that("arguments that would change the answer are not ignored", {
  fit <- linkfit(count ~ x, plots, poisson)
  for (method in list(summary, vcov, predict)) {
    expect_error(method(fit, dispersion = 4), "`dispersion` can't be set")
  }
  expect_error(linkfit(count ~ x, gaps, na.action = function(frame) frame), "Fill them in")
  expect_error(linkfit(count ~ x, plots, subset = z > 2, where = "x > 0"), "`subset`")
  expect_error(anova(fit, linkfit(spread ~ x + z, plots, poisson)), "responses differ")
  skip_if_not_installed("car")
  expect_error(car::Anova(fit, vcov. = diag(2)), "own covariance")
})

test_that("a matrix's column can't stand in for a variable of its name", {
  plots$m <- cbind(plots$x, plots$z)
  plots$m1 <- plots$t
  expect_error(linkfit(count ~ m + m1, plots), "'m1' names both")
  expect_error(linkfit(count ~ m, plots, weights = m1), "'m1' names both")
})

test_that("the model frame has the variables as they were at the fit", {
  v <- plots$z
  w <- plots$n
  pair <- both(plots$count ~ log(v), poisson, weights = w)
  v <- w <- rev(v)
  expect_same(pair, function(model) as.matrix(model.frame(model)))
  expect_error(predict(pair$ours, plots[1:3, ]), "not taken from there")
})

test_that("tables, aliased columns, F tests and empty models have glm's shapes", {
  expect_same(both(Freq ~ Class + Sex, poisson, Titanic), coef)
  aliased <- list(
    ours = linkfit(count ~ x + I(2 * x) + z, plots, poisson),
    glm = glm(count ~ x + I(2 * x) + z, poisson, plots)
  )
  expect_same(aliased, coefficient_table, tolerance = 1e-3)
  pair <- both(size ~ x + z, gaussian, plots)
  expect_same(pair, function(model) drop1(model, test = "F")[["F value"]])
  expect_same(pair, function(model) add1(model, ~ . + g, test = "F")[["F value"]])
  expect_equal(predict(pair$ours, as.matrix(plots[1:2])), predict(pair$glm), ignore_attr = TRUE)
  expect_same(both(count ~ 0, poisson, plots), function(model) dim(model.matrix(model)))
})

test_that("the fitted values of classes are the chances of each", {
  fit <- linkfit(g ~ h, plots, "multinomial")
  shares <- unclass(proportions(table(plots$h, plots$g), 1))
  expect_equal(fitted(fit), shares[plots$h, ], ignore_attr = TRUE, tolerance = 1e-6)
})

test_that("a grid may be a sequence", {
  fit <- linkfit(alive ~ x, plots, binomial)
  expect_equal(as.data.frame(likelihood_surface(fit, list(x = seq(0, 1, 0.25))))$x, 0:4 / 4)
})

test_that("models are tested against each other only where they nest", {
  narrow <- linkfit(size ~ g + x + z, plots, contrasts = list(g = cbind(c(1, -2, 1))))
  expect_true(is.na(as.data.frame(compare_models(linkfit(size ~ g, plots), narrow))$p_value[2]))
  lasso <- linkfit(size ~ x, plots, lambda = 0.1)
  expect_error(anova(lasso, update(lasso, . ~ . + z)), class = "linkfit_input_error")
})

test_that("add1 tests a margin of an interaction, unless that adds nothing", {
  pair <- both(count ~ z + x:t, poisson, plots)
  expect_equal(
    add1(pair$ours, ~ . + t, test = "Chisq")$LRT[2],
    anova(pair$glm, update(pair$glm, ~ . + t))$Deviance[2]
  )
  expect_true(is.na(add1(linkfit(count ~ h:g, plots, poisson), ~ . + h, test = "Chisq")$LRT[2]))
  expect_error(drop1(pair$ours, scale = 2), "`scale` can't be set")
})

test_that("a summary has the covariances of glm's, and na.exclude pads the draws", {
  pair <- both(size ~ x + g, Gamma("log"), gaps, na.action = na.exclude)
  expect_same(pair, function(model) {
    found <- summary(model, correlation = TRUE)
    list(found$cov.scaled, found$cov.unscaled, found$correlation, found$df)
  })
  counts <- both(count ~ x, poisson, gaps, na.action = na.exclude)
  expect_same(counts, function(model) suppressWarnings(is.na(simulate(model, 2))))
})
