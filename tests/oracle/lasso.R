# Runs glmnet or cv.glmnet, to a tight threshold, on given resamples with given folds.

paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
library(splines)
library(survival)
suppressMessages(library(glmnet))
glmnet.control(epsnr = 1e-14, mxitnr = 1000)  # for Cox models with strata or start times
case <- jsonlite::read_json(paths[1])
full <- as_frame(case$data)
model <- terms(as.formula(case$formula), data = full)

answer <- function(rows) {
  rows <- unlist(rows) + 1
  frame <- model.frame(model, full[rows, ])
  x <- model.matrix(model, frame)
  owner <- attr(x, "assign")
  stratum <- grep("^strata", names(frame), value = TRUE)
  owner <- c("", labels(model))[owner + 1]
  x <- x[, !owner %in% c("", stratum)]
  owner <- owner[!owner %in% c("", stratum)]
  settings <- list(
    x = x, y = model.response(frame), family = case$family, alpha = case$alpha, offset = model.offset(frame),
    weights = if (!is.null(case$weights)) full[rows, case$weights], intercept = attr(model, "intercept") == 1,
    penalty.factor = as.numeric(!owner %in% unlist(case$keep)), thresh = 1e-18, maxit = 1e8
  )
  if (length(stratum)) settings$y <- stratifySurv(settings$y, frame[[stratum]])
  if (case$family == "cox") settings$intercept <- NULL
  if (case$family == "binomial" && is.matrix(settings$y)) settings$y <- settings$y[, 2:1]  # glmnet has the events second
  if (!is.null(case$q)) {
    # Not `pmax`, which also counts columns that leave again before the iterations converge.
    fit <- do.call(glmnet, settings)
    entered <- rowSums(apply(as.matrix(fit$beta) != 0, 1, cummax))
    lambda <- min(fit$lambda[entered <= case$q])
  } else if (is.character(case$penalty)) {
    fit <- suppressWarnings(do.call(cv.glmnet, c(settings, list(foldid = as.integer(factor(unlist(case$folds)[rows]))))))
    lambda <- fit[[paste0("lambda.", case$penalty)]]
  } else {
    lambda <- case$penalty
    fit <- do.call(glmnet, c(settings, list(lambda = lambda * 2^(8:0))))
  }
  beta <- coef(fit, s = lambda)[, 1]
  nonzero <- abs(beta) > 1e-10
  list(lambda = lambda, coefficients = as.list(beta[nonzero]), terms = I(unique(owner[tail(nonzero, ncol(x))])))
}

jsonlite::write_json(lapply(case$resamples, answer), paths[2], auto_unbox = TRUE, digits = I(7))
