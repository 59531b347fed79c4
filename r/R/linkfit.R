# Fitting.

# glm's arguments that steer its iterations or say what to keep. The core needs none of them.
idle_arguments <- c(
  "start",
  "etastart",
  "mustart",
  "control",
  "model",
  "method",
  "x",
  "y",
  "singular.ok",
  "maxit",
  "epsilon",
  "trace",
  "init.theta"
)

linkfit <- function(
  formula,
  data = NULL,
  family = NULL,
  weights = NULL,
  subset = NULL,
  na.action = getOption("na.action"),
  offset = NULL,
  contrasts = NULL,
  ...,
  link = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  zero_inflated = NULL,
  hurdle = NULL,
  dispersion = NULL,
  power = NULL,
  ml = NULL,
  quadrature = NULL,
  firth = NULL,
  vcov = NULL,
  cluster = NULL,
  threads = 0L
) {
  model <- read_model_call(
    match.call(),
    environment(),
    parent.frame(),
    options = c(
      list(ml = ml, quadrature = quadrature, firth = firth, vcov = vcov),
      if (...length() > 0) list(...)[!names(list(...)) %in% idle_arguments]
    )
  )
  fit <- fit_model(model)
  if (length(fit$notes) > 0) {
    fit$on_missing <- on_missing(na.action, fit$notes)
    warn_of(fit$notes)
  }
  fit
}

# `model` is from read_model_call().
fit_model <- function(model) {
  kept <- model$kept
  fit <- c(.Call(C_fit, model$arguments, model$coding, kept$columns, kept$threads), kept)
  fit$family <- family_of_fit(fit, model$arguments)
  class(fit) <- "linkfit"
  fit
}

linkfit.nb <- function(formula, data = NULL, ..., link = "log") {
  call <- match.call()
  call[[1]] <- quote(linkfit::linkfit)
  call$family <- "negbin"
  if (is.name(call$link) && !is.character(link)) {
    call$link <- as.character(call$link)
  }
  eval.parent(call)
}

# For a call of linkfit() or one of its like, whose frame is `given`: the core's `arguments` and
# `coding`, and what is `kept` in the object.
read_model_call <- function(call, given, env, options) {
  data <- given$data
  family <- given$family
  if (is.function(data) || is.character(data) || inherits(data, "family")) {
    # glm has these two the other way round.
    swapped <- match(c("data", "family"), names(call), 0L)
    names(call)[swapped] <- c("family", "data")[swapped > 0]
    data <- given$family
    family <- given$data
  }
  if (!is.null(call$where)) {
    abort("`where` is called `subset` in R. Write the condition there, without quotes.")
  }
  arguments <- c(
    if (is.null(family)) list(link = given$link) else family_arguments(family, given$link),
    list(success = given$success, power = given$power),
    penalty_texts(options)
  )
  parts <- mget(c("zero_inflated", "hurdle", "dispersion"), given, ifnotfound = list(NULL))
  reading <- read_call(call, given$formula, data, parts, given$contrasts, env)
  list(
    arguments = c(arguments, reading$arguments),
    coding = reading$coding,
    kept = list(
      call = call,
      formula = reading$formula,
      data = reading$data,
      columns = reading$columns,
      inputs = reading$inputs,
      subset = reading$subset,
      outside = reading$outside,
      threads = given$threads,
      cache = new.env(parent = emptyenv())
    )
  )
}

# The core's `arguments`, `coding` and `columns` for a call, with its `formula` and `data`.
read_call <- function(call, formula, data, parts, contrasts, env) {
  if (is.array(data)) {
    data <- as.data.frame(data)
  }
  formula <- whole_formula(formula, data, env)
  reading <- read_plainly(formula, data, call)
  if (is.null(reading)) {
    reading <- read_model_of(formula, data, call, parts, contrasts)
  }
  c(reading, list(formula = formula, data = data))
}

# With its dot written out, which leaves out the columns of groups.
whole_formula <- function(formula, data, env) {
  if (!inherits(formula, "formula")) {
    formula <- as.formula(formula, env)
  }
  if (!is.list(data) || !"." %in% all.vars(formula)) {
    return(formula)
  }
  groupings <- unlist(lapply(bars_of(formula), function(bar) all.vars(bar[[3]])))
  around_absorbed(formula, function(own) {
    formula(terms(own, data = data[setdiff(names(data), groupings)], simplify = TRUE))
  })
}

update.linkfit <- function(object, formula., ..., evaluate = TRUE) {
  request <- match.call()
  request[[1]] <- quote(stats::update.default)
  request$evaluate <- FALSE
  request$object <- object
  call <- eval.parent(request)
  if (!missing(formula.)) {
    call$formula <- updated_formula(formula(object), as.formula(formula.))
  }
  if (evaluate) eval.parent(call) else call
}

