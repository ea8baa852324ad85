# rms::validate with bw = TRUE, after set.seed(seed).
suppressMessages({ library(jsonlite); library(rms) })
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
paths <- commandArgs(trailingOnly = TRUE)

answer <- function(case) {
  data <- as_frame(case$data)
  f <- as.formula(case$formula)
  fit <- if (case$logistic) {
    lrm(f, data, x = TRUE, y = TRUE, eps = 1e-10, maxit = 50)
  } else {
    ols(f, data, x = TRUE, y = TRUE)
  }
  set.seed(case$seed)
  capture.output(table <- do.call(validate, c(list(fit, B = case$B, bw = TRUE), case$arguments)))
  list(
    index = rownames(table),
    table = unname(unclass(table)[, c("index.orig", "training", "test", "index.corrected", "n")]),
    kept = drop(attr(table, "kept") %*% 2^(seq_len(ncol(attr(table, "kept"))) - 1))
  )
}
write_json(lapply(read_json(paths[1]), answer), paths[2], digits = 7, na = "null")
