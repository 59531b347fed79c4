# The numbers are those of lme4 with lmerTest and emmeans, and for the hurdle, of glmmTMB.

jaws <- as.data.frame(nlme::Orthodont)[-c(2, 7, 8, 50, 71), ]
growth <- linkfit(distance ~ age + Sex + (age | Subject), jaws)
boy <- data.frame(age = 9, Sex = "Male")

expect_near <- function(actual, expected, tolerance = 2e-4) {
  ratios <- as.vector(unlist(actual)) / expected
  expect_equal(ratios, rep(1, length(expected)), tolerance = tolerance)
}

test_that("a linear mixed model has lmerTest's estimates and tests", {
  table <- coef(summary(growth))
  expect_near(fixef(growth), c(17.7204709, 0.6565868, -2.2471058))
  expect_near(table[, "Std. Error"], c(0.94401568, 0.07542644, 0.78142098))
  expect_near(table[, "df"], c(28.09391, 24.99221, 24.89419))
  expect_near(c(sigma(growth), logLik(growth)), c(1.2668121, -208.2841))
  expect_equal(attr(logLik(growth), "df"), 7)
  expect_near(anova(growth, type = 2)[c("Den Df", "F")], c(24.992, 24.894, 75.7769, 8.2695))
  expect_near(hatvalues(growth)[1:2], c(0.5458643, 0.3076168))
  expect_near(residuals(growth)[1:2], c(0.3209025, 0.2713482))
})

test_that("the variances and the groups' effects are lme4's", {
  spreads <- as.data.frame(VarCorr(growth))
  expect_equal(spreads$grp, c("Subject", "Subject", "Subject", "Residual"))
  expect_equal(spreads$var2, c(NA, NA, "age", NA))
  expect_near(spreads$vcov, c(10.80972545, 0.06849667, -0.70585804, 1.60481302))
  expect_near(spreads$sdcor, c(3.2878147, 0.2617187, -0.8203049, 1.2668121))
  expect_output(print(VarCorr(growth)), "Correlation")
  expect_near(nlme::ranef(growth)$Subject["M01", ], c(1.8595180, 0.1058018))
  expect_near(subset(as.data.frame(ranef(growth)), grp == "M01")$condsd, c(2.2799931, 0.1942913))
  expect_error(VarCorr(linkfit(distance ~ age, jaws)), "no random effects")
})

test_that("likelihoods are compared after maximising them", {
  smaller <- update(growth, ~ . - Sex)
  expect_near(anova(smaller, growth)$LRT[2], 6.626)
  expect_near(drop1(growth)$AIC, c(428.41, 463.31, 433.03))
  expect_near(add1(smaller, ~ . + Sex)$AIC, c(433.03, 428.41))
  limits <- confint(linkfit(distance ~ age + (1 | Subject), jaws, ml = TRUE))
  expect_near(limits["sd(1 | Subject)", ], c(1.5928714, 2.915732))
  expect_near(limits["sigma", ], c(1.2254912, 1.685359))
})

test_that("other families and parts take random effects", {
  skip_if_not_installed("MASS")
  fit <- linkfit(y ~ trt + I(week > 2) + (1 | ID), MASS::bacteria, binomial, quadrature = 15)
  expect_near(coef(fit), c(3.5790477, -1.3689498, -0.7890929, -1.6268664))
  expect_near(c(as.data.frame(VarCorr(fit))$sdcor, logLik(fit)), c(1.3043, -95.89706))
  seizures <- within(MASS::epil, y[31] <- 23) # versions of MASS differ in this count
  fit <- linkfit(y ~ trt + (1 | subject), seizures, poisson, hurdle = ~ (1 | subject))
  expect_near(attr(VarCorr(fit)$subject, "stddev"), c(0.85994, 2.231))
  expect_named(ranef(fit)$subject, c("(Intercept)", "zero_(Intercept)"))
})

test_that("only a row's own groups need their column", {
  expect_near(predict(growth, cbind(boy, Subject = "M01")), 26.44149)
  expect_error(predict(growth, boy), "no column 'Subject'")
  expect_near(predict(growth, boy, groups = "none", se.fit = TRUE)[1:2], c(23.62975, 0.5147215))
  expect_equal(predict(growth, boy, re.form = NA), predict(growth, boy, groups = "none"))
  between <- 10.80972545 + 81 * 0.06849667 - 18 * 0.70585804
  expect_near(predict(growth, boy, groups = "new", se.fit = TRUE)$se.fit^2, between + 0.5147215^2)
  spread <- function(...) var(simulate(growth, 1, 1, boy[rep(1, 5000), ], ...)$sim_1)
  expect_near(spread(re.form = NA), between + 1.60481302, 0.07)
  expect_near(spread(groups = "none"), 1.60481302, 0.07)
  expect_error(predict(growth, boy, re.form = ~ (1 | Subject)), "re.form")
})

test_that("R evaluates what the core can't on both sides of a bar", {
  same <- function(x) x
  who <- jaws$Subject
  fit <- linkfit(distance ~ age + Sex + (same(age) | same(who)), jaws)
  expect_near(logLik(fit), -208.2841)
  expect_near(predict(fit, cbind(boy, who = "M01")), 26.44149)
  expect_near(predict(fit, boy, groups = "none"), 23.62975)
  expect_named(model.frame(growth), names(jaws)[c(1, 2, 4, 3)])
  expect_equal(labels(terms(linkfit(distance ~ . + (1 | Subject), jaws))), c("age", "Sex"))
  expect_equal(model.matrix(growth), model.matrix(~ age + Sex, jaws), ignore_attr = "contrasts")
  # So many ordered levels have no polynomial contrasts, and groups need none.
  pair <- ordered(rank(plots$x) %/% 2)
  expect_equal(nobs(linkfit(eta ~ (1 | pair), plots)), 300)
})

test_that("a mixed fit survives being saved", {
  path <- tempfile()
  write_model(growth, path)
  for (fit in list(unserialize(serialize(growth, NULL)), read_model(path))) {
    expect_near(predict(fit, cbind(boy, Subject = "M01")), 26.44149)
    expect_near(ranef(fit)$Subject["M01", ], c(1.8595180, 0.1058018))
  }
  pdf(NULL)
  expect_silent(plot(growth, "groups"))
  dev.off()
})

test_that("other packages allow for the groups, or stop", {
  for (package in c("broom", "car", "emmeans", "lmtest", "sandwich")) skip_if_not_installed(package)
  means <- summary(emmeans::emmeans(growth, ~Sex, at = list(age = 9)))
  expect_near(means[2:4], c(23.62975, 21.38265, 0.5147215, 0.6134109, 25.74167, 25.66880))
  expect_near(broom::tidy(growth)$df, c(28.09391, 24.99221, 24.89419))
  expect_near(broom::tidy(growth, effects = "ran_pars")$estimate[3], -0.8203049)
  expect_near(broom::augment(growth, newdata = boy, re.form = NA)$.fitted, 23.62975)
  expect_near(car::Anova(growth, test.statistic = "F")[["F value"]], c(75.7769, 8.2695))
  expect_near(lmtest::coeftest(growth)[3, 4], 8.143572e-03)
  expect_near(lmtest::coefci(growth)[1, 2], 17.7204709 + qt(0.975, 28.09391) * 0.94401568)

  expect_error(step(growth), "random effects")
  expect_error(sandwich::vcovHC(growth), "random effects")
  expect_error(car::linearHypothesis(growth, "age = 0", test = "F"), "random effects")
  expect_error(lmtest::waldtest(growth, "Sex", test = "F"), "random effects")
  expect_error(lmtest::lrtest(growth, "Sex"), "REML")
})
