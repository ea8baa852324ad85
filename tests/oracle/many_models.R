# The powers of mfp on given resamples; the rankings of dredge and regsubsets; and the averages of model.avg.

suppressMessages({library(survival); library(mfp); library(MuMIn); library(leaps)})
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
options(na.action = "na.fail")
run <- function(code) suppressMessages(suppressWarnings(eval(parse(text = code), globalenv())))

powers <- function(case) lapply(case$resamples, function(rows) {
  d <<- whole[unlist(rows) + 1, ]
  fit <- tryCatch(run(case$fit), error = function(error) NULL)
  if (is.null(fit)) return("error")
  chosen <- lapply(split(fit$powers, rownames(fit$powers)), function(each) I(each[!is.na(each)]))
  list(powers = chosen, deviance = fit$dev)
})

ranking <- function(case) {
  d <<- whole
  table <- suppressMessages(dredge(run(case$fit), rank = case$rank))
  terms <- lapply(get.models(table, 1:10), function(fit) I(labels(terms(fit))))
  averaged <- model.avg(table, subset = delta < 4, fit = TRUE)
  list(
    terms = unname(terms), figures = unname(as.list(as.data.frame(table)[1:10, ncol(table) - c(4, 2:0)])),
    coefficients = as.list(coef(averaged, full = TRUE)), errors = as.list(coefTable(averaged, full = TRUE, adjust.se = FALSE)[, 2]),
    weights = as.list(c(sw(averaged)))
  )
}

by_size <- function(case) {
  found <- summary(regsubsets(as.formula(case$fit), whole, nvmax = 100, really.big = TRUE))
  list(terms = unname(apply(found$which[, -1], 1, function(row) I(names(which(row))), simplify = FALSE)), rss = found$rss, adjr2 = found$adjr2)
}

serve <- function(case) {
  whole <<- as_frame(case$data)
  get(case$ask)(case)
}
whole <- d <- NULL
jsonlite::write_json(lapply(jsonlite::read_json(paths[1]), serve), paths[2], auto_unbox = TRUE, digits = I(9))
