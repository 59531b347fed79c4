test_that("glm's arguments and families give glm's fit", {
  pairs <- list(
    both(alive ~ x + g * h, data = plots, family = binomial),
    both(hits / n ~ x, weights = n, data = gaps, family = binomial(link = "probit")),
    both(cbind(hits, n - hits) ~ ., data = plots[c("hits", "n", "x", "g")], family = "binomial"),
    both(count ~ x + g, offset = log(t), data = plots, family = poisson()),
    both(
      count ~ poly(x, 2) + offset(log(t)),
      data = plots,
      family = quasipoisson,
      subset = z > 1.5
    ),
    both(size ~ splines::ns(z, 3), data = plots, family = Gamma("log"), subset = -(1:10)),
    both(size ~ x, data = plots, family = quasi("log", "mu^2"), subset = c(1:200, 1:50)),
    both(size ~ I(h == "a") + log(z), data = plots),
    both(plots$size ~ plots$x),
    both(factor(alive) ~ (x > 0) + 0, data = plots, family = binomial)
  )
  for (pair in pairs) {
    expect_same(pair, coefficient_table)
    expect_same(pair, vcov)
    expect_same(pair, deviance)
    expect_same(pair, nobs)
  }
})

test_that("the family may come second, as in glm", {
  fit <- linkfit(alive ~ x, binomial, plots)
  expect_equal(coef(fit), coef(glm(alive ~ x, binomial, plots)), tolerance = 1e-6)
  expect_equal(
    coef(update(fit, data = plots[1:99, ])),
    coef(linkfit(alive ~ x, plots[1:99, ], binomial))
  )
})

test_that("R evaluates what the core can't, in new data too", {
  bend <- function(v) v / (1 + abs(v))
  log <- function(v) v^2
  degree <- 2
  dated <- transform(plots, day = as.Date("2020-01-01") + site)
  dated$both <- cbind(first = plots$x, second = plots$z)
  for (formula in c(
    size ~ bend(x) * g,
    size ~ log(z),
    size ~ poly(x, degree),
    size ~ poly(x, z, degree = 2):h,
    bend(size) ~ x + offset(cospi(z)),
    size ~ interaction(g, h),
    size ~ both + day
  )) {
    pair <- both(formula, data = dated)
    expect_same(pair, coef)
    expect_same(pair, predict, dated[5:9, ])
  }
})

test_that("factors keep R's order and contrasts", {
  summed <- plots
  contrasts(summed$g) <- contr.sum(3)
  pairs <- list(
    both(size ~ rank * x, data = plots),
    both(size ~ rank + h, data = plots, subset = g != "mid"),
    both(size ~ 0 + rank + rank:x, data = plots),
    both(size ~ g * h, data = summed),
    both(
      size ~ g + factor(n),
      data = plots,
      contrasts = list(g = "contr.helmert", "factor(n)" = contr.SAS)
    ),
    both(size ~ C(g, sum), data = plots)
  )
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  pairs <- c(pairs, list(both(size ~ g * h + (x > 0), data = plots)))
  options(old)
  for (pair in pairs) {
    expect_same(pair, coefficient_table)
    expect_same(pair, function(model) suppressWarnings(predict(model, plots[plots$g != "mid", ])))
  }
})

test_that("the families that glm lacks are there", {
  skip_if_not_installed("MASS")
  skip_if_not_installed("survival")
  ours <- linkfit.nb(spread ~ x + g, plots)
  theirs <- MASS::glm.nb(spread ~ x + g, plots)
  expect_equal(c(coef(ours), ours$theta), c(coef(theirs), theirs$theta), tolerance = 1e-5)
  times <- survival::Surv(plots$size, plots$alive)
  expect_equal(
    coef(linkfit(times ~ x, plots, "weibull")),
    coef(survival::survreg(times ~ x, plots)),
    tolerance = 1e-6
  )
  ours <- linkfit(rank ~ x, plots, "ordinal")
  theirs <- MASS::polr(rank ~ x, plots, control = list(reltol = 1e-14))
  expect_equal(coef(ours), c(coef(theirs), theirs$zeta), tolerance = 1e-5)
  expect_equal(
    predict(ours, plots[1:3, ], "response"),
    predict(theirs, plots[1:3, ], "probs"),
    tolerance = 1e-5
  )
  hurdle <- linkfit(count ~ x, plots, poisson, hurdle = ~ sqrt(z), exposure = t)
  expect_equal(
    unname(coef(hurdle)[3:4]),
    unname(coef(glm(count > 0 ~ sqrt(z), binomial, plots))),
    tolerance = 1e-6
  )
})

