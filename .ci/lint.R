# Lints the R files given as arguments, and fails if anything is found.
found <- lapply(commandArgs(trailingOnly = TRUE), lintr::lint)
for (lints in found[lengths(found) > 0]) print(lints)
quit(status = as.integer(sum(lengths(found)) > 0))
