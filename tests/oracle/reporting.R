# What R reports of one stated model: its table, limits, tests, effects and predictions, and its scores on new rows.

suppressMessages({library(survival); library(splines); library(MASS); library(rms)})
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))

d <- new <- fit <- dd <- NULL
run <- function(code) eval(parse(text = code), globalenv())
columns_of <- function(x) unname(as.list(as.data.frame(x)))

serve <- function(case) {
  d <<- as_frame(case$data)
  new <<- as_frame(case$new)
  fit <<- run(case$fit)
  dd <<- datadist(d, adjto.cat = "first")
  options(datadist = "dd")
  lapply(case$asks, function(code) suppressWarnings(suppressMessages(run(code))))
}

estimates <- function() {
  table <- if (inherits(fit, "survreg")) summary(fit)$table else coef(summary(fit))
  if (inherits(fit, "coxph")) table <- table[, c(1, 3:5)]
  columns_of(table[seq_along(coef(fit)), , drop = FALSE])
}

dropped <- function(test) {
  table <- drop1(fit, test = test)[-1, ]
  list(term = I(rownames(table)), df = I(table$Df), statistic = I(table[[ncol(table) - 1]]), p = I(table[[ncol(table)]]))
}

# Each limit is where a refit with that coefficient in the offset loses the critical deviance.
by_refits <- function(refit) {
  X <- model.matrix(fit)
  near <- function(j, value) coef(fit) + (vcov(fit)[, j] / vcov(fit)[j, j])[seq_along(coef(fit))] * (value - coef(fit)[j])
  deviance_at <- function(j, value) refit(X[, -j, drop = FALSE], X[, j] * value, near(j, value)[-j])
  columns_of(t(sapply(seq_along(coef(fit)), function(j) sapply(c(-1, 1), function(side) {
    rise <- function(value) deviance_at(j, value) - deviance_at(j, coef(fit)[j]) - qchisq(0.95, 1)
    uniroot(rise, sort(coef(fit)[j] + c(0, side * 4 * sqrt(vcov(fit)[j, j]))), tol = 1e-10)$root
  }))))
}

effects_of <- function(model) {
  table <- summary(model, antilog = FALSE)
  table <- table[table[, "Type"] == 1, c("Low", "High", "Effect", "S.E.", "Lower 0.95", "Upper 0.95"), drop = FALSE]
  c(list(I(rownames(table))), columns_of(table))
}

with_errors <- function(type) unname(lapply(predict(fit, head(new, 8), type = type, se.fit = TRUE)[1:2], unname))

survival_at <- function(time) {
  t(sapply(1:8, function(row) {
    unlist(summary(survfit(fit, new[row, ], conf.type = "log-log"), time)[c("surv", "std.err", "lower", "upper")])
  }))
}

scored <- function(risk, formula, ...) {
  found <- riskRegression::Score(list(matrix(risk)), formula, new, null.model = FALSE, ...)
  list(auc = unlist(found$AUC$score[, c("AUC", "lower", "upper")]), brier = unlist(found$Brier$score[, c("Brier", "lower", "upper")]))
}

answers <- lapply(jsonlite::read_json(paths[1]), serve)
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = 10, na = "string")
