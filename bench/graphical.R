# Rscript graphical.R stocks OUTPUT
#   writes the log returns of huge's stockdata, column by column.
# Rscript graphical.R S LAMBDA THRESHOLD SHORT_SECONDS OUTPUT
#   runs glassoFast on the raw doubles in S, prints its seconds and writes the precision matrix.
words <- commandArgs(trailingOnly = TRUE)
if (words[1] == "stocks") {
  data(stockdata, package = "huge")
  writeBin(as.vector(diff(log(stockdata$data))), words[2])
  quit()
}
entries <- file.size(words[1]) / 8
s <- matrix(readBin(words[1], "double", entries), sqrt(entries))
numbers <- as.numeric(words[2:4])
invisible(loadNamespace("glassoFast"))
best <- Inf
for (run in 1:3) {
  start <- Sys.time()
  fit <- glassoFast::glassoFast(s, numbers[1], thr = numbers[2])
  best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
  if (best >= numbers[3]) break
}
cat(best)
writeBin(as.vector(fit$wi), words[5])
