# Codings other than the treatment contrast: of ordered factors, and those set by `contrasts`,
# `contrasts<-` or options().

usual_contrasts <- function() getOption("contrasts")[[1]] == "contr.treatment"

# A list for the core, with a matrix for each factor that needs one. `used` is FALSE for a row that
# is left out for another reason than a missing value.
read_contrasts <- function(reader, chosen, used) {
  all <- list()
  for (name in names(reader$predictors)) {
    expression <- reader$predictors[[name]]
    bare <- if (is.name(expression)) as.character(expression) else name
    value <- reader$columns[[bare]]
    # What the core evaluates for itself is never an ordered factor.
    if (is.null(value) && (!usual_contrasts() || !is.null(chosen[[bare]]))) {
      value <- tryCatch(eval(expression, reader$data, reader$env), error = function(error) NULL)
    }
    if (is.logical(value) || is.character(value)) {
      value <- factor(value)
    }
    if (!is.factor(value) || (is.null(chosen[[bare]]) && is_treatment(value))) {
      next
    }

    own <- attr(value, "contrasts")
    present <- droplevels(value[do.call(complete.cases, unname(reader$columns)) & used])
    if (nlevels(present) < 2) {
      next
    }
    if (!is.null(chosen[[bare]])) {
      own <- chosen[[bare]]
    } else if (!is.null(own) && nlevels(present) < nlevels(value)) {
      message <- sprintf("%s has levels without rows, so its own contrasts are dropped.", name)
      warn_of(c(contrasts_dropped = message))
      own <- NULL
    }
    if (is.matrix(own)) {
      present <- value
    }
    if (!is.null(own)) {
      contrasts(present, if (is.matrix(own)) ncol(own)) <- own
    }
    matrix <- contrasts(present)
    suffixes <- if (is.null(colnames(matrix))) seq_len(ncol(matrix)) else colnames(matrix)
    all[[name]] <- list(
      variable = name,
      levels = levels(present),
      suffixes = as.character(suffixes),
      values = as.double(matrix)
    )
  }
  all
}

is_treatment <- function(factor) {
  is.null(attr(factor, "contrasts")) &&
    getOption("contrasts")[[1 + is.ordered(factor)]] == "contr.treatment"
}
