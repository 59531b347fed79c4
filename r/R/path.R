# Penalised fits over a range of lambdas.

linkfit_path <- function(
  formula,
  data = NULL,
  family = NULL,
  lambdas = NULL,
  l1_ratio = NULL,
  folds = NULL,
  ...,
  steps = NULL,
  min_ratio = NULL,
  group = NULL,
  choose = NULL,
  seed = NULL,
  weights = NULL,
  subset = NULL,
  na.action = getOption("na.action"),
  offset = NULL,
  contrasts = NULL,
  link = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  power = NULL,
  threads = 0L
) {
  call <- match.call()
  given <- environment()
  options <- c(list(l1_ratio = l1_ratio), list(...))
  model <- if (is_matrix(formula)) {
    read_matrix_call(call, given, options)
  } else {
    read_model_call(call, given, parent.frame(), options)
  }
  groups <- eval(call[["group"]], if (!is_matrix(formula)) model$kept$data, parent.frame())
  if (is.character(groups) && length(groups) == 1 && is.list(model$kept$data)) {
    groups <- eval(as.name(groups), model$kept$data, emptyenv())
  }
  columns <- c(model$kept$columns, if (!is.null(groups)) list("(group)" = factor(groups)))
  arguments <- model$arguments
  if (is_matrix(formula) && !is.null(groups)) {
    arguments$formula <- paste(arguments$formula, "- `(group)`")
  }
  schedule <- list(lambdas = lambdas, steps = steps, min_ratio = min_ratio, choose = choose)
  folding <- list(
    folds = folds,
    group = if (!is.null(groups)) "(group)",
    seed = if (!is.null(folds)) seed_or_random(seed)
  )
  found <- .Call(C_path, arguments, model$coding, columns, threads, c(schedule, folding))

  result <- as_result(found$summary)
  model$kept$on_missing <- on_missing(na.action, result$notes)
  object <- c(
    list(call = call, steps = result$tables$steps, terms = found$terms, result = result),
    result$values[intersect(c("lambda_min", "lambda_1se"), names(result$values))],
    list(reading = model, figure = if (!is.null(found$figure)) as_result(found$figure))
  )
  if (!is.null(found$model)) {
    object$model <- penalised_fit(model, found$model, result$values[["lambda"]])
  }
  warn_of(result$notes)
  structure(object, class = "linkfit_path")
}

is_matrix <- function(x) is.matrix(x) || inherits(x, "Matrix")

# A matrix as the core views it, in one piece.
matrix_column <- function(x, names = matrix_names(x)) {
  if (inherits(x, "sparseMatrix")) {
    x <- methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
    parts <- list(values = x@x, starts = x@p, at = x@i)
  } else {
    x <- as.matrix(x)
    if (!is.numeric(x) && !is.logical(x)) {
      abort("The matrix holds no numbers. Give a formula and a data frame for factors.")
    }
    parts <- list(values = if (is.double(x)) x else as.double(x))
  }
  structure(c(parts, list(names = names, rows = nrow(x))), class = "linkfit_matrix")
}

# A column without a name, as cbind() leaves one, is named by its place.
matrix_names <- function(x) {
  names <- if (is.null(colnames(x))) character(ncol(x)) else colnames(x)
  blank <- which(is.na(names) | names == "")
  replace(names, blank, paste0("x", blank))
}

# What read_model_call() gives, for a matrix in the formula's place and a response in the data's.
read_matrix_call <- function(call, given, options) {
  if (is.null(given$data) || !is.null(dim(given$data)) || !is.null(call$subset)) {
    abort("A matrix takes a vector of responses, and no `subset`. Or give a formula and its data.")
  }
  others <- Filter(Negate(is.null), mget(c("weights", "freq", "offset", "exposure"), given))
  roles <- lapply(setNames(nm = names(others)), sprintf, fmt = "(%s)")
  response <- if (is.character(given$data)) factor(given$data) else given$data
  columns <- c(list("(y)" = response, x = matrix_column(given$formula)), setNames(others, roles))
  family <- if (is.null(given$family)) {
    list(link = given$link)
  } else {
    family_arguments(given$family, given$link)
  }
  list(
    arguments = c(
      list(formula = "`(y)` ~ .", success = given$success, power = given$power),
      family,
      roles,
      penalty_texts(options)
    ),
    kept = list(call = call, columns = columns, threads = given$threads)
  )
}

