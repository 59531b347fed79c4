# Every question of every kind of model gives an answer, or says why it has none.

ponds <- within(plots, {
  share <- size / (1 + size)
  cost <- size * (spread > 0)
  grade <- cut(size, quantile(size, 0:3 / 3), c("low", "mid", "high"), include.lowest = TRUE)
})

questions <- list(
  print = function(fit) capture.output(print(fit)),
  vcov = vcov,
  predict = function(fit) predict(fit, ponds[1:3, ], "response"),
  fitted = fitted,
  simulate = simulate,
  residuals = function(fit) residuals(fit, "quantile"),
  anova = anova,
  drop1 = drop1,
  confint = confint,
  means = function(fit) effects(fit, "g", pairs = TRUE),
  slopes = function(fit) effects(fit, slopes = TRUE),
  permute = function(fit) permute_terms(fit, 39),
  select = select_terms,
  validate = function(fit) validate_fit(fit, 3),
  surface = likelihood_surface,
  check = check_fit,
  explain = explain_fit,
  report = write_report,
  compare = function(fit) compare_models(list(fit, fit)),
  sql = function(fit) model_sql(fit, "duckdb"),
  update = function(fit) update(fit, . ~ . - g),
  matrix = model.matrix
)

refused_by <- function(fit) {
  is_refused <- function(question) {
    tryCatch(
      length(suppressWarnings(question(fit))) == 0 && stop("The answer is empty."),
      linkfit_input_error = function(error) TRUE
    )
  }
  names(Filter(is_refused, questions))
}

test_that("each question is answered or refused", {
  expect_refused <- function(fit, ...) expect_identical(refused_by(fit), c(character(), ...))
  expect_refused(linkfit(size ~ x + g, ponds, dispersion = ~x))
  expect_refused(linkfit(size ~ x + g, ponds, gamma, link = "log", weights = n))
  expect_refused(linkfit(cbind(hits, n - hits) ~ x + g, ponds, binomial))
  expect_refused(linkfit(alive ~ x + g, ponds, binomial, firth = TRUE), "select", "compare")
  expect_refused(linkfit(count ~ x + g, ponds, poisson, cluster = site), "permute", "select")
  expect_refused(
    linkfit(spread ~ x + g, ponds, quasipoisson),
    "simulate", "select", "surface", "compare"
  )
  expect_refused(linkfit(spread ~ x + g, ponds, "negbin", exposure = t))
  expect_refused(linkfit(spread ~ x + g, ponds, poisson, zero_inflated = ~x))
  expect_refused(linkfit(cost ~ x + g, ponds, "lognormal", hurdle = ~z))
  expect_refused(linkfit(cost ~ x + g, ponds, "tweedie"))
  expect_refused(linkfit(share ~ x + g, ponds, "beta"))
  expect_refused(linkfit(Surv(size, alive) ~ x + g, ponds, "weibull"))
  expect_refused(linkfit(grade ~ x + g, ponds, "multinomial"))
  expect_refused(linkfit(grade ~ x + g, ponds, "ordinal"))
  expect_refused(linkfit(size ~ x + g + (1 | n), ponds), "permute", "select")
  expect_refused(linkfit(spread ~ x + g + (1 | site), ponds, poisson), "permute", "select")
  expect_refused(linkfit(size ~ x + g | site, ponds, Gamma("log")))
})
