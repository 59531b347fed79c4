# Help in deciding: whether a model holds, which one to fit, and what it says.

check_fit <- function(object, group = NULL, seed = 1) {
  result <- ask(
    object,
    "check",
    group = group,
    seed = seed_or_random(seed),
    language = "r",
    data_name = data_name(object$call),
    columns = with_group(own_columns(object), group, object$data, object$formula),
    printed = TRUE
  )
  as_written(result, object$call, object$inputs)
}

suggest_family <- function(
  formula,
  data = NULL,
  weights = NULL,
  subset = NULL,
  offset = NULL,
  contrasts = NULL,
  freq = NULL,
  exposure = NULL,
  success = NULL,
  vcov = NULL,
  cluster = NULL,
  group = NULL,
  seed = 1,
  threads = 0L
) {
  call <- match.call()
  reading <- read_call(call, formula, data, list(), contrasts, parent.frame())
  result <- .Call(
    C_suggest,
    c(list(success = success, vcov = vcov), reading$arguments),
    reading$coding,
    with_group(reading$columns, group, reading$data, reading$formula),
    threads,
    list(group = group, seed = seed_or_random(seed), language = "r", data_name = data_name(call))
  )
  as_written(as_result(result), call, reading$inputs)
}

explain_fit <- function(object, level = 0.95) {
  result <- ask(object, "explain", level = level, printed = TRUE)
  result$main <- "coefficients"
  result
}

write_report <- function(object, path = NULL, group = NULL, level = 0.95, seed = 1) {
  seed <- seed_or_random(seed)
  fit <- object$call
  if (!is.null(fit$data)) {
    fit$data <- str2lang(data_name(fit))
  }
  options <- list(path = path, group = group, level = level, seed = seed)
  call <- as.call(c(quote(write_report), fit, Filter(Negate(is.null), options)))
  page <- ask(
    object,
    "report",
    group = group,
    level = level,
    seed = seed,
    language = "r",
    data_name = data_name(object$call),
    call = text_of(call),
    columns = with_group(own_columns(object), group, object$data, object$formula)
  )$values$html
  page <- respelt(page, spellings(object$call, object$inputs), html_escaped)
  if (is.null(path)) {
    return(page)
  }
  write_whole(page, path)
  invisible(page)
}

with_group <- function(columns, group, data, formula) {
  if (is.null(group)) {
    return(columns)
  }
  if (!is.character(group) || length(group) != 1 || !nzchar(group)) {
    abort('`group` takes the name of a column, such as "site". Give it in quotes.')
  }
  reader <- new_reader(data, environment(formula))
  read_value(reader, as.name(group))
  columns[names(reader$columns)] <- reader$columns
  columns
}

# do.call() leaves the data themselves in the call.
data_name <- function(call) {
  if (is.language(call$data) || is.null(call$data)) text_of(call$data) else "data"
}
