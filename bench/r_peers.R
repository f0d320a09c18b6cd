# The driver of the R peers: see peers.py. Without a request, it prints their versions.

read_npy <- function(path) {
  file <- file(path, "rb")
  on.exit(close(file))
  readBin(file, "raw", 8)
  header <- readChar(file, readBin(file, "integer", size = 2))
  shape <- as.numeric(regmatches(header, regexec("\\((\\d+), (\\d+)\\)", header))[[1]][-1])
  matrix(readBin(file, "double", prod(shape)), shape[1], byrow = TRUE)
}

# A missing call takes the marker's mean.
read_bed <- function(path, people) {
  bytes <- matrix(readBin(path, "raw", file.size(path))[-(1:3)], people / 4)
  copies <- outer(4^(0:3), 0:255, function(place, byte) c(2, NA, 1, 0)[byte %/% place %% 4 + 1])
  missing <- is.na(copies)
  totals <- rbind(colSums(copies, na.rm = TRUE), colSums(!missing))
  vapply(seq_len(ncol(bytes)), function(marker) {
    codes <- as.integer(bytes[, marker]) + 1L
    sums <- totals %*% tabulate(codes, 256)
    replace(copies, missing, sums[1] / sums[2])[, codes]
  }, numeric(people))
}

read_input <- function(path) {
  stem <- tools::file_path_sans_ext(path)
  if (endsWith(path, ".bed")) {
    y <- read.table(paste0(stem, ".fam"))[[6]]
    return(list(x = read_bed(path, length(y)), y = y))
  }
  x <- if (endsWith(path, ".npy")) read_npy(path) else as(Matrix::readMM(path), "CsparseMatrix")
  c(list(x = x), read.csv(paste0(stem, ".y.csv")))
}

# Each peer is the call to time, and how to get the intercepts and coefficients from its result.
glmnet_peer <- function(request, data) {
  suppressPackageStartupMessages(library(glmnet))
  family <- switch(request$task$loss, logistic = "binomial", multinomial = "multinomial", "gaussian")
  control <- list(fdev = 0, devmax = 1, maxit = 1e8)  # The whole path, with no early exit.
  control$thresh <- request$tolerance
  call <- function(solver, ...) {
    solver(data$x, data$y, family = family, alpha = request$l1_ratio, lambda = request$lambdas,
           standardize = request$task$standardize, control = control, ...)
  }
  if (request$peer == "cv.glmnet") doParallel::registerDoParallel(cores = request$cores)
  list(
    fit = function() {
      if (request$peer == "glmnet") return(call(glmnet))
      call(cv.glmnet, foldid = data$fold, parallel = TRUE)$glmnet.fit
    },
    answer = function(fit) {
      c(fit$a0, as.matrix(if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta))
    }
  )
}

quantreg_peer <- function(request, data) {
  solver <- getExportedValue("quantreg", request$peer)
  arguments <- list(cbind(1, data$x), data$y, tau = 0.5)
  arguments$eps <- request$tolerance
  set.seed(0)
  list(fit = function() suppressWarnings(do.call(solver, arguments)),
       answer = function(fit) c(fit$coefficients))
}

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 0) {
  cat(sprintf("R %s, glmnet %s, quantreg %s\n", getRversion(), packageVersion("glmnet"),
              packageVersion("quantreg")))
  quit()
}
request <- jsonlite::fromJSON(arguments[1])
make_peer <- if (endsWith(request$peer, "glmnet")) glmnet_peer else quantreg_peer
data <- read_input(request$input)
peer <- make_peer(request, data)
cat("ready\n")
for (attempt in 1:3) {
  start <- Sys.time()
  fit <- peer$fit()
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cat(seconds, "\n")
  if (seconds >= request$short_seconds) break
}
writeBin(unname(peer$answer(fit)), request$output)
