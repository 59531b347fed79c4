test_that("each group has glm's fit to its own rows", {
  many <- linkfit_many(alive ~ poly(z, 2) + h, plots, binomial, by = g, weights = 2 * n)
  expect_equal(names(many), levels(plots$g))
  for (level in names(many)) {
    own <- glm(alive ~ poly(z, 2) + h, binomial, plots[plots$g == level, ], weights = 2 * n)
    expect_equal(coef(many)[level, ], coef(own), tolerance = 1e-6)
    expect_equal(fitted(many[[level]]), fitted(own), tolerance = 1e-6)
    expect_equal(predict(many[[level]], plots[1:3, ]), predict(own, plots[1:3, ]), tolerance = 1e-6)
    expect_equal(deviance(update(many[[level]], ~h)), deviance(update(own, ~h)), tolerance = 1e-6)
  }
  expect_output(print(many), "3, one for each group")
  expect_equal(coef(unserialize(serialize(many, NULL))[[3]]), coef(own), tolerance = 1e-6)
})

test_that("the groups of any kind of column are its levels, and a saved result still prints", {
  keys <- rep_len(c(10, 2, NA, 0.5), nrow(plots))
  days <- as.Date("2020-01-01") + 2 * keys
  for (key in list(keys, as.character(keys), keys > 1, days, addNA(keys), factor(keys, 10:0))) {
    plots$key <- key
    many <- linkfit_many(size ~ 1, plots, by = key)
    expect_equal(coef(many)[, 1], c(tapply(plots$size, factor(key), mean)))
  }
  saved <- unserialize(serialize(many, NULL))
  expect_match(format(summary(saved), "html"), "<table")
  expect_identical(format(summary(saved)), format(summary(many)))
})

test_that("a subset, gaps and a dot are those of each group", {
  some <- gaps[c("size", "x", "z", "h")]
  many <- linkfit_many(size ~ ., some, by = "h", subset = z > 1.5)
  own <- glm(size ~ x + z, gaussian, some[some$h == "a", ], subset = z > 1.5)
  expect_equal(coef(many)["a", ], coef(own))
  expect_equal(residuals(many[["a"]]), residuals(own))
})

test_that("each response has glm's fit, also with terms that R evaluates", {
  bend <- function(x) pmax(x - mean(x), 0)
  many <- linkfit_many(~ bend(x) + rank, plots, quasipoisson, responses = c("hits", "c*t"))
  own <- lapply(names(many), function(y) {
    glm(reformulate("bend(x) + rank", y), quasipoisson, plots, epsilon = 1e-14)
  })
  expect_equal(unname(coef(many)), unname(t(sapply(own, coef))), tolerance = 1e-6)
  expect_equal(lapply(unname(as.list(many)), fitted), lapply(own, fitted), tolerance = 1e-6)

  skip_if_not_installed("broom")
  slopes <- subset(broom::tidy(many), term == "bend(x)")
  p <- sapply(own, function(fit) coefficient_table(fit)[2, 4])
  expect_equal(log(slopes$p.adjusted), log(p.adjust(p, "BH")), tolerance = 1e-5)
  expect_equal(broom::glance(many)$deviance, sapply(own, deviance), tolerance = 1e-6)
})

test_that("the terms of further formulas are named as on a fit", {
  many <- suppressWarnings(linkfit_many(count ~ x, plots, poisson, by = h, hurdle = ~z))
  zero <- glm(count > 0 ~ z, binomial, plots[plots$h == "a", ])
  expect_equal(coef(many)["a", "zero_z"], coef(zero)[["z"]], tolerance = 1e-6)
  for (formula in list(g ~ x, rank ~ x)) {
    family <- if (formula[[2]] == "g") "multinomial" else "ordinal"
    many <- linkfit_many(formula, plots, family, by = h)
    expect_equal(coef(many)["a", ], coef(many[["a"]]))
  }
})

test_that("a member that fails keeps its error", {
  plots$count[plots$h == "b"] <- -1
  expect_warning(many <- linkfit_many(count ~ x, plots, poisson, by = h), "no fit")
  expect_named(many$errors, "b")
  expect_true(all(is.na(coef(many)["b", ])))
  expect_error(many[["b"]], "no fit for b")
  expect_error(many[["c"]], "no member")
})

test_that("what would be wrong within a group is refused", {
  centred <- function(x) x - mean(x)
  expect_error(linkfit_many(size ~ centred(x), plots, by = h), "Only R can evaluate centred")
  short <- plots[plots$h == "a" | plots$g != "low", ]
  expect_error(linkfit_many(size ~ rank, short, by = h), "b lacks a level of rank")
  expect_error(linkfit_many(size ~ x, plots), "exactly one")
  expect_error(linkfit_many(size ~ x, plots, responses = "count"), "no response")
})