# Factors and bounds that are named by their terms, as the core's texts.
penalty_texts <- function(options) {
  for (option in c("penalty_factors", "bounds")) {
    own <- options[[option]]
    if (!is.null(names(own))) {
      texts <- vapply(own, function(x) paste(sprintf("%.17g", as.double(x)), collapse = ":"), "")
      options[[option]] <- paste0(names(own), "=", texts)
    }
  }
  options
}

# `found` is the core's fit. One of a matrix is as if read from a file, since it has no formula.
penalised_fit <- function(model, found, lambda) {
  kept <- model$kept
  kept$cache <- new.env(parent = emptyenv())
  if (is.null(kept$formula)) {
    kept <- c(kept[c("threads", "cache")], list(formula = `(y)` ~ .))
    environment(kept$formula) <- baseenv()
  } else {
    of_path <- c("lambdas", "folds", "steps", "min_ratio", "group", "choose", "seed")
    kept$call <- kept$call[!names(kept$call) %in% of_path]
    kept$call[[1]] <- quote(linkfit::linkfit)
    kept$call$lambda <- lambda
  }
  fit <- c(found, kept)
  fit$family <- family_of_fit(fit, model$arguments)
  structure(fit, class = "linkfit")
}

path_model <- function(object, lambda = NULL) {
  if (is.null(lambda)) {
    if (is.null(object$model)) {
      abort("The path has several lambdas, and none is chosen. Give `lambda`, or use `folds`.")
    }
    return(object$model)
  }
  own <- object$reading
  arguments <- c(own$arguments, list(lambda = lambda))
  found <- .Call(C_fit, arguments, own$coding, own$kept$columns, own$kept$threads)
  penalised_fit(own, found, lambda)
}

coef.linkfit_path <- function(object, lambda = NULL, ...) {
  chkDots(...)
  if (!is.null(lambda)) {
    return(coef(path_model(object, lambda)))
  }
  entries <- object$result$tables$estimates
  all <- matrix(0, length(object$terms), nrow(object$steps), dimnames = list(object$terms, NULL))
  all[cbind(entries$column, entries$step)] <- entries$estimate
  all
}

predict.linkfit_path <- function(object, newdata = NULL, lambda = NULL, type = "link", ...) {
  refuse_foreign(...)
  model <- path_model(object, lambda)
  own <- object$reading$kept
  if (!is.null(own$formula)) {
    return(predict(model, newdata, type = type, ...))
  }
  columns <- matrix_rows(own$columns, newdata, list(...))
  ask(model, "predict", type = type, interval = "none", columns = columns)$tables$rows$fit
}

# The columns to predict from, for a path that was fitted to a matrix with these `columns`.
matrix_rows <- function(columns, newdata, others) {
  roles <- sprintf("(%s)", names(others))
  taken <- intersect(c("(offset)", "(exposure)"), names(columns))
  if (length(roles) != length(others) || !all(roles %in% taken)) {
    abort(
      "With a matrix, the only further arguments are an `offset` and an `exposure`,",
      "if the path was fitted with them. Leave out any other."
    )
  }
  if (!is.null(newdata)) {
    names <- columns$x$names
    if (!is_matrix(newdata) || ncol(newdata) != length(names)) {
      abort(sprintf("`newdata` must be a matrix of %d columns. Give one.", length(names)))
    }
    by_name <- !is.null(colnames(newdata)) && setequal(matrix_names(newdata), names)
    columns <- list(x = matrix_column(newdata, if (by_name) matrix_names(newdata) else names))
  }
  replace(columns, roles, others)
}

summary.linkfit_path <- function(object, ...) object$result

print.linkfit_path <- function(x, ...) {
  print(x$result, ...)
  invisible(x)
}

figure_of_path <- function(object) {
  if (is.null(object$figure)) {
    abort("A path is drawn over two lambdas above 0 at least. Give more, or leave them out.")
  }
  as_figure(object$figure)
}

plot.linkfit_path <- function(x, ...) plot.linkfit(x, "path", ...)

ggplot2_path <- function(object, ...) ggplot2_figure(object, "path", ...)
