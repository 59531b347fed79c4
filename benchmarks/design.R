# For the Python peers: Rscript design.R FOLDER. It writes the model matrix, less its intercept, to
# FOLDER/design, and prints the columns' names.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "dataset.R"))
library(splines)

folder <- commandArgs(trailingOnly = TRUE)
manifest <- read_manifest(folder)
x <- model.matrix(as.formula(manifest$spec$formula), read_data(folder, manifest))[, -1]
writeBin(as.vector(x), file.path(folder, "design"))
writeLines(colnames(x))
