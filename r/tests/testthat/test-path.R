# The numbers are glmnet's, with thresh = 1e-22.

engines <- as.matrix(mtcars[c("wt", "hp", "qsec", "drat")])

test_that("the objective and the standardization are glmnet's", {
  expect_glmnet <- function(expected, ...) {
    call <- match.call(linkfit, sys.call()[-2])
    call[[1]] <- quote(linkfit)
    expect_equal(unname(coef(eval(call))), expected, tolerance = 1e-6)
  }
  expect_glmnet(
    c(24.043993, -2.6686053, -0.018466584, 0.15707936, 1.1043073),
    mpg ~ wt + hp + qsec + drat, mtcars,
    weights = carb, lambda = 1, l1_ratio = 0.5
  )
  expect_glmnet(
    c(-2.9367472, -0.0013597124, 1.0249153, 3.1664675),
    mpg ~ 0 + wt + hp + qsec + drat, mtcars,
    lambda = 1, l1_ratio = 0.5
  )
  expect_glmnet(
    c(-1.9087422, -1, 0, -0.52943526, 3.8039732),
    am ~ wt + hp + qsec + drat, mtcars, binomial,
    lambda = 0.03, bounds = list(. = c(-1, Inf))
  )
  expect_glmnet(
    c(-1.6844446, 0, 0.002598958, -0.028659963, 0.27222962),
    carb ~ wt + hp + qsec + drat, mtcars, poisson,
    exposure = cyl, lambda = 0.1, standardize = FALSE
  )
})

test_that("the lambdas and the folds are glmnet's, for a formula or a matrix", {
  steps <- linkfit_path(mpg ~ wt + hp + qsec + drat, mtcars)$steps
  expect_equal(steps$lambda[1:2], c(5.14698106283144, 4.68973745088373))
  expect_equal(nrow(steps), 58)
  cars <- cbind(mtcars, part = rep(1:4, 8))
  for (fits in list(
    linkfit_path(mpg ~ wt + hp + qsec + drat, cars, lambdas = c(1, 0.3), folds = 4, group = part),
    linkfit_path(engines, cars$mpg, lambdas = c(1, 0.3), folds = 4, group = cars$part)
  )) {
    expect_equal(fits$steps$cv_deviance, c(10.0213843020023, 9.2925300012669), tolerance = 1e-7)
    expect_equal(fits$steps$cv_std_error, c(2.7952217489274, 1.76743542110798), tolerance = 1e-7)
    expect_equal(fits$lambda_1se, 1)
    expect_equal(coef(fits$model), coef(fits)[, 2])
    expect_equal(coef(fits, lambda = 1), coef(fits)[, 1])
  }
})

test_that("a sparse matrix gives what its dense form does", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  x <- Matrix::rsparsematrix(300, 400, 0.05)
  fits <- linkfit_path(x, plots$count, poisson, exposure = plots$t, steps = 5, min_ratio = 0.2)
  dense <- linkfit_path(as.matrix(x), plots$count, poisson, fits$steps$lambda, exposure = plots$t)
  expect_equal(coef(fits), coef(dense), tolerance = 1e-5)
  expect_equal(
    predict(fits, x, fits$steps$lambda[3], exposure = plots$t),
    as.vector(cbind(1, x) %*% coef(fits)[, 3]) + log(plots$t),
    tolerance = 1e-5
  )
})

test_that("the chosen model predicts and saves, and has no tests", {
  fits <- linkfit_path(count ~ x + z + g, plots, poisson, exposure = t, grouped = "g", folds = 3)
  model <- fits$model
  means <- exp(drop(model.matrix(~ x + z + g, plots) %*% coef(model))) * plots$t
  expect_equal(predict(fits, plots, type = "response"), means)
  expect_equal(fitted(model), means)
  expect_equal(coef(update(model)), coef(model))
  file <- tempfile()
  write_model(model, file)
  expect_equal(predict(read_model(file), plots, type = "response"), means)
  expect_false(any(grepl("p-value", capture.output(print(model)))))
  expect_error(anova(model), "penalised", class = "linkfit_input_error")
  expect_error(vcov(model), "penalised")
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(fits), fits)
})

test_that("a matrix's columns are all used, and are found again by name", {
  mixed <- cbind(log(mtcars$wt), hp = mtcars$hp)
  fits <- linkfit_path(mixed, mtcars$mpg, lambdas = 0, offset = mtcars$am)
  least_squares <- lm(mtcars$mpg ~ mixed, offset = mtcars$am)
  expect_equal(coef(fits)[, 1], coef(least_squares), ignore_attr = TRUE)
  expect_equal(predict(fits, offset = mtcars$am + 1), unname(fitted(least_squares)) + 1)

  fits <- linkfit_path(engines, mtcars$mpg, lambdas = 0.1)
  expect_equal(predict(fits, engines[, 4:1]), predict(fits))
  expect_error(predict(fits, engines, s = 3), "Use `lambda`")
  expect_error(predict(fits, newx = engines), "Use `newdata`")
  expect_error(predict(fits, engines, offset = mtcars$am), "fitted with them")
})

test_that("folds say that R computed a term from all the rows", {
  expect_warning(
    linkfit_path(mpg ~ ave(mpg, carb) + wt, mtcars, lambdas = 1, folds = 4),
    "once, from all the rows"
  )
})
