# Expected values are those of R's own functions on the same data.

set.seed(1)
plots <- data.frame(
  x = rnorm(300),
  z = runif(300, 1, 3),
  t = runif(300, 0.5, 2),
  n = sample(3:9, 300, TRUE),
  g = factor(sample(c("low", "mid", "high"), 300, TRUE), c("low", "mid", "high")),
  h = sample(c("b", "a"), 300, TRUE),
  site = rep(1:50, 6),
  row.names = paste0("plot", 1:300)
)
plots <- within(plots, {
  eta <- 0.5 * x + 0.3 * as.integer(g) - 0.4 * z + 0.3 * (h == "a")
  count <- rpois(300, t * exp(eta))
  spread <- rnbinom(300, mu = 3 * exp(eta), size = 2)
  hits <- rbinom(300, n, plogis(eta))
  alive <- rbinom(300, 1, plogis(eta))
  size <- rgamma(300, 4, 4 / exp(eta))
  rank <- ordered(g)
})
gaps <- within(plots, {
  x[c(3, 50)] <- NA
  n[7] <- NA
})

# The same call, of linkfit and of a converged glm.
both <- function(...) {
  call <- match.call(glm, sys.call())
  call[[1]] <- quote(linkfit)
  ours <- eval.parent(call)
  call[[1]] <- quote(glm)
  call$control <- quote(list(epsilon = 1e-14, maxit = 100))
  list(ours = ours, glm = eval.parent(call))
}

expect_same <- function(pair, question, ..., tolerance = 1e-6, ignore_attr = FALSE) {
  testthat::expect_equal(
    question(pair$ours, ...),
    question(pair$glm, ...),
    tolerance = tolerance,
    ignore_attr = ignore_attr
  )
}

coefficient_table <- function(model) coef(summary(model))
