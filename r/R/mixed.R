# Random effects, under nlme's generics, which lme4 and glmmTMB share.

is_mixed <- function(object) !is.null(summary_of(object)$tables$random_effects)

refuse_mixed <- function(object, what, remedy) {
  if (is_mixed(object)) {
    abort(what, "can't allow for this model's random effects.", remedy)
  }
}

# The core's `groups`, from ours or from lme4's `re.form` among the `others`. What that means by
# "without the groups' effects" is `unconditional`.
chosen_groups <- function(groups, others, unconditional) {
  if (!"re.form" %in% names(others)) {
    if (!is.null(groups) && !isTRUE(groups %in% c("own", "new", "none"))) {
      abort('`groups` takes "own", "new" or "none". Give one of those.')
    }
    return(groups)
  }
  form <- others[["re.form"]]
  if (!is.null(groups) || !text_of(form) %in% c("NULL", "NA", "~0")) {
    abort("`re.form` takes NULL, NA or ~0, and stands for `groups`. Give only `groups`.")
  }
  if (is.null(form)) "own" else unconditional
}

fixef.linkfit <- function(object, ...) object$coefficients

in_order <- function(values) factor(values, unique(values))

# As the coefficients of those parts are named.
with_part <- function(part, terms) {
  sprintf("%s%s", ifelse(part == "main", "", paste0(part, "_")), terms)
}

ranef.linkfit <- function(object, ...) {
  rows <- ask(object, "group_effects", columns = list())$tables$group_effects
  if (is.null(rows$term)) {
    return(split(setNames(rows$estimate, rows$level), in_order(rows$group)))
  }
  keys <- if (is_posterior(object)) c("mean", "sd") else c("estimate", "std_error")
  of_group <- function(own) {
    terms <- in_order(with_part(own$part, own$term))
    wide <- function(key) {
      levels <- make.unique(split(own$level, terms)[[1]])
      data.frame(split(own[[key]], terms), row.names = levels, check.names = FALSE)
    }
    structure(wide(keys[1]), std_error = wide(keys[2]))
  }
  structure(lapply(split(rows, in_order(rows$group)), of_group), class = "linkfit_ranef")
}

print.linkfit_ranef <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}

as.data.frame.linkfit_ranef <- function(x, row.names, optional, ...) {
  of_group <- function(group, own) {
    data.frame(
      grpvar = group,
      term = in_order(rep(names(own), each = nrow(own))),
      grp = in_order(rownames(own)),
      condval = unlist(own, use.names = FALSE),
      condsd = unlist(attr(own, "std_error"), use.names = FALSE)
    )
  }
  do.call(rbind, unname(Map(of_group, names(x), x)))
}

# The summary's tables of `kind` for all the model's parts, as one.
random_table <- function(tables, kind) {
  of_part <- function(part) {
    rows <- tables[[with_part(part, kind)]]
    for (key in grep("^term", names(rows))) {
      rows[[key]] <- with_part(part, rows[[key]])
    }
    rows
  }
  do.call(rbind, lapply(c("main", "dispersion", "zero"), of_part))
}

VarCorr.linkfit <- function(x, sigma = 1, ...) { # nolint: object_name_linter.
  if (!is_mixed(x)) {
    abort("The model has no random effects. Add one to the formula, as in + (1 | group).")
  }
  found <- summary_of(x)
  spreads <- random_table(found$tables, "random_effects")
  pairs <- random_table(found$tables, "random_correlations")
  of_group <- function(own) {
    stddev <- setNames(own$std_dev, own$term)
    correlation <- `dimnames<-`(diag(nrow(own)), list(own$term, own$term))
    tied <- pairs[pairs$group == own$group[1], ]
    correlation[cbind(c(tied$term1, tied$term2), c(tied$term2, tied$term1))] <- tied$correlation
    scales <- outer(stddev, stddev)
    # An effect that doesn't vary has no correlation.
    covariance <- ifelse(scales == 0, 0, scales * correlation)
    structure(covariance, stddev = stddev, correlation = correlation)
  }
  structure(
    lapply(split(spreads, in_order(spreads$group)), of_group),
    sc = found$values[["sigma"]],
    pairs = pairs,
    class = "linkfit_varcorr"
  )
}

as.data.frame.linkfit_varcorr <- function(x, row.names, optional, ...) {
  of_group <- function(group, own) {
    tied <- attr(x, "pairs")[attr(x, "pairs")$group == group, ]
    data.frame(
      grp = group,
      var1 = c(rownames(own), tied$term1),
      var2 = c(rep(NA_character_, nrow(own)), tied$term2),
      vcov = c(unname(diag(own)), own[cbind(tied$term1, tied$term2)]),
      sdcor = c(unname(attr(own, "stddev")), tied$correlation)
    )
  }
  rows <- do.call(rbind, unname(Map(of_group, names(x), x)))
  sigma <- attr(x, "sc")
  if (is.null(sigma)) rows else rbind(rows, list("Residual", NA, NA, sigma^2, sigma))
}

print.linkfit_varcorr <- function(x, digits = 5, ...) {
  rows <- setNames(as.data.frame(x), c("Group", "Term", "With", "Variance", "Std. dev."))
  show <- function(table) print(table, digits = digits, row.names = FALSE, right = FALSE)
  tied <- !is.na(rows$With)
  rows$Term[is.na(rows$Term)] <- ""
  show(rows[!tied, -3])
  if (any(tied)) {
    cat("\n")
    show(setNames(rows[tied, ], c(names(rows)[1:3], "Covariance", "Correlation")))
  }
  invisible(x)
}
