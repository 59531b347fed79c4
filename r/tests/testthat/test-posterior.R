# Under a flat prior on its log, a Poisson mean has a gamma posterior: the total count is the shape,
# and the number of rows the rate. A new count is then negative binomial.

tallies <- data.frame(y = c(3, 0, 5, 2, 4, 1, 2, 6, 3, 2, NA), x = c(1:10, 1))
rate <- linkfit_sample(y ~ 1, tallies, poisson, c("(Intercept)" = "flat"), seed = 1)

test_that("the summary, draws and predictions are those of the exact posterior", {
  found <- summary(rate, level = 0.8)
  expect_equal(coef(rate), c("(Intercept)" = digamma(28) - log(10)), tolerance = 0.02)
  expect_equal(found$posterior$sd, sqrt(trigamma(28)), tolerance = 0.06)
  expect_equal(found$posterior$upper, log(qgamma(0.9, 28, 10)), tolerance = 0.02)
  expect_match(found$priors$prior, "flat")
  expect_equal(dim(as.matrix(rate)), c(4000, 1))
  expect_equal(as.data.frame(rate)$.chain, rep(1:4, each = 1000))
  expect_equal(
    as.vector(predict(rate, tallies[1, ], "response", interval = "confidence")),
    c(2.8, qgamma(c(0.025, 0.975), 28, 10)),
    tolerance = 0.03
  )
  expect_named(fitted(rate), as.character(1:10))
  expect_length(fitted(update(rate, na.action = na.exclude)), 11)
  expect_equal(mean(simulate(rate, 1000, 1) == 0), dnbinom(0, 28, mu = 2.8), tolerance = 0.12)
})

test_that("leave-one-out is the exact one, and ranks posteriors", {
  y <- tallies$y[1:10]
  exact <- dnbinom(y, 28 - y, mu = (28 - y) / 9, log = TRUE)
  expect_equal(as.data.frame(leave_one_out(rate))$elpd_loo, exact, tolerance = 0.01)
  ranked <- compare_models(rate, update(rate, ~x, priors = NULL))
  expect_equal(as.data.frame(ranked)$elpd_loo[1], sum(exact), tolerance = 0.01)
  expect_error(compare_models(rate, linkfit(y ~ 1, tallies, poisson)), "both kinds")
  expect_error(compare_models(rate, update(rate, data = tallies[-1, ])), "different data")
})

test_that("priors and linkfit's arguments reach the model", {
  tight <- linkfit_sample(y ~ x, tallies, poisson, c(x = "normal(0.1, 0.0001)"), seed = 1)
  expect_equal(coef(tight)[["x"]], 0.1, tolerance = 1e-3)
  some <- update(rate, exposure = x, subset = x > 5)
  expect_equal(unname(coef(some)), digamma(14) - log(40), tolerance = 0.03)
  expect_named(fitted(some), as.character(6:10))
  expect_error(update(rate, priors = c(x = 1)), "takes texts")
  expect_error(update(rate, priors = c(z = "flat")), class = "linkfit_input_error")
})

test_that("the draws survive being saved, and set.seed governs them", {
  expect_identical(as.matrix(unserialize(serialize(rate, NULL))), as.matrix(rate))
  other <- unserialize(serialize(rate, NULL))
  other$sampling$options$seed <- 2
  expect_warning(as.matrix(other), "other draws")
  drawn <- function() {
    set.seed(3)
    coef(update(rate, seed = NULL))
  }
  expect_identical(drawn(), drawn())
})

test_that("a mixed posterior has effects for its groups, and draws every figure", {
  post <- linkfit_sample(distance ~ age + (1 | Subject), nlme::Orthodont, draws = 500, seed = 1)
  # The design is balanced, so these are the least-squares estimates.
  expect_equal(fixef(post), coef(lm(distance ~ age, nlme::Orthodont)), tolerance = 0.01)
  own <- mean(as.matrix(post)[, "(1 | Subject)[M01]"])
  expect_equal(ranef(post)$Subject["M01", ], own)
  typical <- predict(post, data.frame(age = 9), groups = "none")
  expect_equal(predict(post, data.frame(age = 9, Subject = "M01")), typical + own)

  skip_if_not_installed("ggplot2")
  pdf(NULL)
  on.exit(dev.off())
  for (kind in c("posterior", "trace", "predictive")) {
    expect_silent(plot(post, kind))
  }
  expect_silent(print(ggplot2::autoplot(rate)))
})

test_that("the posterior package reads the chains, and agrees on how they mixed", {
  skip_if_not_installed("posterior")
  expect_s3_class(posterior::as_draws(rate), "draws_df")
  expect_equal(dim(posterior::as_draws_array(rate)), c(1000, 4, 2))
  chains <- posterior::extract_variable_matrix(posterior::as_draws_df(rate), "(Intercept)")
  expect_equal(summary(rate)$posterior$r_hat, posterior::rhat(chains))
  expect_equal(summary(rate)$posterior$ess_bulk, posterior::ess_bulk(chains), tolerance = 0.01)
})
