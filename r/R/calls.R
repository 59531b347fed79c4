# From a call of linkfit(), or one of its like, to what the core takes.

# The core's `arguments` and `coding`, and what the object has `kept`. `given` is the call's frame.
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
      contrasts = reading[["contrasts"]],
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
  reading <- read_plainly(formula, data, call, parts)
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

column_options <- c("weights", "freq", "exposure", "cluster")

# Formulas and options that only name plain columns go to the core as they are. NULL for any other.
read_plainly <- function(formula, data, call, parts) {
  given <- names(call)
  if (!is.list(data) || any(given %in% c("subset", "offset", "contrasts")) || !usual_contrasts()) {
    return(NULL)
  }
  arguments <- list(formula = text_of(formula))
  used <- plain_names(formula)
  for (part in given[given %in% names(parts)]) {
    arguments[[part]] <- text_of(parts[[part]])
    used <- c(used, if (inherits(parts[[part]], "formula")) plain_names(parts[[part]]) else NA)
  }
  for (option in given[given %in% column_options]) {
    own <- call[[option]]
    name <- if ((is.name(own) || is.character(own)) && length(own) == 1) as.character(own) else NA
    used <- c(used, arguments[[option]] <- name)
  }
  if (!all(used %in% names(data))) {
    return(NULL)
  }
  columns <- .subset(data, unique.default(used))
  if (.Call(C_all_plain, columns)) list(arguments = arguments, columns = columns)
}

# The variables of a formula, or NA if it calls a function.
plain_names <- function(formula) {
  names <- all.names(formula)
  if (length(formula) == 3 && names[2] %in% c("cbind", "Surv") && is_pair(formula[[2]])) {
    names <- if (all(vapply(formula[[2]], is.name, TRUE))) names[-2] else NA
  }
  names <- without(names, c(term_operators, "|", "||"))
  if (all(names %in% all.vars(formula))) names else NA
}

is_pair <- function(call) length(call) == 3 && is.null(names(call))

read_model_of <- function(formula, data, call, parts, contrasts) {
  reader <- new_reader(data, environment(formula))
  offset <- resolved_option(call$offset, data, reader$env)
  offset <- if (!is.null(offset$value)) offset$expression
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
  clusters <- eval(call$cluster, data, reader$env)
  if (inherits(clusters, "formula") && function_of(clusters[[2]]) %in% term_operators) {
    abort("`cluster` takes one column. For combinations of two, give their interaction().")
  }
  for (option in column_options) {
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
    contrasts = contrasts,
    outside = outside_values(reader, list(formula, call$weights, offset))
  )
}

# What model.frame() needs besides the data, as it is now: a loop may go on to change it.
outside_values <- function(reader, expressions) {
  names <- unique(without(unlist(lapply(expressions, all.vars)), names(reader$data)))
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
