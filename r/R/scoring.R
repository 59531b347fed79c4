# Predicting rows that a model has not seen: in folds, and in a database.

validate_fit <- function(
  object,
  folds = NULL,
  group = NULL,
  seed = 1,
  unseen = NULL,
  predictions = FALSE
) {
  ask(
    object,
    "validate",
    folds = folds,
    group = group,
    seed = seed_or_random(seed),
    unseen = unseen,
    predictions = predictions,
    columns = columns_to_fold(object, group),
    printed = TRUE
  )
}

# What R has evaluated is a column to the core, which cannot learn it again for each fold.
columns_to_fold <- function(object, group) {
  for (name in names(object$inputs)) {
    input <- object$inputs[[name]]
    if (is.call(input) && text_of(input) != name) {
      abort(
        sprintf("R evaluated %s on all the rows, the held-out ones too.", name),
        "Write its arguments as columns and plain numbers, as in ns(x, df = 3)."
      )
    }
  }
  with_group(own_columns(object), group, object$data, object$formula)
}

model_sql <- function(
  object,
  dialect,
  type = "response",
  outcome = NULL,
  groups = NULL,
  unseen = NULL
) {
  ask(
    object,
    "sql",
    dialect = dialect,
    type = type,
    outcome = if (!is.null(outcome)) as.character(outcome),
    groups = groups,
    unseen = unseen,
    columns = list()
  )$values$sql
}
