# From R's formulas to the core's. A variable that the core can evaluate stays as it is, so that the
# model predicts anywhere. R evaluates any other, and hands it over as a column of its own.

term_operators <- c("~", "+", "-", "*", ":", "/", "^", "%in%", "(")
numbering <- c("as.numeric", "as.double", "as.integer")

# Long formulas come in one piece.
text_of <- function(expression) {
  paste(deparse(expression, width.cutoff = 500L, backtick = TRUE, control = NULL), collapse = " ")
}

# setdiff() costs as much as a small fit.
without <- function(names, others) names[!names %in% others]

# As the core takes it: numbers, a logical or a factor.
as_column <- function(value) {
  if (
    is.factor(value) || (is.atomic(value) && is.null(attributes(value)) && !is.character(value))
  ) {
    return(value)
  }
  if (is.character(value)) {
    return(factor(value))
  }
  if (inherits(value, c("integer64", "POSIXlt"))) as.double(value) else as.vector(unclass(value))
}

suffixes_of <- function(value) {
  if (NCOL(value) == 1) {
    return(character())
  }
  suffixes <- colnames(value)
  if (is.null(suffixes) || anyDuplicated(suffixes)) as.character(seq_len(ncol(value))) else suffixes
}

# A list of one column, or of a matrix's columns.
as_columns <- function(name, value) {
  if (NCOL(value) == 1) {
    return(setNames(list(as_column(value)), name))
  }
  plain <- unclass(as.matrix(value))
  columns <- lapply(seq_len(ncol(plain)), function(j) as.double(plain[, j]))
  setNames(columns, paste0(name, suffixes_of(value)))
}

# What the formulas and options of one fit read. `inputs` has the expression that gives each
# variable in new data.
new_reader <- function(data, env) {
  list2env(list(
    data = data,
    env = env,
    columns = list(),
    inputs = list(),
    externals = list(),
    predictors = list()
  ))
}

# Returns the name that stands for the expression.
read_value <- function(reader, expression, value = eval(expression, reader$data, reader$env)) {
  name <- if (is.name(expression)) as.character(expression) else text_of(expression)
  if (is.null(reader$inputs[[name]])) {
    if (is.name(expression) && !is_variable(name, reader)) {
      # The core refuses it, and suggests a column.
      reader$columns[setdiff(names(reader$data), names(reader$columns))] <- list(numeric())
      .Call(C_fit, list(formula = paste(text_of(expression), "~ 1")), NULL, empty(reader), 1L)
    }
    columns <- as_columns(name, value)
    for (taken in names(columns)[lengths(reader$columns[names(columns)]) > 0]) {
      abort(sprintf("'%s' names both a variable and a column of a matrix. Rename one.", taken))
    }
    reader$columns[names(columns)] <- columns
    reader$inputs[[name]] <- if (is.call(expression)) {
      makepredictcall(value, expression)
    } else {
      expression
    }
    if (is.call(expression) || length(columns) > 1) {
      reader$externals[[name]] <- list(name = name, suffixes = suffixes_of(value))
    }
  }
  as.name(name)
}

is_variable <- function(name, reader) {
  value <- if (name %in% names(reader$data)) reader$data[[name]] else get0(name, reader$env)
  !is.null(value) && !is.function(value)
}

empty <- function(reader) lapply(reader$columns, function(column) numeric())

is_standard <- function(name, env) {
  found <- get0(name, env, mode = "function")
  is.null(found) ||
    is.primitive(found) ||
    environmentName(topenv(environment(found))) %in% c("base", "stats", "splines", "survival")
}

texts_in <- function(expression) {
  if (is.call(expression)) {
    unlist(lapply(expression, texts_in))
  } else if (is.character(expression)) {
    expression
  }
}

# Where R's levels are not the core's: one that is NA, one that as.factor() keeps though it has no
# rows, or texts that look like numbers, which the core orders by value.
has_other_levels <- function(call, values) {
  texts <- unique(as.character(texts_in(call)))
  numbers <- suppressWarnings(as.numeric(texts))
  functions <- all.names(call)
  factors <- Filter(is.factor, values)
  anyNA(unlist(lapply(factors, levels))) ||
    (length(factors) > 0 && "as.factor" %in% functions && any(numbering %in% functions)) ||
    ("ifelse" %in% functions && !anyNA(numbers) && !identical(order(texts), order(numbers)))
}

core_evaluates <- function(reader, call) {
  names <- all.vars(call)
  functions <- without(all.names(call), names)
  if (
    length(names) == 0 ||
      !all(names %in% names(reader$data)) ||
      !all(vapply(functions, is_standard, TRUE, reader$env))
  ) {
    return(FALSE)
  }
  values <- lapply(setNames(nm = names), function(name) reader$data[[name]])
  texts <- vapply(values, is.character, TRUE)
  # Text goes as a factor, whose numbers are not those that it spells.
  if (any(texts) && any(startsWith(functions, "as.") & functions != "as.factor")) {
    return(FALSE)
  }
  if (has_other_levels(call, values)) {
    return(FALSE)
  }
  values[texts] <- list(factor(character()))
  .Call(C_all_plain, values) &&
    .Call(C_understands, text_of(call), lapply(values, function(value) value[0]))
}

read_variable <- function(reader, expression) {
  if (!is.call(expression) || !core_evaluates(reader, expression)) {
    return(read_value(reader, expression))
  }
  for (name in all.vars(expression)) {
    read_value(reader, as.name(name))
  }
  expression
}

