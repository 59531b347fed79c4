verdicts <- function(result) with(result$tables$checks, setNames(ok, name))

advised <- function(result) {
  sub("(?s).*\n", "", with(result$tables$checks, advice[ok %in% FALSE]), perl = TRUE)
}

test_that("check_fit finds the faults that were put in", {
  expect_false(verdicts(check_fit(linkfit(spread ~ x + g + z, plots, poisson)))[["dispersion"]])
  expect_identical(verdicts(check_fit(linkfit(alive ~ x, plots, binomial)))[["dispersion"]], NA)
  fit <- linkfit(I(x + site %% 5) ~ z, plots)
  expect_false(verdicts(check_fit(fit, group = "site"))[["independence"]])
  expect_error(check_fit(fit, group = "sitte"), "site", class = "linkfit_input_error")
  expect_error(check_fit(fit, group = plots$site), "name of a column")
})

test_that("advised calls run, on the same rows", {
  bend <- function(x) x^2
  fits <- list(
    linkfit(spread ~ x, plots, poisson, exposure = t),
    linkfit(size ~ bend(z) + x, plots, weights = 1 / t, subset = h == "a" & z > 1.2),
    linkfit(size ~ x, plots, subset = c(1:100, 1:50)),
    linkfit(size ~ x + z + t, plots[1:9, ]),
    linkfit(count ~ x + z + t, plots[1:9, ], quasipoisson)
  )
  for (fit in fits) {
    checked <- check_fit(fit)
    expect_gt(length(advised(checked)), 0)
    for (call in advised(checked)) {
      expect_match(format(checked), call, fixed = TRUE)
      answer <- suppressWarnings(eval(str2lang(call)))
      if (inherits(answer, "linkfit")) expect_equal(nobs(answer), nobs(fit))
    }
  }
})

test_that("suggest_family gives the call of the true family", {
  suggested <- suggest_family(spread ~ x + g + z + h, plots, subset = t > 0.6, group = "site")
  expect_identical(as.data.frame(suggested)$family[1], "negbin")
  fit <- eval(str2lang(suggested$values$call))
  expect_equal(nobs(fit), sum(plots$t > 0.6))
  skip_if_not_installed("MASS")
  expected <- AIC(MASS::glm.nb(spread ~ x + g + z + h, plots, subset = t > 0.6))
  expect_equal(as.data.frame(suggested)$aic[1], expected, tolerance = 1e-6)
})

test_that("explain_fit speaks of odds", {
  expect_match(as.data.frame(explain_fit(linkfit(alive ~ x, plots, binomial)))$meaning[2], "odds")
})

test_that("a report is written whole or not at all, and has its call", {
  fit <- linkfit(count ~ x, plots, poisson)
  path <- tempfile()
  page <- write_report(fit, path, group = "site")
  expect_match(page, "<svg", fixed = TRUE)
  expect_match(page, "write_report(linkfit(formula = count ~ x, data = plots", fixed = TRUE)
  expect_error(write_report(fit, path, group = "sight"), "sight")
  expect_identical(readBin(path, "raw", 1e7), charToRaw(page))
})
