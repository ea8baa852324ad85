# rms::validate and rms::calibrate, each after set.seed(seed).
suppressMessages({ library(jsonlite); library(survival); library(rms) })
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
source(file.path(here, "frames.R"))
paths <- commandArgs(trailingOnly = TRUE)

# validate stops its own Cox fits at a relative change of 1e-4, which leaves errors of up to 2e-4 in its table.
loose <- rms:::coxphFit
assignInNamespace("coxphFit", function(..., eps) loose(..., eps = 1e-9), "rms")

columns <- c("index.orig", "training", "test", "optimism", "index.corrected", "n")

answer <- function(case) {
  data <- as_frame(case$data)
  fit <- if (case$model %in% c("lrm", "ordinal")) {
    lrm(as.formula(case$formula), data, x = TRUE, y = TRUE, eps = 1e-10, maxit = 50)
  } else if (case$model == "cph") {
    cph(as.formula(case$formula), data, x = TRUE, y = TRUE, eps = 1e-8)
  } else if (case$model == "psm") {
    psm(as.formula(case$formula), data, x = TRUE, y = TRUE, dist = "weibull")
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
