test_that("the influence of rows, and the terms of predictions, are glm's", {
  pairs <- list(
    both(count ~ x + g, poisson, gaps, offset = log(t), na.action = na.exclude),
    both(size ~ poly(z, 2) + rank, Gamma("log"), plots, weights = n, subset = x > -1),
    both(cbind(hits, n - hits) ~ x + h, binomial, plots)
  )
  for (pair in pairs) {
    for (question in list(rstudent, dfbeta, dfbetas, dffits, variable.names)) {
      expect_same(pair, question, tolerance = 1e-5)
    }
    expect_identical(case.names(pair$ours), rownames(model.frame(pair$glm)))
    expect_error(influence.measures(pair$ours), "as_glm")
    expect_same(pair, predict, type = "terms")
    expect_same(pair, residuals, "partial")
  }
})

test_that("an exposure becomes an offset, and what glm lacks is refused", {
  rates <- linkfit(count ~ x, plots, poisson, exposure = "t")
  expect_equal(predict(as_glm(rates), plots[1:5, ]), predict(rates, plots[1:5, ]))
  expect_equal(coef(update(as_glm(rates), ~ . + z)), coef(update(rates, ~ . + z)), tolerance = 1e-6)
  for (options in list(list(family = "negbin"), list(freq = "n"), list(vcov = "HC0"))) {
    expect_error(as_glm(do.call(update, c(list(rates), options))), "can make too")
  }
  expect_error(rstudent(update(rates, ~ . + (1 | site))), "can make too")
  expect_error(as_glm(linkfit(factor(h) ~ x, plots, binomial, success = "a")), "other estimates")
})

test_that("a fit's options are those that it was given, wherever that was", {
  fit_with <- function(formula, coding) {
    do.call(linkfit, list(formula, plots, poisson, contrasts = quote(coding), offset = plots$t))
  }
  expected <- glm(count ~ g, poisson, plots, offset = t, contrasts = list(g = "contr.sum"))
  expect_equal(coef(as_glm(fit_with(count ~ g, list(g = "contr.sum")))), coef(expected))
  expect_error(as_glm(linkfit(alive ~ x, plots, binomial, firth = TRUE)), "can make too")
})
