test_that("other packages' arguments to a fit are refused, not swallowed", {
  expect_error(linkfit(size ~ x, plots, cluster = ~ site + n), "takes one column")
  expect_equal(
    vcov(linkfit(size ~ x, plots, cluster = 2 * site)),
    vcov(linkfit(size ~ x, plots, cluster = ~site))
  )
  expect_error(linkfit(rank ~ x, plots, "ordinal", method = "probit"), "Use `link`")
  expect_error(linkfit(size ~ x + (1 | site), plots, method = "ML"), "`ml`")
  expect_error(linkfit(count ~ x, plots, poisson, ziformula = ~1), "Use `zero_inflated`")
  expect_error(linkfit(Surv(size, alive) ~ x + strata(h), plots, "weibull"), "Use `dispersion`")
  expect_equal(
    coef(linkfit(size ~ x, plots, offset = ~t, method = "glm.fit")),
    coef(lm(size ~ x, plots, offset = t))
  )
})

test_that("other packages' arguments to a method are refused, unless they ask for nothing", {
  fit <- linkfit(size ~ x + (1 | site), plots)
  for (call in expression(
    summary(fit, cluster = ~site),
    vcov(fit, cluster = ~site),
    confint(fit, vcov = "HC1"),
    predict(fit, p = 0.9),
    simulate(fit, use.u = TRUE),
    residuals(fit, scaled = TRUE),
    logLik(fit, REML = FALSE),
    fitted(fit, level = 0),
    formula(fit, fixed.only = TRUE),
    coef(fit, model = "zero")
  )) {
    expect_error(eval(call), "can't be set after the fit")
  }
  expect_error(model.matrix(fit, type = "random"), "fixed terms")
  expect_error(confint(fit, "beta_"), "no parameter 'beta_'")
  expect_identical(residuals(fit, scaled = FALSE), residuals(fit))
  expect_identical(logLik(fit, REML = TRUE), logLik(fit))
})
