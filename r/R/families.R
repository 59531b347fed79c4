# Between R's family objects and the core's names.

core_families <- c(
  gaussian = "gaussian",
  binomial = "binomial",
  poisson = "poisson",
  Gamma = "gamma",
  inverse.gaussian = "inverse-gaussian",
  quasibinomial = "quasibinomial",
  quasipoisson = "quasipoisson"
)

families_by_variance <- c(
  constant = "gaussian",
  "mu(1-mu)" = "quasibinomial",
  mu = "quasipoisson",
  "mu^2" = "gamma",
  "mu^3" = "inverse-gaussian"
)

core_links <- c(
  "1/mu^2" = "inverse-squared",
  "mu^0" = "log",
  "mu^1" = "identity",
  "mu^-1" = "inverse",
  "mu^0.5" = "sqrt"
)

translated <- function(name, dictionary) {
  if (name %in% names(dictionary)) dictionary[[name]] else name
}

# The core's `family`, `link` and `power`, from an object, a function that makes one, or a name.
family_arguments <- function(family, link) {
  if (is.function(family)) {
    family <- if (identical(family, gamma)) "gamma" else family()
  }
  if (!is.null(link)) {
    link <- translated(link, core_links)
  }
  if (is.character(family) && length(family) == 1) {
    return(list(family = translated(family, core_families), link = link))
  }
  if (!inherits(family, "family")) {
    abort('`family` takes an object such as binomial(link = "probit"), or a name such as "negbin".')
  }
  if (is.null(link)) {
    link <- translated(family$link, core_links)
  }
  name <- family$family
  if (name == "Tweedie") {
    return(list(family = "tweedie", link = link, power = log2(family$variance(2))))
  }
  if (startsWith(name, "Negative Binomial")) {
    abort('linkfit estimates theta, and cannot hold it. Use family = "negbin".')
  }
  name <- if (name == "quasi") translated(family$varfun, families_by_variance) else name
  list(family = translated(name, core_families), link = link)
}

# R's own object where it has one. Any other has the link's functions, where R has those.
family_object <- function(name, link) {
  if (link == "inverse-squared") {
    link <- "1/mu^2"
  }
  functions <- if (link != "loglog") make.link(link)
  if (name %in% core_families && !is.null(functions)) {
    return(get(names(core_families)[core_families == name], asNamespace("stats"))(functions))
  }
  structure(c(list(family = name, link = link), functions[1:3]), class = "family")
}

made_families <- new.env()

# Making an object costs as much as a small fit, so each is made once.
family_of_fit <- function(fit, arguments) {
  key <- paste("of", arguments$family, arguments$link)
  if (is.null(made_families[[key]])) {
    values <- summary_of(fit)$values
    made_families[[key]] <- family_object(values$family, values$link)
  }
  made_families[[key]]
}
