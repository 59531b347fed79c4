# Expected values are those of glm with the absorbed factors as ordinary terms.

absorbing <- linkfit(count ~ x + sqrt(z) | site + g^h, plots, poisson, offset = log(t))
ordinary <- glm(
  count ~ factor(site) + g * h + x + sqrt(z),
  poisson,
  plots,
  offset = log(t),
  control = list(epsilon = 1e-14)
)
shown <- c("x", "sqrt(z)")

test_that("absorbed factors are fitted and not shown", {
  expect_equal(coefficient_table(absorbing), coefficient_table(ordinary)[shown, ], tolerance = 1e-6)
  expect_equal(vcov(absorbing), vcov(ordinary)[shown, shown], tolerance = 1e-6)
  expect_equal(logLik(absorbing), logLik(ordinary), ignore_attr = "nobs")
  expect_equal(predict(absorbing, plots[1:5, ]), predict(ordinary, plots[1:5, ]))
  expect_equal(colnames(model.matrix(absorbing)), shown)
  expect_equal(drop1(absorbing)$Deviance[-1], drop1(ordinary, shown)$Deviance[-1])
  effects <- ranef(absorbing)$site
  expect_equal(effects[["2"]] - effects[["1"]], coef(ordinary)[["factor(site)2"]])
})

test_that("a changed formula keeps its absorbed factors", {
  expect_equal(deviance(update(absorbing, . ~ . - x)), deviance(update(ordinary, . ~ . - x)))
  expect_equal(
    deviance(update(absorbing, . ~ . | . + n)),
    deviance(update(ordinary, . ~ . + factor(n)))
  )
  expect_named(coef(linkfit(size ~ . | site, plots[c("size", "x", "site")])), "x")
  expect_error(step(absorbing, trace = 0), "absorbed")
})
