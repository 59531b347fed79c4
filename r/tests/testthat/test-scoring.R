test_that("each fold is predicted as glm() would from the others", {
  formula <- mpg ~ splines::ns(wt, df = 3) + scale(hp)
  result <- validate_fit(linkfit(formula, mtcars, Gamma("log")), 4, predictions = TRUE)
  rows <- result$tables$rows
  for (held in split(rows$row, rows$fold)) {
    alone <- glm(formula, Gamma("log"), mtcars[-held, ], epsilon = 1e-14)
    expected <- unname(predict(alone, mtcars[held, ], "response"))
    expect_equal(rows$fit[held], expected, tolerance = 1e-6)
  }
  expect_equal(result$values$deviance, mean(Gamma()$dev.resids(mtcars$mpg, rows$fit, 1)))
  expect_equal(as.data.frame(result)$measure, c("deviance", "log_loss", "mse", "gini"))
})

test_that("folds follow a group, and terms that R has learnt are refused", {
  fit <- linkfit(mpg ~ wt, mtcars)
  expect_equal(sort(validate_fit(fit, group = "cyl")$tables$by_fold$nobs), c(7, 11, 14))
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(fit, "lift", group = "cyl", folds = 2), fit)
  degree <- 2
  expect_error(validate_fit(linkfit(mpg ~ poly(wt, degree), mtcars)), "held-out ones too")
  expect_named(validate_fit(linkfit(mpg ~ rank(wt), mtcars))$notes, "computed_once")
})

test_that("rare levels are pooled, and an unseen one needs a policy", {
  fit <- linkfit(mpg ~ pool(carb, min = 5), mtcars)
  expect_equal(nrow(model.frame(fit)), 32)
  new <- data.frame(carb = 7)
  expect_error(predict(fit, new), "`unseen`")
  expect_warning(found <- predict(fit, new, unseen = "pooled"), "pooled level")
  expect_equal(unname(found), mean(mtcars$mpg[mtcars$carb %in% c(3, 6, 8)]))
})

test_that("a model is written as SQL, unless only R can compute it", {
  expect_match(model_sql(linkfit(breaks ~ tension, warpbreaks), "duckdb"), "WHEN 'M' THEN")
  expect_error(model_sql(linkfit(mpg ~ rank(wt), mtcars), "duckdb"), "computed in R")
})
