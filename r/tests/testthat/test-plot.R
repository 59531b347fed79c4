kinds <- c(
  "fit",
  "diagnostics",
  "observed",
  "coefficients",
  "effects",
  "rootogram",
  "profile",
  "surface"
)
counts <- linkfit(count ~ x + g, plots, poisson)

on_no_device <- function(code) {
  pdf(NULL)
  on.exit(dev.off())
  code
}

test_that("plot draws every kind, and leaves the device's settings", {
  on_no_device({
    par(mfrow = c(1, 3))
    settings <- c("mfrow", "mar", "oma", "cex", "ps")
    before <- par(settings)
    for (kind in kinds) {
      expect_silent(plot(counts, kind))
    }
    expect_equal(par(settings), before)
  })
})

test_that("autoplot draws every kind", {
  skip_if_not_installed("ggplot2")
  for (kind in kinds) {
    expect_silent(on_no_device(print(ggplot2::autoplot(counts, kind))))
  }
})

test_that("one panel is in the data's coordinates, and its curve is glm's", {
  skip_if_not_installed("ggplot2")
  pair <- both(alive ~ x, binomial, plots)
  figure <- ggplot2::autoplot(pair$ours, "fit")
  curve <- Find(function(layer) inherits(layer$geom, "GeomPath"), figure$layers)$data
  expect_equal(curve$y, unname(predict(pair$glm, curve, type = "response")), tolerance = 1e-6)
})

test_that("each facet has its own ticks", {
  skip_if_not_installed("ggplot2")
  panels <- ggplot2::ggplot_build(ggplot2::autoplot(counts, "effects"))$layout$panel_params
  ticks <- lapply(panels, function(panel) panel$x$get_labels()[!is.na(panel$x$get_breaks())])
  expect_false(anyNA(as.numeric(ticks[[1]])))
  expect_identical(ticks[[2]], levels(plots$g))
})

test_that("curves of a term that only R can evaluate are refused", {
  bend <- function(x) x^2
  fit <- linkfit(count ~ bend(x), plots, poisson)
  expect_error(plot(fit, "fit"), "Only R can evaluate bend")
  expect_error(plot(fit, "effects"), "Only R can evaluate bend")
  expect_silent(on_no_device(plot(fit)))
})
