# Other packages' arguments and terms. Swallowed by `...`, or taken for a variable, each would give
# an answer to another question than was asked.

own_dispersion <- "Fit a family that estimates it, such as quasipoisson, or fit with `vcov`."

# The remedy for each argument that a method cannot take.
foreign_to_methods <- c(
  dispersion = own_dispersion,
  scale = own_dispersion,
  error.estimate = own_dispersion,
  cluster = "Give it to linkfit() or update().",
  vcov = "Give it to linkfit() or update().",
  REML = "Give `ml` to linkfit() or update().",
  p = "Use `quantiles`.",
  s = "Use `lambda`.",
  newx = "Use `newdata`.",
  newoffset = "Use `offset`.",
  use.u = 'Use groups = "own".',
  level = "Use predict() with `groups`.",
  random.only = "Use ranef().",
  newparams = "Leave it out.",
  scaled = "Divide by sigma().",
  fixed.only = "Use terms().",
  model = "Take that part's coefficients by their names."
)

# NULL and FALSE ask for nothing.
refuse_foreign <- function(...) {
  for (i in which(...names() %in% names(foreign_to_methods))) {
    name <- ...names()[i]
    if (!is.null(...elt(i)) && !isFALSE(...elt(i))) {
      abort(sprintf("`%s` can't be set after the fit.", name), foreign_to_methods[[name]])
    }
  }
}

# The names here of the arguments of other fitting functions.
foreign_to_fits <- c(
  ziformula = "zero_inflated",
  dispformula = "dispersion",
  REML = "ml",
  nAGQ = "quadrature",
  dist = "family"
)

refuse_foreign_to_fit <- function(others) {
  for (name in intersect(names(others), names(foreign_to_fits))) {
    abort(sprintf("linkfit() has no `%s`. Use `%s`.", name, foreign_to_fits[[name]]))
  }
  # To polr() and lme(), `method` chooses the model.
  method <- others[["method"]]
  if (is.character(method) && !method[1] %in% c("glm.fit", "glm.fit2", "logistic", "REML")) {
    abort(sprintf('method = "%s" would have no effect. Use `link`, `ml` or `firth`.', method[1]))
  }
}

survival_terms <- c(cluster = "`cluster`", strata = "`dispersion`", frailty = "a term (1 | group)")

refuse_survival_terms <- function(terms) {
  for (name in intersect(without(all.names(terms), all.vars(terms)), names(survival_terms))) {
    abort(sprintf("%s() would be a plain predictor here. Use %s.", name, survival_terms[[name]]))
  }
}
