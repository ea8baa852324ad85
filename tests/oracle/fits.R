# Evaluates a fitting call on given rows, which it sees as `d`, and describes the fit. `f` is the case's formula.

paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
library(splines)
tight <- glm.control(1e-14, 500)
firth <- function(...) {
  control <- list(type = "AS_mean", epsilon = 1e-11, maxit = 2000)
  glm(..., family = binomial, method = brglm2::brglmFit, control = control)
}

describe <- function(case, rows) {
  full <- as_frame(case$data)
  f <<- as.formula(case$formula, globalenv())
  d <<- full[unlist(rows) + 1, ]
  fit <- suppressWarnings(eval(str2lang(case$judge), globalenv()))
  stopifnot(fit$converged)
  table <- suppressWarnings(coef(summary(fit)))
  Filter(length, list(
    deviance = fit$deviance, aic = fit$aic, rank = fit$rank, theta = fit$theta, labels = I(names(coef(fit))),
    coefficients = I(unname(coef(fit))), errors = I(unname(table[, 2])), p = I(unname(table[, 4])),
    predictions = unname(suppressWarnings(predict(fit, full[unlist(case$new) + 1, ], type = "response"))),
    path = if (!is.null(fit$anova)) lapply(fit$anova, function(column) I(as.vector(column)))
  ))
}
answers <- lapply(jsonlite::read_json(paths[1]), function(case) lapply(case$resamples, describe, case = case))
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = I(9), na = "null")