test_that("errors and warnings are conditions that name their cause", {
  expect_error(linkfit(size ~ sitte, plots), "Did you mean 'site'", class = "linkfit_input_error")
  expect_error(linkfit(size ~ x + (0 | site), plots), "andom", class = "linkfit_input_error")
  expect_error(linkfit(size ~ x, plots, famly = "gamma"), "Did you mean 'family'")
  expect_error(linkfit(size ~ x, gaps, na.action = na.fail), "missing value")
  expect_error(predict(linkfit(size ~ x, plots), data.frame(X = 1)), "no column 'x'")
  expect_error(linkfit(size ~ 0 + x, plots, Gamma("identity")), class = "linkfit_fit_error")
  expect_warning(fit <- linkfit(x > 0 ~ x, plots, binomial), "`firth`", class = "linkfit_warning")
  expect_identical(coef(fit)[["x"]], Inf)
})

test_that("a fit survives saveRDS, and its model a file", {
  bend <- function(v) sqrt(v)
  fit <- linkfit(count ~ bend(z) + rank + h, plots, poisson, offset = log(t))
  path <- tempfile()
  saveRDS(fit, path)
  expect_identical(predict(readRDS(path), plots), predict(fit, plots))
  expect_identical(anova(readRDS(path)), anova(fit))
  write_model(fit, path)
  loaded <- read_model(path)
  expect_identical(coef(loaded), coef(fit))
  expect_error(predict(loaded, plots), "bend(z) was computed in R", fixed = TRUE)
  plots[["bend(z)"]] <- sqrt(plots$z)
  expect_identical(predict(loaded, plots), predict(fit, plots))
  expect_error(anova(loaded), "no data")
})

test_that("R's codes of factors, and its NA, mean what they do to glm", {
  expect_same(both(as.numeric(factor(h)) - 1 ~ log(as.integer(g)), binomial, plots), coef)
  expect_same(both(as.numeric(g) ~ pmax(x, 0, na.rm = TRUE) + I(x^0 * t), data = gaps), fitted)
  kept <- transform(plots, g = addNA(replace(g, 1:9, NA)))
  expect_same(both(size ~ factor(g), data = kept), coef)
  expect_same(both(size ~ g, data = kept), fitted)
})

test_that("a factor that loses a level loses its contrasts, and an aliased column can be refused", {
  contrasts(plots$g) <- contr.sum(3)
  expect_warning(linkfit(size ~ g, plots, subset = g != "low"), "contrasts are dropped")
  expect_same(suppressWarnings(both(size ~ g, data = plots, subset = g != "low")), coef)
  expect_error(linkfit(size ~ x + I(2 * x), plots, singular.ok = FALSE), "singular.ok")
})

test_that("what R evaluates for a new row does not depend on the other new rows", {
  plots$day <- as.Date("2020-01-01") + plots$site
  for (formula in c(
    size ~ I(day - min(day)),
    size ~ as.numeric(factor(h)),
    size ~ I(as.numeric(rank) - mean(as.numeric(rank)))
  )) {
    expected <- fitted(lm(formula, plots))[7]
    expect_equal(predict(linkfit(formula, plots), droplevels(plots[7, ])), expected)
  }
  dose <- plots$x
  apart <- linkfit(plots$size ~ I(dose / IQR(dose)))
  expect_equal(predict(apart, data.frame(dose = dose[1:2])), fitted(apart)[1:2])
})

test_that("levels that are made in a formula are R's", {
  plots$wide <- factor(plots$g, c("low", "mid", "none", "high"))
  expect_same(both(size ~ as.numeric(as.factor(wide)), data = plots), coef)
  expect_same(both(size ~ factor(ifelse(x > 0, "10", "9"), labels = 1:2), data = plots), coef)
})
