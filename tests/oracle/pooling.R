# What mice pools from given imputations, and backward selection as a plain loop over its tests.

suppressMessages({library(mice); library(survival); library(MASS)})
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))

serve <- function(case) {
  copies <- lapply(case$copies, as_frame)
  everyone <- seq_len(nrow(copies[[1]]))
  fits <- function(terms, rows = everyone) {
    formula <- paste(case$response, "~", paste(c("1", terms), collapse = " + "))
    as.mira(lapply(copies, function(d) {
      assign("d", d[rows, ], globalenv())
      eval(parse(text = sub("F", formula, case$fit, fixed = TRUE)), globalenv())
    }))
  }
  tests <- function(test, terms, rows = everyone) {
    whole <- fits(terms, rows)
    lapply(terms, function(term) as.numeric(test(whole, fits(setdiff(terms, term), rows))$result))
  }
  backward <- function(rows, weakness, bar) {
    terms <- unlist(case$terms)
    while (length(terms) > 1) {
      found <- weakness(terms, unlist(rows) + 1)
      if (anyNA(found)) return("undefined")
      if (max(found) <= bar) break
      terms <- terms[-which.max(found)]
    }
    I(terms)
  }
  by_test <- function(test) function(terms, rows) sapply(tests(test, terms, rows), function(own) if (own[1] < 0) NA else own[4])
  mean_aic <- function(terms, rows) mean(sapply(fits(terms, rows)$analyses, AIC))
  by_aic <- function(terms, rows) mean_aic(terms, rows) - sapply(terms, function(term) mean_aic(setdiff(terms, term), rows))
  pooled <- summary(pool(fits(unlist(case$terms))), conf.int = TRUE)
  answer <- list(table = unname(as.list(pooled[c("estimate", "std.error", "p.value", "2.5 %", "97.5 %")])))
  answer$aic <- lapply(case$resamples, backward, by_aic, 0)
  for (name in unlist(case$tests)) {
    test <- list(wald = D1, lr = D3)[[name]]
    answer[[name]] <- list(tests = tests(test, unlist(case$terms)), selected = lapply(case$resamples, backward, by_test(test), 0.157))
  }
  answer
}

answers <- suppressWarnings(lapply(jsonlite::read_json(paths[1]), serve))
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = I(9), na = "string")
