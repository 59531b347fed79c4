library(testthat)
library(linkfit)

test_check("linkfit")
