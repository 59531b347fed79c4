# Reads a folder of data, whose layout dataset.py describes.

read_column <- function(column, folder, rows) {
  path <- file.path(folder, paste0(column$name, ".bin"))
  size <- c(int8 = 1, int16 = 2, int32 = 4, float32 = 4, float64 = 8)[[column$type]]
  values <- readBin(path, if (startsWith(column$type, "int")) "integer" else "double", rows, size)
  if (is.null(column$levels)) {
    return(values)
  }
  structure(values + 1L, levels = column$levels, class = "factor")
}

read_data <- function(folder, manifest) {
  columns <- lapply(manifest$columns, read_column, folder, manifest$rows)
  names(columns) <- vapply(manifest$columns, `[[`, "", "name")
  list2DF(columns)
}

read_manifest <- function(folder) {
  jsonlite::read_json(
    file.path(folder, "manifest.json"),
    simplifyVector = TRUE,
    simplifyDataFrame = FALSE
  )
}

drawn <- function(drawing) {
  svg(tempfile())
  par(mfrow = c(2, 2))
  force(drawing)
  dev.off()
}

# The least time of several runs, and the last answer.
best_of <- function(repeats, work, budget = Inf) {
  times <- numeric()
  while (length(times) < repeats && sum(times) <= budget) {
    start <- unclass(Sys.time())
    answer <- work()
    times <- c(times, unclass(Sys.time()) - start)
  }
  list(seconds = min(times), answer = answer)
}
