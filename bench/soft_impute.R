# softImpute for completion.py. Its arguments are the ratings, lambda, the largest rank and a file.
# For each threshold on standard input it writes rbind(u, d, v) there, and prints the seconds and
# the rank.
suppressPackageStartupMessages(library(softImpute))
arguments <- commandArgs(trailingOnly = TRUE)
x <- with(read.csv(arguments[1]), Incomplete(user, item, rating))
input <- file("stdin", "r")
cat("ready\n")
while (length(threshold <- readLines(input, 1)) > 0) {
  set.seed(0)
  seconds <- system.time(fit <- suppressWarnings(softImpute(
    x, lambda = as.numeric(arguments[2]), rank.max = as.integer(arguments[3]), type = "als",
    thresh = as.numeric(threshold), maxit = 1e5
  )))[["elapsed"]]
  writeBin(c(rbind(as.matrix(fit$u), fit$d, as.matrix(fit$v))), arguments[4])
  cat(seconds, length(fit$d), "\n")
}
