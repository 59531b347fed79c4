# One model for each group of rows, or for each of many responses.

linkfit_many <- function(
  formula,
  data,
  family = NULL,
  by = NULL,
  responses = NULL,
  ...,
  weights = NULL,
  subset = NULL,
  na.action = getOption("na.action"),
  offset = NULL,
  contrasts = NULL,
  link = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  zero_inflated = NULL,
  hurdle = NULL,
  dispersion = NULL,
  power = NULL,
  cluster = NULL,
  threads = 0L
) {
  call <- match.call()
  if (!is.data.frame(data)) {
    abort("`data` takes a data frame, and comes second. Put the variables in one.")
  }
  data <- as.data.frame(data)
  formula <- as.formula(formula, parent.frame())
  by <- if (is.name(call$by) && deparse(call$by) %in% names(data)) deparse(call$by) else by
  if (is.null(by) == is.null(responses)) {
    abort("Many models need either `by` or `responses`. Give exactly one.")
  }
  if (is.null(by) && length(formula) == 3) {
    abort("With `responses` the formula has no response of its own. Start it with ~, as in ~ dose.")
  }
  options <- as.list(call)[intersect(names(call), c("weights", "freq", "exposure", "cluster"))]
  named <- unlist(c(
    lapply(c(formula, zero_inflated, hurdle, dispersion, options, call$offset), all.vars),
    Filter(is.character, options)
  ))
  own <- if (is.null(by)) response_columns(responses, names(data), named) else by_column(by, data)

  # A dot stands for none of the members' own columns. The first response stands for them all.
  given <- mget(c(
    c("formula", "family", "link", "success", "power", "contrasts", "threads"),
    c("zero_inflated", "hurdle", "dispersion")
  ))
  given$data <- data[setdiff(names(data), setdiff(own, c(named, all.vars(call$subset))))]
  if (is.null(by)) {
    given$data[own[1]] <- data[own[1]]
    given$formula[2:3] <- list(as.name(own[1]), formula[[2]])
  }
  model <- read_model_call(call, list2env(given), parent.frame(), list(...))
  model$kept$data <- data
  many <- if (is.null(by)) fit_responses(model, own) else fit_groups(model, own)

  many$result <- as_result(many$result)
  fits <- many$result$tables$fits
  many$members <- fits[[1]]
  many$errors <- setNames(fits$error, fits[[1]])[nzchar(fits$error)]
  many$on_missing <- on_missing(na.action, many$result$notes)
  warn_of(many$result$notes)
  structure(many, class = "linkfit_many")
}

by_column <- function(by, data) {
  if (inherits(by, "formula")) {
    by <- text_of(by[[length(by)]])
  }
  if (!is.character(by) || length(by) != 1 || !by %in% names(data)) {
    abort("`by` takes the name of one column of `data`. Put the groups there, and name it.")
  }
  by
}

# In the data's order, and without those that the model has `named` for another use.
response_columns <- function(responses, columns, named) {
  if (!is.character(responses)) {
    abort('`responses` takes names of columns. Give texts, such as "gene_*".')
  }
  chosen <- columns %in% responses
  for (pattern in setdiff(responses, columns)) {
    literal <- gsub("*", "\\E.*\\Q", pattern, fixed = TRUE)
    found <- grepl(paste0("^\\Q", literal, "\\E$"), columns, perl = TRUE)
    if (!any(found)) {
      abort(sprintf("The data have no column '%s'. Check `responses`.", pattern))
    }
    chosen <- chosen | found
  }
  own <- setdiff(columns[chosen], named)
  if (length(own) == 0) {
    abort("Every column that `responses` names is in the model. Name others.")
  }
  own
}

fit_responses <- function(model, responses) {
  kept <- model$kept
  left <- text_of(as.name(responses[1]))
  model$arguments$formula <- substring(model$arguments$formula, nchar(left) + 2)
  model$kept$columns[[responses[1]]] <- NULL
  model$kept$inputs[[responses[1]]] <- NULL
  own <- lapply(as.list(kept$data)[responses], as_column)
  if (any(lengths(own) != nrow(kept$data))) {
    abort("Each of `responses` must be one column, not a matrix. Give each column its own name.")
  }
  require_levels(model, function(value, used) {
    lacks <- function(y) anyNA(y) && !all(value[used] %in% value[used & !is.na(y)])
    responses[vapply(own, lacks, TRUE)]
  })
  columns <- c(model$kept$columns, own)
  list(
    model = model,
    result = .Call(C_many, model$arguments, model$coding, columns, kept$threads, "", responses)
  )
}

fit_groups <- function(model, by) {
  kept <- model$kept
  texts <- model$arguments[c("formula", "zero_inflated", "hurdle", "dispersion")]
  variables <- unlist(lapply(unlist(texts), function(text) all.vars(str2lang(text))))
  for (term in intersect(names(model$coding$externals), variables)) {
    abort(
      sprintf("Only R can evaluate %s, and it would see all the groups' rows at once.", term),
      "Make it a column of the data, or call linkfit() on each group."
    )
  }
  groups <- as_groups(kept$data[[by]])
  require_levels(model, function(value, used) {
    present <- table(groups[used], factor(value[used])) > 0
    rownames(present)[rowSums(present) > 0 & rowSums(!present) > 0]
  })
  name <- if (by %in% names(kept$columns)) "(by)" else by
  columns <- c(kept$columns, setNames(list(groups), name))
  list(
    model = model,
    by = by,
    groups = groups,
    cache = new.env(parent = emptyenv()),
    result = .Call(C_many, model$arguments, model$coding, columns, kept$threads, name, character())
  )
}

