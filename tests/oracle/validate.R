# rms::validate and rms::calibrate, each after set.seed(seed).
suppressMessages({ library(jsonlite); library(rms) })
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "frames.R"))
paths <- commandArgs(trailingOnly = TRUE)

columns <- c("index.orig", "training", "test", "optimism", "index.corrected", "n")

answer <- function(case) {
  data <- as_frame(case$data)
  fit <- if (case$model == "lrm") {
    lrm(as.formula(case$formula), data, x = TRUE, y = TRUE, eps = 1e-10, maxit = 50)
  } else {
    ols(as.formula(case$formula), data, x = TRUE, y = TRUE)
  }
  set.seed(case$seed)
  table <- unclass(validate(fit, B = case$B))
  result <- list(rms = as.character(packageVersion("rms")), index = rownames(table), table = unname(table[, columns]))
  if (case$model == "lrm") {
    set.seed(case$seed)
    curve <- unclass(calibrate(fit, B = case$B))
    result$calibration <- unname(curve[, c("predy", "calibrated.orig", "calibrated.corrected", "n")])
  }
  result
}
write_json(lapply(read_json(paths[1]), answer), paths[2], digits = 8, auto_unbox = TRUE, na = "null")
