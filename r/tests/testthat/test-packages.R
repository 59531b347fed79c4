counts <- both(count ~ x + g * h + offset(log(t)), data = gaps, family = poisson)
sizes <- both(size ~ splines::ns(z, 2) + g + factor(n), data = plots, family = Gamma("log"))

test_that("broom gives glm's tables", {
  skip_if_not_installed("broom")
  expect_same(counts, broom::tidy, exponentiate = TRUE)
  expect_same(counts, broom::tidy, conf.int = TRUE, tolerance = 1e-3)
  expect_same(counts, broom::glance)
  added <- c(".fitted", ".se.fit", ".resid", ".hat", ".cooksd", ".std.resid")
  expect_same(
    counts,
    function(model) broom::augment(model, se_fit = TRUE)[added],
    ignore_attr = TRUE
  )
  expect_same(
    counts,
    function(model) broom::augment(model, newdata = plots, type.predict = "response")$.fitted,
    ignore_attr = TRUE
  )
})

test_that("emmeans gives glm's means and contrasts", {
  skip_if_not_installed("emmeans")
  means <- function(model, ...) {
    grid <- suppressMessages(emmeans::emmeans(model, ..., type = "response"))
    lapply(list(summary(grid), summary(pairs(grid))), function(table) {
      unname(Filter(is.numeric, as.list(table)))
    })
  }
  expect_same(counts, means, ~ g | h)
  expect_same(sizes, means, ~g, df = 10)
  expect_same(sizes, means, ~n, df = 10)
  curved <- list(ours = linkfit(size ~ poly(z, 2) + g, plots))
  curved$glm <- glm(size ~ poly(z, 2) + g, data = plots)
  expect_same(curved, means, ~g)
  weighted <- both(size ~ g + h, data = plots, weights = n^3)
  expect_same(weighted, means, ~g, weights = "proportional")
  times <- linkfit(Surv(size, alive) ~ g, plots, "weibull", weights = "n")
  expect_equal(model.weights(model.frame(times)), plots$n)
  some <- subset(plots, g != "mid" | h != "a")
  empty <- list(ours = linkfit(size ~ g * h, some), glm = glm(size ~ g * h, data = some))
  expect_same(empty, means, ~g)
})

test_that("sandwich and lmtest give glm's tests", {
  skip_if_not_installed("sandwich")
  skip_if_not_installed("lmtest")
  for (pair in list(counts, sizes)) {
    expect_same(pair, sandwich::vcovHC)
    expect_same(pair, sandwich::vcovCL, cluster = ~site)
    expect_same(pair, function(model) lmtest::coeftest(model, sandwich::sandwich)[, 3])
  }
  expect_same(counts, function(model) lmtest::coeftest(model)[, 4])
  expect_same(counts, lmtest::coefci)
  expect_same(counts, function(model) lmtest::lrtest(model, update(model, ~ . - g:h))$Chisq)
  expect_same(counts, function(model) {
    lmtest::waldtest(model, update(model, ~ . - g:h), test = "Chisq")$Chisq
  })
  expect_equal(
    vcov(update(counts$ours, cluster = site)),
    sandwich::vcovCL(counts$glm, ~site),
    tolerance = 1e-6
  )
  expect_error(sandwich::sandwich(update(counts$ours, hurdle = ~x)), "several linear predictors")
})

test_that("car gives glm's tests", {
  skip_if_not_installed("car")
  expect_same(counts, car::Anova, ignore_attr = "heading")
  expect_same(counts, function(model) car::Anova(model, test.statistic = "Wald")$Chisq)
  expect_same(counts, function(model) car::linearHypothesis(model, "gmid = ghigh")$Chisq)
  expect_same(sizes, car::vif)
})

test_that("geom_smooth draws glm's probabilities", {
  skip_if_not_installed("ggplot2")
  curve <- function(method) {
    plot <- ggplot2::ggplot(plots, ggplot2::aes(x, hits / n, weight = n)) +
      ggplot2::geom_smooth(method = method, formula = y ~ x, method.args = list("binomial"))
    ggplot2::layer_data(plot)[c("x", "y", "ymin", "ymax")]
  }
  expect_equal(curve(linkfit), curve("glm"), tolerance = 1e-4)
  expect_equal(curve("linkfit"), curve("glm"), tolerance = 1e-4)
})

test_that("other packages treat missing rows and the dispersion as they do for glm", {
  for (package in c("broom", "lmtest", "MASS", "sandwich")) skip_if_not_installed(package)
  pair <- both(count ~ x + z + h, poisson, gaps, na.action = na.exclude)
  expect_equal(broom::augment(pair$ours, gaps)$.fitted, unname(predict(pair$glm)))
  expect_same(pair, sandwich::estfun, tolerance = 1e-5, ignore_attr = TRUE)
  expect_same(pair, sandwich::vcovHC, tolerance = 1e-5)
  expect_same(pair, function(model) MASS::dropterm(model, sorted = TRUE)$AIC)
  expect_same(pair, function(model) coef(MASS::stepAIC(model, ~ . + t, trace = 0)))
  quasi <- both(count ~ x + h, quasipoisson, plots)
  expect_same(quasi, function(model) lmtest::waldtest(model, update(model, ~ . - h))[["Pr(>F)"]])
})

test_that("emmeans takes its own arguments, and another covariance", {
  for (package in c("emmeans", "sandwich")) skip_if_not_installed(package)
  limits <- function(model, ...) summary(emmeans::emmeans(model, ~g, level = 0.9, ...))$asymp.LCL
  pair <- both(count ~ x + g, poisson, plots)
  expect_same(pair, limits)
  expect_same(pair, limits, vcov. = sandwich::vcovHC)
})