# The absorbed factors stay, unless the `new` formula has its own, in which a dot stands for them.
updated_formula <- function(old, new) {
  if (!absorbs(new)) {
    return(around_absorbed(old, function(own) update.formula(own, new)))
  }
  right <- new[[length(new)]]
  new[[length(new)]] <- right[[2]]
  updated <- updated_formula(old, new)
  parts <- if (absorbs(updated)) as.list(updated[[3]])[-1] else list(updated[[3]], quote(.))
  updated[[3]] <- call("|", parts[[1]], do.call(substitute, list(right[[3]], list(. = parts[[2]]))))
  updated
}

needs_reading <- c(
  "weights",
  "subset",
  "offset",
  "contrasts",
  "freq",
  "exposure",
  "cluster",
  "zero_inflated",
  "hurdle",
  "dispersion"
)

# A formula of plain columns and nothing else goes to the core as it is. NULL for any other.
read_plainly <- function(formula, data, call) {
  names <- all.vars(formula)
  if (
    !is.list(data) ||
      !all(names %in% names(data)) ||
      any(names(call) %in% needs_reading) ||
      !all(all.names(formula) %in% c(term_operators, names))
  ) {
    return(NULL)
  }
  columns <- .subset(data, names)
  if (!.Call(C_all_plain, columns) || !usual_contrasts()) {
    return(NULL)
  }
  list(arguments = list(formula = text_of(formula)), columns = columns)
}

read_model_of <- function(formula, data, call, parts, contrasts) {
  reader <- new_reader(data, environment(formula))
  offset <- call$offset
  if (is.null(eval(offset, data, reader$env))) {
    offset <- NULL
  }
  if (is.numeric(offset)) {
    offset <- as.name(read_option(reader, offset))
  }
  arguments <- list(formula = read_formula(reader, formula, offset))
  for (part in names(Filter(Negate(is.null), parts))) {
    own <- whole_formula(
      parts[[part]],
      data[setdiff(names(data), all.vars(formula[[2]]))],
      reader$env
    )
    arguments[[part]] <- read_formula(reader, own)
  }
  for (option in c("weights", "freq", "exposure", "cluster")) {
    arguments[[option]] <- read_option(reader, call[[option]])
  }

  subset <- subset_rows(eval(call$subset, data, reader$env), reader)
  counts <- if (!is.null(subset)) tabulate(subset, length(reader$columns[[1]]))
  if (any(counts > 1)) {
    own <- if (is.null(arguments$freq)) 1 else reader$columns[[arguments$freq]]
    arguments$freq <- "(subset)"
    reader$columns[["(subset)"]] <- counts * own
  } else if (!is.null(counts)) {
    arguments[c("where", "learn_before_where")] <- list("`(subset)`", TRUE)
    reader$columns[["(subset)"]] <- counts > 0
  }
  coding <- list(
    externals = reader$externals,
    contrasts = read_contrasts(reader, contrasts, if (is.null(counts)) TRUE else counts > 0)
  )
  list(
    arguments = arguments,
    coding = coding,
    columns = reader$columns,
    inputs = reader$inputs,
    subset = subset,
    outside = outside_values(reader, list(formula, call$weights, offset))
  )
}

# What model.frame() needs besides the data, as it is now: a loop may go on to change it.
outside_values <- function(reader, expressions) {
  names <- setdiff(unlist(lapply(expressions, all.vars)), names(reader$data))
  value_of <- function(name) tryCatch(get0(name, reader$env), error = function(error) NULL)
  Filter(Negate(is.null), lapply(setNames(nm = names), value_of))
}

# The rows that `subset` takes, in its order and with its repeats.
subset_rows <- function(subset, reader) {
  if (is.null(subset)) {
    return(NULL)
  }
  rows <- seq_along(reader$columns[[1]])
  rows <- if (is.character(subset)) match(subset, rownames(reader$data)) else rows[subset]
  rows[!is.na(rows)]
}

# "omit" or "exclude", as the class of R's record of the rows left out.
on_missing <- function(action, notes) {
  if (!"rows_dropped" %in% names(notes) || is.null(action)) {
    return("omit")
  }
  action <- match.fun(action)
  if (!identical(action, na.omit) && !identical(action, na.exclude)) {
    abort(notes[["rows_dropped"]], "Fill them in first, or use na.action = na.omit or na.exclude.")
  }
  if (identical(action, na.exclude)) "exclude" else "omit"
}