function_of <- function(expression) {
  head <- if (is.call(expression)) expression[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) {
    head <- head[[3]]
  }
  if (is.name(head)) as.character(head) else ""
}

# Among terms, a bar is not R's "or".
is_bar <- function(expression) function_of(expression) %in% c("|", "||")

bars_of <- function(expression) {
  if (is_bar(expression)) {
    return(list(expression))
  }
  if (function_of(expression) %in% term_operators) unlist(lapply(as.list(expression)[-1], bars_of))
}

absorbs <- function(formula) function_of(formula[[length(formula)]]) == "|"

# R's own functions would put brackets round the bar of absorbed factors, and so make it a random
# effect. They are given the formula without them.
around_absorbed <- function(formula, change) {
  if (!absorbs(formula)) {
    return(change(formula))
  }
  right <- formula[[length(formula)]]
  formula[[length(formula)]] <- right[[2]]
  formula <- change(formula)
  formula[[length(formula)]] <- call("|", formula[[length(formula)]], right[[3]])
  formula
}

sum_of <- function(terms) Reduce(function(left, right) call("+", left, right), terms)

# The terms of a formula without its random effects or absorbed factors.
fixed_terms <- function(formula) {
  if (absorbs(formula)) {
    formula <- formula(formula)
    formula[[3]] <- formula[[3]][[2]]
  }
  if (length(bars_of(formula[[3]])) == 0) {
    return(terms(formula))
  }
  # To terms(), NULL is no term.
  blanked <- function(own) {
    if (length(bars_of(own)) == 0) {
      own
    } else if (!is_bar(own)) {
      as.call(c(own[[1]], lapply(as.list(own)[-1], blanked)))
    }
  }
  formula <- formula(formula)
  formula[3] <- list(blanked(formula[[3]]))
  terms(formula(terms(formula, simplify = TRUE)))
}

# The variables in the random effects: on both `sides` of the bars, or on the first.
random_terms <- function(formula, sides = 1:2) {
  parts <- unlist(lapply(bars_of(formula[[3]]), function(bar) as.list(bar)[sides + 1]))
  if (absorbs(formula) && 2 %in% sides) {
    parts <- list(do.call(substitute, list(formula[[3]][[3]], list(`^` = quote(`:`)))))
  }
  terms(as.formula(call("~", sum_of(c(1, parts))), environment(formula)))
}

read_terms <- function(reader, expression) {
  head <- function_of(expression)
  if (!is.language(expression)) {
    return(expression)
  }
  if (head == "offset") {
    return(call("offset", read_variable(reader, expression[[2]])))
  }
  if (is_bar(expression)) {
    expression[[2]] <- read_terms(reader, expression[[2]])
    # Groups have no contrasts.
    predictors <- reader$predictors
    expression[[3]] <- read_terms(reader, expression[[3]])
    reader$predictors <- predictors
    return(expression)
  }
  if (head %in% term_operators) {
    for (i in seq_along(expression)[-1]) {
      expression[[i]] <- read_terms(reader, expression[[i]])
    }
    return(expression)
  }
  reader$predictors[[text_of(expression)]] <- expression
  read_variable(reader, expression)
}

read_response <- function(reader, expression) {
  head <- function_of(expression)
  if (head %in% c("cbind", "Surv") && is_pair(expression)) {
    return(call(
      head,
      read_variable(reader, expression[[2]]),
      read_variable(reader, expression[[3]])
    ))
  }
  if (is.call(expression) && core_evaluates(reader, expression)) {
    return(read_variable(reader, expression))
  }
  value <- if (is.call(expression) || is_variable(as.character(expression), reader)) {
    eval(expression, reader$data, reader$env)
  }
  if (NCOL(value) == 1) {
    return(read_value(reader, expression, value))
  }
  censored <- inherits(value, "Surv")
  if (ncol(value) != 2 || (censored && attr(value, "type") != "right")) {
    abort("A response of several columns must be cbind(successes, failures) or Surv(time, event).")
  }
  halves <- lapply(c(1, 2), function(j) {
    read_value(reader, bquote(.(expression)[, .(j)]), value[, j])
  })
  as.call(c(as.name(if (censored) "Surv" else "cbind"), halves))
}

# The formula's text for the core.
read_formula <- function(reader, formula, offset = NULL) {
  if (!is.null(offset)) {
    formula <- around_absorbed(formula, function(own) {
      own[[3]] <- call("+", own[[3]], call("offset", offset))
      own
    })
  }
  right <- formula[[length(formula)]]
  left <- if (length(formula) == 3) text_of(read_response(reader, formula[[2]]))
  if (!is.null(left) && startsWith(left, "Surv(")) {
    refuse_survival_terms(right)
  }
  paste(c(left, "~", text_of(read_terms(reader, right))), collapse = " ")
}

# An argument such as `weights = n`, `cluster = ~firm` or `freq = "n"`: the `expression` that it
# stands for, and its `value`.
resolved_option <- function(expression, data, env) {
  value <- eval(expression, data, env)
  if (inherits(value, "formula")) {
    return(resolved_option(value[[length(value)]], data, env))
  }
  if (is.character(value) && length(value) == 1) {
    return(resolved_option(as.name(value), data, env))
  }
  list(expression = expression, value = value)
}

# The name of the column for such an argument.
read_option <- function(reader, expression) {
  option <- resolved_option(expression, reader$data, reader$env)
  if (is.null(option$value)) {
    return(NULL)
  }
  # do.call() leaves the values themselves in the call.
  if (!is.language(option$expression)) {
    option$expression <- call("given", length(reader$inputs))
  }
  as.character(read_value(reader, option$expression, option$value))
}