# As factor() would give, but for unused levels. That turns every row into text.
as_groups <- function(values) {
  if (is.factor(values) && !anyNA(levels(values))) {
    return(values)
  }
  distinct <- unique(values)
  factor(distinct)[match(values, distinct)]
}

# R works out a matrix of contrasts once, for all the levels. `lacking` names the members without
# one of them.
require_levels <- function(model, lacking) {
  kept <- model$kept
  for (variable in names(model$coding$contrasts)) {
    value <- eval(str2lang(variable), kept$data, environment(kept$formula))
    used <- do.call(complete.cases, unname(kept$columns))
    if (!is.null(kept$subset)) {
      used <- used & seq_along(used) %in% kept$subset
    }
    for (member in lacking(value, used)) {
      abort(
        sprintf("%s lacks a level of %s, whose contrasts need them all.", member, variable),
        "Use treatment contrasts, or leave that member out."
      )
    }
  }
}

# The member is fitted again, from the same columns.
`[[.linkfit_many` <- function(x, i, ...) {
  name <- if (is.numeric(i)) x$members[i] else as.character(i)
  if (length(name) != 1 || !name %in% x$members) {
    abort(sprintf("There is no member '%s'. Give one of names(), or its position.", toString(i)))
  }
  if (name %in% names(x$errors)) {
    abort(sprintf("There is no fit for %s.", name), x$errors[[name]], class = "linkfit_fit_error")
  }
  model <- if (is.null(x$by)) of_response(x$model, name) else of_group(x, name)
  model$kept$call[[1]] <- quote(linkfit::linkfit)
  model$kept$call <- model$kept$call[!names(model$kept$call) %in% c("by", "responses")]
  model$kept$cache <- new.env(parent = emptyenv())
  fit <- fit_model(model)
  fit$on_missing <- x$on_missing
  fit
}

`[.linkfit_many` <- function(x, i) {
  members <- if (is.character(i)) i else x$members[i]
  lapply(setNames(nm = members), function(name) if (!name %in% names(x$errors)) x[[name]])
}

of_response <- function(model, name) {
  kept <- model$kept
  kept$formula[[2]] <- as.name(name)
  kept$call$formula <- kept$formula
  kept$columns <- c(as_columns(name, kept$data[[name]]), kept$columns)
  if (!is.null(kept$inputs)) {
    kept$inputs[[name]] <- as.name(name)
  }
  model$arguments$formula <- paste(text_of(as.name(name)), model$arguments$formula)
  model$kept <- kept
  model
}

of_group <- function(many, name) {
  model <- many$model
  kept <- model$kept
  places <- remembered(many, "rows", split(seq_along(many$groups), many$groups))
  rows <- places[[match(name, names(places))]]
  size <- nrow(kept$data)
  kept$call$formula <- kept$formula
  kept$call$data <- bquote(subset(.(kept$call$data), as.character(.(as.name(many$by))) == .(name)))
  kept$data <- kept$data[rows, , drop = FALSE]
  kept$columns <- lapply(kept$columns, `[`, rows)
  kept["outside"] <- list(lapply(kept$outside, function(x) if (NROW(x) == size) x[rows] else x))
  if (!is.null(kept$subset)) {
    kept$subset <- match(kept$subset[kept$subset %in% rows], rows)
  }
  model$kept <- kept
  model
}

names.linkfit_many <- function(x) x$members

length.linkfit_many <- function(x) length(x$members)

as.list.linkfit_many <- function(x, ...) x[x$members]

summary.linkfit_many <- function(object, ...) object$result

# The middle of a long table is left out.
print.linkfit_many <- function(x, ...) {
  shortened <- function(lines) {
    n <- length(lines)
    if (n > 40) {
      lines <- c(lines[1:10], sprintf("... %d more rows", n - 20L), lines[(n - 9):n])
    }
    paste(lines, collapse = "\n")
  }
  paragraphs <- strsplit(strsplit(format(x$result), "\n\n", fixed = TRUE)[[1]], "\n", fixed = TRUE)
  cat(paste(vapply(paragraphs, shortened, ""), collapse = "\n\n"), "\n", sep = "")
  invisible(x)
}

# Every formula's coefficients in one table, with the terms named as coef() of a fit names them.
long_coefficients <- function(many) {
  tables <- coefficient_tables(many$result)
  columns <- unique(unlist(lapply(tables, names)))
  parts <- Map(tables, names(tables), f = function(table, key) {
    if (!is.null(table[["level"]])) {
      table$term <- paste0(table$level, ":", table$term)
    }
    table$term <- paste0(sub("(coefficients|thresholds)$", "", key), table$term)
    table[setdiff(columns, names(table))] <- NA_real_
    table[setdiff(columns, "level")]
  })
  do.call(rbind, unname(parts))
}

coef.linkfit_many <- function(object, ...) {
  long <- long_coefficients(object)
  terms <- unique(long$term)
  wide <- matrix(NA_real_, length(object), length(terms), dimnames = list(object$members, terms))
  wide[cbind(match(long[[1]], object$members), match(long$term, terms))] <- long$estimate
  wide
}

broom_tidy_many <- function(x, conf.int = FALSE, exponentiate = FALSE, ...) {
  if (conf.int) {
    abort("Intervals need each member's own fit. Use lapply(x, tidy, conf.int = TRUE).")
  }
  table <- long_coefficients(x)
  if (exponentiate) {
    table$estimate <- exp(table$estimate)
  }
  tibble::as_tibble(setNames(table, chartr("_", ".", names(table))))
}

broom_glance_many <- function(x, ...) {
  table <- x$result$tables$fits
  spelt <- c(df_residual = "df.residual", log_lik = "logLik", aic = "AIC")
  tibble::as_tibble(setNames(table, vapply(names(table), translated, "", spelt)))
}
