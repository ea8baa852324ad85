# Runs `step` on given resamples.
#
# Under separation glm.fit can stop short of the least deviance, run away from it, or miscount the rank, and `step`
# breaks exact ties by rounding error. So where any fit looks delicate, the same `step` runs again with each deviance
# and rank put right. If that changes the answer, both answers are kept, with glm.fit's error where the paths part.

paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
library(splines)
case <- jsonlite::read_json(paths[1])
full <- as_frame(case$data)
largest <- as.formula(case$formula)
plain_fit <- stats::glm.fit

use_fit <- function(fit) {
  for (place in list(asNamespace("stats"), as.environment("package:stats"))) {
    unlockBinding("glm.fit", place)
    assign("glm.fit", fit, place)
  }
}

# The least deviance of a logistic or Poisson model, by Newton steps that never go uphill.
least_deviance <- function(basis, y, w, offset, family, reached) {
  logistic <- family$family == "binomial"
  entropy <- function(v) ifelse(v > 0, v * log(v), 0)
  saturated <- if (logistic) entropy(y) + entropy(1 - y) else entropy(y) - y
  deviance_at <- function(eta) {
    loss <- if (logistic) -y * plogis(eta, log.p = TRUE) - (1 - y) * plogis(-eta, log.p = TRUE) else exp(eta) - y * eta
    2 * sum(w * (loss + saturated))
  }
  start <- if (logistic) 0 * y else log(y + 0.5)
  eta <- offset + drop(basis %*% crossprod(basis, start - offset))
  if (!is.null(reached) && deviance_at(reached) < deviance_at(eta)) eta <- reached
  deviance <- deviance_at(eta)
  for (iteration in 1:500) {
    residual <- w * (if (logistic) y * plogis(-eta) - (1 - y) * plogis(eta) else y - exp(eta))
    curvature <- w * (if (logistic) dlogis(eta) else exp(eta))
    parts <- La.svd(basis * sqrt(curvature), nu = 0)
    move <- drop(basis %*% crossprod(parts$vt, parts$vt %*% crossprod(basis, residual) / (parts$d^2 + 1e-20)))
    for (halving in 1:100) if (isTRUE(deviance_at(eta + move) <= deviance)) break else move <- move / 2
    eta <- eta + move
    before <- deviance
    deviance <- deviance_at(eta)
    if (before - deviance < 1e-12) break
  }
  deviance
}

is_delicate <- function(fit) {
  extreme <- fit$family$family != "gaussian" && max(abs(fit$linear.predictors)) > 10
  !fit$converged || extreme || fit$rank < length(fit$coefficients)
}

watched_fit <- function(...) {
  fit <- plain_fit(...)
  delicate <<- delicate || is_delicate(fit)
  fit
}

repaired_fit <- function(x, y, weights = NULL, offset = NULL, ...) {
  fit <- plain_fit(x, y, weights, offset = offset, ...)
  parts <- qr(x)
  deviance <- fit$deviance
  if (is_delicate(fit) && fit$family$family != "gaussian") {
    basis <- qr.Q(parts)[, seq_len(parts$rank), drop = FALSE]
    if (is.null(offset)) offset <- 0
    reached <- if (fit$converged && fit$rank == parts$rank) fit$linear.predictors
    deviance <- least_deviance(basis, fit$y, fit$prior.weights, offset, fit$family, reached)
  }
  stopifnot(deviance < fit$deviance + 1e-8 || fit$rank != parts$rank)
  errors <<- rbind(errors, c(stage = stage, excess = fit$deviance - deviance, rank = abs(fit$rank - parts$rank)))
  if (fit$family$family != "gaussian") fit$aic <- fit$aic - fit$deviance + deviance
  fit$aic <- fit$aic + 2 * (parts$rank - fit$rank)
  fit$df.residual <- fit$df.residual + fit$rank - parts$rank
  fit$rank <- parts$rank
  # Deviances that differ by rounding become equal, so that a tie goes to the first.
  seen <<- c(seen, deviance)
  fit$deviance <- seen[abs(seen - deviance) <= 1e-9 + 1e-12 * deviance][1]
  fit
}

run_step <- function(fit) {
  use_fit(fit)
  stage <<- 0
  start <- call("glm", as.formula(case$start, globalenv()), family = case$family, data = quote(resample))
  if (!is.null(case$weights)) start$weights <- as.name(case$weights)
  suppressWarnings(step(
    eval(start, globalenv()), list(lower = as.formula(case$lower), upper = largest),
    direction = case$direction, k = if (case$criterion == "bic") log(nrow(resample)) else 2,
    trace = 0, keep = function(...) stage <<- stage + 1
  ))
}

# `step` may write a:b as b:a.
term_keys <- function(model) {
  vapply(strsplit(labels(terms(model)), ":"), function(parts) paste(sort(parts), collapse = ":"), "")
}
outcome <- function(model) list(terms = I(which(term_keys(largest) %in% term_keys(model)) - 1), aic = model$aic)

answer <- function(rows) {
  resample <<- full[unlist(rows) + 1, ]
  delicate <<- FALSE
  errors <<- seen <<- NULL
  plain <- run_step(watched_fit)
  if (!delicate) return(outcome(plain))
  repaired <- run_step(repaired_fit)
  if (setequal(term_keys(plain), term_keys(repaired)) && abs(plain$aic - repaired$aic) < 1e-4) return(outcome(plain))
  moves <- lapply(list(plain, repaired), function(model) c(as.character(model$anova$Step), "stop"))
  shared <- seq_len(min(lengths(moves)))
  parting <- min(which(moves[[1]][shared] != moves[[2]][shared]), max(shared)) - 1
  there <- errors[errors[, "stage"] %in% c(parting - 1, parting), , drop = FALSE]
  c(outcome(plain), list(repaired = outcome(repaired), excess = max(there[, "excess"]), rank = max(there[, "rank"])))
}

answers <- list(labels = I(labels(terms(largest))), resamples = lapply(case$resamples, answer))
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = NA)
